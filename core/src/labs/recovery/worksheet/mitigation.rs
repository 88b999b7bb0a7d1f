//! The search for a row's mitigation. Each remedy is run under the row's failures, and on a healthy day. The one that
//! is chosen is also run under the other failures that it bears on.

use serde::{Deserialize, Serialize};

use super::headroom::Headroom;
use super::remedies::{self, Remedy};
use super::tested::{TestedFailure, rests_on_guesses};
use crate::base::{Few, Lower, Message, Script, Stress, list};
use crate::labs::recovery::scenario::{FaultKind, Role};
use crate::labs::recovery::trials::{FailureMode, Harm, Runs, Standing, Trial, Trials};
use crate::report::Fix;
use crate::scenario::Document;

/// The shares of the harm that a remedy may leave: to end the search, to rule out a compromise, and to count at all.
const CURES: f64 = 0.1;
const SUFFICES: f64 = 0.5;
const HELPS: f64 = 0.8;
/// The most harm that a remedy may do with no fault.
const HARMLESS: f64 = 0.005;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mitigation {
    /// What to do, and what the runs showed.
    pub sentence: Message,
    pub fix: Option<Fix>,
    /// The most harm that is left of a failure that it helps.
    pub(super) harm: Option<f64>,
}

/// A failure as the worksheet found it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Unaided {
    mode: FailureMode,
    harm: f64,
    data: u64,
    headroom: Headroom,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RowToMitigate {
    pub(super) failures: Vec<Unaided>,
    /// The failures of all other rows.
    pub(super) others: Vec<Unaided>,
}

impl Unaided {
    pub(super) fn of(failure: &TestedFailure) -> Self {
        let (harm, data) = (failure.weighted_harm(), failure.counts.lost_or_repeated());
        Self { mode: failure.mode.clone(), harm, data, headroom: failure.headroom }
    }

    /// Whether a remedy for `mended` changes how this failure is met. A zone's remedy gives its databases a failover.
    fn is_beside(&self, trials: &Trials, mended: &FailureMode) -> bool {
        let design = trials.design();
        let is_in_zone = |index: usize| {
            let component = &design.components[index];
            let zone = component.zones.first().map(|zone| &design.scenario.zone[*zone].name.0);
            component.role == Role::Database && zone == Some(&mended.target)
        };
        self.mode.target == mended.target
            || (self.mode.kind == FaultKind::Partition && self.mode.component(design).is_some_and(is_in_zone))
    }

    /// Words for the failure, if it is now worse than chance explains.
    fn worsened(&self, left: Damage) -> Option<Message> {
        let change = match () {
            () if left.harm > self.harm / HELPS + 0.05 => {
                say!("{before} → {left}", "{before} → {left}", before = Harm::show(self.harm), left = left.show())
            }
            () if left.data > 2 * self.data => left.lost_or_repeated(),
            () => return None,
        };
        let (name, kind) = (&self.mode.target, Lower(self.mode.label()));
        Some(say!("{name} ({kind}: {change})", "{name}（{kind}：{change}）", name, kind, change))
    }
}

/// A failure's harm, and the data that it loses or repeats.
#[derive(Clone, Copy)]
struct Damage {
    harm: f64,
    data: u64,
    is_proven: bool,
}

impl Damage {
    const RUNAWAY: Self = Self { harm: f64::INFINITY, data: u64::MAX, is_proven: true };

    fn of(trials: &Trials, mode: &FailureMode, runs: &Runs) -> Self {
        let measure = |trial: &Trial| {
            trial.result.as_ref().map_or(Self::RUNAWAY, |analysis| {
                let data = trials.impact(analysis).lost_or_repeated();
                let is_proven = !rests_on_guesses(mode, analysis, &trials.healthy);
                Self { harm: trials.harm(analysis).weighted, data, is_proven }
            })
        };
        runs.worst(measure, Self::max)
    }

    async fn after(trials: &Trials, mode: &FailureMode, remedy: &Remedy) -> Self {
        let mode = remedy.meeting(mode);
        Self::of(trials, &mode, &trials.run(&mode, &remedy.changes).await)
    }

