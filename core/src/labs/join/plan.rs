//! The cheapest strategy that is correct, fits in memory and meets the goal.

use super::findings::SHUFFLE_GUESSED;
use super::model::Outcome;
use super::sql::Sql;
use super::{JoinLab, Strategy, timing};
use crate::base::{Message, Problem, Stress, Text};
use crate::lab::{Evaluation, Plan, Planner, Solution, Solver};
use crate::report::{Assessment, Exhibit, Figure, Finding, Summary, Unit, Value};
use crate::scenario::Patch;

const TITLE: Text = Text("The strategy", "关联策略");

#[rustfmt::skip]
pub(crate) static FIGURES: &[Figure] = &[
    Figure::new("best_relative_cost", Unit::Times, ["Cost of the best strategy", "最佳策略的代价",
        "Its cost divided by that of plain redistribution. Null if no strategy is correct and meets the goal.", "与普通重分布的代价之比；没有既正确又达标的策略则为空。"]),
    Figure::new("best_query_time_s", Unit::Seconds, ["Query time with the best strategy", "最佳策略的查询耗时",
        "Null if no strategy is correct and meets the goal, or if the study has no real run to calibrate on.", "没有既正确又达标的策略，或没有可供校准的实际运行时为空。"]),
];

fn chosen(rerun: &Outcome) -> Option<Strategy> {
    Strategy::ranked(rerun).into_iter().find(|strategy| strategy.is_chosen && is_usable(strategy))
}

fn is_usable(strategy: &Strategy) -> bool {
    strategy.is_correct && strategy.fits_memory
}

/// A rerun starts from the changed tables, so its own SQL lacks the statements that change them, unless
/// an imported run shows how the tables were.
fn sql(now: &Outcome, changes: &[Patch], strategy: &Strategy) -> String {
    let (sql, preparations) = (strategy.sql(), Sql::new(now.design()).preparations(changes));
    let missing = preparations.into_iter().filter(|_| now.design().observed.is_none());
    missing.chain([sql]).collect::<Vec<_>>().join("\n")
}

/// The request for the figures that decide whether Spark splits a partition, if a run had to guess them.
fn guess(run: &Assessment) -> Option<Message> {
    run.findings.iter().find(|finding| finding.code == SHUFFLE_GUESSED).map(|finding| finding.message.clone())
}

fn result(rerun: &Evaluation<JoinLab>) -> Message {
    let imbalance = Unit::Times.show(rerun.summary.get("imbalance"));
    match rerun.outcome.chosen().times {
        Some(times) => say!(
            "The query then takes about {query} ({range}), and the join {join}, with the busiest node at {imbalance} the mean.",
            "此时查询约需 {query}（{range}），其中关联占 {join}，最忙节点是平均值的 {imbalance}。",
            query = Stress(timing::roughly(times.query.likely)),
            range = timing::range(times.query),
            join = timing::roughly(times.join.likely),
            imbalance
        ),
        None => say!(
            "The result is then correct, at {cost} the cost of plain redistribution, with the busiest node at {imbalance} the mean.",
            "此时结果正确，代价是普通重分布的 {cost}，最忙节点是平均值的 {imbalance}。",
            cost = Unit::Times.show(rerun.summary.get("relative_cost")),
            imbalance
        ),
    }
}

struct Proposal {
    /// The label of the strategy, or of the finding's fix.
    label: Message,
    is_fix: bool,
    changes: Vec<Patch>,
}

