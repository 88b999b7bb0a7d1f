//! Each protection as a small state machine that knows nothing of the others, or of the engine.

mod breaker;
mod budget;
mod buffer;
mod bursts;
mod cache;
mod clock;
mod dedup;
mod detector;
mod ejection;
mod failover;
mod health;
mod limit;
mod lock;
mod pool;
mod replica;
mod retry;
mod shed;
mod standby;
mod users;

pub(super) use breaker::{Breaker, BreakerRule, CallResult, Circuit, Permit};
pub(super) use budget::Budget;
pub(super) use buffer::Buffer;
pub(super) use bursts::Bursts;
pub(super) use cache::CacheFill;
pub(super) use clock::Clock;
pub(super) use dedup::{DedupStore, IdState};
pub(super) use detector::DetectorWindow;
pub(super) use ejection::{Ejection, EjectionRule};
pub(super) use failover::{FailoverProgress, FailoverState, LivePrimary};
pub(super) use health::{HealthRule, HealthState};
pub(super) use limit::AdaptiveLimit;
pub(super) use lock::Lock;
pub(super) use pool::{Pool, PoolRule};
pub(super) use replica::Replica;
pub(super) use retry::{Contact, Retry};
pub(super) use shed::Shed;
pub(super) use standby::StandbyState;
pub(super) use users::Users;

use crate::base::SimTime;

const fn millis(count: u64) -> SimTime {
    SimTime(count * 1_000_000)
}
