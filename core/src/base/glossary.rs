//! Terms that a newcomer may not know.

use crate::base::{Lang, Text};

pub struct Term {
    /// A sentence mentions the term if it holds this name, or in English its plural.
    pub name: Text,
    pub meaning: Text,
}

const fn term(name: &'static str, name_zh: &'static str, meaning: &'static str, meaning_zh: &'static str) -> Term {
    Term { name: Text(name, name_zh), meaning: Text(meaning, meaning_zh) }
}

impl Term {
    #[rustfmt::skip]
    pub const ALL: &'static [Self] = &[
        term("RPO", "RPO", "Recovery point objective. Here, how much recent data a site failure would lose: with an RPO of 2 h, the oldest lost write is 2 hours old.", "恢复点目标。这里指机房故障会丢失最近多长时间的数据：RPO 为 2 小时，即丢失的最早一笔写入发生在故障前 2 小时。"),
        term("RTO", "RTO", "Recovery time objective. Here, the time from a failure until service is back.", "恢复时间目标。这里指从发生故障到服务恢复所需的时间。"),
        term("Replication cap", "复制限速", "The most bandwidth that replication may use on the link.", "复制在专线上最多可以占用的带宽。"),
        term("Log stream", "日志流", "A database's log of changes (redo log, WAL or binlog), sent continuously and applied on the standby.", "数据库的变更日志（redo、WAL 或 binlog），持续发往备机房并回放。"),
        term("Critical path", "关键路径", "The chain of steps that decides when service is back. Shortening any other step does not help.", "决定服务何时恢复的那一串步骤；缩短其他步骤不会加快恢复。"),
        term("EnableEvent", "EnableEvent", "MaxCompute's setting that copies a table or partition on every change, instead of on a schedule.", "MaxCompute 的配置项：表或分区每次变更都实时复制，而不是定时复制。"),
        term("SyncObject", "SyncObject", "The part of a project's settings that names the clusters to copy from and to.", "项目配置中指定复制源集群和目标集群的部分。"),
        term("Scan interval", "同步间隔", "How often a project is checked for changes to copy (ScanMetaInterval).", "每隔多久检查一次项目里有没有需要复制的变更（ScanMetaInterval）。"),
        term("Name storm", "名称风暴", "Full copies in both directions at every scan, because the settings misspell a cluster's name.", "配置里的集群名称不符，导致每次同步都双向全量复制。"),
        term("Backfill", "补数据", "A job that rewrites old partitions.", "重写历史分区的作业。"),
        term("Skew", "数据倾斜", "Data skew: a few nodes get far more rows than the rest, and the query waits for the busiest one.", "少数节点分到的行数远多于其他节点，整个查询都要等最忙的节点。"),
        term("DN", "DN", "Data node: one of the servers that each store and join a share of the rows.", "数据节点：各自存储并处理一部分数据行的服务器。"),
        term("RLBT", "RLBT", "Runtime load balance technology. GaussDB spreads a hot key's rows over all nodes, and broadcasts the other table's matching rows.", "运行时负载均衡技术。GaussDB 把倾斜值的行轮询发往各节点，并广播另一张表中与之匹配的行。"),
        term("Hot key", "倾斜值", "A key with so many rows that its node has far more work than the others.", "行数特别多的键，它所在节点的负载会远高于其他节点。"),
        term("Redistribution", "重分布", "Sending each row to the node that its key hashes to, so that rows with equal keys are on the same node.", "按关联键的哈希把每一行发往对应节点，使键值相同的行位于同一节点。"),
        term("Broadcast", "广播", "Copying one table of a join to every node, so that the other table's rows need not move.", "把关联中的一张表复制到所有节点，另一张表的行就不必移动。"),
        term("Spill", "下盘", "Writing a join's rows to disk because they do not fit in the node's memory.", "节点内存放不下时，把关联的数据写到磁盘。Spark 中称为溢写。"),
        term("Round-robin", "轮询", "Sending rows or requests to each node in turn, whatever they hold.", "不看内容，把数据行或请求依次发往各节点。"),
        term("Salting", "加盐", "Adding a small number to a hot key so that it hashes to several nodes. The other table's matching rows are copied to each of those nodes.", "给倾斜值附加一个小整数，使它哈希到多个节点；另一张表中与之匹配的行要复制到这些节点。"),
        term("pg_stats", "pg_stats", "The view in which the database keeps each column's most common values.", "数据库记录各列高频值等统计信息的视图。"),
        term("p99", "p99", "The 99th percentile: 99% of requests take this long or less.", "第 99 百分位数：99% 的请求耗时不超过该值。"),
        term("Timeout budget", "超时预算", "The time that a caller will wait. All the calls and retries made for its request must fit inside it.", "调用方愿意等待的总时间；为该请求发起的所有下游调用和重试都必须在此之内完成。"),
        term("Single point of failure", "单点故障", "A component whose failure alone makes users' requests fail, because nothing takes over from it.", "某个组件没有冗余，它一旦故障，用户的请求就会失败。"),
        term("Goodput", "有效吞吐", "The requests per second that succeed while their caller is still waiting.", "调用方仍在等待时成功完成的请求速率。"),
        term("Breaker", "熔断", "A circuit breaker stops calls to a failing component for a while, and then lets a few through to test it.", "对故障组件暂停调用一段时间，再放少量请求试探是否恢复。"),
        term("Retry budget", "重试预算", "A limit on retries. Failures use up tokens and successes earn them back, and retries stop when too few are left.", "对重试总量的限制：失败消耗令牌，成功补充令牌，令牌不足时不再重试。"),
        term("Retry storm", "重试风暴", "Retries add load to an overloaded service, which causes more failures and so more retries.", "重试加重了过载服务的负载，造成更多失败，进而引发更多重试。"),
        term("Backoff", "退避", "Waiting longer before each further retry.", "每次重试前的等待时间逐次加长。"),
        term("Jitter", "抖动", "A random part of the wait before a retry, so that clients do not retry together.", "在重试间隔中加入随机量，避免客户端同时重试。"),
        term("Metastable", "亚稳态", "The fault is over, but the system stays overloaded by work that the fault caused, such as retries.", "故障已经消失，系统却因故障引发的额外负载（如重试）而持续过载。"),
        term("Peek-lock", "先锁定后确认", "A message stays on the queue, locked, until its consumer completes it. If the lock expires, it is delivered again.", "消息被锁定后仍留在队列里，消费者确认完成才删除；锁过期则重新投递。"),
        term("Dead letter", "死信", "A message that failed too often or expired, and was moved to a separate queue.", "多次处理失败或已过期、被转入单独队列的消息。"),
        term("Idempotence", "幂等", "Repeating an operation has the same effect as doing it once.", "执行多次与执行一次的效果相同。"),
        term("Failover", "主备切换", "Switching service from a failed primary to its standby.", "主用的一方故障后，把服务切换到备用的一方。"),
        term("Random seed", "随机种子", "The number that fixes a run's random choices. The same seed always gives the same result.", "决定一次模拟中所有随机选择的数字；种子相同，结果就相同。"),
        term("Not proven", "未经证实", "No goal is missed, but the run lacks data or depends on a guess. A finding says what to add.", "没有目标未达标，但模拟缺少数据或依赖推测；诊断会说明需要补充什么。"),
    ];

    /// The first term in a text that is not among those seen: what is before it, its word, and what is after it.
    pub fn find<'a>(text: &'a str, lang: Lang, seen: &[&Self]) -> Option<(&'a str, &'a str, &'a str, &'static Self)> {
        let lower = text.to_ascii_lowercase();
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let place = |term: &'static Self| {
            let name = term.name.get(lang).to_ascii_lowercase();
            lower.match_indices(&name).find_map(|(start, _)| {
                let end =
                    start + name.len() + usize::from(lang == Lang::En && text[start + name.len()..].starts_with('s'));
                let is_part =
                    name.is_ascii() && (text[..start].ends_with(is_in_word) || text[end..].starts_with(is_in_word));
                (!is_part).then_some((start, end, term))
            })
        };
        let unseen = Self::ALL.iter().filter(|term| seen.iter().all(|other| other.name != term.name));
        let (start, end, term) = unseen.filter_map(place).min_by_key(|found| found.0)?;
        Some((&text[..start], &text[start..end], &text[end..], term))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_is_a_whole_word_in_any_case_or_number() {
        for (text, lang, word) in [
            ("Let DNS expire on 8 DNs", Lang::En, Some("DNs")),
            ("Use peek-lock", Lang::En, Some("peek-lock")),
            ("rpo_max_s, on purpose", Lang::En, None),
            ("最差RPO是多少", Lang::Zh, Some("RPO")),
            ("转入死信队列", Lang::Zh, Some("死信")),
        ] {
            assert_eq!(Term::find(text, lang, &[]).map(|found| found.1), word, "{text}");
        }
    }
}
