//! From one result to a decision: plan, sweep, seeds, assumptions, and the report.

mod exhibit;
mod map;
mod plot;
mod results;
mod sweep;

use drillboard_core::base::Text;
use drillboard_core::catalog::Lab;
use drillboard_core::lab::Plan;
use drillboard_core::report::{Exhibit, Status, Summary};
use drillboard_core::study::{Experiment, Review, ReviewOptions, Seeds, Sensitivity};
use drillboard_core::{Document, Problem};
use drillboard_worker::{AnalystTask, Product};
use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use self::results::PlanResults;
use self::sweep::SweepForm;
use super::comparison::against_baseline;
use super::parts::status;
use crate::files;
use crate::state::{Analyst, App, Points};
use crate::words::{fixed, plain};

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Plan,
    Sweep,
    Seeds,
    Assumptions,
}

impl Tab {
    /// The tab's id, its label, and a sentence on what it does.
    fn words(self) -> (&'static str, Text, Text) {
        match self {
            Self::Plan => (
                "plan",
                Text("Plan for the goal", "按目标求解"),
                Text("Search for settings that meet the goal", "搜索能够达标的设置"),
            ),
            Self::Sweep => (
                "sweep",
                Text("Sweep a setting", "扫描参数"),
                Text("See how the result changes with one or two settings", "改变一两个参数，看结果如何变化"),
            ),
            Self::Seeds => (
                "seeds",
                Text("Try other seeds", "更换随机种子"),
                Text("See whether the verdict depends on chance", "检验结论是否出于偶然"),
            ),
            Self::Assumptions => (
                "assumptions",
                Text("Test the assumptions", "检验假设"),
                Text("See which assumed values change the verdict", "找出影响结论的假设"),
            ),
        }
    }
}

#[derive(Clone, Copy)]
struct DecisionPanel {
    app: App,
    analyst: Analyst,
    /// The report has its own, so that it interrupts no plan or sweep.
    reporter: Analyst,
    results: [PlanResults; 4],
    plan: RwSignal<Option<Plan>>,
    seeds: RwSignal<String>,
}

impl DecisionPanel {
    fn document(self) -> Document {
        Document::from_folded(self.app.work.text.get_untracked().to_string(), None)
    }

    fn offers(self, tab: Tab) -> bool {
        let (lab, root) = (self.app.work.lab, self.app.work.root());
        match tab {
            Tab::Plan | Tab::Sweep => true,
            Tab::Seeds => lab.get().zip(root.read().as_ref()).is_some_and(|(lab, root)| lab.is_random(root)),
            Tab::Assumptions => lab.get().is_some_and(Sensitivity::applies_to),
        }
    }

    /// Runs an experiment on the scenario as it is now. `take` turns the runs into what the tab shows.
    fn run<E: Experiment + 'static>(
        self,
        tab: Tab,
        experiment: Result<E, Problem>,
        take: impl FnOnce(E, Points) -> Result<Exhibit, Problem> + 'static,
    ) {
        let basis = self.app.work.content.get_untracked();
        let Ok(experiment) = experiment.map_err(|problem| self.analyst.refuse(&problem)) else { return };
        let runs = (0..experiment.runs()).map(|run| experiment.changes(run)).collect();
        self.analyst.run_all(basis.shown().clone(), runs, move |points| match take(experiment, points) {
            Ok(exhibit) => self.results[tab as usize].fill(basis, vec![exhibit]),
            Err(problem) => self.analyst.refuse(&problem),
        });
    }

    fn start(self, tab: Tab) {
        let basis = self.app.work.content.get_untracked();
        match tab {
            Tab::Plan => self.analyst.ask(basis.shown().clone(), AnalystTask::Plan, move |product, _| {
                if let Product::Plan(plan) = product {
                    self.results[tab as usize].fill(basis, plan.exhibits.clone());
                    self.plan.set(Some(plan));
                }
            }),
            Tab::Seeds => {
                let seeds =
                    Seeds::new(&self.document(), self.seeds.get_untracked().parse().unwrap_or(20).clamp(2, 1000));
                self.run(tab, seeds, |seeds, points| Ok(seeds.spread(&points)?.exhibit()));
            }
            Tab::Assumptions => {
                self.run(tab, Sensitivity::new(&self.document()), |sensitivity, points| sensitivity.exhibit(&points))
            }
            Tab::Sweep => {}
        }
    }

    /// The report takes the baseline, and the plan, the sweep and the seeds that were made for this very scenario. A sweep
    /// still holds once one of its points is loaded.
    fn report(self, is_reopenable: bool) {
        let app = self.app;
        let plan = self.plan.get_untracked().filter(|_| self.results[Tab::Plan as usize].is_exact());
        let others = [Tab::Sweep, Tab::Seeds]
            .map(|tab| self.results[tab as usize])
            .into_iter()
            .filter(|results| results.is_usable());
        let compared = against_baseline(app).filter(|_| app.runner.state() == "current").into_iter().flatten();
        let others = compared.chain(others.flat_map(|results| results.exhibits.get_untracked())).collect();
        let options = ReviewOptions {
            lang: app.preferences.lang.get_untracked(),
            is_reopenable,
            failure_time: app.chosen.get_untracked(),
        };
        let (name, task) = (files::name(app, "html"), AnalystTask::Review { plan, others, options });
        self.reporter
            .ask(app.work.text.get_untracked(), task, move |_, file| files::offer(app, &file.iter().collect(), &name));
    }
}

