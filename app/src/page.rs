//! The layout, and the events that belong to the whole window.

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use crate::editor::{Editor, scenario_name};
use crate::header::Header;
use crate::logic::route::pasted_fragment;
use crate::notices::Notices;
use crate::results::{Details, Headline};
use crate::state::{App, Route};
use crate::terms::Tip;
use crate::welcome::Welcome;
use crate::{files, focus};

later!(screens, studies, (), |()| crate::studies::YourWork());
later!(screens, gallery, (), |()| crate::gallery::Gallery());
later!(screens, manual, (), |()| crate::manual::Manual());
later!(screens, workshops, (), |()| crate::workshop::Workshops());
later!(screens, lesson, (), |()| crate::workshop::Player());

#[component]
pub fn Page() -> impl IntoView {
    let app = App::start();
    let is_dragging = RwSignal::new(false);

    window_event_listener(ev::keydown, move |event| {
        let action = match event.key().to_ascii_lowercase().as_str() {
            _ if !(event.ctrl_key() || event.meta_key()) || event.is_composing() => return,
            _ if app.route.get_untracked() != Route::Lab => return,
            // Boxes that are no part of the scenario keep the browser's own undo.
            "z" | "y" if is_in(&event, "input:not([data-field], [type=range])") => return,
            "z" if !event.shift_key() => App::undo,
            "z" | "y" => App::redo,
            "s" => files::save,
            _ => return,
        };
        event.prevent_default();
        action(app);
    });
    window_event_listener(ev::dragover, move |event| {
        if event.data_transfer().is_some_and(|transfer| transfer.types().includes(&"Files".into(), 0)) {
            event.prevent_default();
            is_dragging.set(true);
        }
    });
    window_event_listener(ev::dragleave, move |event| {
        is_dragging.set(event.related_target().is_some() && is_dragging.get_untracked())
    });
    window_event_listener(ev::drop, move |event| {
        is_dragging.set(false);
        if let Some(dropped) = event.data_transfer().and_then(|transfer| files::Dropped::of(&transfer)) {
            event.prevent_default();
            app.open_dropped(dropped);
        }
    });
    window_event_listener(ev::paste, move |event| {
        let data = event.unchecked_ref::<web_sys::ClipboardEvent>().clipboard_data();
        let Some(data) = data.filter(|_| !is_in(&event, "input, textarea")) else { return };
        match pasted_fragment(&data.get_data("text/plain").unwrap_or_default()) {
            Some(fragment) => Route::go(fragment),
            None => files::pasted(&data).into_iter().for_each(|pasted| app.open_files(pasted)),
        }
    });

    window_event_listener(ev::click, move |event| files::download_linked(app, &event));
    focus::keep();
    Effect::new(move |_| {
        let name = match *app.route.read() {
            Route::Lab => scenario_name(app.work.title.get()),
            Route::Work => say!("Your work", "我的分析"),
            Route::Gallery => say!("Examples", "示例"),
            Route::Manual(_) => say!("Manual", "手册"),
            Route::Workshops | Route::Lesson(..) => say!("Workshops", "工作坊"),
        };
        document().set_title(&format!("{} · Drillboard", name.get(app.preferences.lang.get())));
    });

    // A screen stays while the address moves within it, as from step to step.
    let screen = Memo::new(move |_| std::mem::discriminant(&*app.route.read()));
    let main = move |_| {
        let (class, contents) = match app.route.get_untracked() {
            Route::Lab => return lab(),
            Route::Work => ("screen", studies(())),
            Route::Gallery => ("screen", gallery(())),
            Route::Manual(_) => ("screen reading", manual(())),
            Route::Workshops => ("screen", workshops(())),
            Route::Lesson(..) => ("screen lesson", lesson(())),
        };
        window().scroll_to_with_x_and_y(0.0, 0.0);
        view! { <main class=class class:presenting=app.is_presenting><Notices />{contents}</main> }.into_any()
    };
    view! {
        <Header />
        {afresh(screen, main)}
        <Tip />
        <Show when=move || is_dragging.get()>
            <div class="drop-zone">{tr!("Drop your data files, a scenario, a report or a lesson", "松开以导入数据，或打开场景、报告、课程")}</div>
        </Show>
    }
}

/// Makes a view anew whenever the key changes. A plain closure would reuse the old elements, with their focus and folds.
pub fn afresh<K>(key: Memo<K>, view: impl Fn(K) -> AnyView + Clone + Send + 'static) -> AnyView
where
    K: Clone + Eq + std::hash::Hash + Send + Sync + 'static,
{
    let keys = move || vec![key.get()];
    view! { <For each=keys key=Clone::clone children=view /> }.into_any()
}

fn lab() -> AnyView {
    let runner = App::get().runner;
    view! {
        <main class="lab" data-state=move || runner.state()>
            <section class="headline" data-state=move || runner.headline_state()>
                <Welcome />
                <Notices />
                <Headline />
            </section>
            <Editor />
            <Details />
        </main>
    }
    .into_any()
}

pub fn is_in(event: &web_sys::Event, selector: &str) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<web_sys::Element>().ok());
    target.is_some_and(|element| element.matches(selector).unwrap_or(false))
}

/// Drops an event that comes after the handler's view is gone. Chromium fires `change` as it removes a box with typed text.
pub fn while_shown<E>(handler: impl Fn(E)) -> impl Fn(E) {
    let view = StoredValue::new(());
    move |event| {
        if !view.is_disposed() {
            handler(event);
        }
    }
}

/// The second click of a double click lands on whatever took the place of what the first removed.
pub fn is_repeat(click: &ev::MouseEvent) -> bool {
    click.detail() > 1
}
