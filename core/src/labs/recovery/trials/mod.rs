//! Runs of a system under one failure at a time, which the worksheet and the plan of timeouts share.

mod bursts;
mod doubt;
mod failure;
mod goal;
mod harm;
mod lasting;
mod load;

use std::cell::Cell;
use std::ops::Range;

pub use failure::FailureMode;
pub(super) use failure::fault_table;
pub(super) use goal::Standing;
pub(super) use harm::{Harm, Impact};
pub(super) use lasting::{LastingRun, Load};
pub(super) use load::Level;
use serde::{Deserialize, Serialize};

use self::load::LoadProfile;
use super::design::{Call, Command, Design, Leg};
use super::model::Prelude;
use super::scenario::Role;
use super::{Analysis, RecoveryLab};
use crate::base::{Message, Pace, Path, Problem, Script, SimTime};
use crate::lab::{Evaluator, Metadata, run_engine};
use crate::scenario::{Document, Patch, Root};

/// A run is extended by at most this many lock durations, because a longer run has coarser samples for the diagnosis.
const MOST_LOCKS: u64 = 3;
/// A run is at most this many times as long as the scenario's.
const MOST_LENGTHENING: u64 = 10;
/// With fewer answers than this, a call's slowest one says little about its tail.
const ENOUGH_ANSWERS: u64 = 100;

/// One of several equal parts of a list of runs, so that each core can take one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Portion {
    index: usize,
    count: usize,
}

impl Portion {
    pub fn all(count: usize) -> Vec<Self> {
        (0..count).map(|index| Self { index, count }).collect()
    }

    pub(super) fn of<T>(self, all: impl IntoIterator<Item = T>) -> Vec<T> {
        all.into_iter().skip(self.index).step_by(self.count).collect()
    }
}

pub(super) struct Trials {
    evaluator: Evaluator<RecoveryLab>,
    pub root: Root,
    /// When each failure is on.
    pub window: Range<SimTime>,
    /// The later times at which each failure also starts, amid a burst.
    pub peaks: Vec<SimTime>,
    /// The changes that remove the scenario's own faults and events, and time its bursts.
    clearing: Vec<Patch>,
    /// The components for which it matters that their scaling events are removed.
    rescaled: Vec<String>,
    pub load: LoadProfile,
    pub healthy: Analysis,
    /// The settings of the last run, and that run up to its fault.
    prelude: Cell<Option<(Vec<Patch>, Prelude)>>,
}

/// A run under one failure.
pub(super) struct Trial {
    /// The changes that turn the scenario into this run.
    pub changes: Vec<Patch>,
    pub result: Result<Analysis, Problem>,
}

pub(super) struct Runs {
    pub whole: Trial,
    amid_bursts: Vec<Trial>,
}

impl Runs {
    /// Measures each run, and keeps the worst of each figure. No one run need be the worst in all of them.
    pub fn worst<T>(&self, measure: impl Fn(&Trial) -> T, worse: impl Fn(T, T) -> T) -> T {
        self.amid_bursts.iter().map(&measure).fold(measure(&self.whole), worse)
    }
}

/// How long a crashed consumer can keep its partitions.
fn longest_session(design: &Design) -> Option<SimTime> {
    let queues = design.with_role(Role::Queue).map(|queue| design.components[queue].queue());
    queues.filter(|queue| queue.is_ordered).map(|queue| queue.fields.session_timeout).max()
}

/// A duration that leaves time for the partitions to be reassigned after the window, and for their backlog to drain.
fn after_rebalance(design: &Design, window: &Range<SimTime>) -> SimTime {
    let end = |session| window.end + session + SimTime((window.end - window.start).0 / 2);
    longest_session(design).map_or(SimTime::ZERO, end).min(design.duration().times(MOST_LENGTHENING))
}

impl Trials {
    /// A job that runs the scenario with no fault, and then does `work`.
    pub fn script<T>(document: &Document, work: impl AsyncFnOnce(&Self) -> Result<T, Problem> + 'static) -> Script<T> {
        let document = document.clone();
        Script::new(|pace| async move {
            let result = async { work(&Self::new(document.clone(), pace).await?).await };
            result.await.map_err(|problem| document.place(problem))
        })
    }

