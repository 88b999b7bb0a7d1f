//! The table of strategies: each plan and each remedy, with its figures and its SQL.

use serde::{Deserialize, Serialize};

use crate::base::{Bytes, Message, Text};
use crate::labs::join::model::{Alternative, Method, Outcome, RemedyKind, Times};
use crate::labs::join::sql::Sql;
use crate::labs::join::{timing, verdict};
use crate::report::{Amount, Unit};
use crate::scenario::Patch;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Strategy {
    /// The remedy's name if it needs one, and otherwise its method's.
    pub id: String,
    pub(super) method: String,
    pub label: Message,
    /// This is the plan that the scenario runs.
    pub is_chosen: bool,
    pub is_correct: bool,
    /// Both tables have rows, so a correct result is meaningful.
    pub is_tested: bool,
    pub is_balanced: bool,
    pub fits_memory: bool,
    /// The first cell is the label.
    pub cells: Vec<StrategyCell>,
    pub(super) imbalance: f64,
    pub(super) moved_bytes: u128,
    pub(super) build_bytes: u128,
    pub(super) relative_cost: f64,
    pub(super) times: Option<Times>,
    pub changes: Vec<Patch>,
    pub(super) setting: Option<String>,
    pub(super) query: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StrategyCell {
    pub heading: Message,
    pub text: Message,
    pub is_bad: bool,
}

pub(crate) fn label(Alternative { run, executed, remedy, .. }: Alternative) -> Message {
    let (plan, method) = (&executed.plan, executed.plan.method());
    let hot = verdict::spread_keys(run, plan);
    match (remedy, method, plan.broadcast_side()) {
        (Some(remedy), ..) => run.remedy_action(remedy.kind).capitalized(),
        (.., Some(side)) => say!("Broadcast {table}", "广播 {table}", table = run.design().name(side)),
        _ if plan.needs_analyze != [false; 2] => {
            say!("RLBT after ANALYZE, {hot}", "先 ANALYZE，再由 RLBT 打散 {hot}", hot)
        }
        (_, Method::Rlbt | Method::Hinted | Method::Salt, _) => {
            say!("{method}, {hot}", "{method}，{hot}", method = method.choice().label, hot)
        }
        _ => Message::of(&method.choice().label),
    }
}

fn id(alternative: Alternative) -> &'static str {
    match alternative.remedy.map(|remedy| remedy.kind) {
        None => alternative.executed.plan.method().choice().word,
        Some(RemedyKind::SeparateNulls) => "separate-nulls",
        Some(RemedyKind::LowerThresholds) => "lower-thresholds",
        Some(RemedyKind::ForceSplit) => "force-split",
        Some(RemedyKind::Partitions(_)) => "more-partitions",
        Some(RemedyKind::Replicate(_)) => "replicate",
        Some(RemedyKind::DistributeByKey) => "distribute-by-key",
        Some(RemedyKind::DistributeEvenly(_)) => "distribute-evenly",
    }
}

impl Strategy {
    /// The strategies from best to worst.
    pub(crate) fn ranked(run: &Outcome) -> Vec<Self> {
        run.ranked().into_iter().map(|alternative| Self::new(run, alternative)).collect()
    }

    fn new(now: &Outcome, alternative: Alternative) -> Self {
        let (executed, sql) = (alternative.executed, Sql::new(alternative.run.design()));
        let preparations = sql.preparations(alternative.remedy.map_or(&[], |remedy| &remedy.changes));
        let setting =
            preparations.into_iter().chain(sql.setting(&executed.plan)).reduce(|all, line| all + "\n" + &line);
        let mut strategy = Self {
            id: id(alternative).into(),
            method: executed.plan.method().choice().word.into(),
            label: label(alternative),
            is_chosen: alternative.is_chosen(),
            is_correct: executed.is_correct(),
            is_tested: !now.input.data.lacks_rows(),
            is_balanced: executed.is_balanced(),
            fits_memory: executed.fits_memory(),
            cells: Vec::new(),
            imbalance: executed.imbalance,
            moved_bytes: executed.moved_bytes,
            build_bytes: executed.build_bytes,
            relative_cost: now.relative_cost(executed),
            times: executed.times,
            changes: alternative.changes(),
            query: sql.query(&executed.plan),
            setting,
        };
        strategy.cells = strategy.make_cells(alternative);
        strategy
    }

    fn make_cells(&self, Alternative { run, executed, .. }: Alternative) -> Vec<StrategyCell> {
        let (needs_check, is_unknown) = (
            run.needs_result_check(&executed.plan) || run.rewrites_expression(&executed.plan),
            executed.rests_on_unknown_keys(run.design()),
        );
        let moves_skew = executed.only_moves_skew;
        let imbalance = match is_unknown && self.is_balanced {
            _ if moves_skew => say!("skewed later", "后续仍倾斜"),
            true => say!("not known", "未知"),
            false => Message::of(&Amount(Unit::Times, self.imbalance)),
        };
        let cell =
            |heading: Text, text: Message, is_bad: bool| StrategyCell { heading: Message::of(&heading), text, is_bad };
        let result = match (self.is_correct, self.is_tested) {
            (false, _) => say!("✕ wrong", "✕ 错误"),
            (true, false) => say!("no rows", "没有数据行"),
            (true, true) if needs_check => say!("? needs a check", "? 需核对"),
            (true, true) => say!("✓ correct", "✓ 正确"),
        };
        let memory = Bytes(self.build_bytes);
        let memory = match self.fits_memory {
            true if executed.times.is_some_and(|times| times.spills) => {
                say!("{memory}, spills", "{memory}，会下盘（溢写）", memory)
            }
            true => Message::of(&memory),
            false => say!("{memory}, over the limit", "{memory}，超限", memory),
        };
        let mut cells = vec![
            cell(Text("Strategy", "策略"), self.label.clone(), false),
            cell(Text("Result", "结果"), result, !self.is_correct || needs_check),
        ];
        cells.extend(self.times.into_iter().flat_map(|times| {
            [
                cell(Text("Query time", "查询耗时"), Message::of(&timing::roughly(times.query.likely)), false),
                cell(
                    Text("Join time", "关联耗时"),
                    say!(
                        "{time} ({range})",
                        "{time}（{range}）",
                        time = timing::roughly(times.join.likely),
                        range = timing::range(times.join)
                    ),
                    false,
                ),
            ]
        }));
        cells.extend([
            cell(Text("Max / mean", "最忙 / 平均"), imbalance, !self.is_balanced || is_unknown || moves_skew),
            cell(Text("Traffic", "流量"), Message::of(&Bytes(self.moved_bytes)), false),
            cell(Text("Memory per node", "每节点内存用量"), memory, !self.fits_memory),
        ]);
        let cost = Message::of(&Amount(Unit::Times, self.relative_cost));
        cells.extend(self.times.is_none().then(|| cell(Text("Relative cost", "相对代价"), cost, false)));
        cells
    }

    /// A row of headings, and then a row for each strategy.
    pub fn table(strategies: &[Self]) -> Vec<Vec<Message>> {
        let headings = strategies.first().map(|first| first.cells.iter().map(|cell| cell.heading.clone()).collect());
        let rows = strategies.iter().map(|strategy| strategy.cells.iter().map(|cell| cell.text.clone()).collect());
        headings.into_iter().chain(rows).collect()
    }

    /// The setting, and the query with its hint or rewrite.
    pub fn sql(&self) -> String {
        self.setting.iter().chain([&self.query]).cloned().collect::<Vec<_>>().join("\n")
    }
}
