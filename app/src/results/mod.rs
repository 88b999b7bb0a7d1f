//! The right side: the verdict, and the evidence for it.

mod breakdown;
mod canvas;
mod chart;
mod comparison;
mod decide;
mod exports;
mod figures;
mod findings;
mod join;
pub mod parts;
mod playback;
pub mod primer;
mod recovery;
mod replication;
mod section;
mod variants;
mod verdict;

use drillboard_core::base::Text;
use drillboard_core::catalog::{Lab, View};
use leptos::prelude::*;

pub use self::figures::tile;
use self::figures::{AllFigures, Tiles};
pub use self::playback::Playback;
use self::section::Section;
pub use self::verdict::VerdictStrip;
use self::verdict::{CancelRun, Mistake, Verdict};
use crate::state::App;

later!(evidence, decisions, Lab, |lab| {
    // The recovery lab's evidence has a table of variants too.
    provide_context(variants::VariantRuns::start());
    let evidence = match lab {
        Lab::Replication => replication::Evidence().into_any(),
        Lab::Join => join_lab(()),
        Lab::Recovery => recovery_lab(()),
    };
    // A study that opens with options leads with them. Saving a first option moves nothing.
    let work = App::get().work;
    let leads = Memo::new(move |_| {
        work.opened.track();
        work.root().read_untracked().as_ref().is_some_and(|root| !root.options().is_empty())
    });
    let about = Text("Save this design, change it, and compare the two", "保存当前设计，修改之后并排对比");
    view! {
        {primer::section(lab)}
        <decide::Decide />
        <Show when=move || leads.get()><variants::Options /></Show>
        <comparison::Comparison />
        {evidence}
        <Show when=move || !leads.get()>
            <Section id="options" title=variants::OPTIONS about><variants::Options /></Section>
        </Show>
    }
});
later!(labs, join_lab, (), |()| join::Evidence());
later!(labs, recovery_lab, (), |()| recovery::Evidence());

/// The lab of the result, which may lag behind the scenario's.
fn shown_lab() -> Memo<Option<Lab>> {
    let overview = App::get().runner.overview;
    Memo::new(move |_| overview.with(|overview| overview.as_ref().map(|overview| overview.lab)))
}

#[component]
pub fn Headline() -> impl IntoView {
    let (runner, lab) = (App::get().runner, shown_lab());
    let waiting = move || {
        runner
            .running
            .get()
            .map(|_| view! { <div class="card verdict"><p>{tr!("Simulating…", "正在模拟…")}</p><CancelRun /></div> })
    };
    view! {
        <Mistake />
        <Show when=move || lab.get().is_some() fallback=waiting>
            <Verdict />
            <Tiles />
        </Show>
    }
}

#[component]
pub fn Details() -> impl IntoView {
    let lab = shown_lab();
    view! { <section class="details result">{move || lab.get().map(|lab| (decisions(lab), AllFigures()))}</section> }
}

pub fn alone(view: &View) -> AnyView {
    match view {
        View::Findings => findings::Findings().into_any(),
        View::Chart(id) => chart::while_drawn(id),
        View::Sites => replication::picture(),
        View::SiteFailure => replication::Failure().into_any(),
        View::Join(view) => join::alone(view),
        View::Recovery(view) => recovery::alone(*view),
    }
}
