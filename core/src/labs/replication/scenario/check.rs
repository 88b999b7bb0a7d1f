//! The rules that span fields.

use std::sync::Arc;

use super::{Event, EventAction, LogStream, Project, Scenario, TableFields, Writes};
use crate::base::{Moment, Path, Problem, SimTime, excerpt, limits};
use crate::labs::replication::datasets::ImportedData;
use crate::labs::replication::rates::{RateRecord, StreamRates};

pub(super) fn check(scenario: &Scenario, imported: Option<&ImportedData>) -> Result<(), Problem> {
    if scenario.clusters.primary == scenario.clusters.standby {
        return Err(problem!("The two clusters need different names.", "两个集群的名称不能相同。")
            .at(Path::of("clusters.standby")));
    }
    if scenario.primary.busy.is_some() && scenario.primary.copy_rate.is_none() {
        let cause = say!(
            "“Load from other jobs” also needs “Copy rate when idle”.",
            "填写“其他作业的负载”时，必须同时填写“空闲时复制速率”。"
        );
        let hint = say!("For example: 2 GB/s.", "例如：2 GB/s。");
        return Err(Problem::new(cause).hint(hint).at(Path::of("primary.copy_rate")));
    }
    for (index, project) in scenario.project.iter().enumerate() {
        check_project(project, &scenario.project[..index], imported)
            .map_err(|problem| problem.within(index).within("project"))?;
    }
    for (index, event) in scenario.event.iter().enumerate() {
        check_event(event, &scenario.project).map_err(|problem| problem.within(index).within("event"))?;
    }
    limits::FAILURES.check(scenario.failure.len() as f64).map_err(|problem| problem.within("failure"))?;
    if let Some(index) = scenario.failure.iter().position(|failure| failure.at.0 > scenario.duration) {
        let cause = say!(
            "The failure at {at} comes after the run, which ends at {end}.",
            "{at} 的故障发生在模拟结束（{end}）之后。",
            at = scenario.failure[index].at,
            end = Moment(scenario.duration)
        );
        let hint = say!("Choose an earlier time, or make the run longer.", "请改用更早的时刻，或延长模拟时长。");
        return Err(Problem::new(cause).hint(hint).at(Path::of("failure").join(index).join("at")));
    }
    Ok(())
}

/// Checks each stream, and gives its rates.
pub(super) fn stream_rates(scenario: &Scenario, imported: Option<&ImportedData>) -> Result<Vec<StreamRates>, Problem> {
    limits::STREAMS.check(scenario.stream.len() as f64).map_err(|problem| problem.within("stream"))?;
    let (mut all, mut steps) = (Vec::new(), 0.0);
    for (index, stream) in scenario.stream.iter().enumerate() {
        let place = |problem: Problem| problem.within(index).within("stream");
        if scenario.project.iter().any(|project| project.name == stream.name) {
            let cause =
                say!("A project is also named “{name}”.", "已有项目名为“{name}”。", name = excerpt(&stream.name.0));
            let hint = say!("Rename one of the two.", "请修改其中一个。");
            return Err(place(Problem::new(cause).hint(hint).within("name")));
        }
        let rates = rates_of(stream, imported).map_err(place)?;
        steps += rates.steps_before(scenario.duration);
        limits::RATE_STEPS.check(steps).map_err(|problem| place(problem.within("rate")))?;
        all.push(rates);
    }
    Ok(all)
}

fn rates_of(stream: &LogStream, imported: Option<&ImportedData>) -> Result<StreamRates, Problem> {
    match (&stream.rate, &stream.imported_as) {
        (Some(daily), None) => Ok(StreamRates::new(Arc::new(RateRecord::daily(daily.steps())), 0)),
        (None, Some(name)) => imported.and_then(|data| data.rates_of(name)).ok_or_else(|| {
            let cause = say!(
                "No imported rates belong to a stream “{name}”.",
                "导入的速率中没有日志流“{name}”。",
                name = excerpt(name)
            );
            let hint = say!("Import its rates, or type a rate.", "请导入它的速率，或直接填写速率。");
            let known = imported.into_iter().flat_map(|data| &data.rates).map(|record| record.name.as_str());
            Problem::new(cause).hint(hint).suggest(name, known).within("imported_as")
        }),
        (None, None) => Err(problem!("A log stream needs a rate.", "日志流必须有写入速率。")
            .hint(say!(
                "Give one, as in 20 MB/s, or import a CSV file of time and bytes.",
                "请填写速率（例如 20 MB/s），或导入含时间和字节数的 CSV 文件。"
            ))
            .within("rate")),
        (Some(_), Some(_)) => {
            Err(problem!("This stream has both a rate and imported rates.", "该日志流同时有填写的速率和导入的速率。")
                .hint(say!("Clear either rate or imported_as.", "请清空 rate 或 imported_as 其中之一。"))
                .within("rate"))
        }
    }
}

