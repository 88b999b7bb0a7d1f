//! The log of notable events, for the timeline. Only the first few repeats of an event are kept.

use std::collections::BTreeMap;

use crate::base::SimTime;
use crate::labs::recovery::scenario::{ErrorKind, FailoverStep};

const REPEATS: usize = 3;
/// The most alarms kept for each source between the starts of two faults.
const ALARMS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AlarmSource {
    Detector(usize),
    /// The breaker of this leg.
    Breaker(usize),
    Shed,
    Limit,
    Health,
    Ejection,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LogEvent {
    FaultStarts(usize),
    FaultEnds(usize),
    Alarm(AlarmSource),
    /// A deployment, as an operator would see it in the change log.
    Release,
    Acts(usize),
    Restarted,
    BreakerCloses(usize),
    Healthy,
    /// The sender now tries this queue first.
    Swapped(usize),
    Buffers,
    BufferEmpty,
    Step(FailoverStep),
    Error(ErrorKind),
    DeadLetter,
}

#[derive(Clone)]
pub(crate) struct LogEntry {
    pub at: SimTime,
    pub component: usize,
    pub what: LogEvent,
    /// The reading that fired a detector, or the deliveries of a dead letter.
    pub value: f64,
    /// The number of later repeats that have no entry of their own.
    pub repeats: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Alarm {
    pub at: SimTime,
    pub component: usize,
    pub trigger: AlarmSource,
    /// The time of the last earlier error that no protection caused.
    pub last_error: Option<SimTime>,
    /// 1, plus the number of later alarms that were not kept.
    pub count: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Journal {
    pub entries: Vec<LogEntry>,
    pub alarms: Vec<Alarm>,
    pub last_error: Option<SimTime>,
    kept: BTreeMap<(usize, LogEvent), Kept>,
    recent_alarms: BTreeMap<(usize, AlarmSource), Kept>,
}

/// How many entries or alarms of one kind a component has, and the index of the last.
#[derive(Clone, Default)]
struct Kept {
    count: usize,
    last: usize,
}

impl Journal {
    pub fn write(&mut self, at: SimTime, component: usize, what: LogEvent, value: f64) {
        match what {
            LogEvent::FaultStarts(_) => self.recent_alarms.clear(),
            LogEvent::Alarm(trigger) => {
                let Kept { count, last } = self.recent_alarms.entry((component, trigger)).or_default();
                if *count == ALARMS {
                    self.alarms[*last].count += 1;
                } else {
                    (*count, *last) = (*count + 1, self.alarms.len());
                    self.alarms.push(Alarm { at, component, trigger, last_error: self.last_error, count: 1 });
                }
            }
            _ => {}
        }
        let Kept { count, last } = self.kept.entry((component, what)).or_default();
        if *count == if what == LogEvent::DeadLetter { 1 } else { REPEATS } {
            return self.entries[*last].repeats += 1;
        }
        (*count, *last) = (*count + 1, self.entries.len());
        self.entries.push(LogEntry { at, component, what, value, repeats: 0 });
    }
}
