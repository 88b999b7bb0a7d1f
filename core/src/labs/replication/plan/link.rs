//! Advice on which link to order, given the least bandwidth that meets the goals.

use super::bandwidth::{self, FLOOR};
use super::settings::{describe, name_corrections, rpo_dot, rpo_plot};
use super::trials::{ProjectPolicy, Trials};
use super::{Rerun, passes, priorities};
use crate::base::{BitRate, Message, Path, Problem, SimTime, Stress, Text};
use crate::labs::replication::configuration::to_paste;
use crate::labs::replication::scenario::Trigger;
use crate::report::chart::{Across, Plot};
use crate::report::{Exhibit, Status};
use crate::scenario::Patch;

const TITLE: Text = Text("The link", "专线");

/// A link, with the cap that leaves other traffic its peak.
#[derive(Clone, Copy)]
pub(super) struct LinkOrder {
    bandwidth: BitRate,
    cap: Option<BitRate>,
}

impl LinkOrder {
    fn new(bandwidth: BitRate, other: BitRate) -> Self {
        Self { bandwidth, cap: (other.0 > 0).then(|| BitRate(bandwidth.0 - other.0)) }
    }

    pub fn changes(self) -> Vec<Patch> {
        let cap = Patch { path: Path::of("link.cap"), value: self.cap.map(BitRate::literal) };
        vec![Patch::set(Path::of("link.bandwidth"), self.bandwidth.literal()), cap]
    }

    fn label(self) -> Message {
        match self.cap {
            Some(cap) => say!("{link}, capped at {cap}", "带宽 {link}，限速 {cap}", link = self.bandwidth, cap),
            None => say!("{link}, with no cap", "带宽 {link}，不限速", link = self.bandwidth),
        }
    }

    pub fn sentence(self, trials: &Trials, rerun: &Rerun) -> Message {
        let (link, other) = (Stress(self.bandwidth), other_traffic(trials));
        let order = match self.cap {
            Some(cap) => say!(
                "Order a link of {link} and cap replication at {cap}. That leaves room for other traffic, which peaks at {other}.",
                "建议订购 {link} 的专线，并把复制限速设为 {cap}，为峰值 {other} 的其他流量留出带宽。",
                link,
                cap = Stress(cap),
                other
            ),
            None => say!("Order a link of {link}. It needs no cap.", "建议订购 {link} 的专线，无需限速。", link),
        };
        order.then(super::settings::confirmation(rerun))
    }
}

fn other_traffic(trials: &Trials) -> BitRate {
    trials.design.scenario.link.other_traffic.as_ref().map_or(BitRate(0), |other| other.peak())
}

/// Round rates from 1 kbit/s up, at these tenths of each power of ten.
fn ladder(steps: &[u64]) -> impl Iterator<Item = BitRate> {
    (2..14)
        .flat_map(move |power| steps.iter().map(move |step| BitRate(step * 10u64.pow(power))))
        .filter(|rate| *rate <= BitRate::MAX)
}

/// The smallest usual link that a rerun shows to meet the goals, with that rerun. If there is none, the inner error
/// says why the first candidate missed.
pub(super) async fn order(
    trials: &Trials<'_>,
    least: BitRate,
    policies: &[Patch],
) -> Result<Result<(LinkOrder, Rerun), Message>, Problem> {
    let (other, mut refusal) = (other_traffic(trials), None);
    let sizes = ladder(&[10, 20, 25, 40, 50]).filter(|size| size.0 >= (least.0 + other.0).max(10_000_000));
    for order in sizes.take(3).map(|size| LinkOrder::new(size, other)) {
        let rerun = trials.planner.evaluate(&[policies, &order.changes()].concat()).await?;
        if passes(&rerun) {
            return Ok(Ok((order, rerun)));
        }
        let missed = say!(
            "But with a link of {order}, the goal is still not met.",
            "但采用{order} 后仍不能达标。",
            order = order.label()
        );
        refusal.get_or_insert(missed.then(rerun.obstacle()));
    }
    Ok(Err(refusal.unwrap_or_default()))
}

