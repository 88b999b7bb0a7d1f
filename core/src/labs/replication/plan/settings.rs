//! The policies that a search found, as settings to paste, and what each usual policy costs.

use std::collections::BTreeSet;

use super::policies::{self, BestPolicies};
use super::priorities::BestPriorities;
use super::trials::{ProjectPolicy, TrialResult, Trials};
use super::{Rerun, passes, priorities, unproven};
use crate::base::{Bytes, Counted, Few, Lang, Localize, Message, Problem, SimTime, Stress, Text};
use crate::labs::replication::configuration::{policy, to_paste};
use crate::labs::replication::scenario::{Project, Trigger};
use crate::labs::replication::verdict::at_least;
use crate::report::chart::{Across, Dot, Plot, Scale};
use crate::report::{Exhibit, Status};
use crate::scenario::Patch;

const TITLE: Text = Text("Copy policies on the present link", "现有专线上的复制策略");

pub(super) async fn advice(trials: &mut Trials<'_>, mut better: Option<BestPriorities>) -> Result<Exhibit, Problem> {
    // Policies alone could spare a stream only by moving copies away from its peaks, which rests on when scans fall.
    let is_missed = trials.planner.now.status == Status::Missed;
    if let Some(better) =
        better.take_if(|better| is_missed && better.meets_goal_now && !trials.design.streams().is_empty())
    {
        trials.variant.priorities = better.priorities;
    }
    let mut found = policies::best(trials).await;
    if let Some(better) = better.filter(|_| found.as_ref().is_none_or(|found| !found.result.meets_goal())) {
        trials.variant.priorities = better.priorities;
        found = policies::best(trials).await;
    }
    let changes = found.as_ref().map(|found| trials.changes(&found.settings)).unwrap_or_default();
    let rerun = trials.planner.evaluate(&changes).await?;
    let Some(found) = found.filter(|_| passes(&rerun)) else {
        let sentence = say!(
            "{none} that was tried meets the goals on this link. Even with the best one:",
            "在现有专线上，{none}。即使采用最接近目标的策略：",
            none = Stress(say!("No policy", "试过的策略都无法达标"))
        );
        return Ok(Exhibit::new("policies", TITLE, sentence.then(rerun.obstacle())).failing());
    };
    let summary = describe(trials, &found.settings);
    let opening = if changes.is_empty() {
        let keep = Stress(say!("Keep the present settings", "保持现有设置即可"));
        say!(
            "{keep}: no policy that was tried meets the goals with less traffic.",
            "{keep}：试过的其他策略都不能以更少的流量达标。",
            keep
        )
    } else {
        let advice = Stress(&summary);
        say!("To meet the goals with the least traffic, {advice}.", "要以最少的流量达标，应{advice}。", advice)
    };
    let runs = Counted(found.runs, ["run", "runs", "次模拟"]);
    let method = match found.is_exhaustive {
        true => say!(
            "The plan tried every combination of the usual policies ({runs}).",
            "已尝试常用策略的所有组合（{runs}）。",
            runs
        ),
        false => say!(
            "This is the best result of {runs}. The plan did not try every combination of policies.",
            "这是 {runs}中最好的结果，并未尝试所有策略组合。",
            runs
        ),
    };
    let opening = priorities::changed(trials).into_iter().fold(opening, Message::then);
    let opening = name_corrections(trials).into_iter().fold(opening, Message::then);
    let mut sentence = opening.then(confirmation(&rerun)).then(method);
    if found.settings.iter().zip(trials.own_settings()).any(|(new, own)| new.instances != own.instances) {
        let bytes = Bytes((trials.design.scenario.assumptions.instance_rate.0 / 8).into());
        sentence = sentence.then(say!(
            "The new instance counts are about twice what the goals need, because the rate of one instance ({rate}) is a guess.",
            "单实例速率 {rate} 只是假设，因此新的实例数约取达标所需的两倍。",
            rate = format!("{}/s", bytes.localize(Lang::En))
        ));
    }
    let luck = trials.planner.luck(&changes, passes).await?;
    let exhibit = Exhibit::new("policies", TITLE, sentence).offering(summary, changes);
    let exhibit = exhibit.warning(luck).warning(starving(&rerun)).warning(by_timing(trials, &found));
    Ok(Exhibit { table: table(trials, &found), code: to_paste(&rerun.outcome.design, &trials.design), ..exhibit })
}

fn starving(rerun: &Rerun) -> Option<Message> {
    let starved = rerun.summary.get("other_traffic_starved_s").number().filter(|seconds| *seconds > 0.0)?;
    Some(say!(
        "But other traffic gets less bandwidth than it needs for {time}. To prevent that, set a replication cap and plan again.",
        "但其他流量会有 {time}受到挤占；若要避免，请设置复制限速后重新求解。",
        time = SimTime::from_seconds(starved)
    ))
}

/// A write just after a scan waits a whole interval, and then for its copy. The run may have had no such write.
fn by_timing(trials: &Trials, found: &BestPolicies) -> Option<Message> {
    let is_tight = |project: &AdvisedProject| {
        let longest =
            project.setting.trigger.scan_interval().map(|wait| wait + found.result.projects[project.index].copying);
        trials.design.rpo_goal(project.index).is_some_and(|goal| longest > Some(goal))
    };
    let names: Vec<_> = protected(trials, &found.settings).filter(is_tight).map(|project| project.name).collect();
    (!names.is_empty()).then(|| {
        say!(
            "For {names}, the scan interval plus the longest copy time exceeds the RPO goal, so a write just after a scan could miss the goal.",
            "{names} 的同步间隔加上最长复制时间已超过目标；若写入恰在扫描之后，就可能不达标。",
            names = Few(names)
        )
    })
}

