//! What is recorded about a run. No simulated component reads it, so it cannot affect the run.

mod cohorts;
mod histogram;
mod journal;
mod ledger;
mod meter;
mod trace;

pub(super) use cohorts::{Answered, Cohort, Cohorts, LATEST_COHORTS};
pub(super) use histogram::Histogram;
pub(super) use journal::{Alarm, AlarmSource, Journal, LogEntry, LogEvent};
pub(super) use ledger::{Commit, ExampleKind, Ledger, LedgerRecord, RequestId, Totals, WriteState};
pub(super) use meter::{Failure, Meter, StepSample, to_seconds};
pub(super) use trace::{TraceEntry, TraceLog, TraceStep};