#[component]
pub fn Decide() -> impl IntoView {
    let app = App::get();
    let results = std::array::from_fn(|_| PlanResults::new(app));
    let panel = DecisionPanel {
        app,
        analyst: Analyst::new(),
        reporter: Analyst::new(),
        results,
        plan: RwSignal::new(None),
        seeds: RwSignal::new("20".into()),
    };
    let open = RwSignal::new(None);
    let (is_reopenable, shows_checks) = (RwSignal::new(false), RwSignal::new(false));
    let holds_keys = Memo::new(move |_| Review::hides_keys(&app.work.text.read()));
    let is_invalid = move || app.runner.state() == "stale";
    Effect::new(move |_| {
        app.work.opened.track();
        panel.analyst.stop();
        results.iter().for_each(|results| results.clear());
        open.set(None);
        is_reopenable.set(false);
        shows_checks.set(false);
    });
    Effect::new(move |_| {
        if open.get().is_some_and(|tab| !panel.offers(tab)) {
            open.set(None);
        }
    });
    let button = move |tab: Tab| {
        let (id, label, help) = tab.words();
        let toggle = move |_| {
            panel.analyst.stop();
            panel.analyst.problem.set(None);
            // A second click closes it, unless what it shows is out of date.
            let is_fresh = tab == Tab::Sweep || results[tab as usize].is_exact();
            open.set(Some(tab).filter(|_| open.get() != Some(tab) || !is_fresh));
            if !is_fresh {
                panel.start(tab);
            }
        };
        let is_absent = move || !panel.offers(tab) || (tab != Tab::Plan && !shows_checks.get());
        view! {
            <button id=format!("open-{id}") class:primary=move || open.get().unwrap_or(Tab::Plan) == tab title=fixed(help) hidden=is_absent disabled=is_invalid
                aria-expanded=move || (open.get() == Some(tab)).to_string() on:click=toggle>{fixed(label)}</button>
        }
    };
    view! {
        <section id="decide" class="card stack">
            <div class="chips">
                {button(Tab::Plan)}
                <button id="more-checks" aria-expanded=move || shows_checks.get().to_string()
                    on:click=move |_| shows_checks.set(!shows_checks.get())>{tr!("More checks", "更多检验")}</button>
                {[Tab::Sweep, Tab::Seeds, Tab::Assumptions].map(button)}
                <button id="report" disabled=is_invalid title=tr!("One HTML file for a design review", "用于设计评审的单个 HTML 文件")
                    on:click=move |_| panel.report(is_reopenable.get())>{tr!("Download the report", "下载报告")}</button>
                <Show when=move || holds_keys.get()>
                    <label class="inline">
                        <input id="reopenable" type="checkbox" bind:checked=is_reopenable />
                        {tr!("Include all imported keys, so that the report can be reopened as a study", "附带全部导入的键，以便重新打开")}
                    </label>
                </Show>
            </div>
            <div hidden=move || open.get() != Some(Tab::Sweep)><SweepForm panel is_shown=Signal::derive(move || open.get() == Some(Tab::Sweep)) /></div>
            {move || (open.get() == Some(Tab::Seeds)).then(|| seeds_form(panel))}
            <Show when=move || open.get().is_some() && app.runner.overview.read().as_deref().is_some_and(|overview| overview.status == Status::NoGoal)>
                <div class="inline changed">
                    <span>{tr!("No goal is set.", "尚未设置目标。")}</span>
                    <button on:click=move |_| app.sought.set(app.work.lab.get().map(Lab::usual_goal))>{tr!("Set one", "去设置")}</button>
                </div>
            </Show>
            <div id="reporting">{status(panel.reporter)}</div>
            {status(panel.analyst)}
            {move || open.get().map(|tab| shelved(panel, tab))}
        </section>
    }
}

fn seeds_form(panel: DecisionPanel) -> impl IntoView {
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        panel.start(Tab::Seeds);
    };
    view! {
        <form class="inline labelled" on:submit=submit>
            <label>{tr!("Seeds to try", "种子个数")}<input type="number" required min=2 max=1000 bind:value=panel.seeds /></label>
            <button>{tr!("Run", "运行")}</button>
        </form>
    }
}

fn shelved(panel: DecisionPanel, tab: Tab) -> impl IntoView {
    let results = panel.results[tab as usize];
    let has_changed = Memo::new(move |_| {
        !results.exhibits.read().is_empty() && !results.is_exact() && panel.analyst.progress.get().is_none()
    });
    let notes = [
        tr!("The scenario has changed since these results.", "此后场景已有改动。"),
        tr!(
            "Applied. The results below are from before that change. Undo reverts it.",
            "已应用。以下是应用之前的分析；可以撤销。"
        ),
    ];
    let figures = move || {
        panel
            .plan
            .get()
            .filter(|_| tab == Tab::Plan && !results.exhibits.read().is_empty())
            .map(|plan| planned(&plan.summary))
    };
    view! {
        <Show when=move || has_changed.get()>
            <div class="inline changed" role="status">
                <span>{move || notes[usize::from(results.is_usable())].get()}</span>
                <button id="run-again" hidden=tab == Tab::Sweep on:click=move |_| panel.start(tab)>{tr!("Recalculate", "重新计算")}</button>
            </div>
        </Show>
        <div class="stack" class:outdated=move || !results.is_usable()>
            {move || results.exhibits.get().into_iter().map(|shown| exhibit::show(shown, results)).collect_view()}
            {figures}
        </div>
    }
}

fn planned(summary: &Summary) -> impl IntoView + use<> {
    let figures =
        App::get().work.lab.get_untracked().map_or(&[][..], |lab| lab.planned_figures()).iter().map(|figure| {
            let value = summary.of(figure);
            view! {
                <div title=fixed(figure.help)>
                    <dt>{fixed(figure.label)}</dt>
                    <dd><b data-figure=figure.name data-value=value.to_json()>{plain(figure.unit.show(value))}</b></dd>
                </div>
            }
        });
    view! { <dl class="figures">{figures.collect_view()}</dl> }
}
