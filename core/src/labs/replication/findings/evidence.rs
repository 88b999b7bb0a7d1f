//! Inputs that are missing, guessed or unconfirmed, and how the run compares with the lag that operators observed.

use super::{names_of, projects_where, scan_label, systems_where};
use crate::base::{Counted, Message, Path, Share, SimTime, Stress};
use crate::labs::replication::bounds;
use crate::labs::replication::model::{Outcome, Policy};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

/// The worst simulated RPO agrees with the worst observed lag within this factor.
const AGREEMENT: f64 = 1.25;

pub(super) fn unconfirmed(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let found = projects_where(design, |_, project| project.is_unconfirmed())?;
    let message = say!(
        "The replication settings of {names} are a guess, and a new MaxCompute project has replication off. Import the real settings, or confirm those shown.",
        "{names} 的复制配置只是猜测，而新建的 MaxCompute 项目默认不开启复制。请导入真实的项目配置，或确认当前显示的配置。",
        names = names_of(design, &found)
    );
    let changes = found.iter().map(|index| Patch::remove(design.path(*index, "confirmed")));
    let finding =
        Finding::new("protection-unconfirmed", Severity::Warning, design.path(found[0], "confirmed"), message);
    Some(finding.unproven().fix(say!("confirm the settings shown", "确认当前配置"), changes))
}

/// An export does not say when scans fall. If a whole interval and a copy take longer than the goal, the goal then rests
/// on that guess.
pub(super) fn scan_timing(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    design.log()?;
    let (policies, overall) = (Policy::at_end(design), design.bounds.iter().filter_map(bounds::longest_wait).min());
    let goal = |index: usize| design.rpo_goal(index).into_iter().chain(overall).min();
    let found = projects_where(design, |index, project| {
        let is_replayed = project.imported_as.is_some() && outcome.record.metrics.systems[index].writes > 0;
        let interval = policies[index].trigger.scan_interval();
        let longest = interval.map(|interval| interval + outcome.record.metrics.systems[index].copying_max);
        let worst_allowed =
            design.rpo_goal(index).into_iter().chain(design.upper_limit("rpo_max_s").map(SimTime::from_seconds)).min();
        // If the goal is missed already, the copies may be late for another reason.
        let is_tight = !outcome.misses_rpo() && worst_allowed.is_some_and(|goal| longest > Some(goal));
        let is_too_long = is_tight || goal(index).is_some_and(|goal| interval > Some(goal));
        is_replayed && is_too_long && !project.scan_offset.is_stated
    })?;
    let message = say!(
        "The scan interval of {names} is too long for the RPO goal if a write comes just after a scan. The exports do not say when scans run, so this run counts them from midnight. Scan more often, or enter the real scan offset.",
        "{names} 的同步间隔对 RPO 目标来说过长：写入若恰在扫描之后，就可能不达标。导出文件没有记录扫描时刻，本次模拟假定从零点起算。请缩短同步间隔，或填写实际的扫描偏移。",
        names = names_of(design, &found)
    );
    let half_goal = |index: &usize| SimTime::usual().rfind(|interval| Some(interval.times(2)) <= goal(*index));
    let intervals: Vec<_> = found.iter().map(|index| half_goal(index).unwrap_or(SimTime::MINUTE)).collect();
    let changes = found.iter().zip(&intervals).map(|(index, interval)| design.set_interval(*index, *interval));
    let finding = Finding::new("scan-timing", Severity::Warning, design.path(found[0], "scan_offset"), message);
    Some(finding.unproven().fix(scan_label(&intervals), changes))
}

/// Nothing at all is written, or nothing in a system that has an RPO goal of its own. A name storm copies with no
/// writes, so its traffic can be judged without them.
pub(super) fn no_writes(outcome: &Outcome) -> Option<Finding> {
    let (design, workload) = (&outcome.design, &outcome.workload);
    let finding = |path, message| Some(Finding::new("no-writes", Severity::Warning, path, message).unproven());
    let asks_for_rpo = design.has_rpo_goal() || design.bounds.iter().any(bounds::limits_loss);
    let is_storm = design.projects().iter().any(|project| design.storm(project).is_some());
    if !outcome.has_writes() && (asks_for_rpo || (!is_storm && (design.has_goal() || !workload.units.is_empty()))) {
        let message = say!(
            "No replicated table is written in this run, so RPO is unknown. Import TASKS_HISTORY and TUNNELS_HISTORY, or fill in each table's “Writes”.",
            "本次模拟中，已开启复制的表没有任何写入，无法得出 RPO。请导入 TASKS_HISTORY 和 TUNNELS_HISTORY，或填写各表的“写入”。"
        );
        let projects = Path::of("project");
        return finding(if design.projects().is_empty() { projects } else { projects.join(0) }, message);
    }
    let idle = systems_where(design, &|index| {
        let system = design.system(index);
        system.own_rpo.is_some_and(|goal| goal.0.is_some()) && system.is_protected && !outcome.is_written(index)
    })?;
    let message = say!(
        "Nothing is written to {names} in this run, so its own RPO goal is not proven. Import its writes, or enter them in the form.",
        "本次模拟中 {names} 没有任何写入，其 RPO 目标未经证实。请导入写入记录，或在表单中填写。",
        names = names_of(design, &idle)
    );
    finding(design.path(idle[0], "rpo"), message)
}

