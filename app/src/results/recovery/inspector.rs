//! What can be done to the selected component.

use drillboard_core::base::{Path, Text};
use drillboard_core::labs::recovery::{Edit, Edits};
use drillboard_core::scenario::Patch;
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html::Button;
use leptos::prelude::*;

use crate::page::is_repeat;
use crate::state::App;
use crate::words::{fixed, plain};

type Menu = (&'static str, Text, fn(&Edits) -> Vec<Edit>);

const MENUS: [Menu; 3] = [
    ("connect", Text("Connect", "连线"), |part| part.connections()),
    ("break", Text("Inject a fault", "注入故障"), |part| part.faults()),
    ("protect", Text("Protect", "添加保护"), |part| part.protections()),
];

#[component]
pub fn Inspector(selected: Memo<Option<String>>) -> impl IntoView {
    let app = App::get();
    let open = RwSignal::new(None::<usize>);
    fn with<T>(app: App, selected: Memo<Option<String>>, read: impl FnOnce(&Edits) -> T) -> Option<T> {
        app.work.root().with(|root| Some(read(&Edits::of(root.as_ref()?, selected.read().as_ref()?)?)))
    }
    let choices = Memo::new(move |_| with(app, selected, MENUS[open.get()?].2));
    let belongings = Memo::new(move |_| with(app, selected, |part| part.belongings()).unwrap_or_default());

    let openers = MENUS.map(|_| NodeRef::<Button>::new());
    let close = move || open.write().take().and_then(|index| openers[index].get_untracked()).map(|it| it.focus());
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            close();
        }
    };
    let change_once = move |click: MouseEvent, changes: &[Patch]| {
        if !is_repeat(&click) {
            app.change(changes, None);
        }
    };
    let opener = move |(index, (id, label, _)): (usize, Menu)| {
        let toggle = move |_| open.update(|open| *open = Some(index).filter(|_| *open != Some(index)));
        view! { <button data-menu=id node_ref=openers[index] aria-expanded=move || (open.get() == Some(index)).to_string() on:click=toggle>{fixed(label)}" ▾"</button> }
    };
    let choice = move |Edit { id, label, changes }| {
        let choose = move |_| {
            app.change(&changes, None);
            close();
        };
        view! { <button data-edit=id on:click=choose>{plain(label)}</button> }
    };
    let menu = move || {
        let choices = choices.get()?;
        let none = choices.is_empty().then(|| view! { <small>{tr!("There is nothing left to add. A connection starts at the caller, or at the queue.", "没有可添加的项。连线要从调用方或队列发起。")}</small> });
        Some(view! { <div class="chips menu">{choices.into_iter().map(choice).collect_view()}{none}</div> })
    };
    let belonging = move |(Edit { id, label, changes }, path): (Edit, Path)| {
        view! {
            <span class="belonging" data-belonging=id>
                <button on:click=move |_| app.sought.set(Some(path.clone()))>{plain(label)}</button>
                <button aria-label=tr!("Remove", "删除") title=tr!("Remove", "删除") on:click=move |click| change_once(click, &changes)>"✕"</button>
            </span>
        }
    };
    let remove = move |click| change_once(click, &with(app, selected, |part| part.removal()).unwrap_or_default());
    view! {
        <div class="inspector stack" on:keydown=on_key>
            <div class="chips">
                <h3>{selected}</h3>
                <button id="edit-part" on:click=move |_| app.sought.set(with(app, selected, |part| part.path()))>{tr!("Edit", "编辑")}</button>
                {MENUS.into_iter().enumerate().map(opener).collect_view()}
                <button id="remove-part" on:click=remove>{tr!("Remove", "删除")}</button>
                {move || belongings.get().into_iter().map(belonging).collect_view()}
            </div>
            {menu}
        </div>
    }
}
