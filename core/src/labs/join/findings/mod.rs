//! Findings about a join's result and about its load.

mod load;
mod observed;
mod result;

pub(super) use load::SHUFFLE_GUESSED;

use super::model::{Alternative, ExecutedPlan, Method, Outcome, RemedyKind};
use super::{Side, verdict};
use crate::base::{Message, list};
use crate::report::{Finding, Severity};

pub(super) fn findings(run: &Outcome) -> Vec<Finding> {
    result::findings(run).into_iter().chain(load::findings(run)).chain(observed::findings(run)).collect()
}

impl Outcome {
    /// Attaches a fix to the finding: the best executed plan that is correct, fits in memory and `resolves` it.
    /// A plan that needs ANALYZE is preferred, since the query does not have to change.
    fn offer_plan(&self, finding: Finding, resolves: impl Fn(&ExecutedPlan) -> bool) -> Finding {
        let seconds = |executed: &ExecutedPlan| executed.times.map(|times| times.query.likely);
        let is_slower =
            |executed: &ExecutedPlan| finding.severity != Severity::Error && seconds(executed) > seconds(self.chosen());
        let resolving =
            self.ranked().into_iter().filter(|it| it.is_usable() && resolves(it.executed) && !is_slower(it.executed));
        match resolving.min_by_key(|it| it.executed.plan.needs_analyze == [false; 2]) {
            Some(alternative) => finding.fix(self.action(alternative), alternative.changes()),
            None => finding,
        }
    }

    /// Describes the switch to a plan, in words that can follow "Apply:".
    fn action(&self, Alternative { executed, remedy, .. }: Alternative) -> Message {
        if let Some(remedy) = remedy {
            return self.remedy_action(remedy.kind);
        }
        let hot = verdict::spread_keys(self, &executed.plan);
        let analyzed = Side::each().filter(|side| executed.plan.needs_analyze[*side]);
        match (executed.plan.method(), executed.plan.broadcast_side()) {
            (_, Some(side)) => say!("broadcast {table}", "广播 {table}", table = self.design().name(side)),
            _ if executed.plan.needs_analyze != [false; 2] => say!(
                "run ANALYZE on {tables}, so that RLBT spreads {hot}",
                "对 {tables} 执行 ANALYZE，让 RLBT 打散 {hot}",
                tables = list(analyzed.map(|side| self.design().name(side))),
                hot
            ),
            (Method::Salt, _) => say!("salt {hot}", "对 {hot}加盐", hot),
            (Method::Hinted, _) => say!("add a skew hint for {hot}", "用 hint 指定 {hot}", hot),
            (Method::Rlbt, _) => say!("let RLBT spread {hot}", "让 RLBT 打散 {hot}", hot),
            (Method::Adaptive, _) => say!("split the skewed partitions", "拆分倾斜的分区"),
            _ => say!("join without skew handling", "不做倾斜优化，直接关联"),
        }
    }

    pub(super) fn remedy_action(&self, kind: RemedyKind) -> Message {
        let name = |side: Side| self.design().name(side);
        match kind {
            RemedyKind::SeparateNulls => say!("keep NULL keys out of the join", "不让 NULL 键参与关联"),
            RemedyKind::LowerThresholds => say!("split with lower thresholds", "调低阈值后自适应拆分"),
            RemedyKind::ForceSplit => say!("force the adaptive split", "强制自适应拆分"),
            RemedyKind::Partitions(count) => {
                say!("use {count} partitions", "改用 {count} 个分区", count = u64::from(count))
            }
            RemedyKind::Replicate(side) => say!("replicate {table}", "把 {table} 改为复制表", table = name(side)),
            RemedyKind::DistributeByKey => say!("distribute by the join key", "改为按关联键分布"),
            RemedyKind::DistributeEvenly(side) => {
                say!("distribute {table} by another column", "让 {table} 改用其他分布列", table = name(side))
            }
        }
    }
}