fn needs(least: BitRate) -> Message {
    say!(
        "The goals are met if replication has {least} or more.",
        "复制可用带宽不低于 {least} 即可始终达标。",
        least = Stress(least.literal())
    )
}

pub(super) async fn advice(
    trials: &mut Trials<'_>,
    least: Option<BitRate>,
    mostly: Option<BitRate>,
) -> Result<Exhibit, Problem> {
    let own = trials.own_settings();
    let plot = Some(curve(trials, &own, least).await);
    let mostly = mostly.filter(|rate| *rate > FLOOR).map(BitRate::literal).map(|rate| {
        say!(
            "To meet the RPO goals 90% of the time, {rate} is enough.",
            "若只要求 90% 的时间满足 RPO 目标，{rate} 即可。",
            rate
        )
    });
    let Some(least) = least else {
        let unlimited = trials.planner.evaluate(&LinkOrder::new(BitRate::MAX, BitRate(0)).changes()).await;
        let sentence = say!(
            "{none} meets the goals under the present copy policies. Even on an unlimited link:",
            "按现有的复制策略，{none}。即使带宽不限：",
            none = Stress(say!("No bandwidth", "任何带宽都无法达标"))
        );
        // The figure for 90% of the time is about RPO, so it would mislead where another goal is the obstacle.
        let mostly = mostly.filter(|_| unlimited.as_ref().is_ok_and(|rerun| rerun.outcome.misses_rpo()));
        let sentence = sentence.then(unlimited.map_or_else(|problem| problem.advice(), |rerun| rerun.obstacle()));
        let sentence = mostly.into_iter().fold(sentence, Message::then);
        return Ok(Exhibit { plot, ..Exhibit::new("link", TITLE, sentence).failing() });
    };
    if least == FLOOR {
        let sentence = say!(
            "Any bandwidth meets the goals in this run, so the plan cannot size the link. Add writes, or make the run longer than the RPO goal.",
            "本次模拟在任何带宽下都达标，无法据此确定带宽。请添加写入，或让模拟时长大于 RPO 目标。"
        );
        return Ok(Exhibit::new("link", TITLE, Message::default()).warning(Some(sentence)));
    }

    let sentence = mostly.into_iter().fold(needs(least), Message::then);
    let is_rising = trials.read(Some(least), &own).await.is_some_and(|result| result.is_still_rising);
    let too_short = is_rising.then(|| {
        say!(
            "At the minimum bandwidth, RPO is still rising when the run ends. A longer run may need more bandwidth.",
            "在最低带宽下，模拟结束时 RPO 仍在上升；延长模拟后可能需要更多带宽。"
        )
    });
    let (link, other) = (&trials.design.scenario.link, other_traffic(trials));
    let exhibit = match order(trials, least, &[]).await? {
        Err(refusal) => Exhibit::new("link", TITLE, sentence.then(refusal)).failing(),
        Ok((order, rerun)) => {
            let room = link.bandwidth.0.saturating_sub(other.0).min(link.cap.map_or(u64::MAX, |cap| cap.0));
            let spares_others = other.0 == 0 || link.cap.is_some_and(|cap| cap.0 + other.0 <= link.bandwidth.0);
            let is_met = trials.planner.now.status != Status::Missed;
            let is_enough = room >= least.0 && spares_others && is_met;
            let (sentence, changes) = match is_enough && link.bandwidth <= order.bandwidth {
                true => (say!("The present link is enough.", "现有专线已经够用。").then(sentence), Vec::new()),
                false if !spares_others && room < least.0 && is_met => {
                    let starves = say!(
                        "The present link meets the goals only at the expense of other traffic.",
                        "现有专线虽能达标，却要挤占其他流量。"
                    );
                    (starves.then(order.sentence(trials, &rerun)).then(sentence), order.changes())
                }
                false => (order.sentence(trials, &rerun).then(sentence), order.changes()),
            };
            let luck = trials.planner.luck(&changes, passes).await?;
            Exhibit::new("link", TITLE, sentence).offering(order.label(), changes).warning(luck)
        }
    };
    Ok(Exhibit { plot, ..exhibit.warning(too_short) })
}