    fn max(self, other: Self) -> Self {
        let is_proven = self.is_proven && other.is_proven;
        Self { harm: self.harm.max(other.harm), data: self.data.max(other.data), is_proven }
    }

    fn lost_or_repeated(self) -> Message {
        match self.data {
            1 => say!("1 write is lost or repeated", "丢失或重复 1 次写入"),
            count => say!("{count} writes are lost or repeated", "丢失或重复 {count} 次写入", count),
        }
    }

    fn show(self) -> Message {
        if self.harm.is_finite() { Harm::show(self.harm) } else { say!("unbounded", "失控") }
    }
}

struct Found {
    remedy: Remedy,
    before: Damage,
    after: Damage,
    headroom: Headroom,
}

/// The remedy that leaves the least harm of one failure and, at the same harm, carries the load if the fault lasts.
async fn best_remedy(trials: &Trials, Unaided { mode, headroom, .. }: &Unaided) -> Option<Found> {
    let unaided = trials.run(mode, &[]).await;
    let (before, mut best) = (Damage::of(trials, mode, &unaided), None::<Found>);
    for remedy in remedies::of(trials, mode, unaided.whole.result.as_ref().ok()) {
        let (least, headroom) = best.as_ref().map_or((before.harm, *headroom), |best| (best.after.harm, best.headroom));
        let lacks_headroom = headroom != Headroom::Enough;
        let is_done = match remedy.is_compromise {
            true => least <= SUFFICES * before.harm,
            false => least <= CURES * before.harm && !lacks_headroom,
        };
        if best.is_some() && is_done {
            break;
        }
        let mode = remedy.meeting(mode);
        let runs = trials.run(&mode, &remedy.changes).await;
        let after = Damage::of(trials, &mode, &runs);
        let helps = after.harm < HELPS * least;
        if helps || (lacks_headroom && after.harm <= least + HARMLESS) {
            let headroom = Headroom::after(trials, &mode, &remedy.changes, &runs).await;
            // Less harm does not make up for a single point that an earlier remedy removes.
            let gives_up_headroom = best.is_some() && !lacks_headroom && !remedy.is_compromise;
            if (headroom == Headroom::Enough || (helps && !gives_up_headroom))
                && trials.healthy_day(&remedy.changes).await.is_ok_and(|day| trials.harm(&day).weighted <= HARMLESS)
            {
                best = Some(Found { remedy, before, after, headroom });
            }
        }
    }
    best
}

impl Mitigation {
    /// Looks for a mitigation of one row's failures, which have the same outcome.
    pub fn find(document: &Document, row: RowToMitigate) -> Script<Self> {
        Trials::script(document, async move |trials| {
            trials.expect(20);
            let lacks_headroom = row.failures[0].headroom == Headroom::Lacking;
            // A remedy for another of the row's failures would leave the single point as it is.
            let tried = if lacks_headroom { &row.failures[..1] } else { &row.failures[..] };
            for (place, failure) in tried.iter().enumerate() {
                if let Some(found) = best_remedy(trials, failure).await {
                    return Ok(Self::new(trials, found, &row, place).await);
                }
            }
            let sentence = match lacks_headroom {
                true => say!(
                    "None of the usual mitigations lets the system carry its load. Add capacity that would survive the fault.",
                    "常用的缓解措施都无法让系统承担全部负载，请增加不受该故障影响的容量。"
                ),
                false => say!(
                    "None of the usual mitigations cuts this failure's harm by 20%. Prevent the failure, or accept its risk.",
                    "常用的缓解措施都无法把影响程度降低 20% 以上，只能预防此故障或接受风险。"
                ),
            };
            Ok(Self { sentence, fix: None, harm: None })
        })
    }

