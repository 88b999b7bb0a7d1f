//! Each figure, with how it is read off a run.

use super::model::{Bottleneck, CopyStats, Outcome};
use crate::base::SimTime;
use crate::report::{Figure, Summary, Unit, Value, cost};

/// What a figure is measured over: the whole run, a system or a table.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub outcome: &'a Outcome,
    pub stats: &'a CopyStats,
    /// The system itself, or the table's project.
    pub system: Option<usize>,
}

type FigureReader = (Figure, fn(Scope) -> Value);

/// The figures that every scope has.
#[rustfmt::skip]
static OF_EVERY_SCOPE: &[FigureReader] = &[
    (Figure::new("rpo_max_s", Unit::Seconds, ["Worst RPO", "最差 RPO",
        "The greatest age of a write that had not reached the standby.", "尚未到达备机房的写入，最长等待了多久。"]).headline(),
        |scope| scope.stats.rpo.max.into()),
    (Figure::new("rpo_mean_s", Unit::Seconds, ["Mean RPO", "平均 RPO",
        "RPO averaged over the run.", "RPO 在整个模拟期间的平均值。"]).headline(),
        |scope| scope.stats.rpo.mean_s.into()),
    (Figure::new("sent_bytes", Unit::Bytes, ["Sent to the standby", "发往备机房",
        "After compression, with log and unfinished copies.", "压缩后的字节数，含日志和未完成的复制。"]).headline(),
        |scope| scope.stats.sent.into()),
    (Figure::new("superseded_bytes", Unit::Bytes, ["To reclaim", "待回收数据",
        "Copied in this run, then replaced by a newer copy.", "本次模拟中复制过去、随后又被新副本取代的数据。"]).headline(),
        |scope| scope.stats.superseded.into()),
    (Figure::new("rpo_p95_s", Unit::Seconds, ["95th-percentile RPO", "RPO 的 95 分位",
        "RPO is at most this for 95% of the time.", "95% 的时间里 RPO 不超过此值。"]),
        |scope| scope.stats.rpo.p95.into()),
    (Figure::new("within_goal_share", Unit::Share, ["Time within the goal", "达标时间占比",
        "When every protected system met its RPO goal.", "所有受保护的系统都满足 RPO 目标的时间。"]),
        |scope| scope.stats.rpo.over_goal.map(|over| 1.0 - over.seconds() / scope.duration().seconds()).into()),
    (Figure::new("bottleneck", Unit::Choice(Bottleneck::CHOICES), ["Bottleneck", "瓶颈",
        "Where the worst-placed write spent most of its wait.", "等待最久的那次写入，时间主要耗在哪里。"]),
        |scope| scope.bottleneck().map_or(Value::Null, |cause| Value::Word(cause.choice().word.into()))),
    (Figure::new("writes", Unit::Count, ["Writes", "写入次数",
        "To protected projects.", "受保护项目的写入。"]),
        |scope| u128::from(scope.stats.writes).into()),
    (Figure::new("copies", Unit::Count, ["Copies", "复制次数",
        "Landed in either direction, discarded ones included.", "两个方向已完成的复制，含被丢弃的。"]),
        |scope| u128::from(scope.stats.copies).into()),
    (Figure::new("amplification", Unit::Times, ["Amplification", "放大倍数",
        "Bytes sent, over one copy of each table or partition that changed.", "发送量与“每个有变更的表或分区只复制一次”之比。"]),
        |scope| (scope.stats.changed > 0).then(|| scope.stats.sent as f64 / scope.stats.changed as f64).into()),
    (Figure::new("reverse_bytes", Unit::Bytes, ["Sent from the standby", "从备机房发回",
        "Only a name storm does this.", "只有名称风暴才会产生。"]),
        |scope| scope.stats.reverse.into()),
    (Figure::new("discarded_bytes", Unit::Bytes, ["Thrown away", "到达后丢弃",
        "Landed in either direction, but no newer than what was there.", "两个方向上已到达、但并不比目标端更新的数据。"]),
        |scope| scope.stats.discarded.into()),
    (Figure::new("in_sync_mean_share", Unit::Share, ["Mean share in sync", "平均同步率",
        "Of tables and partitions, averaged over the run.", "已同步的表和分区所占比例的时间平均。"]),
        |scope| (1.0 - scope.stats.unsynced_time / scope.duration().0 as f64).max(0.0).into()),
    (Figure::new("in_sync_min_share", Unit::Share, ["Least share in sync", "最低同步率",
        "At the worst instant.", "最差时刻的同步率。"]),
        |scope| (1.0 - scope.stats.unsynced_share_max).into()),
    (Figure::new("backlog_max_bytes", Unit::Bytes, ["Largest backlog", "最大积压",
        "Awaiting a scan, queued or under way. A copy counts whole until it lands.", "等待扫描、排队中和传输中的数据；复制完成前按整份计。"]),
        |scope| scope.stats.backlog_max.into()),
    (Figure::new("backlog_end_bytes", Unit::Bytes, ["Backlog at the end", "结束时积压",
        "Still to land when the run ends.", "模拟结束时仍未到达的数据。"]),
        |scope| scope.stats.backlog.into()),
    (Figure::new("catch_up_s", Unit::Seconds, ["Time to catch up", "预计追平时间",
        "The largest backlog at full speed, start-up times included, with no new writes.",
        "没有新写入时，全速传完最大积压所需的时间（含每次复制的启动耗时）。"]),
        |scope| scope.outcome.catch_up(scope.stats, scope.system).into()),
    (Figure::new("standby_live_bytes", Unit::Bytes, ["Live on the standby", "备机房有效数据",
        "At the end of the run.", "模拟结束时的值。"]),
        |scope| scope.stats.live.into()),
    (Figure::new("standby_garbage_bytes", Unit::Bytes, ["Not yet reclaimed", "尚未回收",
        "Replaced copies still on the standby at the end.", "结束时仍留在备机房的旧副本。"]),
        |scope| scope.stats.garbage.into()),
    (Figure::new("standby_peak_bytes", Unit::Bytes, ["Peak standby storage", "备机房存储峰值",
        "Live data and replaced copies together.", "有效数据与旧副本之和。"]),
        |scope| scope.stats.stored_max.into()),
    (Figure::new("monthly_cost", Unit::Money, ["Monthly cost", "每月成本",
        "At your prices. The link and the fixed cost count only in the total.", "按你填写的价格计算；链路费用和固定成本只计入总数。"]).headline_if_known(),
        |scope| scope.money(scope.monthly_cost())),
];