/// For when neither the link nor the policies can meet the goals alone.
pub(super) async fn with_other_policies(trials: &mut Trials<'_>) -> Result<Option<Exhibit>, Problem> {
    let mut best: Option<(BitRate, Vec<ProjectPolicy>)> = None;
    for part in [Some(2), Some(4), None] {
        let mut settings = trials.with_triggers(|goal| {
            let most = goal.map_or(SimTime::DAY, |goal| SimTime(goal.0 / part.unwrap_or(1)));
            let interval = trials.intervals().rfind(|interval| *interval <= most);
            interval.filter(|_| part.is_some() || goal.is_none()).map_or(Trigger::EveryChange, Trigger::Scan)
        });
        settings
            .iter_mut()
            .for_each(|setting| setting.instances = trials.enough_instances(setting.instances, BitRate::MAX));
        if let Some(about) = bandwidth::roughly(trials, &settings, |result| result.holds).await
            && best.as_ref().is_none_or(|(least, _)| about < *least)
        {
            best = Some((about, settings));
        }
    }
    let Some((about, mut settings)) = best else { return Ok(None) };
    for (setting, project) in settings.iter_mut().zip(trials.projects()) {
        let own = project.instance_count;
        setting.instances =
            if project.is_protected() { trials.enough_instances(own, BitRate(2 * about.0)) } else { own };
    }
    let Some(least) = bandwidth::least(trials, &settings, |result| result.holds).await else { return Ok(None) };
    let policies = trials.changes(&settings);
    let Ok((order, rerun)) = order(trials, least, &policies).await? else { return Ok(None) };
    let sentence = say!(
        "Change both the link and the copy policies: {policies}.",
        "专线和复制策略都要调整：{policies}。",
        policies = Stress(describe(trials, &settings))
    );
    let changes = [policies, order.changes()].concat();
    let luck = trials.planner.luck(&changes, passes).await?;
    let sentence =
        priorities::changed(trials).into_iter().chain(name_corrections(trials)).fold(sentence, Message::then);
    let sentence = sentence.then(needs(least)).then(order.sentence(trials, &rerun));
    let exhibit =
        Exhibit::new("link-and-policies", Text("The link and the policies together", "同时调整专线与策略"), sentence);
    let label = say!("the link and the policies", "专线与策略");
    Ok(Some(Exhibit {
        code: to_paste(&rerun.outcome.design, &trials.design),
        ..exhibit.offering(label, changes).warning(luck)
    }))
}

async fn curve(trials: &mut Trials<'_>, settings: &[ProjectPolicy], least: Option<BitRate>) -> Plot {
    let (middle, other) = (least.unwrap_or(trials.design.scenario.link.bandwidth), other_traffic(trials));
    let around = ladder(&[10, 15, 20, 30, 50, 70]).filter(|rate| (middle.0 / 3..=middle.0 * 10).contains(&rate.0));
    let mut rates: Vec<_> = around.chain(least).collect();
    rates.sort_unstable();
    rates.dedup();
    let mut dots = Vec::new();
    for rate in rates {
        let changes = LinkOrder::new(BitRate(rate.0 + other.0), other).changes();
        let Some(result) = trials.read(Some(rate), settings).await else { continue };
        dots.push(rpo_dot(trials, Message::of(&rate.literal()), rate.0 as f64, &result, changes));
    }
    let heading = say!("Bandwidth for replication", "复制可用带宽");
    rpo_plot(trials, [heading.clone(), heading], Across::ByRatio, dots)
}
