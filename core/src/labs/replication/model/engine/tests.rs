//! Seeded random designs, checked at every step and against a plain simulator that shares no code with the engine.

use super::reference::{self, RandomCase};
use super::*;
use crate::lab::Engine as _;
use crate::labs::replication::Frame;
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
const EXTRAS: [&[&str]; 5] = [
    &[],
    &["assumptions.copies_at_once=3", "standby.reclaim_after=20m"],
    &["standby.starts_empty=true", "assumptions.round_trips=1000", "assumptions.scan_order=largest-first"],
    &["project.0.table.0.new_partition_every=1h", "project.0.table.0.growth=3 GB", "assumptions.copies_at_once=2"],
    &["primary.copy_rate=900 Mbit/s", "primary.busy=01:00 100%; 01:30 20%", "assumptions.replication_first=false"],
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
        assert_close(got.rpo.max.seconds(), want.rpo_max, "worst RPO", seed);
        assert_close(got.rpo.mean_s, want.rpo_area / reference::DURATION, "mean RPO", seed);
        assert_close(outcome.record.starved.seconds(), want.starved, "starved time", seed);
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
                assert!(rates.iter().sum::<f64>() <= most + 0.001, "seed {seed}: {rates:?} at {:?}", engine.now);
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
        assert!(total.superseded + total.discarded <= total.sent + total.reverse, "seed {seed}");

        for parts in [&metrics.systems, &metrics.tables] {
            let sums = parts.iter().fold([0; 4], |sums, part| {
                [sums[0] + part.sent, sums[1] + part.reverse, sums[2] + part.live, sums[3] + part.backlog]
            });
            assert_eq!(sums, [total.sent, total.reverse, total.live, total.backlog], "seed {seed}");
            assert_eq!(parts.iter().map(|part| part.rpo.max).max(), Some(total.rpo.max), "seed {seed}");
        }
        assert_eq!(total.worst.map_or(SimTime::ZERO, |worst| worst.age()), total.rpo.max, "seed {seed}");
    }
}