/// The figures that only the whole run has.
#[rustfmt::skip]
static OF_WHOLE: &[FigureReader] = &[
    (Figure::new("keeps_up", Unit::Flag, ["Keeps up", "跟得上写入",
        "Lasting writes need no more than can be started, carried and stored.", "持续写入所需的复制次数、带宽和存储都未超出能力。"]),
        |whole| Value::Flag(whole.outcome.overload.is_none())),
    (Figure::new("other_traffic_starved_s", Unit::Seconds, ["Other traffic starved", "其他流量受挤占",
        "It got less than it asked for, with the link up.", "链路正常，但其他流量得不到所需带宽的时间。"]),
        |whole| whole.outcome.record.starved.into()),
    (Figure::new("outage_catch_up_s", Unit::Seconds, ["Catch-up after the outage", "中断后追平用时",
        "From the link's last recovery until everything was in sync.", "从链路最后一次恢复到全部同步。"]),
        |whole| whole.outcome.record.outage_catch_up.into()),
    (Figure::new("seeded_s", Unit::Seconds, ["Seeding time", "全量同步用时",
        "Until an empty standby held all the starting data.", "空的备机房收齐存量数据所用的时间。"]),
        |whole| whole.outcome.seeded_at().into()),
    (Figure::new("rto_s", Unit::Seconds, ["Failover steps", "切换步骤耗时",
        "Their sum. RTO also counts applying the log and starting the systems.", "各步骤耗时之和。RTO 还包括回放日志和启动系统的时间。"]),
        |whole| whole.outcome.design.scenario.failover.total().into()),
    (Figure::new("failure_rpo_s", Unit::Seconds, ["RPO at the failure", "故障时 RPO",
        "The age of the oldest lost write, in the worst of the failures examined.", "在所分析的各次故障中，最早丢失的数据距故障有多久（取最差值）。"]),
        |whole| whole.outcome.failure_rpo().into()),
    (Figure::new("failure_lost_bytes", Unit::Bytes, ["Data lost", "丢失数据量",
        "Log not received and changes not copied, in the worst of the failures examined.", "未收到的日志与未复制的变更之和（取各次故障的最差值）。"]),
        |whole| whole.outcome.failure_lost_bytes().into()),
    (Figure::new("failure_rto_s", Unit::Seconds, ["RTO", "恢复时间（RTO）",
        "Until the last system is back, in the worst of the failures examined.", "从故障到最后一个系统恢复服务（取各次故障的最差值）。"]).headline_if_known(),
        |whole| whole.outcome.worst_of_failures(|failure| failure.rto).into()),
    (Figure::new("reprotect_s", Unit::Seconds, ["Time to protect again", "恢复保护用时",
        "From when all systems are back until everything is copied to an empty site. There is none if that never ends.",
        "从全部系统恢复服务，到所有数据回传至空的机房；永远无法完成时为空。"]),
        |whole| whole.outcome.worst_of_failures(|failure| failure.reprotect).into()),
    (Figure::new("unprotected_projects", Unit::Count, ["Unprotected projects", "未受保护的项目",
        "They stay out of every other figure.", "这些项目不计入其他任何指标。"]),
        |whole| (whole.outcome.design.projects().iter().filter(|project| !project.is_protected()).count() as u128).into()),
    (cost::COST_GROWTH, |whole| whole.money(whole.cost_growth())),
    (cost::ONE_OFF_COST, |whole| whole.money(whole.outcome.design.scenario.prices.one_off)),
];

