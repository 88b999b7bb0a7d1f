//! A failure in the JSON report.

use serde::Serialize;

use super::{Failure, SystemFailure};
use crate::base::SimTime;

#[derive(Serialize)]
pub(crate) struct JsonFailure<'a> {
    at_s: f64,
    rpo_s: f64,
    rto_s: Option<f64>,
    reprotect_s: Option<f64>,
    lost_bytes: u128,
    lost_writes: usize,
    stale_units: usize,
    stale_bytes: u128,
    systems: Vec<JsonSystem<'a>>,
}

#[derive(Serialize)]
struct JsonSystem<'a> {
    name: &'a str,
    rpo_s: Option<f64>,
    rto_s: Option<f64>,
    reprotect_s: Option<f64>,
    lost_bytes: u128,
    stale_tables: &'a [String],
    stale_table_count: usize,
    apply_s: f64,
    critical: bool,
}

impl<'a> JsonFailure<'a> {
    pub fn new(failure: &'a Failure) -> Self {
        let system = |system: &'a SystemFailure| {
            let restart = system.restart.filter(|_| failure.is_timed);
            JsonSystem {
                name: &system.name,
                rpo_s: system.rpo.map(SimTime::seconds),
                rto_s: restart.map(|restart| restart.back.seconds()),
                reprotect_s: system.reprotect.map(SimTime::seconds),
                lost_bytes: system.lost_bytes.0,
                stale_tables: &system.tables,
                stale_table_count: system.table_count,
                apply_s: system.applying.seconds(),
                critical: restart.is_some_and(|restart| restart.is_critical),
            }
        };
        Self {
            at_s: failure.at.0.seconds(),
            rpo_s: failure.rpo.seconds(),
            rto_s: failure.rto.map(SimTime::seconds),
            reprotect_s: failure.reprotect.map(SimTime::seconds),
            lost_bytes: failure.lost_bytes.0,
            lost_writes: failure.lost_writes,
            stale_units: failure.stale_units,
            stale_bytes: failure.stale_bytes.0,
            systems: failure.systems.iter().map(system).collect(),
        }
    }
}
