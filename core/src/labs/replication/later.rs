//! Later days. A run starts with nothing at risk and stops at its end, so it can miss what a real night is like: a burst
//! that crosses midnight, log that is still being applied at 03:10, or changes that wait for a weekly scan. A study of a
//! site is therefore checked on the days that follow, in a second and longer run if it needs one.

use super::failure::Failure;
use super::model::{Engine, Outcome};
use super::scenario::Design;
use super::{bounds, figures, verdict};
use crate::base::{Message, Moment, Problem, SimTime, Stress};
use crate::lab;

/// The second run may have this many events, or three times as many as the first.
const AFFORDABLE_EVENTS: f64 = 300_000.0;

/// The run, and then the longer one.
pub(crate) struct Simulation {
    engine: Option<Engine>,
    first: Option<Outcome>,
}

/// How later days are worse than the run says.
pub(crate) struct LaterDays {
    pub message: Message,
    /// They miss the goal.
    pub is_decisive: bool,
    /// The length of run that shows it, and how much later the listed failures must be.
    pub duration: SimTime,
    pub delay: SimTime,
}

impl Simulation {
    pub fn new(design: Design) -> Result<Self, Problem> {
        Ok(Self { engine: Some(Engine::new(design)?), first: None })
    }
}

impl lab::Engine for Simulation {
    type Outcome = Outcome;

    fn advance(&mut self, budget: usize) -> Result<bool, Problem> {
        let Some(engine) = &mut self.engine else { return Ok(true) };
        let has_ended = engine.advance(budget)?;
        let Some(outcome) = self.engine.take_if(|_| has_ended).map(|engine| engine.finish()) else { return Ok(false) };
        match &self.first {
            Some(first) => drop(first.later_days.set(LaterDays::find(first, &outcome))),
            // A run that passes a limit only when it is longer is judged as it is.
            None => (self.engine, self.first) = (longer(&outcome).and_then(|it| Engine::new(it).ok()), Some(outcome)),
        }
        Ok(self.engine.is_none())
    }

    fn progress(&self) -> f64 {
        self.engine.as_ref().filter(|_| self.first.is_none()).map_or(1.0, |engine| engine.progress())
    }

    fn finish(self) -> Outcome {
        self.first.expect("a run is finished only once it has ended")
    }
}

/// The design with a longer run, if this one may have ended too soon to show an ordinary day.
fn longer(outcome: &Outcome) -> Option<Design> {
    let (design, duration) = (&outcome.design, outcome.design.scenario.duration);
    let is_a_site = !design.streams().is_empty()
        || design.projects().iter().any(|project| !project.is_maxcompute())
        || design.bounds.iter().any(|bound| bounds::limits_a_failure(bound) && bound.figure_name() != "rto_s");
    let is_asked = (is_a_site && design.has_goal()) || !design.scenario.failure.is_empty();
    let is_unapplied = |stream| outcome.replay(stream, duration).time_to_apply() > SimTime::ZERO;
    let is_cut_short =
        || duration < SimTime::DAY || outcome.total().backlog > 0 || (0..outcome.streams.len()).any(is_unapplied);
    if !is_asked || outcome.overload.is_some() || outcome.misses_rpo() || !is_cut_short() {
        return None;
    }
    let scan = design.projects().iter().filter_map(|project| project.trigger().scan_interval()).max();
    let wanted = SimTime::DAY.times(3).max(scan.unwrap_or_default().times(2).next_midnight());
    let rate_steps: f64 = design.rates.iter().map(|rates| rates.steps_before(duration)).sum();
    let events = (outcome.total().writes + outcome.total().copies + outcome.total().cut_off) as f64 + rate_steps;
    let affordable = SimTime::from_seconds(duration.seconds() * (AFFORDABLE_EVENTS / events).max(3.0));
    let length = Some(wanted.min(affordable).min(SimTime::MAX)).filter(|length| *length > duration)?;
    let mut longer = design.clone();
    longer.scenario.duration = length;
    Some(longer)
}

impl Outcome {
    pub(super) fn later_days(&self) -> Option<&LaterDays> {
        self.later_days.get_or_init(|| LaterDays::find(self, self)).as_ref()
    }

    /// Whether later days miss a goal. With no bound on a failure, only a second run can show that.
    pub(super) fn misses_later(&self) -> bool {
        let can_miss = self.later_days.get().is_some() || self.design.bounds.iter().any(bounds::limits_a_failure);
        can_miss && self.later_days().is_some_and(|later| later.is_decisive)
    }
}

