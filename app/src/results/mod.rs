//! The right side: the verdict, and the evidence for it.

mod breakdown;
mod chart;
mod failure;
mod figures;
mod findings;
mod sites;
mod verdict;

use leptos::prelude::*;

use self::breakdown::Breakdowns;
use self::chart::Charts;
use self::failure::Failure;
use self::figures::{AllFigures, Tiles};
use self::findings::Findings;
pub use self::verdict::Glance;
use self::verdict::{Mistake, Verdict};
use crate::state::App;

fn has_result() -> Memo<bool> {
    let overview = App::get().engine.overview;
    Memo::new(move |_| overview.with(Option::is_some))
}

#[component]
pub fn Headline() -> impl IntoView {
    let (engine, has_result) = (App::get().engine, has_result());
    let waiting = move || {
        engine.running.get().map(|_| view! { <div class="card verdict"><p>{tr!("Simulating…", "正在模拟…")}</p></div> })
    };
    view! {
        <Mistake />
        <Show when=move || has_result.get() fallback=waiting>
            <Verdict />
            <Tiles />
        </Show>
    }
}

#[component]
pub fn Details() -> impl IntoView {
    let has_result = has_result();
    view! {
        <section class="details result">
            <Show when=move || has_result.get()>
                <Charts are_main=true />
                <Findings />
                <Failure />
                <div class="small-charts"><Charts are_main=false /></div>
                <Breakdowns />
                <AllFigures />
            </Show>
        </section>
    }
}
