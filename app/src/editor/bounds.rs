//! Goals on any figure.

use drillboard_core::base::{Message, Path};
use drillboard_core::labs::recovery::is_of_clients;
use drillboard_core::report::{Figure, Value};
use drillboard_core::scenario::{Field, Node, Patch};
use leptos::html::Select;
use leptos::prelude::*;

use super::control::{Binding, FieldError, text_box};
use crate::state::App;
use crate::words::fixed;

#[component]
pub fn Bounds(path: Path, field: &'static Field) -> impl IntoView {
    let app = App::get();
    let path = StoredValue::new(path);
    let figures = app.work.root().with_untracked(|root| Some(root.as_ref()?.lab().figures())).unwrap_or_default();
    let client = move || {
        let owner = Some(path.read_value().parent().parent()).filter(|owner| owner.starts_with(&Path::of("client")))?;
        app.work.root().with_untracked(|root| Some(Message::of(root.as_ref()?.find(&owner)?.name()?)))
    };
    let can_bound = move |figure: &&Figure| field.can_bound(figure) && (client().is_none() || is_of_clients(figure));
    let names = Memo::new(move |_| {
        app.work.with_node(&path.read_value(), |table| {
            table.and_then(Node::entries).unwrap_or_default().iter().map(|entry| entry.0.clone()).collect::<Vec<_>>()
        })
    });
    let row = move |name: String| {
        let path = path.read_value().join(name.as_str());
        let label = figures
            .iter()
            .find(|figure| figure.name == name)
            .map_or_else(|| name.clone().into_any(), |figure| fixed(figure.label).into_any());
        view! { <label><span>{label}</span>{text_box(Binding::new(path.clone(), field))}</label> <FieldError path /> }
    };
    let select = NodeRef::<Select>::new();
    let add = move |_| {
        let name = select.get().map(|select| select.value()).unwrap_or_default();
        let Some(figure) = figures.iter().find(|figure| figure.name == name) else { return };
        let value = app.runner.overview.get().map_or(Value::Null, |overview| {
            let own = overview.breakdowns.iter().flat_map(|it| &it.rows).find(|row| Some(&row.0) == client().as_ref());
            own.map_or(&overview.summary, |row| &row.1).of(figure).clone()
        });
        app.change(&[Patch::set(path.read_value().join(figure.name), field.first_bound(figure, &value))], None);
    };
    let option = |figure: &Figure| view! { <option value=figure.name>{fixed(figure.label)}</option> };
    view! {
        <div class="field bounds">
            <b>{fixed(field.label)}</b>
            <div class="picker" tabindex=-1 data-field=path.read_value().to_string()>
                <select node_ref=select aria-label=fixed(field.label)>
                    {figures.iter().filter(can_bound).map(option).collect_view()}
                </select>
                <button on:click=add>{tr!("Add", "添加")}</button>
            </div>
            <FieldError path=path.get_value() />
            <For each=move || names.get() key=Clone::clone children=row />
        </div>
    }
}
