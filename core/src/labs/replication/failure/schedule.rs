//! A failure as bars along a time axis. Service returns in minutes and protection in days, so each has its own axis.

use super::{Failure, SystemFailure, Wait};
use crate::base::{Message, SimTime, Text, sort_by_rank};

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub title: Message,
    /// Where the axis ends. It is never zero.
    pub length: SimTime,
    pub rows: Vec<ScheduleRow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScheduleRow {
    pub label: Message,
    pub bars: Vec<Bar>,
    /// When the row ends, counted from the start of the axis.
    pub end: Message,
    pub is_critical: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    pub activity: Activity,
    pub from: SimTime,
    pub until: SimTime,
    pub is_critical: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Failover,
    Applying,
    Starting,
    Copying,
}

impl Activity {
    pub const ALL: [Self; 4] = [Self::Failover, Self::Applying, Self::Starting, Self::Copying];

    /// A word for styles.
    pub fn word(self) -> &'static str {
        ["failover", "applying", "starting", "copying"][self as usize]
    }

    pub fn label(self) -> Text {
        match self {
            Self::Failover => Text("failover step", "切换步骤"),
            Self::Applying => Text("applying the log", "回放日志"),
            Self::Starting => Text("starting", "启动"),
            Self::Copying => Text("copying back", "回传数据"),
        }
    }
}

impl Failure {
    /// The way back into service and the way back to protection, as far as they take any time.
    pub fn schedules(&self) -> Vec<Schedule> {
        let service = say!("From the failure until service returns", "从故障到恢复服务");
        let protection = say!("From the return of service until the data is protected again", "从恢复服务到恢复保护");
        let schedule = |(title, rows): (Message, Vec<ScheduleRow>)| {
            let length = rows.iter().flat_map(|row| &row.bars).map(|bar| bar.until).max()?;
            Some(Schedule { title, length, rows })
        };
        [(service, self.service_rows()), (protection, self.protection_rows())]
            .into_iter()
            .filter_map(schedule)
            .collect()
    }

    fn service_rows(&self) -> Vec<ScheduleRow> {
        let mut restarts = self.systems.iter().filter_map(|system| system.restart);
        let is_critical = restarts.any(|restart| restart.is_critical && restart.waits_for == Wait::Failover);
        let (mut rows, mut from) = (Vec::new(), SimTime::ZERO);
        for (label, time) in &self.failover {
            let bar = Bar { activity: Activity::Failover, from, until: from + *time, is_critical };
            rows.push(ScheduleRow::new(label.clone(), &[bar]));
            from = bar.until;
        }
        let mut systems: Vec<_> = self.systems.iter().collect();
        sort_by_rank(&mut systems, |system| system.restart.map_or(u64::MAX, |restart| restart.back.0));
        let row = |system: &SystemFailure| {
            let label = Message::of(&system.name);
            let Some(restart) = system.restart else {
                return ScheduleRow::endless(label, say!("cannot start", "无法启动"));
            };
            let (is_critical, from, until) = (restart.is_critical, restart.starts, restart.back);
            let applying = Bar {
                activity: Activity::Applying,
                from: SimTime::ZERO,
                until: system.applying,
                is_critical: is_critical && restart.waits_for == Wait::Log,
            };
            ScheduleRow::new(label, &[applying, Bar { activity: Activity::Starting, from, until, is_critical }])
        };
        rows.extend(systems.into_iter().map(row));
        rows
    }

    fn protection_rows(&self) -> Vec<ScheduleRow> {
        let row = |system: &SystemFailure| {
            let label = Message::of(&system.name);
            let Some(until) = system.reprotect else {
                return ScheduleRow::endless(label, say!("never", "无法完成"));
            };
            let is_critical = self.reprotect == Some(until);
            ScheduleRow::new(label, &[Bar { activity: Activity::Copying, from: SimTime::ZERO, until, is_critical }])
        };
        self.systems.iter().filter(|system| system.is_replicated).map(row).collect()
    }
}

impl ScheduleRow {
    /// Bars of no length are left out.
    fn new(label: Message, bars: &[Bar]) -> Self {
        let end = say!("+{end}", "+{end}", end = bars.iter().map(|bar| bar.until).max().unwrap_or_default());
        let is_critical = bars.iter().any(|bar| bar.is_critical);
        Self { label, bars: bars.iter().copied().filter(|bar| bar.until > bar.from).collect(), end, is_critical }
    }

    fn endless(label: Message, end: Message) -> Self {
        Self { label, bars: Vec::new(), end, is_critical: false }
    }
}