    async fn new(document: Document, pace: Pace) -> Result<Self, Problem> {
        let root = document.parse()?;
        if root.schema.kind != RecoveryLab::KIND {
            return Err(
                problem!("This is only for a recovery scenario.", "此功能只适用于故障恢复场景。").within("kind")
            );
        }
        let design = Design::read(&root)?;
        let (settings, [start, end]) = (&design.scenario.worksheet, [0, 10].map(|tenths| design.sending_at(tenths)));
        let quarter = SimTime((end - start).0 / 4).max(SimTime(1));
        let from = settings.from.unwrap_or(start + quarter);
        if from >= end {
            return Err(problem!(
                "The faults must start before the clients stop sending.",
                "故障必须在请求停止发送之前开始。"
            )
            .at(Path::of("worksheet.from")));
        }
        let window = from..from + settings.lasts.unwrap_or(quarter);
        let events = design.actions[..design.scenario.event.len()].iter().rev();
        let events = events.filter(|event| !matches!(event.command, Command::SetRate(_)));
        let rescaled = doubt::rescaled(&design);
        let paths = events.map(|event| event.path.clone()).chain(["fault", "recovery"].map(Path::of));
        let (timing, duration) = bursts::within(&design, &window);
        let duration = duration.max(after_rebalance(&design, &window));
        let lengthening = (duration > design.duration()).then(|| Patch::set_time(Path::of("duration"), duration));
        let clearing: Vec<_> = paths.map(Patch::remove).chain(timing).chain(lengthening).collect();

        let evaluator = Evaluator::<RecoveryLab>::new(document, pace);
        let mut design = evaluator.design(&clearing)?;
        design.times_legs = true;
        let healthy = evaluator.simulate(design).await?;
        let peaks = bursts::peaks(&healthy.run.design, &window);
        let load = LoadProfile::of(&healthy.run.design);
        Ok(Self { evaluator, root, window, peaks, clearing, rescaled, load, healthy, prelude: Cell::new(None) })
    }

    pub fn design(&self) -> &Design {
        &self.healthy.run.design
    }

    /// Tells the progress bar how many runs are left.
    pub fn expect(&self, runs: usize) {
        self.evaluator.pace.expect(runs, 1.0);
    }

    /// The reason why the run with no fault cannot serve as a baseline, if there is one.
    pub fn lack_of_baseline(&self) -> Option<Message> {
        let is_unhealthy = self.healthy.availability.has_recovered() != Some(true);
        let reason = || {
            say!(
                "Even with no fault, requests fail or a backlog does not drain, so there is no healthy period to compare with.",
                "即使没有故障，也有请求失败或积压排不空，因此没有可供对比的正常时段。"
            )
        };
        self.healthy.lack_of_requests().or(is_unhealthy.then(reason))
    }

    /// The time within which a leg answers on a healthy day, all but once in a thousand.
    pub fn slow_answer(&self, index: usize) -> SimTime {
        let (Leg { endpoint, network, .. }, seen) = (self.design().legs[index], &self.healthy.run.metrics.legs[index]);
        let expected = (seen.latency.count() < ENOUGH_ANSWERS).then(|| self.design().slow_answer(endpoint) + network);
        seen.latency.per_mille(999).max(expected).unwrap_or_default()
    }

    /// A timeout that no advice may change. A client's is how long its users wait. And if the model gives a call no
    /// latency, it cannot show that a shorter one is safe.
    pub fn fixed_timeout(&self, call: &Call) -> Option<SimTime> {
        let (leg, caller) = (&self.design().legs[call.first], &self.design().components[call.from]);
        let is_fixed = caller.role == Role::Client || self.slow_answer(call.first) == SimTime::ZERO;
        leg.first_limit().filter(|_| is_fixed)
    }

    pub fn changed_design(&self, settings: &[Patch]) -> Result<Design, Problem> {
        self.evaluator.design(&[&self.clearing, settings].concat())
    }

    /// A run with these settings and no fault.
    pub async fn healthy_day(&self, settings: &[Patch]) -> Result<Analysis, Problem> {
        self.evaluator.simulate(self.changed_design(settings)?).await
    }

    async fn after_prelude(&self, settings: &[Patch], changes: &[Patch]) -> Result<Analysis, Problem> {
        let (design, pace) = (self.evaluator.design(changes)?, &self.evaluator.pace);
        let prelude = match self.prelude.take().filter(|(known, _)| known == settings) {
            Some((_, prelude)) => prelude,
            None => run_engine(Prelude::new(self.changed_design(settings)?, self.window.start), pace).await?,
        };
        let simulation = prelude.followed_by(design);
        self.prelude.set(Some((settings.to_vec(), prelude)));
        run_engine(simulation, pace).await
    }

    /// A failure's run over the whole window, and its shorter runs that start amid a burst. Runs with the same settings
    /// are quicker one after another.
    pub async fn run(&self, failure: &FailureMode, settings: &[Patch]) -> Runs {
        let (whole, mut amid_bursts) = (self.run_from(self.window.start, failure, settings).await, Vec::new());
        for peak in &self.peaks {
            let trial = self.run_from(*peak, failure, settings).await;
            // The burst may be that of a client which never reaches the target.
            if !trial.result.as_ref().is_ok_and(|analysis| !analysis.availability.untested.is_empty()) {
                amid_bursts.push(trial);
            }
        }
        Runs { whole, amid_bursts }
    }

    async fn run_from(&self, start: SimTime, failure: &FailureMode, settings: &[Patch]) -> Trial {
        let fault = Patch::set(Path::of("fault").join(0), failure.table(start..self.window.end));
        let mut changes = [&self.clearing, settings, &[fault]].concat();
        let mut result = self.after_prelude(settings, &changes).await;
        // If the run ended before the locks on its messages expired, repeat it with a longer duration.
        if let Some(lengthening) = result.as_ref().ok().and_then(|analysis| analysis.longer_run(MOST_LOCKS)) {
            changes.extend(lengthening);
            result = self.evaluator.outcome(&changes).await;
        }
        Trial { changes, result }
    }
}
