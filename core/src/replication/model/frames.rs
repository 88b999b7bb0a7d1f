//! How things stood over the run, for charts and the picture: exactly if they changed seldom, or else in a fixed
//! number of equal frames.

use serde::{Deserialize, Serialize};

use crate::units::{Bytes, SimTime};

/// A minute each, in a run of one day.
const COUNT: usize = 1440;

/// Rates are in bits a second. Where a frame spans changes, they are its means, and the other fields its worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// It lasts until the next frame.
    pub from: SimTime,
    pub bandwidth: f64,
    /// What replication may use of it.
    pub capacity: f64,
    /// Replication to the standby: copies that it needs, and copies that it will throw away.
    pub useful: f64,
    pub wasted: f64,
    /// Replication from the standby, which is always thrown away.
    pub reverse: f64,
    /// What other traffic gets, to the standby and from it.
    pub other: f64,
    pub other_reverse: f64,
    pub is_down: bool,
    pub is_starved: bool,
    pub backlog: Bytes,
    pub unsynced_share: f64,
    pub live: Bytes,
    pub stored: Bytes,
}

pub(super) struct Recorder {
    /// Given up once it outgrows `equal`.
    exact: Option<Vec<Frame>>,
    equal: Vec<Frame>,
    duration: SimTime,
    /// Where the last of `equal` ends, and one over its length.
    end: SimTime,
    per_nanosecond: f64,
}

impl Recorder {
    pub fn new(duration: SimTime) -> Self {
        Self { exact: Some(Vec::new()), equal: Vec::new(), duration, end: SimTime::ZERO, per_nanosecond: 0.0 }
    }

    /// Records that things stood so until `until`. Each call starts where the last ended.
    pub fn hold(&mut self, state: &Frame, until: SimTime) {
        if let Some(exact) = &mut self.exact {
            if exact.last().is_none_or(|last| *last != Frame { from: last.from, ..*state }) {
                exact.push(*state);
            }
            self.exact.take_if(|exact| exact.len() > COUNT);
        }
        let mut now = state.from;
        while now < until {
            if now == self.end {
                self.equal.push(Frame { from: now, ..Frame::default() });
                self.end = SimTime((u128::from(self.duration.0) * self.equal.len() as u128 / COUNT as u128) as u64);
                self.per_nanosecond = 1.0 / (self.end - now).0 as f64;
            }
            let end = until.min(self.end);
            if let Some(frame) = self.equal.last_mut() {
                frame.absorb(state, (end - now).0 as f64 * self.per_nanosecond);
            }
            now = end;
        }
    }

    /// The frames, and their length if they are means.
    pub fn finish(self) -> (Vec<Frame>, Option<SimTime>) {
        self.exact.map_or((self.equal, Some(SimTime(self.duration.0 / COUNT as u64))), |exact| (exact, None))
    }
}

impl Frame {
    fn absorb(&mut self, state: &Self, weight: f64) {
        self.bandwidth += state.bandwidth * weight;
        self.capacity += state.capacity * weight;
        self.useful += state.useful * weight;
        self.wasted += state.wasted * weight;
        self.reverse += state.reverse * weight;
        self.other += state.other * weight;
        self.other_reverse += state.other_reverse * weight;
        self.is_down |= state.is_down;
        self.is_starved |= state.is_starved;
        self.backlog = self.backlog.max(state.backlog);
        self.unsynced_share = self.unsynced_share.max(state.unsynced_share);
        self.live = self.live.max(state.live);
        self.stored = self.stored.max(state.stored);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_changes_become_means_of_rates_and_peaks_of_levels() {
        let mut recorder = Recorder::new(SimTime::DAY);
        for turn in 0..2880 {
            let (from, level) = (SimTime::SECOND.times(30 * turn), turn % 2 * 8);
            let state = Frame { from, useful: level as f64, backlog: Bytes(level.into()), ..Frame::default() };
            recorder.hold(&state, from + SimTime::SECOND.times(30));
        }
        let (frames, length) = recorder.finish();
        assert_eq!((frames.len(), length), (1440, Some(SimTime::MINUTE)));
        assert!(frames.iter().all(|frame| (frame.useful - 4.0).abs() < 1e-9 && frame.backlog == Bytes(8)));
    }
}
