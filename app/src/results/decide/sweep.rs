//! Choosing what to sweep.

use drillboard_core::base::Path;
use drillboard_core::report::Figure;
use drillboard_core::scenario::Parameter;
use drillboard_core::study::{Experiment, Sweep};
use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use super::{DecisionPanel, Tab};
use crate::state::Points;
use crate::words::{fixed, plain};

/// A chart of more runs than this could not be read.
const MOST_RUNS: usize = 2500;

#[derive(Clone, Copy, Default)]
struct Axis {
    path: RwSignal<Option<Path>>,
    values: RwSignal<String>,
}

#[component]
pub(super) fn SweepForm(panel: DecisionPanel, is_shown: Signal<bool>) -> impl IntoView {
    let (work, axes) = (panel.app.work, [Axis::default(), Axis::default()]);
    let parameters = Memo::new(move |_| {
        is_shown.get().then(|| work.root().read().as_ref().map(Parameter::all)).flatten().unwrap_or_default()
    });
    let pick = move |axis: Axis, parameter: Option<&Parameter>| {
        axis.path.set(parameter.map(|parameter| parameter.path.clone()));
        axis.values
            .set(work.root().with_untracked(|root| Some(parameter?.suggestion(root.as_ref()?))).unwrap_or_default());
    };
    Effect::new(move |_| {
        let parameters = parameters.read();
        for (axis, fallback) in axes.into_iter().zip([parameters.first(), None]).filter(|_| !parameters.is_empty()) {
            if parameters.iter().all(|parameter| axis.path.read_untracked().as_ref() != Some(&parameter.path)) {
                pick(axis, fallback);
            }
        }
    });

    let figures: Vec<&Figure> = panel
        .app
        .runner
        .overview
        .get_untracked()
        .iter()
        .flat_map(|overview| overview.lab.figures())
        .filter(|figure| figure.unit.is_number())
        .collect();
    let options =
        figures.iter().map(|figure| view! { <option value=figure.name>{fixed(figure.label)}</option> }).collect_view();
    let (figures, figure, last) =
        (StoredValue::new(figures), StoredValue::new(0), StoredValue::new(None::<(Sweep, Points)>));
    let exhibit = move |sweep: &Sweep, points: &Points| sweep.exhibit(points, figures.read_value()[figure.get_value()]);
    let pick_figure = move |event| {
        figure.set_value(event_target::<web_sys::HtmlSelectElement>(&event).selected_index() as usize);
        let exhibits = panel.results[Tab::Sweep as usize].exhibits;
        if let Some((sweep, points)) = last.read_value().as_ref().filter(|_| !exhibits.read().is_empty()) {
            exhibits.set(vec![exhibit(sweep, points)]);
        }
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let axes: Vec<_> = axes.iter().filter_map(|axis| Some((axis.path.get()?, axis.values.get()))).collect();
        match Sweep::new(&panel.document(), &axes) {
            Ok(sweep) if sweep.runs() > MOST_RUNS => panel.analyst.problem.set(Some(say!(
                "The page shows at most {most} runs. For more, use the command line.",
                "页面最多显示 {most} 次模拟；更多请使用命令行。",
                most = MOST_RUNS
            ))),
            sweep => panel.run(Tab::Sweep, sweep, move |sweep, points| {
                let shown = exhibit(&sweep, &points);
                last.set_value(Some((sweep, points)));
                Ok(shown)
            }),
        }
    };
    let save = move |_| {
        let (app, lang) = (panel.app, panel.app.preferences.lang.get_untracked());
        if let Some((sweep, points)) = &*last.read_value() {
            crate::files::save_csv(app, &sweep.csv(points, lang));
        }
    };

    let fields = move |index: usize| {
        let axis = axes[index];
        let option = move |parameter: Parameter| {
            let value = parameter.path.to_string();
            view! { <option value=value prop:selected=move || axis.path.read().as_ref() == Some(&parameter.path)>{plain(parameter.label)}</option> }
        };
        let on_pick = move |event| {
            pick(
                axis,
                parameters.read().iter().find(|parameter| parameter.path.to_string() == event_target_value(&event)),
            )
        };
        view! {
            <label>
                {if index == 0 { tr!("Setting to vary", "要扫描的参数") } else { tr!("Second setting, for a heat map", "第二个参数（生成热力图）") }}
                <select name=format!("parameter-{index}") on:change=on_pick>
                    {(index > 0).then(|| view! { <option value="">{tr!("none", "无")}</option> })}
                    {move || parameters.get().into_iter().map(option).collect_view()}
                </select>
            </label>
            <label>
                {tr!("Values, separated by commas", "取值（以逗号分隔）")}
                <input name=format!("values-{index}") required disabled=move || axis.path.read().is_none() bind:value=axis.values />
            </label>
        }
    };
    view! {
        <form id="sweep" class="labelled" on:submit=submit>
            {[0, 1].map(fields)}
            <label>{tr!("Figure to show", "显示指标")}<select name="figure" on:change=pick_figure>{options}</select></label>
            <div class="inline">
                <button id="run-sweep" class="apply">{tr!("Run the sweep", "开始扫描")}</button>
                <button id="sweep-csv" type="button" hidden=move || panel.results[Tab::Sweep as usize].exhibits.read().is_empty() on:click=save>
                    {tr!("Download CSV", "下载 CSV")}
                </button>
            </div>
        </form>
    }
}
