//! What a design costs, in any lab: the fields of `[prices]` that every lab has, and the figures that they give.

use super::{Figure, Summary, Unit, Value};
use crate::base::{Path, Problem};
use crate::scenario::{Field, Node, Param, field, section};

pub(crate) const PRICES: Field = field(
    "Prices",
    "价格",
    "Your prices, all in one currency. Options are ranked by the costs that they give.",
    "你的实际价格，币种须统一。各方案按由此算出的成本排序。",
);
pub(crate) const CURRENCY: Field =
    field("Currency", "币种", "Shown with every cost, as in CNY.", "显示在每项成本旁，例如 CNY 或“元”。")
        .brief("{}", "{}")
        .shared();
pub(crate) const ONE_OFF: Field = field(
    "One-off cost",
    "一次性成本",
    "What this design costs once, such as hardware and migration.",
    "本方案只需支付一次的费用，例如硬件和迁移。",
);
pub(crate) const FIXED_MONTH: Field = field(
    "Fixed cost per month",
    "每月固定成本",
    "What this design costs each month, such as licences and staff.",
    "本方案每月固定支付的费用，例如许可和人力。",
);
pub(crate) const MONTHS: Field = field(
    "Comparison period (months)",
    "成本对比期（月）",
    "Options are ranked by total cost: the one-off cost plus the monthly cost for this many months.",
    "各方案按总成本排序：总成本 = 一次性成本 + 每月成本 × 月数。",
)
.or("36")
.range("1", "1200")
.shared();

#[rustfmt::skip]
pub(crate) const MONTHLY_COST: Figure = Figure::new("monthly_cost", Unit::Money, ["Monthly cost", "每月成本",
    "What the design costs each month, from the amounts under Prices.", "每月的费用，按“价格”中填写的金额计算。"]).headline_if_known();
#[rustfmt::skip]
pub(crate) const ONE_OFF_COST: Figure = Figure::new("one_off_cost", Unit::Money, ["One-off cost", "一次性成本",
    "What the design costs once, as entered under Prices.", "只需支付一次的费用，即“价格”中填写的金额。"]).headline_if_known();

#[rustfmt::skip]
pub(crate) const COST_GROWTH: Figure = Figure::new("monthly_cost_growth", Unit::Money, ["Monthly rise in cost", "每月成本增量",
    "Each month costs this much more than the month before, because the standby never reclaims replaced copies.",
    "备机房不回收旧副本，因此每月成本比上月增加这一金额。"]);

section! {
    /// The prices of a lab that has no unit prices of its own.
    struct Prices {
        currency: Option<String> = CURRENCY,
        one_off: Option<f64> = ONE_OFF,
        fixed_month: Option<f64> = FIXED_MONTH,
        _months: u64 = MONTHS,
    }
}

impl Prices {
    pub fn monthly_cost(&self) -> Value {
        money(self.fixed_month, self.currency.as_deref())
    }

    pub fn one_off_cost(&self) -> Value {
        money(self.one_off, self.currency.as_deref())
    }
}

pub(crate) fn money(amount: Option<f64>, currency: Option<&str>) -> Value {
    let currency = currency.map(str::trim).filter(|currency| !currency.is_empty());
    amount.map_or(Value::Null, |amount| Value::Money(amount, currency.map(Into::into)))
}

pub(crate) fn currency(root: &Node) -> Option<&str> {
    root.find(&Path::of("prices.currency"))?.scalar()
}

pub(crate) fn months(root: &Node) -> Result<u64, Problem> {
    Param::read(root.find(&Path::of("prices.months")), &MONTHS)
}

/// The one-off cost and so many months, each dearer than the last if costs grow. It is null only if both costs are.
pub(crate) fn total(summary: &Summary, months: u64) -> Value {
    match [summary.of(&ONE_OFF_COST), summary.of(&MONTHLY_COST)] {
        [once @ Value::Money(_, currency), monthly] | [once, monthly @ Value::Money(_, currency)] => {
            let [once, monthly] = [once, monthly].map(|cost| cost.number().unwrap_or(0.0));
            let growth = summary.of(&COST_GROWTH).number().unwrap_or(0.0) * (months * (months - 1) / 2) as f64;
            Value::Money(once + monthly * months as f64 + growth, currency.clone())
        }
        _ => Value::Null,
    }
}
