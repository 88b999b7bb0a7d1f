//! Simulates asynchronous replication from a primary site to a standby site over one link.
//!
//! ```text
//! workload ──► policy ──► queue ──► channel ──► metrics, lag ──► outcome
//! (writes)    (trigger)  (one per    ▲   ▲      (what landed, and when)
//!                         project)   │  conditions (bandwidth, caps, outages)
//! rates (of log streams) ──► fluids ─┘
//! ```
//!
//! A *unit* is an unpartitioned table or one partition, and each write makes a new version of a unit. The project's
//! `Trigger` decides when a copy is queued, and its `CopyModel` decides which version the copy moves. A write *lands*
//! when a copy that contains it reaches the standby. Every write is generated before the run, and the engine records
//! when each one lands. RPO, and what a failure at any instant would lose, follow exactly from those two times.
//!
//! Times are in whole nanoseconds, sizes are in bytes, and link rates are in bits per second in each direction.
//!
//! A log stream is a fluid. It costs an event when its rate changes and when it catches up, and none for its bytes.
//!
//! The model assumes that each project serves its copies first come, first served, and that busy systems of one priority
//! share the link max-min fairly. It has no packets, and an outage pauses a copy without restarting it. Replication
//! never slows the writes. `docs/replication.md` gives the full rules.

mod channel;
mod conditions;
mod engine;
mod fluids;
mod frames;
mod garbage;
mod lag;
mod leftover;
mod metrics;
mod outcome;
mod overload;
mod policy;
mod queue;
mod replay;
mod rpo;
mod sharing;
mod traffic;
mod workload;

pub(super) use conditions::{Bottleneck, LinkPeriod};
pub(super) use engine::Engine;
pub use frames::Frame;
pub(super) use metrics::CopyStats;
pub(crate) use outcome::{LateSystem, Outcome, TimedCopy};
pub(super) use overload::{Overload, Shortage};
pub(super) use policy::Policy;
pub(super) use rpo::RpoSegment;
pub(super) use sharing::{Room, fair_limits};
pub(super) use traffic::Traffic;
pub(super) use workload::UnitWrite;
