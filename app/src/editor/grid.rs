//! A list as a grid, in a dialog: sort, filter, select, and change many at once.

use std::collections::HashSet;

use drillboard_core::base::{Message, Path};
use drillboard_core::report::{Grid, GridColumn, GridRow};
use drillboard_core::scenario::{Field, Kind};
use leptos::ev::SubmitEvent;
use leptos::html::Dialog;
use leptos::prelude::*;

use crate::results::VerdictStrip;
use crate::state::App;
use crate::words::{fixed, plain, sentence};

/// The grid draws this many rows. Further rows can still be selected and changed.
const DRAWN: usize = 200;

#[derive(Clone, Copy)]
struct GridState {
    app: App,
    dialog: NodeRef<Dialog>,
    grid: Memo<Grid>,
    /// The rows that pass the filter, in order.
    rows: Memo<Vec<GridRow>>,
    /// The heading of the column to sort by, and whether upward.
    order: RwSignal<Option<(Message, bool)>>,
    selected: RwSignal<HashSet<Path>>,
}

#[component]
pub fn GridDialog(path: Path, list: &'static Field, is_open: RwSignal<bool>) -> impl IntoView {
    let (app, dialog, inner) = (App::get(), NodeRef::<Dialog>::new(), RwSignal::new(None::<&Field>));
    let (filter, order, selected) = (RwSignal::new(String::new()), RwSignal::new(None), RwSignal::new(HashSet::new()));
    let grid = Memo::new(move |_| {
        let (root, overview) = (app.work.root().read(), app.runner.overview.get());
        let (breakdowns, figures) =
            overview.as_deref().map(|run| (&run.breakdowns[..], run.lab.figures())).unwrap_or_default();
        root.as_ref().map(|root| Grid::new(root, &path, list, inner.get(), breakdowns, figures)).unwrap_or_default()
    });
    let rows = Memo::new(move |_| grid.read().view(&filter.read(), order.get(), app.preferences.lang.get()));
    let sheet = GridState { app, dialog, grid, rows, order, selected };
    Effect::new(move |_| dialog.get().map(|dialog| dialog.show_modal()));
    let level = move |field: Option<&'static Field>| {
        let turn = move |_| {
            inner.set(field);
            selected.write().clear();
        };
        view! { <button aria-pressed=move || (inner.get().is_some() == field.is_some()).to_string() on:click=turn>{fixed(field.unwrap_or(list).label)}</button> }
    };
    view! {
        <dialog id="grid" node_ref=dialog aria-label=fixed(list.label) on:close=move |_| is_open.set(false)>
            <div class="inline">
                {match Grid::inner(list) {
                    Some(inner) => view! { <div class="switch" role="group">{[None, Some(inner)].map(level)}</div> }.into_any(),
                    None => view! { <h2>{fixed(list.label)}</h2> }.into_any(),
                }}
                <input id="grid-filter" type="search" placeholder=tr!("Filter", "筛选") aria-label=tr!("Filter", "筛选") bind:value=filter />
                <VerdictStrip />
                <button id="grid-close" on:click=move |_| drop(dialog.get().inspect(|dialog| dialog.close()))>{tr!("Close", "关闭")}</button>
            </div>
            {table(sheet)}
            {move || change_form(sheet, inner.get().unwrap_or(list))}
            {move || app.runner.problem.get().map(|problem| view! { <p class="error" role="alert">{sentence(problem.sentence())}</p> })}
        </dialog>
    }
}

impl GridState {
    /// The selected items that the filter shows.
    fn chosen(self) -> Vec<Path> {
        let selected = self.selected.read();
        self.rows.read().iter().map(|row| &row.item).filter(|item| selected.contains(item)).cloned().collect()
    }
}