pub(super) fn confirmation(rerun: &Rerun) -> Message {
    let outcome = &rerun.outcome;
    let rpo = outcome.judged().map_or(Message::of(&SimTime::ZERO), |worst| at_least(worst.age(), worst.has_landed));
    say!(
        "A run with these settings has a worst RPO of {rpo}, and sends {sent}.",
        "按此配置模拟，最差 RPO 为 {rpo}，共发送 {sent}。",
        rpo,
        sent = Bytes(outcome.total().sent)
    )
}

/// The step that must come before any advice on policies, if a project is in a name storm.
pub(super) fn name_corrections(trials: &Trials) -> Option<Message> {
    Some(say!(
        "Correct the cluster names in the SyncObject of {names}, and then {restart}. Until the restart, every scan still copies all the data.",
        "请修正 {names} 的 SyncObject 中的集群名称，然后{restart}。重启之前，每次扫描仍会全量复制。",
        names = trials.storms()?,
        restart = Stress(say!("restart the replication service", "重启复制服务"))
    ))
}

/// A protected project, with the settings that the plan advises for it.
struct AdvisedProject<'a> {
    index: usize,
    name: &'a String,
    setting: ProjectPolicy,
}

fn protected<'a>(trials: &'a Trials, settings: &'a [ProjectPolicy]) -> impl Iterator<Item = AdvisedProject<'a>> {
    let projects = trials.projects().iter().enumerate().filter(|(_, project)| project.is_protected());
    projects.map(|(index, project)| AdvisedProject { index, name: &project.name.0, setting: settings[index] })
}

pub(super) fn describe(trials: &Trials, settings: &[ProjectPolicy]) -> Message {
    let triggers: BTreeSet<_> = protected(trials, settings).map(|project| project.setting.trigger).collect();
    match triggers.first() {
        Some(only) if triggers.len() == 1 => policy(*only),
        _ => say!("give each project its own policy", "为各项目分别设置策略"),
    }
}

/// A row for each protected project, the worst RPO first.
fn table(trials: &Trials, found: &BestPolicies) -> Vec<Vec<Message>> {
    let mut projects: Vec<_> = protected(trials, &found.settings).collect();
    projects.sort_by_key(|project| std::cmp::Reverse(found.result.projects[project.index].worst));
    let row = |AdvisedProject { index, name, setting }| {
        vec![
            Message::of(name),
            policy(setting.trigger),
            setting.instances.map_or(say!("no limit", "不限"), |count| Message::of(&count)),
            Message::of(&found.result.projects[index].worst),
            trials.design.rpo_goal(index).map_or(say!("none", "无"), SimTime::exact),
        ]
    };
    let headings =
        [("Project", "项目"), ("Policy", "策略"), ("Instances", "实例数"), ("Worst RPO", "最差 RPO"), ("Goal", "目标")];
    let headings = headings.map(|(en, zh)| Message::of(&Text(en, zh))).into();
    [headings].into_iter().chain(projects.into_iter().map(row)).collect()
}

pub(super) async fn trade_off(trials: &mut Trials<'_>) -> Option<Exhibit> {
    trials.projects().iter().find(|project| project.is_protected())?;
    let mut dots = Vec::new();
    for trigger in trials.triggers() {
        let settings = trials.with_triggers(|_| trigger);
        let Some(result) = trials.read(None, &settings).await else { continue };
        let label = match trigger {
            Trigger::EveryChange if trials.projects().iter().all(Project::is_maxcompute) => Message::of("EnableEvent"),
            Trigger::EveryChange => say!("every change", "实时"),
            Trigger::Scan(interval) => Message::of(&interval),
        };
        let mut dot = rpo_dot(trials, label, result.sent as f64, &result, trials.changes(&settings));
        dot.readings[0] = Message::of(&Bytes(result.sent));
        dots.push(dot);
    }
    let sentence = say!(
        "Each point is one run on the present link, with the same copy policy for every project.",
        "每个点是现有专线上的一次模拟，其中所有项目采用同一种复制策略。"
    );
    let headings = [say!("Policy", "策略"), say!("Sent to the standby", "发往备机房")];
    let plot = Some(rpo_plot(trials, headings, Across::Figure(Scale::Bytes), dots));
    Some(Exhibit { plot, ..Exhibit::new("trade-off", Text("RPO against traffic", "RPO 与流量的取舍"), sentence) })
}

pub(super) fn rpo_dot(trials: &Trials, label: Message, x: f64, result: &TrialResult, changes: Vec<Patch>) -> Dot {
    let worst = match result.worst {
        Some(worst) => at_least(worst, result.has_landed),
        None => say!("falls behind", "跟不上写入"),
    };
    let meets_goal = trials.design.has_goal().then(|| result.meets_goal() && unproven(trials).is_none());
    Dot { readings: [label.clone(), worst], label, x, y: result.worst.map(SimTime::seconds), meets_goal, changes }
}

pub(super) fn rpo_plot(trials: &Trials, [dot, across_heading]: [Message; 2], across: Across, dots: Vec<Dot>) -> Plot {
    let goal = trials.strictest_goal().map(SimTime::seconds);
    let headings = [dot, across_heading, say!("Worst RPO", "最差 RPO")];
    Plot { headings, test: say!("Goal", "目标"), across, scale: Scale::Seconds, goal, dots }
}
