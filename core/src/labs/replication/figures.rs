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
        "The longest that any write waited to reach the standby. A site failure at the worst moment loses this much recent data.", "写入到达备机房之前最长等待了多久，也就是在最差时刻发生机房故障会丢失多长时间的数据。"]).headline(),
        |scope| scope.stats.rpo.max.into()),
    (Figure::new("rpo_mean_s", Unit::Seconds, ["Mean RPO", "平均 RPO",
        "How much recent data a site failure loses, averaged over every moment of the run.", "机房故障会丢失多长时间的数据，取模拟中所有时刻的平均值。"]).headline(),
        |scope| scope.stats.rpo.mean_s.into()),
    (Figure::new("sent_bytes", Unit::Bytes, ["Sent to the standby", "发往备机房",
        "The bytes sent over the link, after compression. Log streams and unfinished copies are included.", "经专线发送的字节数（压缩后），包括日志流和未完成的复制。"]).headline(),
        |scope| scope.stats.sent.into()),
    (Figure::new("superseded_bytes", Unit::Bytes, ["Old copies to delete", "待清理的旧副本",
        "The size of the copies that reached the standby in this run, and were then replaced by newer copies.", "本次模拟中已复制到备机房、随后又被新副本取代的旧副本总量。"]).headline(),
        |scope| scope.stats.superseded.into()),
    (Figure::new("rpo_p95_s", Unit::Seconds, ["95th-percentile RPO", "RPO 的 95 分位",
        "RPO is at most this for 95% of the time.", "95% 的时间里 RPO 不超过此值。"]),
        |scope| scope.stats.rpo.p95.into()),
    (Figure::new("within_goal_share", Unit::Share, ["Time within the goal", "达标时间占比",
        "The share of the run during which every protected system met its RPO goal.", "所有受保护的系统都满足 RPO 目标的时间，占模拟时长的比例。"]),
        |scope| scope.stats.rpo.over_goal.map(|over| 1.0 - over.seconds() / scope.duration().seconds()).into()),
    (Figure::new("bottleneck", Unit::Choice(Bottleneck::CHOICES), ["Bottleneck", "瓶颈",
        "The main cause of delay for the write with the worst RPO.", "RPO 最差的那次写入，主要被什么拖慢。"]),
        |scope| scope.bottleneck().map_or(Value::Null, |cause| Value::Word(cause.choice().word.into()))),
    (Figure::new("writes", Unit::Count, ["Writes", "写入次数",
        "The number of writes to projects that are replicated.", "已开启复制的项目共有多少次写入。"]),
        |scope| u128::from(scope.stats.writes).into()),
    (Figure::new("copies", Unit::Count, ["Copies", "复制次数",
        "The number of copies that finished, in both directions. Copies that were thrown away are included.", "两个方向上完成的复制次数，包括到达后被丢弃的。"]),
        |scope| u128::from(scope.stats.copies).into()),
    (Figure::new("amplification", Unit::Times, ["Amplification", "放大倍数",
        "The bytes sent, divided by the bytes needed to copy each changed table or partition once in full.", "实际发送量，除以把每个有变更的表或分区完整复制一次所需的量。"]),
        |scope| (scope.stats.changed > 0).then(|| scope.stats.sent as f64 / scope.stats.changed as f64).into()),
    (Figure::new("reverse_bytes", Unit::Bytes, ["Sent from the standby", "从备机房发回",
        "The bytes copied from the standby to the primary. This happens only if a project has wrong cluster names.", "从备机房复制回主机房的字节数。只有项目的集群名称写错时才会产生。"]),
        |scope| scope.stats.reverse.into()),
    (Figure::new("discarded_bytes", Unit::Bytes, ["Thrown away", "到达后丢弃",
        "The size of the copies, in both directions, that were no newer than the data at their destination.", "两个方向上，因不比目标端的数据新而被丢弃的副本总量。"]),
        |scope| scope.stats.discarded.into()),
    (Figure::new("in_sync_mean_share", Unit::Share, ["Mean share in sync", "平均同步率",
        "The share of tables and partitions that are up to date on the standby, averaged over the run.", "备机房中已是最新版本的表和分区所占的比例，取模拟期间的平均值。"]),
        |scope| (1.0 - scope.stats.unsynced_time / scope.duration().0 as f64).max(0.0).into()),
    (Figure::new("in_sync_min_share", Unit::Share, ["Lowest share in sync", "最低同步率",
        "The share of tables and partitions that are up to date on the standby, at the worst moment.", "备机房中已是最新版本的表和分区所占的比例，取最差时刻的值。"]),
        |scope| (1.0 - scope.stats.unsynced_share_max).into()),
    (Figure::new("backlog_max_bytes", Unit::Bytes, ["Largest backlog", "最大积压",
        "The most data that was waiting for a scan, queued or being sent. A copy counts in full until it finishes.", "等待扫描、排队中和传输中的数据量的峰值。复制完成前按整份计算。"]),
        |scope| scope.stats.backlog_max.into()),
    (Figure::new("backlog_end_bytes", Unit::Bytes, ["Backlog at the end", "结束时积压",
        "The data that has not reached the standby when the run ends.", "模拟结束时仍未到达备机房的数据量。"]),
        |scope| scope.stats.backlog.into()),
    (Figure::new("catch_up_s", Unit::Seconds, ["Time to catch up", "预计追平时间",
        "The time to send the largest backlog at full speed, if no new writes come. The fixed time per copy is included.",
        "没有新写入时，全速传完最大积压所需的时间（含每次复制的固定耗时）。"]),
        |scope| scope.outcome.catch_up(scope.stats, scope.system).into()),
    (Figure::new("standby_live_bytes", Unit::Bytes, ["Live on the standby", "备机房有效数据",
        "The size of the standby's newest copies at the end of the run.", "模拟结束时，备机房中最新副本的总量。"]),
        |scope| scope.stats.live.into()),
    (Figure::new("standby_garbage_bytes", Unit::Bytes, ["Not yet reclaimed", "尚未回收",
        "The size of the old copies that are still on the standby's disk at the end of the run.", "模拟结束时，仍占用备机房磁盘的旧副本总量。"]),
        |scope| scope.stats.garbage.into()),
    (Figure::new("standby_peak_bytes", Unit::Bytes, ["Peak standby storage", "备机房存储峰值",
        "The most disk space that the standby used, for live data and old copies together.", "备机房磁盘用量的峰值，包括有效数据和旧副本。"]),
        |scope| scope.stats.stored_max.into()),
    (Figure::new("monthly_cost", Unit::Money, ["Monthly cost", "每月成本",
        "The cost of the link, traffic and storage at the prices that you entered, plus the fixed monthly cost. A project, table or stream shows only its own traffic and storage.", "按你填写的单价算出的专线、流量和存储费用，加上每月固定成本。单个项目、表或日志流只显示自己的流量和存储费用。"]).headline_if_known(),
        |scope| scope.money(scope.monthly_cost())),
];

