//! The smallest change that meets the goal: the fewest settings, then the smallest step, then the fewest failures.

use super::adjustments::{self, Adjustment};
use super::{EndState, Planner, Rerun};
use crate::base::{Counted, Message, Problem, Stress, Text};
use crate::labs::recovery::design::Design;
use crate::labs::recovery::figures;
use crate::report::{Exhibit, Finding, Status, Summary};
use crate::scenario::Patch;

const TITLE: Text = Text("The smallest change", "最小的改动");
/// Each of the two rounds, of single changes and of pairs, simulates about this many attempts at most.
const WORK: f64 = 1e7;
const COLUMNS: [&str; 3] = ["success_rate", "failed", "recover_s"];

/// Whether a run meets the goal or, if there is no goal, recovers.
fn meets_aim(rerun: &Rerun) -> bool {
    match rerun.status {
        Status::NoGoal => EndState::of(rerun).has_healed == Some(true),
        status => status.holds(),
    }
}

/// A change may not meet a goal by leaving more requests unanswered.
fn passes(planner: &Planner<'_>, rerun: &Rerun) -> bool {
    let [before, after] = [planner.now, rerun].map(|run| run.summary.get("in_flight").number());
    meets_aim(rerun) && (EndState::of(rerun).is_settled || after <= before)
}

struct ChangeTrial<'a> {
    adjustments: Vec<&'a Adjustment>,
    passes: bool,
    bounds_missed: usize,
    summary: Summary,
}

impl ChangeTrial<'_> {
    fn changes(&self) -> Vec<Patch> {
        self.adjustments.iter().map(|adjustment| adjustment.change.clone()).collect()
    }

    fn label(&self) -> Message {
        let labels = self.adjustments.iter().map(|adjustment| adjustment.label.clone());
        let and = |first, second| say!("{first}, and {second}", "{first}，并{second}", first, second);
        labels.reduce(and).unwrap_or_default()
    }

    /// A sort key with the best first. Trials that miss the goal are ranked by how close they come.
    fn rank(&self) -> (bool, usize, u64, u64) {
        let sizes = self.adjustments.iter().map(|adjustment| (adjustment.size * 1000.0) as u64);
        let size = if self.passes { sizes.sum() } else { 0 };
        let unanswered: f64 = ["failed", "in_flight"].iter().filter_map(|name| self.summary.get(name).number()).sum();
        (!self.passes, self.bounds_missed, size, unanswered as u64)
    }
}

/// Runs the candidates and returns them best first. A change that makes the scenario invalid is left out.
async fn try_all<'a>(planner: &Planner<'_>, candidates: Vec<Vec<&'a Adjustment>>, until: f64) -> Vec<ChangeTrial<'a>> {
    planner.pace.expect(candidates.len(), until);
    let mut trials = Vec::new();
    for adjustments in candidates {
        let trial = ChangeTrial { adjustments, passes: false, bounds_missed: 0, summary: Summary::default() };
        if let Ok(rerun) = planner.evaluate(&trial.changes()).await {
            let bounds_missed = rerun.findings.iter().filter(|finding| finding.code == "goal-missed").count();
            let passes = passes(planner, &rerun);
            trials.push(ChangeTrial { passes, bounds_missed, summary: rerun.assessment.summary, ..trial });
        }
    }
    trials.sort_by_cached_key(ChangeTrial::rank);
    trials
}

