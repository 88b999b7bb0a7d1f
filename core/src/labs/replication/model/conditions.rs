//! What the link and the primary allow at each time. No copy can change that, so it is worked out beforehand.

use crate::base::{BitRate, SimTime};
use crate::labs::replication::scenario::{Design, Event, EventAction, Scenario};
use crate::scenario::choice;

choice! {
    /// What holds a design back. The first four are what can limit the link.
    enum Bottleneck {
        Link = "link", "the link", "专线带宽";
        Cap = "cap", "the replication cap", "复制限速";
        BusyPrimary = "busy-primary", "the busy primary", "主集群负载过高";
        Outage = "outage", "the link outage", "专线中断";
        Instances = "instances", "the instance count", "复制实例数";
        HugeUnit = "huge-unit", "one huge table or partition", "单个过大的表或分区";
        Interval = "interval", "the scan interval", "同步间隔";
        StartUp = "start-up", "the fixed time per copy", "每次复制的固定耗时";
        FullStandby = "full-standby", "the full standby", "备机房存储已满";
        Timeout = "timeout", "the copy timeout", "复制超时";
    }
}

const LIMITS: [Bottleneck; 4] = [Bottleneck::Link, Bottleneck::Cap, Bottleneck::BusyPrimary, Bottleneck::Outage];

/// A period in which nothing about the link changes.
#[derive(Clone, Copy)]
pub(crate) struct LinkPeriod {
    pub from: SimTime,
    pub bandwidth: BitRate,
    /// What other traffic asks for, in each direction.
    pub other: BitRate,
    /// What copies and streams may use together, in each direction.
    pub link_capacity: BitRate,
    /// What copies may use. They run on the primary, so it may be less.
    pub capacity: BitRate,
    is_capped: bool,
    /// What sets `capacity`.
    pub limit: Bottleneck,
    /// For each of `LIMITS`, how long it had been the limit before this period.
    limited_for: [SimTime; 4],
}

/// What events can change.
#[derive(Clone, Copy)]
struct LinkSettings {
    bandwidth: BitRate,
    cap: Option<BitRate>,
    is_up: bool,
}

impl LinkSettings {
    fn initial(scenario: &Scenario) -> Self {
        Self { bandwidth: scenario.link.bandwidth, cap: scenario.link.cap, is_up: true }
    }

    fn apply(&mut self, event: &Event) {
        match event.action {
            EventAction::LinkDown => self.is_up = false,
            EventAction::LinkUp => self.is_up = true,
            EventAction::SetCap => self.cap = event.cap,
            _ => self.bandwidth = event.bandwidth.unwrap_or(self.bandwidth),
        }
    }

    fn condition(self, scenario: &Scenario, from: SimTime) -> LinkPeriod {
        let other = scenario.link.other_traffic.as_ref().map_or(BitRate(0), |other| other.at(from));
        let room =
            BitRate(self.bandwidth.0.saturating_sub(if scenario.assumptions.replication_first { 0 } else { other.0 }));
        let busy = scenario.primary.busy.as_ref().map_or(0.0, |busy| busy.at(from).0);
        let idle = scenario.primary.copy_rate.map(|rate| BitRate((rate.0 as f64 * (1.0 - busy)).round() as u64));
        let (mut capacity, mut limit) = (room, Bottleneck::Link);
        for (ceiling, cause) in [(self.cap, Bottleneck::Cap), (idle, Bottleneck::BusyPrimary)] {
            if let Some(ceiling) = ceiling.filter(|ceiling| *ceiling < capacity) {
                (capacity, limit) = (ceiling, cause);
            }
        }
        let mut link_capacity = room.min(self.cap.unwrap_or(room));
        let is_capped = link_capacity < room;
        if !self.is_up {
            (link_capacity, capacity, limit) = (BitRate(0), BitRate(0), Bottleneck::Outage);
        }
        LinkPeriod {
            from,
            bandwidth: self.bandwidth,
            other,
            link_capacity,
            capacity,
            is_capped,
            limit,
            limited_for: Default::default(),
        }
    }
}

/// The link's periods from time 0 to `end`, and on through the follow-up period.
pub(crate) struct Conditions {
    periods: Vec<LinkPeriod>,
    end: SimTime,
}

impl Conditions {
    pub fn of_run(design: &Design) -> Self {
        let events = (0..).map_while(|turn| design.event(turn)).map(|(_, event)| event);
        let scenario = &design.scenario;
        Self {
            end: scenario.duration,
            ..Self::new(scenario, LinkSettings::initial(scenario), events, design.horizon())
        }
    }