/// The figures that only the whole run has.
#[rustfmt::skip]
static OF_WHOLE: &[FigureReader] = &[
    (Figure::new("keeps_up", Unit::Flag, ["Keeps up", "跟得上写入",
        "Whether replication can keep pace with the ongoing writes. If it cannot, the backlog and RPO grow without limit.", "复制能否跟上持续的写入。如果跟不上，积压和 RPO 会不断增大。"]),
        |whole| Value::Flag(whole.outcome.overload.is_none())),
    (Figure::new("other_traffic_starved_s", Unit::Seconds, ["Other traffic starved", "其他流量受挤占",
        "How long other traffic got less bandwidth than it needed. Link outages are not counted.", "其他流量得不到所需带宽的总时长，不含专线中断的时间。"]),
        |whole| whole.outcome.record.starved.into()),
    (Figure::new("outage_catch_up_s", Unit::Seconds, ["Catch-up after the outage", "中断后追平用时",
        "The time from the end of the last link outage until everything was in sync.", "从专线最后一次恢复，到数据全部同步的时间。"]),
        |whole| whole.outcome.record.outage_catch_up.into()),
    (Figure::new("seeded_s", Unit::Seconds, ["Seeding time", "全量同步用时",
        "The time to copy all the existing data to an empty standby.", "把存量数据全部复制到空的备机房所用的时间。"]),
        |whole| whole.outcome.seeded_at().into()),
    (Figure::new("rto_s", Unit::Seconds, ["Failover steps", "切换步骤耗时",
        "The total time of the failover steps. RTO also includes applying the log and starting the systems.", "各切换步骤的耗时之和。RTO 还包括日志回放和系统启动的时间。"]),
        |whole| whole.outcome.design.scenario.failover.total().into()),
    (Figure::new("failure_rpo_s", Unit::Seconds, ["RPO at the failure", "故障时 RPO",
        "The age of the oldest write that a site failure loses. With several failure times, the worst is shown.", "机房故障丢失的写入中，最早一笔距故障有多久。有多个故障时刻时取最差值。"]),
        |whole| whole.outcome.failure_rpo().into()),
    (Figure::new("failure_lost_bytes", Unit::Bytes, ["Data lost", "丢失数据量",
        "The size of the log and the changes that had not reached the standby when the site failed. With several failure times, the worst is shown.", "机房故障时尚未到达备机房的日志和变更的总量。有多个故障时刻时取最差值。"]),
        |whole| whole.outcome.failure_lost_bytes().into()),
    (Figure::new("failure_rto_s", Unit::Seconds, ["RTO", "恢复时间（RTO）",
        "The time from a site failure until the last system is running again. With several failure times, the worst is shown.", "从机房故障到最后一个系统恢复服务的时间。有多个故障时刻时取最差值。"]).headline_if_known(),
        |whole| whole.outcome.worst_of_failures(|failure| failure.rto).into()),
    (Figure::new("reprotect_s", Unit::Seconds, ["Time to protect again", "恢复保护用时",
        "After service returns, the time to copy all the data to an empty site, so that there are two copies again. It is blank if that never finishes.",
        "服务恢复后，把全部数据回传到空机房、重新拥有两份副本所需的时间。永远无法完成时为空。"]),
        |whole| whole.outcome.worst_of_failures(|failure| failure.reprotect).into()),
    (Figure::new("unprotected_projects", Unit::Count, ["Unprotected projects", "未受保护的项目",
        "The number of projects that are not replicated. The other figures leave them out.", "没有复制到备机房的项目数。这些项目不计入其他指标。"]),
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