pub(crate) fn placed_by_guess(share: f64) -> Option<Message> {
    (share > 0.0).then(|| {
        say!(
            "For {share} of the bytes written, the import guessed the partition or table. TASKS_HISTORY names no partitions, so a task is matched to the partition that changed closest to the task's end. A task that wrote several tables is split equally among them.",
            "有 {share} 的写入量，其所属的分区或表是推测的。TASKS_HISTORY 不记录分区，因此取修改时间最接近任务结束时间的分区；一个任务写多张表时，写入量按表均分。",
            share = Share(share)
        )
    })
}

pub(super) fn guessed_writes(outcome: &Outcome) -> Option<Finding> {
    let guessed = outcome.design.log()?.guessed;
    let too_little = (guessed.size_unknown > 0.0).then(|| {
        say!(
            "{share} of the bytes were written to tables or partitions of unknown size, so the simulated copies may be far too small. Import TABLES and PARTITIONS.",
            "有 {share} 的写入量落在大小未知的表或分区上，模拟的复制量可能严重偏小。请导入 TABLES 和 PARTITIONS。",
            share = Stress(Share(guessed.size_unknown))
        )
    });
    let severity = if too_little.is_some() { Severity::Warning } else { Severity::Info };
    let message = too_little.into_iter().chain(placed_by_guess(guessed.unit_guessed)).reduce(Message::then)?;
    Some(Finding::new("guessed-writes", severity, Path::of("imported"), message))
}

pub(super) fn observed_lag(outcome: &Outcome) -> Option<Finding> {
    const READINGS: [&str; 3] = ["reading", "readings", "条读数"];
    let finding = |severity, message| Finding::new("observed-lag", severity, Path::of("assumptions"), message);
    let all =
        outcome.design.imported.as_ref().map(|imported| imported.lag.readings.len()).filter(|count| *count > 0)?;
    let seen: Vec<_> = outcome.observed().map(|sample| sample.lag).collect();
    let modelled = outcome.rpo_at(outcome.observed().map(|sample| sample.at));
    let count = seen.len();
    let left_out = Counted(all - count, READINGS);
    let outside = say!(
        "The simulated period does not cover {some} of observed lag.",
        "实测延迟中有 {some}落在模拟时段之外。",
        some = left_out
    );
    let (Some(&seen_max), Some(&rpo_max)) = (seen.iter().max(), modelled.iter().max()) else {
        return Some(finding(Severity::Warning, outside));
    };
    let mean = |times: &[SimTime]| times.iter().map(|time| time.seconds()).sum::<f64>() / count as f64;
    let message = say!(
        "Observed lag peaks at {seen} and averages {seen_mean}, over {count}. At the same times, simulated RPO peaks at {rpo} and averages {rpo_mean}.",
        "实测延迟共 {count}，最高 {seen}，平均 {seen_mean}。在相同的时刻，模拟的 RPO 最高 {rpo}，平均 {rpo_mean}。",
        seen = Stress(seen_max),
        seen_mean = SimTime::from_seconds(mean(&seen)),
        count = Counted(count, READINGS),
        rpo = Stress(rpo_max),
        rpo_mean = SimTime::from_seconds(mean(&modelled))
    );
    let message = if count < all { message.then(outside) } else { message };
    if seen_max.max(rpo_max).seconds() <= AGREEMENT * seen_max.min(rpo_max).seconds() {
        return Some(finding(Severity::Info, message));
    }
    let advice = say!("The two peaks disagree: check the assumptions.", "两个峰值不符，请检查各项假设。");
    Some(finding(Severity::Warning, message.then(advice)))
}
