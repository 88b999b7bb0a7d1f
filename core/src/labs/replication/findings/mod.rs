//! The findings of a run. Each code appears at most once, and covers every system that it concerns.

mod copying;
mod evidence;
mod failure;
mod length;
mod names;
mod protection;
mod resources;
mod streams;
mod timeouts;

pub(super) use evidence::placed_by_guess;
pub(super) use resources::{METADATA_LATENCY, standby_filling};

use super::model::Outcome;
use super::scenario::{Design, Project};
use crate::base::{Few, Message, SimTime, Stress};
use crate::report::Finding;

pub(super) fn findings(outcome: &Outcome) -> Vec<Finding> {
    let checks: [fn(&Outcome) -> Option<Finding>; _] = [
        timeouts::never_lands,
        protection::falls_behind,
        protection::rpo_missed,
        protection::unprotected,
        timeouts::restarts,
        streams::slow_to_apply,
        streams::exposed,
        streams::unknown_rates,
        streams::peak_left_out,
        streams::unknown_size,
        streams::coarse_rates,
        streams::unknown_apply_rate,
        failure::no_steps,
        failure::later_days,
        failure::slower_at_another_time,
        evidence::no_writes,
        evidence::unconfirmed,
        evidence::scan_timing,
        evidence::guessed_writes,
        evidence::observed_lag,
        length::still_rising,
        length::after_the_end,
        length::unused_rows,
        names::mismatch,
        names::unchecked,
        names::restart_needed,
        copying::amplification,
        copying::unpartitioned,
        copying::interval_ignored,
        copying::unknown_changes,
        resources::starved,
        resources::standby_full,
        resources::standby_filling,
        resources::metadata_latency,
        resources::data_latency,
    ];
    checks.into_iter().filter_map(|check| check(outcome)).collect()
}

/// The indices of the projects that pass the test, if any does.
fn projects_where(design: &Design, test: impl Fn(usize, &Project) -> bool) -> Option<Vec<usize>> {
    systems_where(design, &|index| design.projects().get(index).is_some_and(|project| test(index, project)))
}

fn systems_where(design: &Design, test: &dyn Fn(usize) -> bool) -> Option<Vec<usize>> {
    Some((0..design.systems().len()).filter(|index| test(*index)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
}

fn names_of<'a>(design: &'a Design, systems: &[usize]) -> Stress<Few<&'a String>> {
    Stress(Few(systems.iter().map(|index| design.system(*index).name).collect()))
}

/// The label of a fix that gives projects these intervals.
fn scan_label(intervals: &[SimTime]) -> Message {
    match intervals {
        [first, rest @ ..] if rest.iter().all(|other| other == first) => {
            say!("scan every {first}", "每 {first}同步一次", first)
        }
        _ => say!("scan at intervals that fit the goals", "按各自目标设置同步间隔"),
    }
}