pub(super) static FIGURES: [Figure; OF_EVERY_SCOPE.len() + OF_WHOLE.len()] =
    Figure::without_readers(&[OF_EVERY_SCOPE, OF_WHOLE]);

pub(super) fn scope_figures() -> impl Iterator<Item = &'static Figure> {
    FIGURES[..OF_EVERY_SCOPE.len()].iter()
}

pub(super) fn summary(outcome: &Outcome) -> Summary {
    Scope::whole(outcome).read(OF_EVERY_SCOPE.iter().chain(OF_WHOLE))
}

/// Only the figures that the goal bounds, which saves a plan's runs from examining failures.
pub(super) fn bounded(outcome: &Outcome) -> Summary {
    let is_bounded =
        |(figure, _): &&FigureReader| outcome.design.bounds.iter().any(|bound| bound.figure_name() == figure.name);
    Scope::whole(outcome).read(OF_EVERY_SCOPE.iter().chain(OF_WHOLE).filter(is_bounded))
}

impl<'a> Scope<'a> {
    pub fn whole(outcome: &'a Outcome) -> Self {
        Self { outcome, stats: outcome.total(), system: None }
    }

    pub fn system(outcome: &'a Outcome, system: usize) -> Self {
        Self { outcome, stats: &outcome.record.metrics.systems[system], system: Some(system) }
    }

    pub fn table(outcome: &'a Outcome, table: usize) -> Self {
        let system = Some(outcome.workload.tables[table].project);
        Self { outcome, stats: &outcome.record.metrics.tables[table], system }
    }

    pub fn summary(self) -> Summary {
        self.read(OF_EVERY_SCOPE.iter())
    }

    fn read(self, readers: impl Iterator<Item = &'static FigureReader>) -> Summary {
        Summary(readers.map(|(figure, read)| (figure.name.into(), read(self))).collect())
    }

    /// The limit that replication falls behind on, or else the one that delayed the write with the worst RPO.
    pub fn bottleneck(self) -> Option<Bottleneck> {
        let overload = self.outcome.overload.filter(|_| self.system.is_none());
        // A stream's goal is usually the strictest, so it can be missed while a table's write waits far longer.
        let late_stream = || {
            let late = self.outcome.late_systems().first()?.index;
            self.outcome.record.metrics.systems[late].judged().filter(|_| late >= self.outcome.design.projects().len())
        };
        let worst = if self.system.is_none() { late_stream().or(self.outcome.judged()) } else { self.stats.judged() };
        overload.map(|overload| overload.limit).or_else(|| Some(self.outcome.bottleneck(worst?)))
    }

    fn duration(self) -> SimTime {
        self.outcome.design.scenario.duration
    }

    fn money(self, amount: Option<f64>) -> Value {
        cost::money(amount, self.outcome.design.scenario.prices.currency.as_deref())
    }

    fn cost_growth(self) -> Option<f64> {
        let price = self.outcome.design.scenario.prices.storage_tb_month.filter(|price| *price > 0.0)?;
        Some(price * self.outcome.garbage_growth()? * SimTime::DAY.times(30).seconds() / 1e12)
    }

    fn monthly_cost(self) -> Option<f64> {
        let scenario = &self.outcome.design.scenario;
        let months = self.duration().seconds() / SimTime::DAY.times(30).seconds();
        let link_price = scenario.prices.link_gbps_month.filter(|_| self.system.is_none());
        let charges = [
            (link_price, scenario.link.bandwidth.0 as f64 / 1e9),
            (scenario.prices.traffic_tb, (self.stats.sent + self.stats.reverse) as f64 / 1e12 / months),
            (scenario.prices.storage_tb_month, self.stats.stored_max as f64 / 1e12),
            (scenario.prices.fixed_month.filter(|_| self.system.is_none()), 1.0),
        ];
        charges.into_iter().filter_map(|(price, amount)| Some(price? * amount)).reduce(|sum, charge| sum + charge)
    }
}
