//! What became of every message and write.
//!
//! An id can recur while anything of its request is live. So its record is kept that long, and then added up.

use crate::base::SimTime;
use crate::labs::recovery::slab::{Chained, WorkKey};

const EXAMPLES: usize = 5;

/// A client's request. Requests are numbered from 1, in order of arrival.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct RequestId {
    pub number: u64,
    pub client: usize,
}

#[derive(Clone, Default)]
pub(crate) struct LedgerRecord {
    pub is_write: bool,
    pub is_acknowledged: bool,
    pub is_completed: bool,
    /// Copies in a queue or a buffer, or being worked on.
    pub copies: u32,
    pub is_dead: bool,
    pub is_expired: bool,
    /// Set by the code that destroys a copy and never inferred, so that the ledger's balance is a real check.
    pub is_lost: bool,
    /// A caller got a default answer in place of a write. `write` is the state of that write.
    pub is_defaulted: bool,
    pub write: WriteState,
    pub effects: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum WriteState {
    #[default]
    NotDone,
    /// A primary has committed the write, but its answer was lost, so only the default answer acknowledges it.
    Unheard(Commit),
    Done,
    /// The write is in a queue or a buffer, and counts as the message with this key.
    Message(WorkKey),
}

#[derive(Clone, Copy)]
pub(crate) struct Commit {
    pub database: usize,
    /// When the write reaches the replica.
    pub due: SimTime,
}

/// The outcomes for which the report lists example requests to trace.
#[derive(Clone, Copy)]
pub(crate) enum ExampleKind {
    Failed,
    Lost,
    Duplicated,
    DeadLettered,
    HalfDone,
    Unanswered,
}

#[derive(Clone, Default)]
pub(crate) struct Totals {
    pub acknowledged: u64,
    pub completed: u64,
    pub waiting: u64,
    pub dead_lettered: u64,
    pub expired: u64,
    pub lost: u64,
    pub duplicated: u64,
    pub writes_acknowledged: u64,
    pub writes_lost: u64,
    /// The lost writes that were answered with a default and never done.
    pub writes_defaulted: u64,
    pub writes_duplicated: u64,
    pub writes_orphaned: u64,
    pub stale_reads: u64,
    pub degraded: u64,
    /// For each `ExampleKind`, the numbers of the first requests that had that outcome.
    pub examples: [Vec<u64>; 6],
    /// By client and then by `ExampleKind`, how often that outcome occurred.
    pub by_client: Vec<[u64; 6]>,
}

impl Totals {
    pub fn note(&mut self, kind: ExampleKind, RequestId { number: request, client }: RequestId) {
        self.by_client.resize(self.by_client.len().max(client + 1), [0; 6]);
        self.by_client[client][kind as usize] += 1;
        let examples = &mut self.examples[kind as usize];
        if examples.len() < EXAMPLES && !examples.contains(&request) {
            examples.insert(examples.partition_point(|other| *other < request), request);
        }
    }

    pub fn count_of(&self, client: usize, kind: ExampleKind) -> u64 {
        self.by_client.get(client).map_or(0, |counts| counts[kind as usize])
    }

    /// The acknowledged messages that no consumer will complete.
    pub fn discarded(&self) -> u64 {
        self.dead_lettered + self.expired + self.lost
    }

    fn add(
        &mut self,
        record: &LedgerRecord,
        request: RequestId,
        has_failed: bool,
        is_gone: impl FnOnce(Commit) -> bool,
    ) {
        let repeats = record.effects.saturating_sub(1);
        *if record.is_write { &mut self.writes_duplicated } else { &mut self.duplicated } += repeats;
        if repeats > 0 {
            self.note(ExampleKind::Duplicated, request);
        }
        if record.is_write && has_failed && record.effects > 0 {
            self.writes_orphaned += 1;
            self.note(ExampleKind::HalfDone, request);
        }
        if record.is_defaulted {
            let (is_unacknowledged, is_lost) = match record.write {
                WriteState::NotDone => (true, true),
                WriteState::Unheard(commit) => (true, is_gone(commit)),
                WriteState::Done | WriteState::Message(_) => (false, false),
            };
            self.writes_acknowledged += u64::from(is_unacknowledged);
            self.writes_defaulted += u64::from(matches!(record.write, WriteState::NotDone));
            if is_lost {
                self.writes_lost += 1;
                self.note(ExampleKind::Lost, request);
            }
        }
        if !record.is_acknowledged {
            return;
        }
        self.acknowledged += 1;
        if record.is_completed {
            self.completed += 1;
        } else if record.copies > 0 {
            self.waiting += 1;
        } else if record.is_dead {
            self.dead_lettered += 1;
            self.note(ExampleKind::DeadLettered, request);
        } else if record.is_expired || record.is_lost {
            *if record.is_expired { &mut self.expired } else { &mut self.lost } += 1;
            self.note(ExampleKind::Lost, request);
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Ledger {
    records: Chained<LedgerRecord>,
    pub totals: Totals,
}

impl Ledger {
    pub fn record(&mut self, chain: &mut WorkKey, key: WorkKey) -> &mut LedgerRecord {
        self.records.entry(chain, key)
    }

    /// `is_gone` is asked whether a failover has lost a commit that a default answer acknowledges.
    #[inline(never)]
    pub fn close(
        &mut self,
        chain: WorkKey,
        request: RequestId,
        has_failed: bool,
        mut is_gone: impl FnMut(Commit) -> bool,
    ) {
        self.records.drain(chain, |record| self.totals.add(&record, request, has_failed, &mut is_gone));
    }

    pub fn open_records(&self) -> usize {
        self.records.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_counts_once_as_the_first_state_that_applies() {
        let mut totals = Totals::default();
        let dead = LedgerRecord { is_acknowledged: true, is_dead: true, ..LedgerRecord::default() };
        let every = || LedgerRecord { is_expired: true, is_lost: true, ..dead };
        let records = [
            LedgerRecord { is_completed: true, copies: 1, effects: 3, ..every() },
            LedgerRecord { copies: 1, ..every() },
            every(),
            LedgerRecord { is_dead: false, ..every() },
            LedgerRecord { is_dead: false, is_expired: false, ..every() },
            LedgerRecord { is_acknowledged: false, ..every() },
        ];
        records.iter().for_each(|record| totals.add(record, RequestId::default(), false, |_| false));
        let Totals { acknowledged, completed, waiting, dead_lettered, expired, lost, duplicated, .. } = totals;
        assert_eq!([acknowledged, completed, waiting, dead_lettered, expired, lost, duplicated], [5, 1, 1, 1, 1, 1, 2]);
    }
}
