//! Which option to choose: the cheapest of those that are shown to meet the goal.

use serde::{Deserialize, Serialize};

use crate::base::{Counted, Few, Message, Stress};
use crate::lab::Variant;
use crate::report::{Assessment, Status, Unit, Value, cost};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recommendation {
    /// The row of the table. There is none if no option meets the goal, or if missing costs leave the choice open.
    pub row: Option<usize>,
    /// The choice and its reason, or why there is no choice.
    pub sentence: Message,
}

/// An option that meets the goal.
struct Qualified<'a> {
    row: usize,
    variant: &'a Variant,
    run: &'a Assessment,
    total: Value,
}

impl Recommendation {
    pub(super) fn of(rows: &[Variant], months: u64) -> Self {
        let qualified = rows.iter().enumerate().filter_map(|(row, variant)| {
            let run = variant.result.as_ref().ok().filter(|run| run.status == Status::Met)?;
            Some(Qualified { row, variant, run, total: cost::total(&run.summary, months) })
        });
        let mut qualified: Vec<_> = qualified.collect();
        let unpriced =
            names(qualified.iter().filter(|option| option.total == Value::Null).map(|option| option.variant));
        if qualified.len() > 1 && !unpriced.0.is_empty() {
            let sentence = say!(
                "{count} options meet the goal, but {open}: no cost is given for {unpriced}. Enter the costs under Prices, with 0 for what is free.",
                "有 {count} 个方案达标，但{open}：{unpriced}没有填写成本。请在“价格”中补充，没有费用则填 0。",
                count = qualified.len(),
                open = Stress(say!("the cheapest cannot be named", "无法判断哪个成本最低")),
                unpriced
            );
            return Self { row: None, sentence };
        }
        // Among equals, the present design comes first, since it needs no change.
        let amount = |option: &Qualified| option.total.number().unwrap_or(0.0);
        qualified.sort_by(|a, b| amount(a).total_cmp(&amount(b)).then(b.variant.is_on.cmp(&a.variant.is_on)));
        let Some(best) = qualified.first() else { return Self { row: None, sentence: none_qualifies(rows) } };

        let name = Stress(quoted(best.variant));
        let choice = match qualified.len() {
            1 if rows.len() == 1 => say!(
                "{name} meets the goal. No other option was compared.",
                "{name}已达标，没有其他方案参与对比。",
                name
            ),
            1 => say!(
                "Choose {name}: it is the only option that is shown to meet the goal.",
                "建议选择{name}：只有它经模拟证实能够达标。",
                name
            ),
            2 => say!(
                "Choose {name}: it is the cheaper of the two options that meet the goal.",
                "建议选择{name}：在两个达标的方案中，它的成本较低。",
                name
            ),
            count => say!(
                "Choose {name}: it is the cheapest of the {count} options that meet the goal.",
                "建议选择{name}：在 {count} 个达标的方案中，它的成本最低。",
                name,
                count
            ),
        };
        let runner_up = qualified.get(1).map(|next| match amount(next) > amount(best) {
            true => say!(
                "The next cheapest, {name}, comes to {total}.",
                "其次是{name}，合计 {total}。",
                name = quoted(next.variant),
                total = Unit::Money.show(&next.total)
            ),
            false => say!("{name} costs the same.", "{name}的成本与它相同。", name = quoted(next.variant)),
        });
        Self {
            row: Some(best.row),
            sentence: runner_up.into_iter().fold(choice.then(best.costs(months)), Message::then),
        }
    }
}

impl Qualified<'_> {
    fn costs(&self, months: u64) -> Message {
        let show = |value: &Value| (*value != Value::Null).then(|| Unit::Money.show(value));
        let [once, monthly] = [cost::ONE_OFF_COST, cost::MONTHLY_COST].map(|figure| show(self.run.summary.of(&figure)));
        let costs = match (once, monthly) {
            (Some(once), Some(monthly)) => {
                say!("{once} once and {monthly} per month", "一次性 {once}，每月 {monthly}", once, monthly)
            }
            (Some(once), None) => {
                say!("{once} once, with no monthly cost given", "一次性 {once}，未填写每月成本", once)
            }
            (None, Some(monthly)) => {
                say!("{monthly} per month, with no one-off cost given", "每月 {monthly}，未填写一次性成本", monthly)
            }
            (None, None) => return say!("No cost is given for it.", "该方案没有填写成本。"),
        };
        let costs = match show(self.run.summary.of(&cost::COST_GROWTH)) {
            Some(rise) => say!(
                "{costs}, rising by {rise} each month because replaced copies are never reclaimed",
                "{costs}，且因旧副本不回收而每月增加 {rise}",
                costs,
                rise
            ),
            None => costs,
        };
        say!(
            "It costs {costs}. That comes to {total} over {period}, with no discounting.",
            "其成本为{costs}；按 {period}计（不折现），合计 {total}。",
            costs,
            total = Stress(Unit::Money.show(&self.total)),
            period = period(months)
        )
    }
}

pub(super) fn period(months: u64) -> Counted {
    Counted(months as usize, ["month", "months", "个月"])
}

fn quoted(variant: &Variant) -> Message {
    say!("“{name}”", "“{name}”", name = variant.label)
}

fn names<'a>(variants: impl Iterator<Item = &'a Variant>) -> Few<Message> {
    Few(variants.map(quoted).collect())
}

fn none_qualifies(rows: &[Variant]) -> Message {
    let with = |status| names(rows.iter().filter(|row| row.result.as_ref().is_ok_and(|run| run.status == status)));
    if !with(Status::NoGoal).0.is_empty() {
        let cause = Stress(say!("No goal is set", "尚未设置目标"));
        return say!("{cause}, so no option can be recommended.", "{cause}，因此无法推荐方案。", cause);
    }
    match with(Status::NotProven) {
        unproven if unproven.0.is_empty() => {
            let cause = Stress(say!("No option meets the goal", "没有方案达标"));
            say!("{cause}, so none is recommended.", "{cause}，因此不作推荐。", cause)
        }
        unproven => say!(
            "{cause}, so none is recommended. The evidence is not enough to judge {unproven}.",
            "{cause}，因此不作推荐。现有依据不足以判断{unproven}是否达标。",
            cause = Stress(say!("No option is shown to meet the goal", "没有方案经证实能够达标")),
            unproven
        ),
    }
}
