//! The rules of `docs/replication.md`, written as plainly as possible: floats, and a search of everything at each step.

use std::fmt::Write;
use std::ops::Range;

use crate::base::random::Stream;

pub const DURATION: f64 = 21_600.0;
/// RPO is read at this interval where there are streams, whose curves the simulator does not work out.
pub const SAMPLE: f64 = 4.0;
/// A stream's rate changes at this interval.
const STEP: f64 = 1800.0;
const PRIORITIES: [&str; 3] = ["high", "normal", "low"];

/// A random scenario. Rates are in bits per second, and times are whole seconds so that some coincide.
pub struct RandomCase {
    pub bandwidth: f64,
    pub cap: f64,
    other: f64,
    merge: bool,
    outage: Range<f64>,
    restart_at: f64,
    /// What the primary can copy. It does not limit the streams.
    pub copy_rate: f64,
    pub failure_at: f64,
    pub projects: Vec<CaseProject>,
    pub streams: Vec<CaseStream>,
}

pub struct CaseStream {
    priority: usize,
    compression: f64,
    apply_rate: f64,
    /// For each `STEP` of the run.
    rates: Vec<f64>,
}

impl CaseStream {
    fn rate(&self, now: f64) -> f64 {
        self.rates[(now / STEP) as usize]
    }

    /// How long ago the byte that comes after this many bits was written.
    fn age(&self, mut bits: f64, now: f64) -> f64 {
        for (index, rate) in self.rates.iter().enumerate() {
            if bits < rate * STEP - 1.0 {
                return (now - index as f64 * STEP - bits / rate).max(0.0);
            }
            bits = (bits - rate * STEP).max(0.0);
        }
        0.0
    }
}

pub struct CaseProject {
    on_event: bool,
    interval: f64,
    instances: f64,
    has_wrong_names: bool,
    priority: usize,
    tables: Vec<CaseTable>,
}

struct CaseTable {
    bytes: f64,
    write_times: Vec<f64>,
}

impl CaseProject {
    pub fn ceiling(&self) -> f64 {
        self.instances * 240e6
    }
}

impl RandomCase {
    pub fn random(seed: u64) -> Self {
        let mut stream = Stream::new(seed, &["plan"]);
        let mut pick = |least: f64, most: f64| (least + stream.uniform() * (most - least + 1.0)).floor();
        let mut projects = Vec::new();
        for _ in 0..pick(1.0, 4.0) as usize {
            let table = |pick: &mut dyn FnMut(f64, f64) -> f64| CaseTable {
                bytes: pick(1e8, 9e10),
                write_times: (0..pick(0.0, 12.0) as usize).map(|_| pick(0.0, 71.0) * 300.0).collect(),
            };
            let tables = (0..pick(1.0, 4.0) as usize).map(|_| table(&mut pick)).collect();
            let (on_event, has_wrong_names) = (pick(0.0, 1.0) == 0.0, pick(0.0, 3.0) == 0.0);
            let (interval, instances) = (pick(1.0, 9.0) * 600.0, pick(1.0, 12.0));
            projects.push(CaseProject { on_event, interval, instances, has_wrong_names, priority: 1, tables });
        }
        let down_at = pick(0.0, 40.0) * 600.0;
        let (outage, restart_at) = (down_at..down_at + pick(1.0, 9.0) * 300.0, pick(0.0, 50.0) * 600.0);
        let (bandwidth, cap, other) = (pick(2e8, 3e9), pick(2e8, 5e9), pick(0.0, 1e9));
        let (merge, mut streams, mut copy_rate) = (pick(0.0, 1.0) == 0.0, Vec::new(), 1e13);
        if !seed.is_multiple_of(3) {
            projects.iter_mut().for_each(|project| project.priority = pick(0.0, 2.0) as usize);
            copy_rate = pick(1e8, 3e9);
            for _ in 0..pick(0.0, 4.0) as usize {
                let rates = (0..(DURATION / STEP) as usize).map(|_| pick(-3e8, 9e8).max(0.0)).collect();
                let (priority, compression, apply_rate) = (pick(0.0, 2.0) as usize, pick(1.0, 3.0), pick(1e8, 9e8));
                streams.push(CaseStream { priority, compression, apply_rate, rates });
            }
        }
        let failure_at = pick(1.0, 71.0) * 300.0;
        Self { bandwidth, cap, other, merge, outage, restart_at, copy_rate, failure_at, projects, streams }
    }