impl LaterDays {
    /// `long` is the second run, or the first itself.
    fn find(first: &Outcome, long: &Outcome) -> Option<Self> {
        let found = Self::of_whole_run(first, long).into_iter().chain(Self::of_listed_times(first, long));
        found.min_by_key(|later| !later.is_decisive)
    }

    fn of_whole_run(first: &Outcome, long: &Outcome) -> Option<Self> {
        let duration = Some(long.design.scenario.duration).filter(|length| *length > first.design.scenario.duration)?;
        let missed = |outcome: &Outcome| {
            let mut missed = bounds::missed(outcome, &figures::bounded(outcome));
            missed.retain(|finding| bounds::is_about_any_day(&finding.path));
            missed
        };
        let (before, after) = (missed(first), missed(long));
        let newly_missed = after.iter().find(|finding| before.iter().all(|other| other.path != finding.path));
        let is_decisive = long.misses_rpo() || newly_missed.is_some();
        let rto = |outcome: &Outcome| outcome.slowest_return().map_or(SimTime::ZERO, |(_, rto)| rto);
        let is_slower = first.design.scenario.failure.is_empty() && is_worse(rto(long), rto(first));
        let rpo = first.judged().map_or(SimTime::ZERO, |delay| delay.age());
        (is_decisive || is_slower || is_worse(long.total().rpo.max, rpo)).then(|| {
            let opening = say!(
                "This run ends before the worst moment. A run of {duration} gives a different answer:",
                "本次模拟在最差情况出现之前就结束了。模拟 {duration}的结论是：",
                duration = Stress(duration)
            );
            let message = opening.then(verdict::verdict(long, newly_missed.or(after.first())));
            Self { message, is_decisive, duration, delay: SimTime::ZERO }
        })
    }

    /// A listed time stands for that time of any day. It is tried on the next two, and on the day with the worst RPO.
    fn of_listed_times(first: &Outcome, long: &Outcome) -> Vec<Self> {
        let (design, duration, mut found) = (&first.design, long.design.scenario.duration, Vec::new());
        let figures = |failure: &Failure| {
            [failure.rpo.seconds(), failure.lost_bytes.0 as f64, failure.rto.unwrap_or_default().seconds()]
        };
        let rto_limit = ["failure_rto_s", "rto_s"].into_iter().filter_map(|name| design.upper_limit(name));
        let limits =
            [design.upper_limit("failure_rpo_s"), design.upper_limit("failure_lost_bytes"), rto_limit.reduce(f64::min)];
        for listed in &design.scenario.failure {
            let examined = |place: usize| first.failures().iter().map(|it| figures(it)[place]).fold(0.0, f64::max);
            let later = (1..).map(|day| listed.at.0 + SimTime::DAY.times(day)).take_while(|at| *at <= duration);
            let mut days: Vec<_> = later.collect();
            let worst = long.rpo_at(days.iter().copied()).into_iter().zip(days.clone()).skip(2).max();
            days.truncate(2);
            for at in days.into_iter().chain(worst.map(|(_, at)| at)) {
                let failure = long.failure_at(at);
                let compared = (0..3).map(|place| (figures(&failure)[place], examined(place), place));
                let breaks =
                    |(new, old, place): (f64, f64, usize)| limits[place].is_some_and(|it| old <= it && new > it);
                let is_decisive = compared.clone().any(breaks);
                // A minute and a gigabyte are too little to mention.
                if is_decisive || compared.clone().any(|(new, old, place)| new > 1.25 * old + [60.0, 1e9, 60.0][place])
                {
                    let opening = say!(
                        "A failure at the same time of day as {listed} is worse on a later day.",
                        "故障若发生在后续某天的同一时间，后果比 {listed} 更严重。",
                        listed = Stress(Moment(listed.at.0))
                    );
                    let message = opening.then(failure.sentence());
                    let message = if failure.is_timed { message.then(failure.recovery()) } else { message };
                    found.push(Self { message, is_decisive, duration, delay: at - listed.at.0 });
                }
            }
        }
        found
    }
}

fn is_worse(new: SimTime, old: SimTime) -> bool {
    new.seconds() > 1.25 * old.seconds() + 60.0
}