    /// An ordinary day under the settings that the run ends with.
    pub fn of_last_day(design: &Design) -> Self {
        let mut settings = LinkSettings::initial(&design.scenario);
        design.events().for_each(|(_, event)| settings.apply(event));
        Self::new(&design.scenario, LinkSettings { is_up: true, ..settings }, std::iter::empty(), SimTime::DAY)
    }

    fn new<'a>(
        scenario: &Scenario,
        mut settings: LinkSettings,
        events: impl Iterator<Item = &'a Event>,
        end: SimTime,
    ) -> Self {
        let mut events = events.peekable();
        let (mut periods, mut now, mut limited_for) = (Vec::new(), SimTime::ZERO, [SimTime::ZERO; 4]);
        while now < end {
            while let Some(event) = events.next_if(|event| event.at.0 <= now) {
                settings.apply(event);
            }
            let condition = LinkPeriod { limited_for, ..settings.condition(scenario, now) };
            let changes = [
                events.peek().map(|event| event.at.0),
                scenario.link.other_traffic.as_ref().map(|other| other.next_change(now)),
                scenario.primary.busy.as_ref().map(|busy| busy.next_change(now)),
            ];
            now = changes.into_iter().flatten().fold(end, SimTime::min);
            limited_for[condition.limit as usize] += now - condition.from;
            periods.push(condition);
        }
        Self { periods, end }
    }

    /// The periods that begin before the end of the run.
    pub fn periods(&self) -> &[LinkPeriod] {
        &self.periods[..self.periods.partition_point(|period| period.from < self.end)]
    }

    pub fn period(&self, index: usize) -> &LinkPeriod {
        &self.periods[index]
    }

    pub fn start_of(&self, index: usize) -> Option<SimTime> {
        self.periods.get(index).map(|period| period.from)
    }

    /// What limited the link for most of the time between two instants.
    pub fn main_limit(&self, from: SimTime, until: SimTime) -> Bottleneck {
        let limited_for = |at: SimTime| {
            let period = &self.periods[self.periods.partition_point(|period| period.from <= at) - 1];
            let mut times = period.limited_for;
            times[period.limit as usize] += at - period.from;
            times
        };
        let (before, after) = (limited_for(from), limited_for(until));
        let time_as_limit = |limit: &Bottleneck| after[*limit as usize] - before[*limit as usize];
        LIMITS.into_iter().rev().max_by_key(time_as_limit).unwrap_or(Bottleneck::Link)
    }

    /// The same for a log stream, which does not depend on the primary's load.
    pub fn link_limit(&self, from: SimTime, until: SimTime) -> Bottleneck {
        let period = &self.periods[self.periods.partition_point(|period| period.from <= from) - 1];
        match self.main_limit(from, until) {
            Bottleneck::BusyPrimary if period.is_capped => Bottleneck::Cap,
            Bottleneck::BusyPrimary => Bottleneck::Link,
            limit => limit,
        }
    }

    /// The mean bits per second for a project that is also limited to `ceiling`.
    pub fn mean_capacity(&self, ceiling: Option<BitRate>) -> f64 {
        let rate = |period: &LinkPeriod| period.capacity.min(ceiling.unwrap_or(BitRate::MAX));
        self.carried(SimTime::ZERO, self.end, &rate) / self.end.0 as f64
    }

    /// The mean bits per second for copies and streams together.
    pub fn mean_link_capacity(&self) -> f64 {
        self.carried(SimTime::ZERO, self.end, &|period| period.link_capacity) / self.end.0 as f64
    }

    /// The most that copies can ever use.
    pub fn peak_capacity(&self) -> BitRate {
        self.periods().iter().map(|period| period.capacity).max().unwrap_or_default()
    }

    /// The sum over nanoseconds of a rate that follows the periods. It stops at the end of the run.
    pub fn carried(&self, from: SimTime, until: SimTime, rate: &dyn Fn(&LinkPeriod) -> BitRate) -> f64 {
        let periods = &self.periods[self.periods.partition_point(|period| period.from <= from) - 1..];
        let until = until.min(self.end);
        let ends = periods.iter().skip(1).map(|next| next.from.min(until)).chain([until]);
        let carried = |(period, end): (&LinkPeriod, SimTime)| {
            u128::from(rate(period).0) * u128::from((end - period.from.max(from)).0)
        };
        periods.iter().take_while(|period| period.from < until).zip(ends).map(carried).sum::<u128>() as f64
    }

    /// When the link last came back up, if it did.
    pub fn last_recovery(&self) -> Option<SimTime> {
        let is_recovery =
            |pair: &&[LinkPeriod]| pair[0].limit == Bottleneck::Outage && pair[1].limit != Bottleneck::Outage;
        self.periods().windows(2).rfind(is_recovery).map(|pair| pair[1].from)
    }
}