impl Solver for JoinLab {
    async fn plan(planner: &Planner<'_, Self>) -> Result<Plan, Problem> {
        let strategies = Strategy::ranked(planner.outcome);
        let table = Strategy::table(&strategies);
        let finish = |best: Option<&Assessment>, exhibit: Exhibit| {
            let figure = |figure: &Figure| {
                let value = best.map_or(Value::Null, |best| best.summary.get(&figure.name["best_".len()..]).clone());
                (figure.name.into(), value)
            };
            Plan {
                solution: if best.is_some() { Solution::Found } else { Solution::None },
                summary: Summary(FIGURES.iter().map(figure).collect()),
                exhibits: vec![Exhibit { table: table.clone(), ..exhibit }],
            }
        };
        let is_timed = planner.outcome.chosen().times.is_some();

        if strategies.iter().any(|strategy| !strategy.is_tested) {
            let sentence =
                planner.now.verdict.clone().then(say!("No strategy can be recommended.", "无法推荐任何策略。"));
            return Ok(finish(None, Exhibit::new("strategy", TITLE, sentence).failing()));
        }

        // If no strategy is correct, the fault is elsewhere in the scenario, so the findings' fixes are tried too.
        let usable = strategies.iter().filter(|strategy| is_usable(strategy));
        let proposals = usable.map(|strategy| Proposal {
            label: strategy.label.clone(),
            is_fix: false,
            changes: if strategy.is_chosen { Vec::new() } else { strategy.changes.clone() },
        });
        let fixes = planner.now.findings.iter().filter_map(|finding| finding.fix.clone());
        let fixes = fixes.map(|fix| Proposal { label: fix.label, is_fix: true, changes: fix.changes });
        let proposals: Vec<_> = proposals.chain(fixes).collect();
        planner.pace.expect(proposals.len(), 1.0);
        let (mut refusal, mut doubt) = (None, guess(planner.now));
        for Proposal { label: action, is_fix, changes } in proposals {
            let Ok(rerun) = planner.evaluate(&changes).await else { continue };
            let Some(best) = chosen(&rerun.outcome) else { continue };
            let label = if is_fix { &best.label } else { &action };
            // A guessed size may have ruled out a cheaper strategy, so a guess in any rerun qualifies the advice.
            doubt = guess(&rerun).or(doubt);
            if !rerun.status.holds() {
                let missed =
                    say!("The cheapest correct strategy is “{label}”.", "结果正确且代价最低的策略是“{label}”。", label);
                refusal.get_or_insert(missed.then(rerun.obstacle()));
                continue;
            }
            let label = Stress(label);
            let opening = match is_fix {
                true => say!(
                    "Changing the strategy is not enough: {cure}. The plan is then “{label}”.",
                    "只换策略不够，需要{cure}，之后的执行计划是“{label}”。",
                    cure = Stress(&action),
                    label
                ),
                false if changes.is_empty() && is_timed => say!(
                    "Keep the current plan, “{label}”: no change saves enough time.",
                    "保持当前执行计划（{label}）即可：其他策略省不了多少时间。",
                    label
                ),
                false if changes.is_empty() => say!(
                    "Keep the current plan, “{label}”: no correct strategy is cheaper.",
                    "保持当前执行计划（{label}）即可：没有结果正确且代价更低的策略。",
                    label
                ),
                false if is_timed => say!("The best strategy is “{label}”.", "最佳策略是“{label}”。", label),
                false => {
                    say!("The cheapest correct strategy is “{label}”.", "结果正确且代价最低的策略是“{label}”。", label)
                }
            };
            let sentence = opening.then(result(&rerun));
            let skew = (!best.is_balanced)
                .then(|| say!("The load is still skewed: see the findings.", "负载仍然倾斜，请查看诊断。"));
            let caveat = match guess(&rerun) {
                Some(_) => say!("This advice is not proven.", "这一建议未经证实。"),
                None => say!("An adaptive split may be cheaper.", "自适应拆分的代价可能更低。"),
            };
            let doubt = doubt.map(|request| caveat.then(request));
            let is_caveat = |finding: &&Finding| finding.voids_proof && finding.code != SHUFFLE_GUESSED;
            let caveats =
                rerun.findings.iter().filter(is_caveat).map(|finding| finding.message.clone()).reduce(Message::then);
            let code = Some(sql(planner.outcome, &changes, &best));
            let exhibit = Exhibit::new("strategy", TITLE, sentence)
                .offering(action, changes)
                .warning(skew)
                .warning(doubt)
                .warning(caveats);
            return Ok(finish(Some(&rerun), Exhibit { code, ..exhibit }));
        }
        let sentence = say!(
            "{none} is correct, fits in memory and meets the goal.",
            "{none}能同时做到结果正确、内存够用且达标。",
            none = Stress(say!("No strategy", "没有任何策略"))
        );
        let sentence = sentence.then(refusal.unwrap_or_else(|| planner.now.obstacle()));
        Ok(finish(None, Exhibit::new("strategy", TITLE, sentence).failing().warning(doubt)))
    }
}
