//! The left side: which scenario, and its form or its TOML.

mod bounds;
mod control;
mod form;
mod grid;
mod picker;
mod text;

use drillboard_core::base::Path;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;

pub use self::control::Control;
use self::form::Fields;
use self::picker::Picker;
pub use self::picker::scenario_name;
use self::text::TomlTab;
use crate::later::Deferred;
use crate::results::VerdictStrip;
use crate::state::App;

later!(evidence, contents, (), |()| Contents());

/// The form loads with the charts, so that the first verdict does not wait for it.
#[component]
pub fn Editor() -> impl IntoView {
    view! { <aside aria-label=tr!("Scenario", "场景")>{contents(())}<VerdictStrip /></aside> }
}

#[component]
fn Contents() -> impl IntoView {
    let app = App::get();
    let (wants_toml, seeks_line) = (RwSignal::new(false), RwSignal::new(false));
    let lab = app.work.lab;
    // Text that the form cannot show is mended as TOML. The tab then stays, rather than vanish under the user's hands.
    let shows_toml = Memo::new(move |_| wants_toml.get() || lab.get().is_none());
    Effect::new(move |_| {
        if let Some(path) = app.sought.get() {
            // Whoever is writing TOML mends its mistakes there.
            if app.runner.problem.with_untracked(|problem| problem.as_ref().is_none_or(|problem| problem.path != path))
            {
                wants_toml.set(false);
            }
            // Folds that hold the field need a moment to open and to make their contents.
            let show = move || {
                if !control::focus(&path) {
                    wants_toml.set(true);
                    seeks_line.set(true);
                }
                app.sought.set(None);
            };
            Timeout::new(50, show).forget();
        }
    });
    view! {
        <Picker />
        <div class="switch" role="group" aria-label=tr!("Edit as", "编辑方式")>
            <button id="form-tab" aria-pressed=move || (!shows_toml.get()).to_string() disabled=move || lab.get().is_none()
                on:click=move |_| wants_toml.set(false)>{tr!("Form", "表单")}</button>
            <button id="toml-tab" aria-pressed=move || shows_toml.get().to_string()
                on:click=move |_| wants_toml.set(true)>"TOML"</button>
        </div>
        <Show
            when=move || shows_toml.get()
            fallback=move || lab.get().map(|lab| view! { <Deferred is_due=app.sought.get_untracked().is_some()><Fields path=Path::default() fields=lab.fields() is_root=true /></Deferred> })
        >
            <div on:input=move |_| wants_toml.set(true)><TomlTab seeks_line /></div>
        </Show>
    }
}
