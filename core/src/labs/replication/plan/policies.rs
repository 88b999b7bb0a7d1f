//! The search for each project's policy: meet every goal, then send the fewest bytes.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::trials::{ProjectPolicy, ProjectResult, TrialResult, Trials};
use crate::base::SimTime;
use crate::labs::replication::scenario::Trigger;

const INSTANCES: [u64; 18] = [1, 2, 3, 5, 8, 10, 15, 20, 30, 50, 75, 100, 150, 200, 500, 1000, 5000, 50_000];

pub(super) struct BestPolicies {
    pub settings: Vec<ProjectPolicy>,
    pub result: Rc<TrialResult>,
    pub runs: usize,
    /// Every combination of policies was run.
    pub is_exhaustive: bool,
}

/// The order of candidates: the lesser is better, and the fields are compared from first to last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    /// The worst RPO, if the goal is missed.
    shortfall: Option<SimTime>,
    bytes: u128,
    changed_projects: usize,
    worst: Option<SimTime>,
}

#[derive(Clone)]
struct RankedPolicies {
    rank: Rank,
    settings: Vec<ProjectPolicy>,
    result: Rc<TrialResult>,
}

struct PolicySearch<'a, 'b> {
    trials: &'a mut Trials<'b>,
    own: Vec<ProjectPolicy>,
    /// Each project's possible triggers, from the shortest wait to the longest.
    choices: Vec<Vec<Trigger>>,
    tried: BTreeSet<Vec<ProjectPolicy>>,
    best: Option<RankedPolicies>,
}

pub(super) async fn best(trials: &mut Trials<'_>) -> Option<BestPolicies> {
    let (own, budget) = (trials.own_settings(), trials.affordable_runs());
    let corrected = trials.corrected_settings();
    let now = trials.read(None, &corrected).await?;
    let choices = own.iter().zip(&now.projects).enumerate().map(|(index, (own, now))| {
        let (project, goal) = (&trials.projects()[index], trials.design.rpo_goal(index).unwrap_or(SimTime::NEVER));
        let usual =
            trials.intervals().filter(|interval| *interval < goal).map(Trigger::Scan).chain([Trigger::EveryChange]);
        let choices = usual.filter(|_| project.is_protected() && now.bytes > 0).chain([own.trigger]);
        choices.collect::<BTreeSet<_>>().into_iter().collect()
    });
    let choices: Vec<Vec<_>> = choices.collect();
    let is_exhaustive = choices.iter().map(|choices| choices.len() as f64).product::<f64>() <= budget as f64;
    let lifted = corrected.iter().zip(&choices).map(|(own, choices)| match choices.len() {
        1 => *own,
        _ => ProjectPolicy {
            instances: trials.enough_instances(own.instances, trials.design.scenario.link.bandwidth),
            ..*own
        },
    });
    let mut starts = vec![corrected.clone(), lifted.collect()];
    starts.dedup();

    let mut search = PolicySearch { trials, own, choices, tried: BTreeSet::new(), best: None };
    for start in starts {
        if is_exhaustive {
            search.every_combination(start).await;
        } else {
            let most = search.tried.len() + budget;
            search.guess(start).await;
            search.improve(most).await;
        }
    }
    let RankedPolicies { settings, result, .. } = search.best.take()?;
    let (settings, result) = search.count_instances(&settings, &result).await.unwrap_or((settings, result));
    Some(BestPolicies { settings, result, runs: search.tried.len(), is_exhaustive })
}

impl PolicySearch<'_, '_> {
    async fn try_settings(&mut self, settings: &[ProjectPolicy]) -> Option<Rc<TrialResult>> {
        self.tried.insert(settings.to_vec());
        let result = self.trials.read(None, settings).await?;
        let changed_projects = settings.iter().zip(&self.own).filter(|(new, own)| new != own).count();
        let shortfall = (!result.meets_goal()).then(|| result.worst.unwrap_or(SimTime::NEVER));
        let rank = Rank { shortfall, bytes: result.bytes, changed_projects, worst: result.worst };
        if self.best.as_ref().is_none_or(|best| rank < best.rank) {
            self.best = Some(RankedPolicies { rank, settings: settings.to_vec(), result: Rc::clone(&result) });
        }
        Some(result)
    }

    async fn every_combination(&mut self, mut settings: Vec<ProjectPolicy>) {
        for mut number in 0..self.choices.iter().map(Vec::len).product() {
            for (setting, choices) in settings.iter_mut().zip(&self.choices) {
                (setting.trigger, number) = (choices[number % choices.len()], number / choices.len());
            }
            self.try_settings(&settings).await;
        }
    }

