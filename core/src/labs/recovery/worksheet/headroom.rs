//! Whether the rest of a system can carry its load after the loss of one process or zone. A short fault can end before
//! an overload shows, or miss the peak, so a suspect loss is run again with no end.

use serde::{Deserialize, Serialize};

use super::single_point::is_single_loss;
use super::strain::{Strain, has_early_sign};
use crate::base::Message;
use crate::labs::recovery::trials::{FailureMode, LastingRun, Level, Load, Runs, Trials};
use crate::scenario::Patch;

/// A loss is tested at no more than so many levels of load.
const MOST_LEVELS: usize = 6;

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Headroom {
    /// No run shows a lack of it.
    Enough,
    Unknown,
    Lacking,
}

impl Headroom {
    /// `runs` are those of the short fault with the same settings.
    pub async fn after(trials: &Trials, mode: &FailureMode, settings: &[Patch], runs: &Runs) -> Self {
        if !is_single_loss(trials, mode) || !is_suspect(trials, mode, settings, runs).await {
            return Self::Enough;
        }
        let (ceiling, under) = (&trials.load.ceiling, async |load| Self::under(trials, mode, settings, load).await);
        let at_ceiling = under(Load::Steady(ceiling)).await;
        if at_ceiling == Some(Self::Enough) {
            return Self::Enough;
        }
        let (mut worst, mut has_spike, mut carried, mut tried) = (Self::Enough, false, Vec::<&Level>::new(), 0);
        for level in &trials.load.levels {
            if carried.iter().any(|carried| carried.covers(level)) || (worst != Self::Enough && !level.is_long) {
                continue;
            }
            tried += 1;
            if tried > MOST_LEVELS {
                worst = Self::Unknown;
                break;
            }
            match if level.covers(ceiling) { at_ceiling } else { under(Load::Steady(level)).await } {
                Some(Self::Enough) => carried.push(level),
                Some(Self::Lacking) if level.is_long => return Self::Lacking,
                // The rest may not sustain this level, but might survive it for as long as it lasts.
                Some(_) => worst = Self::Unknown,
                // Nor can the whole system sustain it, so the rest only has to survive it.
                None => has_spike = true,
            }
        }
        match has_spike || (worst != Self::Enough && !trials.load.levels.iter().all(|level| level.is_long)) {
            true => worst.max(under(Load::AsWritten).await.unwrap_or(Self::Unknown)),
            false => worst,
        }
    }

    /// There is no answer if the load is too much even with no fault.
    async fn under(trials: &Trials, mode: &FailureMode, settings: &[Patch], load: Load<'_>) -> Option<Self> {
        let stretch = trials.stretch_for_overload();
        let mut strains = strains_under(trials, mode, settings, load, 1).await;
        // A gross overload needs no long run.
        if stretch > 1 && strains != [Strain::Overload, Strain::None] {
            strains = strains_under(trials, mode, settings, load, stretch).await;
        }
        match strains {
            [Strain::None, _] => Some(Self::Enough),
            [_, Strain::Overload] => None,
            [found, usual] if found >= Strain::Outage && found > usual => Some(Self::Lacking),
            _ => Some(Self::Unknown),
        }
    }

    pub fn warning(self) -> Option<Message> {
        match self {
            Self::Enough => None,
            Self::Unknown => Some(say!(
                "If the fault lasts, the rest of the system may not carry the highest load.",
                "如果故障持续下去，剩余部分未必能承担最高负载。"
            )),
            Self::Lacking => Some(say!(
                "If the fault lasts, the rest of the system cannot carry the highest load.",
                "如果故障持续下去，剩余部分无法承担最高负载。"
            )),
        }
    }
}

/// Whether the loss strains the system during the short fault, or else in a run of the usual length at the peak load.
async fn is_suspect(trials: &Trials, mode: &FailureMode, settings: &[Patch], runs: &Runs) -> bool {
    let (design, healthy) = (trials.design(), &trials.healthy.run);
    let span = trials.window.start..trials.window.end.min(design.sending_at(10));
    let varies = trials.load.first_change.is_some() || design.components.iter().any(|it| it.bursts().is_some());
    let is_strained = |lasting: LastingRun| {
        let run = &lasting.analysis.run;
        has_early_sign(run, healthy, &lasting.span)
            || Strain::of(&lasting, &run.design.faults[0], healthy) != Strain::None
    };
    runs.whole.result.as_ref().map_or(true, |short| has_early_sign(&short.run, healthy, &span))
        || (varies
            && trials
                .lasting(Some(mode), settings, Load::Steady(&trials.load.ceiling), 1)
                .await
                .map_or(true, is_strained))
}

/// The strain under a lasting fault and, if there is any, that in the same run with no fault.
async fn strains_under(
    trials: &Trials,
    mode: &FailureMode,
    settings: &[Patch],
    load: Load<'_>,
    stretch: u64,
) -> [Strain; 2] {
    let Ok(lasting) = trials.lasting(Some(mode), settings, load, stretch).await else {
        return [Strain::Unclear, Strain::None];
    };
    let strain = |run: &LastingRun| Strain::of(run, &lasting.analysis.run.design.faults[0], &trials.healthy.run);
    match strain(&lasting) {
        Strain::None => [Strain::None; 2],
        found => [found, trials.lasting(None, settings, load, stretch).await.as_ref().map_or(Strain::Overload, strain)],
    }
}