    pub fn is_down(&self, now: f64) -> bool {
        self.outage.contains(&now)
    }

    pub fn to_toml(&self) -> String {
        let Self { bandwidth, cap, other, merge, outage: Range { start: down, end: up }, restart_at, .. } = self;
        let mut text = format!(
            "format = 1\nkind = 'replication'\nduration = {DURATION}\nassumptions.merge_queued = {merge}\n\
             link = {{ bandwidth = '{bandwidth} bps', cap = '{cap} bps', other_traffic = '{other} bps' }}\n\
             event = [{{ at = {down}, action = 'link-down' }}, {{ at = {up}, action = 'link-up' }}, \
             {{ at = 0, action = 'fix-names' }}, {{ at = {restart_at}, action = 'restart-service' }}]\n"
        );
        writeln!(text, "primary.copy_rate = '{} bps'\nfailure = [{{ at = {} }}]", self.copy_rate, self.failure_at)
            .unwrap();
        for (index, CaseStream { priority, compression, apply_rate, rates }) in self.streams.iter().enumerate() {
            let step = |(index, rate): (usize, _)| format!("{:02}:{:02} {rate} bps; ", index / 2, index % 2 * 30);
            let steps: String = rates.iter().enumerate().map(step).collect();
            writeln!(text, "[[stream]]\nname = 's{index}'\nrate = '{steps}06:00 0 bps'").unwrap();
            writeln!(text, "priority = '{}'\ncompression = {compression}", PRIORITIES[*priority]).unwrap();
            writeln!(text, "apply_rate = '{apply_rate} bps'").unwrap();
        }
        for (index, project) in self.projects.iter().enumerate() {
            let CaseProject { on_event, interval, instances, has_wrong_names, priority, tables } = project;
            let source = if *has_wrong_names { "clustera" } else { "ClusterA" };
            writeln!(text, "[[project]]\nname = 'p{index}'\npriority = '{}'", PRIORITIES[*priority]).unwrap();
            writeln!(text, "enable_event = {on_event}\nscan_meta_interval = {interval}").unwrap();
            writeln!(text, "instance_count = {instances}\nsource_location = '{source}'").unwrap();
            for (index, CaseTable { bytes: size, write_times: times }) in tables.iter().enumerate() {
                writeln!(text, "[[project.table]]\nname = 't{index}'\nsize = {size}\nwrites.at = {times:?}").unwrap();
            }
        }
        text
    }
}

#[derive(Default)]
pub struct ExpectedFigures {
    pub sent: [f64; 2],
    pub copies: f64,
    pub discarded: f64,
    pub superseded: f64,
    pub rpo_max: f64,
    pub rpo_area: f64,
    pub starved: f64,
    /// RPO of all systems at each sample.
    pub samples: Vec<f64>,
    pub streams: Vec<StreamProgress>,
}

/// Amounts are bits before compression.
#[derive(Clone, Default)]
pub struct StreamProgress {
    pub received: f64,
    pub backlog: f64,
    unapplied: f64,
    pub rpo_max: f64,
    /// RPO, the bits lost and the time to apply the log, at the failure.
    pub at_failure: [f64; 3],
}

struct PendingCopy {
    table: usize,
    version: usize,
    bytes_left: f64,
}

struct ProjectProgress {
    /// Each table's write times so far, and how many of them have landed.
    written: Vec<Vec<f64>>,
    landed: Vec<usize>,
    /// One queue per direction, whose first copy is under way.
    queues: [Vec<PendingCopy>; 2],
}

