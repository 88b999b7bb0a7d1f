//! What a front end shows of a join, besides its figures and findings.

mod bars;
mod explain;
mod flows;
mod json;
mod progress;
mod reasons;
mod rows;
mod stages;
mod strategy;
mod trace;

pub use flows::{Flows, Ribbon};
pub use progress::NodeProgress;
pub use rows::ResultRows;
use serde::{Deserialize, Serialize};
pub use stages::{JoinChoice, QueryStages, StageRow};
pub(super) use strategy::label as strategy_label;
pub use strategy::{Strategy, StrategyCell};
pub use trace::{Trace, TraceQuestion};

use super::model::{KeyResult, Outcome};
use super::scenario::JoinType;
use super::sql::{self, Sql};
use super::{Side, key};
use crate::base::{Message, Stress, lang, sort_by_key};
use crate::import::Query;
use crate::report::chart::Bars;
use crate::report::{Amount, Unit};
use crate::scenario::Patch;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JoinScene {
    pub names: [Message; 2],
    /// The stages of the imported run, and how well the simulation gives back its rows.
    pub stages: Option<QueryStages>,
    pub fit: Option<Message>,
    /// The table whose key counts the answer still needs, and the query that gives them.
    pub wanted_keys: Option<(Side, String)>,
    /// If there is no time to calibrate on, the change that goes with one that the user types for the present plan.
    pub timing: Option<Patch>,
    pub needs_check: bool,
    /// The join's chart comes first. Charts of the result, the step and the storage follow where they are relevant.
    pub bars: Vec<Bars>,
    pub flows: Flows,
    pub landing: NodeProgress,
    pub rows: ResultRows,
    pub plan: Vec<String>,
    /// Why skew handling did or did not fire.
    pub reasons: Vec<Message>,
    /// Ordered from best to worst.
    pub strategies: Vec<Strategy>,
    pub check: String,
    pub check_advice: Message,
    pub step_query: Option<String>,
    /// The path of the key that matters most, and the keys that are worth asking about.
    pub trace: Option<Trace>,
    pub notable_keys: Vec<String>,
    pub exports: [Vec<Query>; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum JoinView {
    /// The bar chart with this id.
    Bars(String),
    Landing,
    Flows,
    Rows,
    KeyPath,
    Plan,
    Stages,
}

impl JoinScene {
    pub(super) fn new(run: &Outcome) -> Self {
        let (design, data, sql) = (run.design(), &run.input.data, Sql::new(run.design()));
        let result = run.comparison();
        let spelling = |sample: &KeyResult| data.spelling(sample.class);
        let mut notable: Vec<_> = result.first_wrong.iter().filter_map(spelling).collect();
        for side in Side::BOTH {
            notable.extend(run.input.heavy[side].iter().map(|key| (side, key.as_str())));
        }
        notable.extend(result.first_right.iter().filter_map(spelling));
        sort_by_key(&mut notable, |(side, key)| {
            key::is_null(key) && result.is_correct() && design.table(*side).outer_join_nulls == 0
        });
        let mut notable_keys = Vec::new();
        for (side, key) in &notable {
            let written = if key::is_null(key) { "NULL".into() } else { design.key_type(*side).write(key) };
            notable_keys.extend((!notable_keys.contains(&written)).then_some(written));
        }
        let bars = bars::charts(run);
        let is_wanted = !run.unnamed_keys().is_empty() || run.rests_on_unknown_keys();
        let wanted = design.observed.as_ref().filter(|_| is_wanted).map(|observed| observed.side_to_count());
        Self {
            stages: design.observed.as_ref().map(|observed| QueryStages::new(design, observed)),
            fit: fit(run),
            wanted_keys: wanted.map(|side| (side, sql::top_keys(design, side))),
            timing: run.chosen().times.is_none().then(|| run.anchor()),
            needs_check: run.needs_result_check(run.plan()),
            names: Side::BOTH.map(|side| design.name(side)),
            landing: NodeProgress::new(run, &bars[0]),
            bars,
            flows: Flows::new(run),
            rows: ResultRows::new(run, &sql),
            plan: explain::lines(run, &sql),
            reasons: reasons::reasons(run),
            strategies: Strategy::ranked(run),
            check: sql.check(),
            check_advice: check_advice(run),
            step_query: run.step.as_ref().map(|step| sql.step(step)),
            trace: notable.first().map(|(side, key)| Trace::new(run, *side, key)),
            notable_keys,
            exports: Side::BOTH.map(|side| sql::exports(design, side)),
        }
    }

    pub(crate) fn views(&self) -> impl Iterator<Item = JoinView> {
        let bars = self.bars.iter().map(|bars| JoinView::Bars(bars.id.clone()));
        bars.chain([JoinView::Landing, JoinView::Flows, JoinView::Rows, JoinView::KeyPath, JoinView::Plan])
            .chain(self.stages.is_some().then_some(JoinView::Stages))
    }
}

fn fit(run: &Outcome) -> Option<Message> {
    let fit = run.fit()?;
    Some(say!(
        "The simulated rows differ from the real run's by at most {error}. The busiest {worker} has {simulated} in the simulation, and had {observed} in the real run.",
        "模拟与实际运行的行数最多相差 {error}。最忙的{worker}在模拟中有 {simulated}，实际为 {observed}。",
        error = Stress(Amount(Unit::Percent, (fit.error * 1000.0).ceil() / 1000.0)),
        worker = if run.design().is_spark() { say!("task", "任务") } else { say!("node", "节点") },
        simulated = lang::rows(fit.simulated),
        observed = lang::rows(fit.observed),
    ))
}

fn check_advice(run: &Outcome) -> Message {
    let (design, expected) = (run.design(), &run.comparison().expected);
    let off = if design.is_spark() { "spark.sql.adaptive.skewJoin.enabled = false" } else { "skew_option = off" };
    let advice = say!(
        "Run this query twice: with your usual settings, and after SET {off}. The two results must be the same.",
        "先直接执行一次，再在 SET {off} 之后执行一次，两次结果必须相同。",
        off
    );
    if design.observed.is_some() {
        return advice.then(say!("count(*) alone can miss a wrong result.", "只看 count(*) 可能发现不了错误。"));
    }
    advice.then(match design.scenario.join.r#type {
        JoinType::Semi | JoinType::Anti => {
            say!("This scenario expects {rows}.", "按本场景，应有 {rows}。", rows = Stress(lang::rows(expected.rows())))
        }
        _ => say!(
            "This scenario expects {rows}, of which {matched} matched. count(*) alone can miss a wrong result.",
            "按本场景，应有 {rows}，其中 {matched} 行有匹配。只看 count(*) 可能发现不了错误。",
            rows = Stress(lang::rows(expected.rows())),
            matched = Stress(expected.pairs),
        ),
    })
}
