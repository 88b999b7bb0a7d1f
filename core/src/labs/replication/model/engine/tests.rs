//! Seeded random designs, checked at every step and against a plain simulator that shares no code with the engine.

use super::reference::{self, ExpectedFigures, RandomCase, SAMPLE};
use super::*;
use crate::lab::{Engine as _, Question};
use crate::labs::replication::{Frame, LossQuestion};
use crate::scenario::Document;

const SEEDS: std::ops::Range<u64> = 0..300;

fn engine(case: &RandomCase, changes: &[&str]) -> Engine {
    let mut document = Document::new(&case.to_toml());
    changes.iter().for_each(|change| document.set(change).unwrap());
    Engine::new(Design::read(&document.parse().unwrap()).unwrap()).unwrap()
}

fn finish(mut engine: Engine) -> Outcome {
    while !engine.advance(1000).unwrap() {}
    engine.finish()
}

#[track_caller]
fn assert_close(got: f64, want: f64, what: &str, seed: u64) {
    assert!((got - want).abs() <= 1e-6 * want.abs() + 0.01, "seed {seed}: {what} is {got}, not {want}");
}

/// What the plain simulator lacks, to be switched on in turn.
const EXTRAS: [&[&str]; 7] = [
    &[],
    &["assumptions.copies_at_once=3", "standby.reclaim_after=20m"],
    &["standby.starts_empty=true", "assumptions.round_trips=1000", "assumptions.scan_order=largest-first"],
    &["project.0.table.0.new_partition_every=1h", "project.0.table.0.growth=3 GB", "assumptions.copies_at_once=2"],
    &["primary.copy_rate=900 Mbit/s", "primary.busy=01:00 100%; 01:30 20%", "assumptions.replication_first=false"],
    &[
        "project.0.copy=incremental",
        "project.0.changed_share=30%",
        "project.0.compression=3",
        "assumptions.copies_at_once=2",
    ],
    &[
        "project.0.copy_timeout=10m",
        "project.0.copy_overhead=20s",
        "assumptions.copies_at_once=2",
        "standby.capacity=2TB",
    ],
];

#[test]
fn figures_equal_those_of_a_plain_simulator() {
    for seed in SEEDS {
        let case = RandomCase::random(seed);
        let (want, outcome) = (reference::simulate(&case), finish(engine(&case, &[])));
        let got = outcome.total();
        assert_close(got.copies as f64, want.copies, "copies", seed);
        assert_close(got.sent as f64 / 1e6, want.sent[TO_STANDBY] / 1e6, "sent", seed);
        assert_close(got.reverse as f64 / 1e6, want.sent[TO_PRIMARY] / 1e6, "reverse", seed);
        assert_close(got.discarded as f64, want.discarded, "discarded", seed);
        assert_close(got.superseded as f64, want.superseded, "superseded", seed);
        assert_close(outcome.record.starved.seconds(), want.starved, "starved time", seed);
        if case.streams.is_empty() {
            assert_close(got.rpo.max.seconds(), want.rpo_max, "worst RPO", seed);
            assert_close(got.rpo.mean_s, want.rpo_area / reference::DURATION, "mean RPO", seed);
        }
        check_streams(&case, want, &outcome, seed);
    }
}

fn check_streams(case: &RandomCase, mut want: ExpectedFigures, outcome: &Outcome, seed: u64) {
    let times = (0..want.samples.len()).map(|index| SimTime::from_seconds((index as f64 + 0.5) * SAMPLE));
    for (index, (got, want)) in outcome.rpo_at(times).iter().zip(&want.samples).enumerate() {
        assert_close(got.seconds(), *want, &format!("sample {index} of RPO"), seed);
    }
    let rpo = outcome.total().rpo;
    let mean = want.samples.iter().sum::<f64>() / want.samples.len() as f64;
    assert!((rpo.mean_s - mean).abs() < SAMPLE + mean / 500.0, "seed {seed}: mean RPO is {}, not {mean}", rpo.mean_s);
    want.samples.sort_by(f64::total_cmp);
    let around = [94.5, 95.5].map(|percent| want.samples[(want.samples.len() as f64 * percent / 100.0) as usize]);
    assert!(
        (around[0] - 0.01..=around[1] + 0.01).contains(&rpo.p95.seconds()),
        "seed {seed}: p95 is not in {around:?}"
    );

    for (system, want) in (case.projects.len()..).zip(want.streams) {
        let (stats, failure) = (&outcome.record.metrics.systems[system], &outcome.failures()[0].systems[system]);
        // RPO rises by at most a second per second, so a peak is never far above the sample before it.
        let excess = stats.rpo.max.seconds() - want.rpo_max;
        assert!((-0.01..=SAMPLE).contains(&excess), "seed {seed}: worst RPO is {excess} above {}", want.rpo_max);
        assert_eq!(stats.judged_rpo(), stats.rpo.max, "seed {seed}");
        let [rpo, lost, applying] = want.at_failure;
        assert_close(failure.rpo.unwrap().seconds(), rpo, "RPO at the failure", seed);
        assert_close(failure.lost_bytes.0 as f64 / 1e6, lost / 8e6, "megabytes lost", seed);
        assert_close(failure.applying.seconds(), applying, "time to apply", seed);
    }
}

