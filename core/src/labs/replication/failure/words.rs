//! A failure in sentences, and as a table of systems.

use super::{Failure, Occasion, SystemFailure, Wait};
use crate::base::{Bytes, Counted, Few, Message, Moment, SimTime, Stress, list, sort_by_rank};

/// A row of the table names this many tables.
const NAMED_TABLES: usize = 3;

impl Failure {
    /// The time, and why it is examined.
    pub fn title(&self) -> Message {
        let at = self.at;
        match self.occasion {
            Occasion::Chosen => Message::of(&at),
            Occasion::WorstRpo => say!("{at} (worst RPO)", "{at}（RPO 最差）", at),
            Occasion::MostBytes => say!("{at} (most data lost)", "{at}（丢失数据最多）", at),
            Occasion::WorstRto => say!("{at} (worst RTO)", "{at}（RTO 最差）", at),
        }
    }

    /// What is lost.
    pub fn sentence(&self) -> Message {
        let (at, log) = (self.at, Stress(self.lost_log));
        let units = Counted(self.stale_units, ["table or partition", "tables or partitions", "个表或分区"]);
        let writes = Stress(Counted(self.lost_writes, ["write", "writes", "次写入"]));
        let lost = match self.lost_log {
            Bytes(0) => Message::of(&writes),
            _ => say!("{log} of log and {writes},", "{log} 日志和 {writes}", log, writes),
        };
        let oldest = say!(
            "The oldest lost data was written {rpo} before the failure.",
            "最早丢失的数据写于故障前 {rpo}。",
            rpo = Stress(self.rpo)
        );
        let sentence = match (self.stale_units, self.lost_log) {
            (0, Bytes(0)) => {
                say!(
                    "A failure at {at} loses nothing that is replicated.",
                    "若在 {at} 发生故障，已开启复制的数据不会丢失。",
                    at
                )
            }
            (0, _) => say!("A failure at {at} loses {log} of log.", "若在 {at} 发生故障，将丢失 {log} 日志。", at, log)
                .then(oldest),
            _ => say!(
                "A failure at {at} loses {lost} and leaves {units} ({bytes}) out of date on the standby.",
                "若在 {at} 发生故障，将丢失 {lost}，备机房有 {units}（{bytes}）不是最新版本。",
                at,
                lost,
                units,
                bytes = match Bytes(self.lost_bytes.0 - self.lost_log.0) {
                    changes if changes < self.stale_bytes => say!("{changes} of changes", "变化量 {changes}", changes),
                    _ => Message::of(&self.stale_bytes),
                },
            )
            .then(oldest),
        };
        if self.unprotected.is_empty() {
            return sentence;
        }
        let projects = Few(self.unprotected.clone());
        sentence.then(say!(
            "These projects are lost completely: {projects}.",
            "以下项目将全部丢失：{projects}。",
            projects
        ))
    }

    /// When service returns.
    pub fn recovery(&self) -> Message {
        let stuck = self.systems.iter().filter(|system| system.is_replicated && system.restart.is_none());
        let stuck = Few(stuck.map(|system| &system.name).collect());
        match self.rto {
            Some(rto) => say!(
                "RTO is {rto}: service returns at {back}.",
                "RTO 为 {rto}，服务在 {back} 恢复。",
                rto = Stress(rto),
                back = Moment(self.at.0 + rto)
            ),
            None if !stuck.0.is_empty() => say!(
                "{names} cannot start, because the standby lacks its data or the data of a system that it depends on.",
                "{names} 无法启动：备机房缺少它或它所依赖的系统的数据。",
                names = Stress(stuck)
            ),
            None if self.is_timed => say!("No system can start on the standby.", "没有任何系统能在备机房启动。"),
            None => say!(
                "RTO is unknown until you give the times of the failover steps.",
                "填写各切换步骤的耗时后，才能得出 RTO。"
            ),
        }
    }

    /// What RTO is made of, or why there is none.
    pub fn critical_path(&self) -> Message {
        let restarts = self.systems.iter().filter_map(|system| Some((system, system.restart?)));
        let mut critical: Vec<_> = restarts.filter(|(_, restart)| restart.is_critical).collect();
        sort_by_rank(&mut critical, |(_, restart)| restart.back.0);
        let Some((first, restart)) = critical.first().filter(|_| self.rto.is_some()) else { return self.recovery() };
        let (name, time) = (&first.name, restart.starts);
        let wait = match restart.waits_for {
            Wait::Log => say!("applying the log of {name} ({time})", "回放 {name} 的日志（{time}）", name, time),
            _ => say!("the failover steps ({time})", "切换步骤（{time}）", time),
        };
        let starts = critical.iter().filter(|(_, restart)| restart.back > restart.starts).map(|(system, restart)| {
            say!(
                "starting {name} ({time})",
                "启动 {name}（{time}）",
                name = system.name,
                time = restart.back - restart.starts
            )
        });
        let steps = Few([wait].into_iter().chain(starts).collect());
        say!(
            "After a failure at {at}, RTO is made up of {steps}.",
            "若在 {at} 发生故障，RTO 由以下几部分组成：{steps}。",
            at = self.at,
            steps
        )
    }

    /// When the data is protected again.
    pub fn protection(&self) -> Message {
        let never = self.systems.iter().filter(|system| system.is_replicated && system.reprotect.is_none());
        let never = Few(never.map(|system| &system.name).collect());
        match self.reprotect {
            Some(time) => say!(
                "Copying everything back to an empty site then takes {time}.",
                "之后全量回传至新机房需要 {time}。",
                time = Stress(time)
            ),
            None if never.0.is_empty() => Message::default(),
            None => say!(
                "Copying {names} back to an empty site would {never}.",
                "把 {names} 全量回传至新机房将{never}。",
                names = never,
                never = Stress(say!("never finish", "永远无法完成"))
            ),
        }
    }

    /// The headings, and a row for each system.
    pub fn table(&self) -> Vec<Vec<Message>> {
        let never = || say!("never", "无法完成");
        let row = |system: &SystemFailure| {
            let back = match system.restart {
                None => say!("cannot start", "无法启动"),
                Some(restart) if self.is_timed => Message::of(&restart.back),
                Some(_) => say!("unknown", "未知"),
            };
            let rpo = match system.rpo {
                None => say!("everything", "全部"),
                Some(SimTime::ZERO) if system.lost_bytes.0 == 0 => say!("nothing", "无"),
                Some(rpo) => Message::of(&rpo),
            };
            let bytes = if system.lost_bytes.0 > 0 { Message::of(&system.lost_bytes) } else { Message::of("–") };
            let reprotect = system.reprotect.map_or_else(never, |time| Message::of(&time));
            vec![Message::of(&system.name), rpo, bytes, system.table_names(), back, reprotect]
        };
        let headings = vec![
            say!("System", "系统"),
            say!("RPO", "RPO"),
            say!("Data lost", "丢失数据量"),
            say!("Tables affected", "涉及的表"),
            say!("Service back after", "恢复服务用时"),
            say!("Time to protect again", "恢复保护用时"),
        ];
        [headings].into_iter().chain(self.systems.iter().map(row)).collect()
    }
}

impl SystemFailure {
    fn table_names(&self) -> Message {
        let names = list(self.tables.iter().take(NAMED_TABLES));
        match self.table_count {
            0 => Message::of("–"),
            1..=NAMED_TABLES => names,
            count => say!("{names} and {more} more", "{names} 及另外 {more} 张", names, more = count - NAMED_TABLES),
        }
    }
}