impl ProjectProgress {
    fn queue(&mut self, direction: usize, copy: PendingCopy, merge: bool) {
        match self.queues[direction].iter_mut().skip(1).rfind(|waiting| merge && waiting.table == copy.table) {
            Some(waiting) => waiting.version = copy.version,
            None => self.queues[direction].push(copy),
        }
    }

    fn land(&mut self, project: &CaseProject, figures: &mut ExpectedFigures) {
        for (direction, queue) in self.queues.iter_mut().enumerate() {
            if queue.first().is_some_and(|copy| copy.bytes_left < 0.1) {
                let PendingCopy { table, version, .. } = queue.remove(0);
                figures.copies += 1.0;
                if direction == 1 || version <= self.landed[table] {
                    figures.discarded += project.tables[table].bytes;
                } else if std::mem::replace(&mut self.landed[table], version) > 0 {
                    figures.superseded += project.tables[table].bytes;
                }
            }
        }
    }

    fn write_and_scan(&mut self, case: &RandomCase, project: &CaseProject, now: f64) {
        for (table, &CaseTable { bytes: bytes_left, ref write_times }) in project.tables.iter().enumerate() {
            for _ in write_times.iter().filter(|at| **at == now) {
                self.written[table].push(now);
                if project.on_event {
                    self.queue(0, PendingCopy { table, version: self.written[table].len(), bytes_left }, case.merge);
                }
            }
        }
        let is_storm = project.has_wrong_names && now < case.restart_at;
        if now == 0.0 || now % project.interval != 0.0 || (project.on_event && !is_storm) {
            return;
        }
        for (table, &CaseTable { bytes: bytes_left, .. }) in project.tables.iter().enumerate() {
            let version = self.written[table].len();
            let is_on_its_way = self.queues[0].iter().any(|copy| copy.table == table && copy.version == version);
            if is_storm || (version > self.landed[table] && !is_on_its_way) {
                self.queue(0, PendingCopy { table, version, bytes_left }, true);
            }
            if is_storm {
                self.queue(1, PendingCopy { table, version: self.landed[table], bytes_left }, true);
            }
        }
    }
}

/// What one system asks of the link.
struct Claim {
    most: f64,
    priority: usize,
    is_copy: bool,
}

/// The highest level at which the total is at most the room.
fn water_level(room: f64, total: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.0, 2.0 * room);
    for _ in 0..62 {
        let level: f64 = (low + high) / 2.0;
        if total(level) > room { high = level } else { low = level }
    }
    low
}

/// Max-min fair rates by water-filling, one priority after another. Each system gets the lesser of a common level and
/// what it asks for, and the copies stop rising when they reach the primary's rate.
fn fair_rates(claims: &[Claim], mut room: f64, mut copy_room: f64) -> Vec<f64> {
    let mut rates = vec![0.0; claims.len()];
    for priority in 0..PRIORITIES.len() {
        let own = || claims.iter().enumerate().filter(|(_, claim)| claim.priority == priority);
        let copies = |level: f64| own().filter(|(_, it)| it.is_copy).map(|(_, it)| it.most.min(level)).sum::<f64>();
        let copy_level = water_level(copy_room.min(room), copies);
        let rate =
            |claim: &Claim, level: f64| claim.most.min(if claim.is_copy { level.min(copy_level) } else { level });
        let level = water_level(room, |level| own().map(|(_, claim)| rate(claim, level)).sum());
        own().for_each(|(index, claim)| rates[index] = rate(claim, level));
        room -= own().map(|(index, _)| rates[index]).sum::<f64>();
        copy_room -= copies(level.min(copy_level));
        // What the bisection leaves is rounding.
        [room, copy_room] = [room, copy_room].map(|left| if left < 0.01 { 0.0 } else { left });
    }
    rates
}