#[test]
fn with_no_time_listed_no_failure_is_worse_than_the_summary_says() {
    for seed in SEEDS.step_by(5) {
        let changes = [&["failure=", "failover.decide=1m"], EXTRAS[seed as usize % EXTRAS.len()]].concat();
        let outcome = finish(engine(&RandomCase::random(seed), &changes));
        let rto = outcome.worst_of_failures(|failure| failure.rto);
        for at in (0..=36).map(|turn| SimTime::MINUTE.times(10 * turn)) {
            let failure = LossQuestion { at, filter: String::new() }.answer(&outcome).unwrap();
            assert!(
                Some(failure.rpo) <= outcome.failure_rpo().map(|rpo| rpo + SimTime(10_000)),
                "seed {seed} at {at:?}"
            );
            assert!(failure.lost_bytes.0 <= outcome.failure_lost_bytes() + 1000, "seed {seed} at {at:?}");
            assert!(rto.is_none_or(|rto| failure.rto <= Some(rto + SimTime(10_000))), "seed {seed} at {at:?}");
        }
    }
}

#[test]
fn no_instant_exceeds_the_link_the_cap_or_a_projects_instances() {
    for seed in SEEDS {
        let case = RandomCase::random(seed);
        let mut engine = engine(&case, EXTRAS[seed as usize % EXTRAS.len()]);
        while !engine.advance(1).unwrap() {
            let next = engine.next().at;
            let is_down = next > engine.now && case.is_down(engine.now.seconds());
            for channel in &engine.channels {
                let rates: Vec<_> = (0..case.projects.len()).map(|sender| channel.rate_of(sender)).collect();
                let most = if is_down { 0.0 } else { case.bandwidth.min(case.cap) };
                let (copies, streams) =
                    (rates.iter().sum::<f64>(), channel.pools().iter().flat_map(|pool| pool.rates()));
                let copy_rate = engine.design.scenario.primary.copy_rate.unwrap().0 as f64;
                assert!(copies <= copy_rate + 0.001, "seed {seed}: {rates:?}");
                assert!(copies + streams.sum::<f64>() <= most + 0.001, "seed {seed}: {rates:?} at {:?}", engine.now);
                let mut pairs = rates.iter().zip(&case.projects);
                assert!(pairs.all(|(rate, project)| *rate <= project.ceiling()), "seed {seed}: {rates:?}");
            }
        }
    }
}

#[test]
fn bytes_are_conserved() {
    for seed in SEEDS {
        let outcome = finish(engine(&RandomCase::random(seed), EXTRAS[seed as usize % EXTRAS.len()]));
        let (metrics, frames, workload) = (&outcome.record.metrics, &outcome.record.frames, &outcome.workload);
        let total = &metrics.total;

        // What the link carried is what the copies moved.
        let ends = || frames.iter().skip(1).map(|next| next.from.seconds()).chain([reference::DURATION]);
        let carried = |rate: fn(&Frame) -> f64| {
            frames.iter().zip(ends()).map(|(frame, end)| rate(frame) * (end - frame.from.seconds()) / 8e6).sum::<f64>()
        };
        let to_standby = carried(|frame| frame.useful + frame.wasted);
        assert_close(to_standby, total.sent as f64 / 1e6, "megabytes to the standby", seed);
        assert_close(carried(|frame| frame.reverse), total.reverse as f64 / 1e6, "megabytes from the standby", seed);

        // The standby holds each unit's newest landed version.
        let mut held = workload.initial_sizes();
        let landed = workload.writes.iter().zip(&outcome.record.landed_at).filter(|(_, at)| **at != SimTime::NEVER);
        landed.for_each(|(write, _)| held[write.unit as usize] = write.bytes);
        assert_eq!(total.live, held.iter().map(|bytes| u128::from(*bytes)).sum::<u128>(), "seed {seed}");
        assert!(total.garbage <= total.superseded, "seed {seed}");
        let compression = outcome.design.projects()[0].compression as u128;
        assert!(total.superseded + total.discarded <= (total.sent + total.reverse) * compression, "seed {seed}");

        let tables_and_streams = [&metrics.tables, &metrics.systems[workload.projects.len()..]].concat();
        for parts in [&metrics.systems, &tables_and_streams] {
            let sums = parts.iter().fold([0; 4], |sums, part| {
                [sums[0] + part.sent, sums[1] + part.reverse, sums[2] + part.live, sums[3] + part.backlog]
            });
            assert_eq!(sums, [total.sent, total.reverse, total.live, total.backlog], "seed {seed}");
            assert_eq!(parts.iter().map(|part| part.rpo.max).max(), Some(total.rpo.max), "seed {seed}");
        }
        assert_eq!(total.worst.map_or(SimTime::ZERO, |worst| worst.age()), total.rpo.max, "seed {seed}");
    }
}
