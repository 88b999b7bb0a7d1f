//! The form's structure, made from the declarations: main fields in view, the rest folded.

use drillboard_core::Lang;
use drillboard_core::base::{Path, Text};
use drillboard_core::report::Grid;
use drillboard_core::scenario::{Field, Kind, Node, Patch, Place};
use leptos::html::Button;
use leptos::prelude::*;

use super::bounds::Bounds;
use super::control::{Control, FieldError};
use super::grid::GridDialog;
use crate::later::Deferred;
use crate::logic::identity::{ItemKey, Slots};
use crate::page::is_repeat;
use crate::state::App;
use crate::words::{fixed, plain};

type GridProps = (Path, &'static Field, RwSignal<bool>);
later!(labs, grid, GridProps, |(path, list, is_open)| view! { <GridDialog path list is_open /> });

/// In a longer list, an item's fields are made only when it is opened.
const SHORT_LIST: usize = 6;
const PAGE: usize = 30;

#[component]
pub fn Fields(path: Path, fields: &'static [Field], #[prop(optional)] is_root: bool) -> AnyView {
    let is_group = |field: &Field| !field.children().is_empty();
    let entries = |test: &dyn Fn(&Field) -> bool| {
        fields.iter().filter(|field| test(field)).map(|field| entry(&path, field, is_root)).collect_view()
    };
    if !is_root && fields.iter().all(|field| field.place != Place::Main || is_group(field)) {
        return entries(&|field| field.place != Place::Hidden).into_any();
    }
    let rest: Vec<_> = fields.iter().filter(|field| field.place == Place::Folded && !is_group(field)).collect();
    let (lang, labels): (_, Vec<_>) = (App::get().preferences.lang, rest.iter().map(|field| field.label).collect());
    let brief = Signal::derive(move || {
        labels.iter().map(|label| label.get(lang.get())).collect::<Vec<_>>().join(Text(", ", "、").get(lang.get()))
    });
    let holds = rest.iter().map(|field| path.join(field.key)).collect();
    let table = path.clone();
    view! {
        {entries(&|field| matches!(field.place, Place::Main | Place::Drawn) && (is_root || !is_group(field)))}
        <Fold title=plain(if is_root { Text("Simulation", "模拟设置") } else { Text("More", "更多") }) brief holds>
            {rest.into_iter().map(|field| entry(&table, field, is_root)).collect_view()}
        </Fold>
        {entries(&|field| is_group(field) && (field.place == Place::Folded || (field.place == Place::Main && !is_root)))}
    }
    .into_any()
}

fn entry(table: &Path, field: &'static Field, is_root: bool) -> AnyView {
    if field.is_always_shown() {
        return shown_entry(table, field, is_root);
    }
    let (work, table) = (App::get().work, StoredValue::new(table.clone()));
    let is_shown = Memo::new(move |_| {
        work.root().with(|root| root.as_ref().is_some_and(|root| field.is_shown(root, &table.read_value())))
    });
    view! { <Show when=move || is_shown.get()>{shown_entry(&table.get_value(), field, is_root)}</Show> }.into_any()
}

fn shown_entry(table: &Path, field: &'static Field, is_root: bool) -> AnyView {
    let (app, path) = (App::get(), table.join(field.key));
    let inside = move |path: Path| {
        let is_prominent = is_root && field.place != Place::Folded;
        let contents = match field.kind {
            Kind::List(_) => view! { <List path=path.clone() field is_prominent /> }.into_any(),
            _ => view! { <Fields path=path.clone() fields=field.children() /> }.into_any(),
        };
        view! { <FieldError path /> {contents} }.into_any()
    };
    match (field.kind, field.place) {
        (Kind::List(_), Place::Main | Place::Drawn) if is_root => inside(path),
        (Kind::Table(_) | Kind::List(_), Place::Main) => {
            view! { <h2 class="group">{fixed(field.label)}</h2> {inside(path)} }.into_any()
        }
        (Kind::Table(_) | Kind::List(_), _) => {
            let at = path.clone();
            let brief =
                Signal::derive(move || app.work.with_node(&at, |node| field.summary(node, app.preferences.lang.get())));
            view! {
                <Fold title=plain(field.label) brief holds=vec![path.clone()]>
                    <small class="about">{fixed(field.help)}</small>
                    {inside(path)}
                </Fold>
            }
            .into_any()
        }
        (Kind::Bounds, _) => view! { <Bounds path field /> }.into_any(),
        _ => view! { <Control path field /> }.into_any(),
    }
}

#[component]
fn List(path: Path, field: &'static Field, is_prominent: bool) -> impl IntoView {
    let app = App::get();
    let path = StoredValue::new(path);
    let length = Memo::new(move |_| {
        app.work.with_node(&path.read_value(), |list| list.and_then(Node::items).map_or(0, <[_]>::len))
    });
    let (shown, shows_grid) = (RwSignal::new(SHORT_LIST), RwSignal::new(false));
    let reveal = move |wanted: Path| {
        let index = app.work.root().with_untracked(|root| root.as_ref()?.item_holding(&path.read_value(), &wanted));
        index.filter(|index| *index >= shown.get_untracked()).inspect(|index| shown.set(index + 1));
    };
    Effect::new(move |_| app.sought.get().map(reveal));
    let has_grid = move || length.get() > if is_prominent && Grid::inner(field).is_some() { 0 } else { 3 };
    let button = NodeRef::<Button>::new();
    let add = move |_| {
        let patch = app.work.root().with(|root| field.add_item(root.as_ref()?, &path.read_value()));
        shown.update(|shown| *shown = (*shown).max(length.get_untracked() + 1));
        app.change(patch.as_slice(), None);
        app.sought.set(patch.map(|patch| app.work.named(&patch.path)));
    };
    let slots = Memo::new(move |before: Option<&Slots>| {
        app.work.with_node(&path.read_value(), |list| {
            let items = list.and_then(Node::items).unwrap_or_default();
            let label = |item: &Node| item_name(item).unwrap_or_else(|| field.summary(Some(item), Lang::En));
            before.cloned().unwrap_or_default().next(items.len(), items.iter().take(shown.get()).map(label).collect())
        })
    });
    let packed = Memo::new(move |_| {
        let source = Some(path.read_value().parent().join("imported_from")).filter(|_| field.key == "keys")?;
        app.work.with_node(&source, |source| Some(source?.scalar()?.to_owned()))
    });
    let packed_note = |source: String| {
        let note = say!(
            "This table holds the keys imported from {source}, which are too many to list. Keys that you add here count on top of them.",
            "此表包含从 {source} 导入的键，数量太多，不逐个列出。在这里添加的键会与它们累加。",
            source
        );
        view! { <small class="about packed">{plain(note)}</small> }
    };
    let item = move |ItemKey { index, .. }| {
        let remove = move || {
            app.change(&[Patch::remove(path.read_value().join(index))], None);
            button.get().map(|button| button.focus());
        };
        let (is_lazy, remove) =
            (length.get_untracked() > SHORT_LIST || field.place == Place::Drawn, Callback::new(move |()| remove()));
        view! { <Item path=path.read_value().join(index) field index is_prominent is_lazy remove /> }
    };
    view! {
        <Show when=move || shows_grid.get()>{grid((path.get_value(), field, shows_grid))}</Show>
        {move || packed.get().map(packed_note)}
        <For each=move || slots.read().slots.clone() key=|slot| *slot children=item />
        <div class="list-actions" class:bare=move || field.place == Place::Drawn && !has_grid()>
            <button class="add" hidden=field.place == Place::Drawn node_ref=button on:click=add>{field.fresh.map(|fresh| fixed(fresh.0))}</button>
            <button data-grid=field.key hidden=move || !has_grid() on:click=move |_| shows_grid.set(true)>{tr!("Edit many in a grid", "用表格批量编辑")}</button>
            <Show when=move || { length.get() > shown.get() }>
                <button on:click=move |_| *shown.write() += PAGE>{move || plain(say!("Show more of {count}", "显示更多（共 {count} 项）", count = length.get()))}</button>
            </Show>
        </div>
    }
}

fn item_name(item: &Node) -> Option<String> {
    let name = ["name", "to", "target"].into_iter().find_map(|key| item.get(key)?.scalar());
    name.map(Into::into).or_else(|| Some(format!("'{}'", item.get("value")?.scalar()?.replace(' ', "␣"))))
}

#[component]
fn Item(
    path: Path,
    field: &'static Field,
    index: usize,
    is_prominent: bool,
    is_lazy: bool,
    remove: Callback<()>,
) -> impl IntoView {
    let app = App::get();
    let lang = app.preferences.lang;
    let path = StoredValue::new(path);
    let is_open = is_prominent && index == 0 && field.place != Place::Drawn;
    let name = Memo::new(move |_| {
        app.work.with_node(&path.read_value(), |item| item_name(item?)).unwrap_or(format!("#{}", index + 1))
    });
    let title = Signal::derive(move || {
        if is_prominent {
            say!("{label}: {name}", "{label}：{name}", label = field.label, name = name.get()).get(lang.get())
        } else {
            name.get()
        }
    });
    let brief = Signal::derive(move || app.work.with_node(&path.read_value(), |item| field.summary(item, lang.get())));
    let is_about_another = field.children().first().is_some_and(Field::is_reference)
        || field.children().iter().any(|child| child.key == "action");
    let is_made = RwSignal::new(is_open || !is_lazy);
    Effect::new(move |_| {
        if app.sought.get().is_some_and(|sought| sought.starts_with(&untrack(|| app.work.named(&path.read_value())))) {
            is_made.set(true);
        }
    });
    view! {
        <Fold title brief holds=vec![path.get_value()] is_open is_prominent on:toggle=move |_| is_made.set(true)>
            <Show when=move || is_made.get()>
                <FieldError path=path.get_value() />
                <Fields path=path.get_value() fields=field.children() />
                <button class="remove" on:click=move |click| if !is_repeat(&click) { remove.run(()) }>
                    {move || if is_about_another { say!("Remove this entry", "删除此项") } else { say!("Remove {name}", "删除 {name}", name = name.get()) }.get(lang.get())}
                </button>
            </Show>
        </Fold>
    }
}

/// Opens by itself when one of the fields that it `holds` has a problem or is sought.
#[component]
fn Fold(
    title: Signal<String>,
    brief: Signal<String>,
    holds: Vec<Path>,
    #[prop(optional)] is_open: bool,
    #[prop(optional)] is_prominent: bool,
    children: Children,
) -> impl IntoView {
    let app = App::get();
    let details = NodeRef::<leptos::html::Details>::new();
    Effect::new(move |_| {
        let wanted =
            [app.runner.problem.with(|problem| problem.as_ref().map(|problem| problem.path.clone())), app.sought.get()];
        if wanted
            .iter()
            .flatten()
            .any(|wanted| holds.iter().any(|held| wanted.starts_with(&untrack(|| app.work.named(held)))))
        {
            details.get().inspect(|details| details.set_open(true));
        }
    });
    view! {
        <details class="fold" class:prominent=is_prominent open=is_open node_ref=details>
            <summary><span>{title}</span><small>{brief}</small></summary>
            <div><Deferred is_due=is_open || app.sought.get_untracked().is_some()>{children()}</Deferred></div>
        </details>
    }
}