    /// Runs all projects with each trigger in turn, and gives each project the one that was best for it. Projects that
    /// are still late then get shorter intervals.
    async fn guess(&mut self, mut settings: Vec<ProjectPolicy>) {
        self.try_settings(&settings).await;
        let mut best_ranks = vec![None; settings.len()];
        for trigger in self.trials.triggers() {
            let nearest = |choices: &Vec<Trigger>| choices.partition_point(|choice| *choice <= trigger).max(1) - 1;
            let places: Vec<_> = self.choices.iter().map(nearest).collect();
            let Some(result) = self.try_choices(&mut settings, &places).await else { continue };
            for ((best_rank, place), project) in best_ranks.iter_mut().zip(places).zip(&result.projects) {
                let rank = (project.is_late.then_some(project.worst), project.bytes, project.worst, place);
                *best_rank = Some(best_rank.map_or(rank, |best| rank.min(best)));
            }
        }
        let mut places: Vec<_> = best_ranks.iter().map(|best_rank| best_rank.map_or(0, |(.., place)| place)).collect();
        for _ in 0..8 {
            let Some(result) = self.try_choices(&mut settings, &places).await else { return };
            for (place, project) in places.iter_mut().zip(&result.projects) {
                *place = place.saturating_sub(project.is_late.into());
            }
        }
    }

    async fn try_choices(&mut self, settings: &mut [ProjectPolicy], places: &[usize]) -> Option<Rc<TrialResult>> {
        for ((setting, choices), place) in settings.iter_mut().zip(&self.choices).zip(places) {
            setting.trigger = choices[*place];
        }
        self.try_settings(settings).await
    }

    /// Changes one project at a time, the heaviest first, while that helps and runs are left.
    async fn improve(&mut self, most_runs: usize) {
        while let Some(RankedPolicies { rank: before, result, .. }) = self.best.clone() {
            let mut projects: Vec<_> = (0..self.choices.len()).collect();
            projects.sort_by_key(|project| std::cmp::Reverse(result.projects[*project].bytes));
            for project in projects {
                for trigger in self.choices[project].clone() {
                    let Some(best) = self.best.as_ref().filter(|_| self.tried.len() < most_runs) else { return };
                    let mut settings = best.settings.clone();
                    settings[project].trigger = trigger;
                    self.try_settings(&settings).await;
                }
            }
            if self.best.as_ref().is_some_and(|best| best.rank == before) {
                return;
            }
        }
    }

    /// Finds the fewest instances for every project that has an RPO goal and whose count was raised, by bisecting all
    /// of them together. A project whose own count is too low gets twice the result, since an instance's rate is a
    /// guess. The outcome must be no worse than `best`.
    async fn count_instances(
        &mut self,
        settings: &[ProjectPolicy],
        best: &TrialResult,
    ) -> Option<(Vec<ProjectPolicy>, Rc<TrialResult>)> {
        let (trials, own) = (&mut *self.trials, &self.own);
        let is_open =
            |index: usize| settings[index].instances != own[index].instances && trials.design.rpo_goal(index).is_some();
        let projects = 0..settings.len();
        let mut ranges: Vec<_> = projects.map(|project| is_open(project).then_some((0, INSTANCES.len() - 1))).collect();
        let at = |ranges: &[Option<(usize, usize)>], pick: &dyn Fn(usize, usize) -> usize, times: u64| -> Vec<_> {
            let count = |range: Option<_>, own: u64| {
                let fewest = range.map(|(low, high)| INSTANCES[pick(low, high).min(INSTANCES.len() - 1)])?;
                Some(if fewest <= own { own } else { times * fewest })
            };
            let sized = |((setting, range), own): ((&ProjectPolicy, &Option<_>), &ProjectPolicy)| ProjectPolicy {
                instances: own.instances.and_then(|own| count(*range, own)).or(setting.instances),
                ..*setting
            };
            settings.iter().zip(ranges).zip(own).map(sized).collect()
        };
        while best.meets_goal() && ranges.iter().flatten().any(|(low, high)| low < high) {
            let result = trials.read(None, &at(&ranges, &usize::midpoint, 1)).await?;
            for (range, ProjectResult { is_late, .. }) in ranges.iter_mut().zip(&result.projects) {
                *range = range.map(|(low, high)| {
                    if *is_late { (high.min(low.midpoint(high) + 1), high) } else { (low, low.midpoint(high)) }
                });
            }
        }
        for margin in (0..4).filter(|_| best.meets_goal()) {
            let sized = at(&ranges, &|_, high| high + margin, 2);
            let result = trials.read(None, &sized).await?;
            if result.meets_goal() && result.bytes <= best.bytes && result.is_still_rising <= best.is_still_rising {
                return Some((sized, result));
            }
        }
        None
    }
}