    /// `found` is for the row's failure at `place`.
    async fn new(trials: &Trials, found: Found, row: &RowToMitigate, place: usize) -> Self {
        let Found { mut remedy, mut before, mut after, headroom } = found;
        let (mended, mut unhelped, mut worsened) = (&row.failures[place].mode, Vec::new(), Vec::new());
        for (_, failure) in row.failures.iter().enumerate().filter(|(index, _)| *index != place) {
            let left = Damage::after(trials, &failure.mode, &remedy).await;
            if left.harm < HELPS * failure.harm {
                before.harm = before.harm.max(failure.harm);
                before.data = before.data.max(failure.data);
                after = after.max(left);
            } else if let Some(words) = failure.worsened(left) {
                worsened.push(words);
            } else if failure.harm > 0.0 {
                unhelped.push(&failure.mode);
            }
        }
        for failure in row.others.iter().filter(|other| other.is_beside(trials, mended)) {
            worsened.extend(failure.worsened(Damage::after(trials, &failure.mode, &remedy).await));
        }
        let (label, left) = (Stress(&remedy.label), Stress(after.show()));
        // A row shows the worst of its failures, and the remedy may help only with a milder one.
        let milder =
            row.failures.iter().any(|failure| Harm::show(failure.harm) != before.show() && failure.harm > before.harm);
        let label = match milder {
            true => say!("{label}, for the failure “{kind}”", "{label}（针对“{kind}”）", label, kind = mended.label()),
            false => Message::of(&label),
        };
        let (now, then) = (trials.standings(&[]).await.ok(), trials.standings(&remedy.changes).await.ok());
        let (helps, had_headroom) =
            (after.harm < HELPS * before.harm, row.failures[place].headroom == Headroom::Enough);
        let sentences = [
            Some(match remedy.adds_instances {
                _ if !helps => say!("{label}.", "{label}。", label),
                true => say!(
                    "{label}: with one instance failing, the harm falls from {before} to {left}.",
                    "{label}：一个实例故障时，影响程度从 {before} 降到 {left}。",
                    label,
                    before = before.show(),
                    left
                ),
                false => say!(
                    "{label}: the harm falls from {before} to {left}.",
                    "{label}：影响程度从 {before} 降到 {left}。",
                    label,
                    before = before.show(),
                    left
                ),
            }),
            match headroom {
                Headroom::Enough if had_headroom => None,
                Headroom::Enough => Some(say!(
                    "The system then carries its load even if the fault lasts.",
                    "这样即使故障持续下去，系统也能承担全部负载。"
                )),
                Headroom::Unknown => {
                    Some(say!("It may not be enough if the fault lasts.", "如果故障持续下去，此措施未必足够。"))
                }
                Headroom::Lacking => {
                    Some(say!("It is not enough if the fault lasts.", "如果故障持续下去，仅靠此措施还不够。"))
                }
            },
            remedy.adds_instances.then(|| {
                say!(
                    "It does not help if all instances fail together, as they may in one zone.",
                    "所有实例同时故障时（例如它们位于同一可用区），此措施无效。"
                )
            }),
            (!remedy.timeouts.is_empty()).then(|| {
                say!("It sets these timeouts: {all}.", "它会设置以下超时：{all}。", all = list(&remedy.timeouts))
            }),
            (after.data > before.data)
                .then(|| say!("In exchange, {data}.", "代价是{data}。", data = after.lost_or_repeated())),
            (!unhelped.is_empty()).then(|| {
                let labels = list(unhelped.iter().map(|mode| Lower(mode.label())));
                say!("It does not help with: {labels}.", "对以下故障无效：{labels}。", labels)
            }),
            (!worsened.is_empty()).then(|| {
                say!("It makes these failures worse: {worse}.", "它会加重以下故障：{worse}。", worse = Few(worsened))
            }),
            Standing::worsens(now.as_deref(), then.as_deref()).then(|| {
                say!(
                    "Under the scenario's own faults, it leaves a goal missed or not proven.",
                    "在场景自身的故障下，它会使目标不达标或无法证实。"
                )
            }),
            (!after.is_proven).then(|| say!("This result is not proven yet.", "此结果未经证实。")),
        ];
        let sentence = sentences.into_iter().flatten().reduce(Message::then).unwrap_or_default();
        trials.root.key_all(&mut remedy.changes);
        Self { sentence, fix: Some(Fix { label: remedy.label, changes: remedy.changes }), harm: Some(after.harm) }
    }
}