fn table(sheet: GridState) -> impl IntoView {
    let GridState { app, rows, order, selected, .. } = sheet;
    let heading = move |label: Message| {
        let direction =
            order.get().or(sheet.grid.read().worst_first()).filter(|order| order.0 == label).map(|order| order.1);
        let (words, sorting) =
            (plain(&label), direction.map(|is_upward| if is_upward { "ascending" } else { "descending" }));
        view! {
            <th scope="col" aria-sort=sorting>
                <button class="quiet" on:click=move |_| order.set(Some((label.clone(), direction != Some(true))))>
                    {words}{direction.map(|is_upward| if is_upward { " ▲" } else { " ▼" })}
                </button>
            </th>
        }
    };
    let row = move |GridRow { item, cells }: GridRow| {
        let (item, lang) = (StoredValue::new(item), app.preferences.lang.get());
        let mut texts = cells.into_iter().map(|cell| cell.0.get(lang));
        let name = texts.next();
        let toggle = move |_| {
            let mut selected = selected.write();
            _ = selected.remove(&*item.read_value()) || selected.insert(item.get_value());
        };
        let show = move |_| {
            app.sought.set(Some(app.work.named(&item.read_value())));
            sheet.dialog.get().inspect(|dialog| dialog.close());
        };
        view! {
            <tr>
                <td><input type="checkbox" aria-label=name.clone() prop:checked=move || selected.read().contains(&*item.read_value()) on:change=toggle /></td>
                <th scope="row"><button class="link" on:click=show>{name}</button></th>
                {texts.map(|text| view! { <td>{text}</td> }).collect_view()}
            </tr>
        }
    };
    let are_all = Memo::new(move |_| !rows.read().is_empty() && sheet.chosen().len() == rows.read().len());
    let select_all = move |_| {
        let is_wanted = !are_all.get();
        selected.set(rows.read().iter().filter(|_| is_wanted).map(|row| row.item.clone()).collect());
    };
    view! {
        <div class="scroller" tabindex=0 role="group" aria-label=tr!("Items", "各项")>
            <table>
                <thead><tr>
                    <th><input id="grid-all" type="checkbox" aria-label=tr!("Select all that match", "全选符合筛选的项") prop:checked=are_all on:change=select_all /></th>
                    {move || sheet.grid.read().headings.iter().cloned().map(heading).collect_view()}
                </tr></thead>
                <tbody>{move || rows.read().iter().take(DRAWN).cloned().map(row).collect_view()}</tbody>
            </table>
        </div>
        <small>{move || {
            let all = rows.read().len();
            if sheet.grid.read().rows.is_empty() {
                return plain(say!("The scenario lists no items here. Items from an imported history are simulated as recorded, and cannot be edited.", "场景中没有列出任何一项；导入的历史记录按原样模拟，不能编辑。"));
            }
            let count = say!("{chosen} of {all} selected.", "共 {all} 项，已选 {chosen} 项。", chosen = sheet.chosen().len(), all);
            let cut = (all > DRAWN).then(|| say!("The first {most} are shown.", "只显示前 {most} 项。", most = DRAWN));
            plain(cut.into_iter().fold(count, Message::then))
        }}</small>
    }
}

fn change_form(sheet: GridState, list: &'static Field) -> impl IntoView {
    let (app, columns) = (sheet.app, GridColumn::all(list));
    let options = columns
        .iter()
        .map(|column| view! { <option value=column.key().to_string()>{plain(column.label())}</option> })
        .collect_view();
    let (column, text) = (RwSignal::new(*columns.first()?), RwSignal::new(String::new()));
    let pick =
        move |event| column.set(columns[event_target::<web_sys::HtmlSelectElement>(&event).selected_index() as usize]);
    let value = move || {
        let field = column.get().field;
        let choices =
            if matches!(field.kind, Kind::Flag | Kind::Choice(_)) { field.alternatives("", &[]) } else { Vec::new() };
        text.set(choices.first().cloned().unwrap_or_default());
        let option = |word: &String| view! { <option value=word.clone()>{plain(field.show(word))}</option> };
        match choices.is_empty() {
            true => view! { <input name="value" placeholder=plain(field.show(field.default.unwrap_or_default())) bind:value=text /> }.into_any(),
            false => view! { <select name="value" bind:value=text>{choices.iter().map(option).collect_view()}</select> }.into_any(),
        }
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let patches = app
            .work
            .root()
            .with(|root| root.as_ref().map(|root| column.get().typed(root, &sheet.chosen(), &text.read())));
        app.change(&patches.unwrap_or_default(), None);
    };
    Some(view! {
        <form class="inline labelled" on:submit=submit>
            <label>{tr!("Field", "字段")}<select name="field" on:change=pick>{options}</select></label>
            <label>{tr!("New value", "改为")}{value}</label>
            <button id="grid-apply" class="apply" disabled=move || sheet.chosen().is_empty()>{tr!("Change the selected", "修改所选项")}</button>
            <button type="button" disabled=move || !app.work.can_undo() on:click=move |_| app.undo()>{tr!("Undo", "撤销")}</button>
            <small>{move || fixed(column.get().field.help)}</small>
        </form>
    })
}