fn check_project(project: &Project, earlier: &[Project], imported: Option<&ImportedData>) -> Result<(), Problem> {
    if let Some(name) = &project.imported_as {
        let known = || imported.into_iter().flat_map(|data| &data.writes.projects).map(|project| project.name.as_str());
        // An inventory's tables may all be declared in the scenario, which leaves none in the log.
        let is_declared = !project.table.is_empty() && imported.is_some_and(ImportedData::has_views);
        if !is_declared && known().all(|other| other != name) {
            let cause = say!(
                "No imported rows belong to a project “{name}”.",
                "导入的记录中没有项目“{name}”。",
                name = excerpt(name)
            );
            let hint = say!("Import a write log, or clear this field.", "请导入写入日志，或清空此字段。");
            return Err(Problem::new(cause).hint(hint).suggest(name, known()).within("imported_as"));
        }
        if earlier.iter().any(|other| other.imported_as == project.imported_as) {
            return Err(problem!(
                "Another project already uses these imported writes.",
                "这些导入的写入记录已被另一个项目使用。"
            )
            .within("imported_as"));
        }
    }
    let check = |(index, table): (usize, &TableFields)| {
        check_table(table).map_err(|problem| problem.within(index).within("table"))
    };
    project.table.iter().enumerate().try_for_each(check)
}

fn check_table(table: &TableFields) -> Result<(), Problem> {
    if let Some(index) = table.backfill.iter().position(|backfill| backfill.partitions > table.partitions) {
        let count = u128::from(table.partitions);
        return Err(problem!("The table starts with only {count} partitions.", "该表初始只有 {count} 个分区。", count)
            .within("partitions")
            .within(index)
            .within("backfill"));
    }
    table.writes.iter().try_for_each(|writes| check_writes(writes).map_err(|problem| problem.within("writes")))
}

fn check_writes(writes: &Writes) -> Result<(), Problem> {
    let given = [("every", writes.every.is_some()), ("rate", writes.rate.is_some()), ("at", writes.at.is_some())];
    let given: Vec<_> = given.into_iter().filter_map(|(key, is_given)| is_given.then_some(key)).collect();
    if given.len() != 1 {
        let cause = say!(
            "Writes need exactly one of these: a fixed interval, an average rate or a list of times.",
            "固定间隔、平均频率和指定时刻必须且只能填一项。"
        );
        let hint = say!(
            "Give one of every, rate and at, and clear the others.",
            "请在 every、rate、at 中保留一项，清空其余。"
        );
        return Err(Problem::new(cause).hint(hint).within(given.last().copied().unwrap_or("every")));
    }
    let (from, until) = writes.window();
    let refuse = |key, cause| Err(Problem::new(cause).within(key));
    if writes.daily && from >= SimTime::DAY {
        refuse("from", say!("Daily writes must start before 24:00.", "每天重复的写入必须在 24:00 之前开始。"))
    } else if until <= from {
        let cause = say!(
            "The end must come after the start. Write 02:00 of the next day as 26:00.",
            "结束时刻必须晚于开始时刻；次日 02:00 请写成 26:00。"
        );
        refuse("until", cause)
    } else if writes.daily && until - from > SimTime::DAY {
        refuse("until", say!("A daily window cannot be longer than a day.", "每天重复的时段不能超过一天。"))
    } else if writes.at.iter().flatten().any(|at| !(from..until).contains(&at.0)) {
        let cause = say!(
            "Each time must lie between from and until (before 24:00, if daily).",
            "每个时刻都必须在开始与结束时刻之间（每天重复时须早于 24:00）。"
        );
        refuse("at", cause)
    } else {
        Ok(())
    }
}

fn check_event(event: &Event, projects: &[Project]) -> Result<(), Problem> {
    let names = || projects.iter().map(|project| project.name.0.as_str());
    if let Some(name) = event.project.as_ref().filter(|name| names().all(|other| other != *name)) {
        let cause = say!("There is no project “{name}”.", "没有“{name}”这个项目。", name = excerpt(name));
        return Err(Problem::new(cause).suggest(name, names()).within("project"));
    }
    match event.action {
        EventAction::SetBandwidth if event.bandwidth.is_none() => {
            Err(problem!("This event needs the new bandwidth.", "此事件需要填写新的带宽。").within("bandwidth"))
        }
        EventAction::SetPolicy
            if event.enable_event.is_none() && event.scan_meta_interval.is_none() && event.instance_count.is_none() =>
        {
            let hint = say!(
                "Give enable_event, scan_meta_interval or instance_count.",
                "请填写 enable_event、scan_meta_interval 或 instance_count。"
            );
            let cause = say!("This event changes nothing yet.", "此事件尚未改变任何设置。");
            Err(Problem::new(cause).hint(hint).within("scan_meta_interval"))
        }
        _ => Ok(()),
    }
}