pub fn simulate(case: &RandomCase) -> ExpectedFigures {
    let blank = |project: &CaseProject| ProjectProgress {
        written: vec![Vec::new(); project.tables.len()],
        landed: vec![0; project.tables.len()],
        queues: Default::default(),
    };
    let mut states: Vec<_> = case.projects.iter().map(blank).collect();
    let (mut figures, mut now) = (ExpectedFigures::default(), 0.0);
    figures.streams = vec![StreamProgress::default(); case.streams.len()];
    while now < DURATION {
        states.iter_mut().zip(&case.projects).for_each(|(state, project)| state.write_and_scan(case, project, now));
        let rates = [0, 1].map(|direction| {
            let copies = states.iter().zip(&case.projects).map(|(state, project)| Claim {
                most: if state.queues[direction].is_empty() { 0.0 } else { project.ceiling() },
                priority: project.priority,
                is_copy: true,
            });
            let streams = figures.streams.iter().zip(&case.streams).map(|(state, stream)| Claim {
                most: if state.backlog > 0.0 { f64::INFINITY } else { stream.rate(now) / stream.compression },
                priority: stream.priority,
                is_copy: false,
            });
            let claims: Vec<_> = copies.chain(streams.filter(|_| direction == 0)).collect();
            fair_rates(&claims, if case.is_down(now) { 0.0 } else { case.bandwidth.min(case.cap) }, case.copy_rate)
        });

        // Everything but a landing and a catching up happens on a five-minute grid.
        let mut next = ((now / 300.0).floor() + 1.0) * 300.0;
        for (direction, rates) in rates.iter().enumerate() {
            for (state, rate) in states.iter().zip(rates) {
                next =
                    state.queues[direction].first().map_or(next, |copy| next.min(now + copy.bytes_left * 8.0 / rate));
            }
        }
        let received: Vec<_> = rates[0][states.len()..]
            .iter()
            .zip(&case.streams)
            .map(|(rate, stream)| rate * stream.compression)
            .collect();
        for ((state, stream), rate) in figures.streams.iter().zip(&case.streams).zip(&received) {
            if state.backlog > 0.0 && *rate > stream.rate(now) {
                next = next.min(now + state.backlog / (rate - stream.rate(now)));
            }
        }
        let at_risk = states
            .iter()
            .flat_map(|state| state.written.iter().zip(&state.landed))
            .filter_map(|(written, landed)| written.get(*landed).copied());
        let oldest = at_risk.reduce(f64::min);
        while let Some(at) = Some((figures.samples.len() as f64 + 0.5) * SAMPLE).filter(|at| *at < next) {
            let mut rpo = at - oldest.unwrap_or(at);
            for ((state, stream), rate) in figures.streams.iter_mut().zip(&case.streams).zip(&received) {
                let age = stream.age(state.received + rate * (at - now), at);
                (state.rpo_max, rpo) = (state.rpo_max.max(age), rpo.max(age));
            }
            figures.samples.push(rpo);
        }
        for ((state, stream), rate) in figures.streams.iter_mut().zip(&case.streams).zip(&received) {
            let backlog = state.backlog + (stream.rate(now) - rate) * (next - now);
            state.backlog = if backlog < 1.0 { 0.0 } else { backlog };
            state.received += rate * (next - now);
            state.unapplied = (state.unapplied + (rate - stream.apply_rate) * (next - now)).max(0.0);
            figures.sent[0] += rate / stream.compression * (next - now) / 8.0;
            if next == case.failure_at {
                state.at_failure =
                    [stream.age(state.received, next), state.backlog, state.unapplied / stream.apply_rate];
            }
        }
        if let Some(oldest) = oldest {
            figures.rpo_max = figures.rpo_max.max(next - oldest);
            figures.rpo_area += (next - now) * ((now + next) / 2.0 - oldest);
        }
        if !case.is_down(now) && rates.iter().any(|rates| rates.iter().sum::<f64>() + case.other > case.bandwidth) {
            figures.starved += next - now;
        }
        for (index, (state, project)) in states.iter_mut().zip(&case.projects).enumerate() {
            for (direction, rates) in rates.iter().enumerate() {
                let bytes = rates[index] * (next - now) / 8.0;
                state.queues[direction].iter_mut().take(1).for_each(|copy| copy.bytes_left -= bytes);
                figures.sent[direction] += bytes;
            }
            state.land(project, &mut figures);
        }
        now = next;
    }
    figures
}