/// Returns the number of settings to change, if the goal can be met, and the exhibit that explains it.
pub(super) async fn smallest(planner: &Planner<'_>, design: &Design) -> Result<(Option<usize>, Exhibit), Problem> {
    let aim = (planner.now.status == Status::NoGoal).then(|| {
        say!(
            "No goal is set, so the plan asks only that the system recovers. Set a goal to limit failures, lost data or duplicates too.",
            "未设目标，因此只要求能够恢复；若还要限制失败、丢失或重复，请设置目标。"
        )
    });
    let exhibit = |sentence| Exhibit::new("change", TITLE, aim.iter().fold(sentence, Message::then));
    let now = planner.evaluate(&[]).await?;
    if EndState::of(&now).has_healed.is_none() {
        return Ok((None, Exhibit::new("change", TITLE, planner.now.verdict.clone()).failing()));
    }
    if meets_aim(&now) {
        planner.pace.expect(4, 0.2);
        let luck = planner.luck(&[], meets_aim).await?;
        let unhealed = (EndState::of(&now).has_healed == Some(false)).then(|| {
            say!("The goal is met, but the system does not recover.", "目标虽已达到，系统却没有恢复。")
                .then(&planner.now.verdict)
        });
        let sentence = say!("{none} needs to change.", "{none}需要调整。", none = Stress(say!("Nothing", "没有设置")));
        return Ok((Some(0), exhibit(sentence).warning(luck).warning(unhealed)));
    }

    let adjustments = adjustments::adjustments(design);
    let work: f64 =
        ["attempts", "inner_attempts"].iter().filter_map(|name| planner.now.summary.get(name).number()).sum();
    let budget = (WORK / work).clamp(60.0, 1000.0) as usize;
    let singles = adjustments.iter().take(budget).map(|adjustment| vec![adjustment]).collect();
    let mut trials = try_all(planner, singles, 0.4).await;
    if trials.first().is_some_and(|best| !best.passes) {
        // Pairs of the most helpful changes come first.
        let pairs = (0..trials.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let pairs = pairs.map(|pair| pair.map(|index| trials[index].adjustments[0]));
        let pairs = pairs.filter(|[a, b]| a.change.path != b.change.path);
        let pairs = try_all(planner, pairs.take(budget).map(Vec::from).collect(), 0.8).await;
        trials.splice(..0, pairs);
    }
    let tried = Counted(trials.len(), ["change", "changes", "种改动"]);
    let Some(best) = trials.first().filter(|best| best.passes) else {
        let sentence = say!(
            "{none} to one or two retry, timeout, breaker, limit or prefetch settings meets the goal ({tried} tried).",
            "只调整一两项重试、超时、熔断、限流或预取设置，{none}（已尝试 {tried}）。",
            none = Stress(say!("No change", "无法达标")),
            tried
        );
        let findings = planner.now.findings.iter();
        let stands_in_the_way = |finding: &&Finding| finding.is_missed_goal() || finding.voids_proof;
        let missed = findings.filter(stands_in_the_way).filter(|_| planner.now.status != Status::NoGoal).take(3);
        let why = missed.map(|finding| finding.message.clone()).reduce(Message::then);
        let why = why.unwrap_or_else(|| planner.now.obstacle());
        let beyond = say!(
            "You need more capacity, a fallback, a recovery action or a looser goal.",
            "需要增加容量、加上降级或恢复动作，或者放宽目标。"
        );
        // Where the run proves nothing, its finding says what to do.
        let beyond = planner.now.findings.iter().all(|finding| !finding.voids_proof).then_some(beyond);
        return Ok((None, exhibit(beyond.into_iter().fold(sentence.then(why), Message::then)).failing()));
    };
    let sentence = say!(
        "The smallest change that meets the goal is: {label}. Of the {tried} tried, it moves the fewest settings by the least. A larger change may do better.",
        "在模拟过的 {tried}中，能达标的最小改动是：{label}。“最小”指改动的设置最少、幅度最小；更大的改动效果可能更好。",
        tried,
        label = Stress(best.label())
    );
    let luck = planner.luck(&best.changes(), |rerun| passes(planner, rerun)).await?;
    let exhibit = exhibit(sentence).offering(best.label(), best.changes()).warning(luck);
    Ok((Some(best.adjustments.len()), with_table(exhibit, &trials)))
}

/// Adds a table of the changes that meet the goal, with the best value of each setting.
fn with_table(exhibit: Exhibit, trials: &[ChangeTrial]) -> Exhibit {
    let figures: Vec<_> = figures::FIGURES.iter().filter(|figure| COLUMNS.contains(&figure.name)).collect();
    let labels = figures.iter().map(|figure| Message::of(&figure.label));
    let headings = [say!("Changes that meet the goal", "能达标的改动")].into_iter().chain(labels);
    let (mut rows, mut changes, mut seen) = (vec![headings.collect()], Vec::new(), Vec::new());
    for trial in trials.iter().filter(|trial| trial.passes) {
        let settings: Vec<_> = trial.adjustments.iter().map(|adjustment| &adjustment.change.path).collect();
        if !seen.contains(&settings) && seen.len() < 8 {
            seen.push(settings);
            changes.push(trial.changes());
            let cells = figures.iter().map(|figure| figure.unit.show(trial.summary.of(figure)));
            rows.push([trial.label()].into_iter().chain(cells).collect());
        }
    }
    Exhibit { table: rows, row_changes: changes, ..exhibit }
}
