//! The highest load from which the system still heals. All clients are scaled together, in whole percents.

use std::collections::BTreeMap;

use super::{EndState, Planner, Rerun};
use crate::base::{Message, Problem, Share, Stress, Text};
use crate::labs::recovery::design::{Command, Component, Design};
use crate::report::chart::{Across, Dot, Plot, Scale};
use crate::report::{Amount, Exhibit, Unit};
use crate::scenario::Patch;

const TITLE: Text = Text("The highest load at which the system recovers", "能恢复的负载上限");
const LADDER: [u32; 12] = [10, 25, 50, 75, 100, 125, 150, 200, 300, 400, 600, 800];

pub(super) fn rate(design: &Design) -> Option<f64> {
    let open_loops = design.components.iter().filter_map(Component::client).filter(|load| load.closed_loop.is_none());
    open_loops.map(|load| load.rate).reduce(|sum, rate| sum + rate)
}

fn changes(design: &Design, percent: u32) -> Vec<Patch> {
    let loads = design.components.iter().filter_map(|component| Some((&component.path, component.client()?)));
    let scaled = |amount: f64| (amount * f64::from(percent) * 1e4).round() / 1e6;
    let steps = design.actions.iter().filter_map(|action| match action.command {
        Command::SetRate(rate) => Some(Patch::set(action.path.join("rate"), format!("{}/s", scaled(rate)))),
        _ => None,
    });
    let loads = loads.map(|(path, load)| match load.closed_loop {
        Some(closed) => Patch::set(path.join("concurrency"), scaled(closed.users as f64).ceil().to_string()),
        None => Patch::set(path.join("rate"), format!("{}/s", scaled(load.rate))),
    });
    loads.chain(steps).collect()
}

struct LoadSearch<'a> {
    planner: &'a Planner<'a>,
    design: &'a Design,
    /// The lowest acceptable success rate: 95% of that under the lightest load. Without it, a system that was already
    /// overloaded before the fault would count as recovered.
    bar: Option<f64>,
    /// The scenario sends faster than its queues drain, and then stops. Otherwise the load must be sustainable.
    is_batch: bool,
    runs: BTreeMap<u32, EndState>,
}

impl LoadSearch<'_> {
    fn is_healed(&self, end_state: EndState) -> Option<bool> {
        end_state.has_healed.map(|has_healed| {
            has_healed
                && end_state.success.is_none_or(|share| Some(share) >= self.bar)
                && (!end_state.falls_behind || (self.is_batch && !end_state.is_draining))
        })
    }

    /// Returns `None` if the run is refused, or ends with no request to judge by.
    async fn heals(&mut self, percent: u32) -> Option<bool> {
        let end_state = EndState::of(&self.planner.evaluate(&changes(self.design, percent)).await.ok()?);
        self.bar = self.bar.or(end_state.success.map(|share| 0.95 * share));
        let heals = self.is_healed(end_state)?;
        self.runs.insert(percent, EndState { has_healed: Some(heals), ..end_state });
        Some(heals)
    }

    /// Near the limit, recovery depends on the seed. Lowers the load in steps of 2% until other seeds recover too.
    async fn backed_off(&mut self, mut percent: u32) -> Result<u32, Problem> {
        while percent > 0 {
            let (changes, heals) = (changes(self.design, percent), self.heals(percent).await == Some(true));
            let also_heals = |rerun: &Rerun| self.is_healed(EndState::of(rerun)) != Some(false);
            if heals && self.planner.luck(&changes, also_heals).await?.is_none() {
                break;
            }
            percent -= percent.div_ceil(50);
        }
        Ok(percent)
    }

    fn label(&self, percent: u32) -> Message {
        let share = f64::from(percent) / 100.0;
        let load = rate(self.design).map_or(Amount(Unit::Percent, share), |rate| Amount(Unit::PerSecond, rate * share));
        Message::of(&load)
    }

    fn plot(&self, highest: Option<u32>) -> Plot {
        let shown = self.runs.iter().filter(|(percent, _)| LADDER.contains(percent) || Some(**percent) == highest);
        let dots = shown.map(|(percent, EndState { success: share, has_healed, .. })| Dot {
            label: self.label(*percent),
            x: f64::from(*percent) / 100.0,
            y: *share,
            readings: [self.label(*percent), share.map_or(Message::of("–"), |share| Message::of(&Share(share)))],
            meets_goal: *has_healed,
            changes: changes(self.design, *percent),
        });
        let (load, success) = (say!("Load", "负载"), say!("Success at the end of the run", "模拟末段的成功率"));
        let (headings, test) = ([load.clone(), load, success], say!("Recovery", "恢复"));
        Plot { headings, test, across: Across::Evenly, scale: Scale::Share, goal: None, dots: dots.collect() }
    }
}

/// Finds the highest load, as a share of the scenario's. The search rises until a load fails, and bisects below it.
pub(super) async fn highest(planner: &Planner<'_>, design: &Design) -> Result<(Option<f64>, Option<Exhibit>), Problem> {
    planner.pace.expect(35, 1.0);
    let now = EndState::of(&planner.evaluate(&[]).await?);
    let is_batch = now.falls_behind && !now.is_draining && now.has_healed == Some(true);
    let mut search = LoadSearch { planner, design, bar: None, is_batch, runs: BTreeMap::new() };
    let (mut low, mut first_miss) = (0, None);
    for percent in LADDER {
        match (search.heals(percent).await, first_miss) {
            (_, Some(_)) if percent >= 100 => break,
            (Some(true), None) => low = percent,
            (Some(false), None) => first_miss = Some(percent),
            _ => {}
        }
    }
    if search.runs.is_empty() {
        return Ok((None, None));
    }
    while let Some(high) = first_miss.filter(|high| high - low > 1) {
        let middle = low.midpoint(high);
        if search.heals(middle).await == Some(true) { low = middle } else { first_miss = Some(middle) }
    }
    let top = first_miss.is_none().then_some(low);
    let low = search.backed_off(low).await?;

    let (highest, now) = ((low > 0).then_some(low), search.label(100));
    let most = Stress(search.label(low));
    let exhibit = |sentence| Exhibit { plot: Some(search.plot(highest)), ..Exhibit::new("load", TITLE, sentence) };
    let exhibit = if highest.is_none() {
        let any = Stress(say!("any load that was tried", "在尝试过的所有负载下"));
        let none = say!("The system does not recover at {any}.", "{any}，系统都无法恢复。", any);
        exhibit(none.then(planner.now.obstacle())).failing()
    } else if top == Some(low) {
        exhibit(say!(
            "The system still recovers at {most}, the highest load that was tried. The load is now {now}.",
            "在尝试过的最高负载（{most}）下，系统仍能恢复；当前负载为 {now}。",
            most,
            now
        ))
    } else {
        let sentence = say!(
            "With its present settings, the system recovers at loads up to {most}, checked with five random seeds. The load is now {now}.",
            "按现有设置，负载不超过 {most} 时系统能够恢复（已用五个随机种子验证）；当前负载为 {now}。",
            most,
            now
        );
        let label = say!("set the load to {most}", "把负载设为 {most}", most = most.0);
        exhibit(sentence).offering(label, if low < 100 { changes(design, low) } else { Vec::new() })
    };
    Ok((highest.map(|percent| f64::from(percent) / 100.0), Some(exhibit)))
}
