//! Reading the same files again, with what only the user knows about them.

use drillboard_core::base::Text;
use drillboard_core::catalog::ImportOptions;
use drillboard_core::import::table::DateOrder;
use drillboard_core::labs::join::{Shape, Side};
use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use crate::state::App;
use crate::words::{fixed, plain};

#[derive(Clone, Copy)]
struct Form(RwSignal<ImportOptions>);

impl Form {
    fn new() -> Self {
        Self(RwSignal::new(App::get().opener.options.get_value()))
    }

    fn around(self, fields: impl IntoView) -> impl IntoView {
        let app = App::get();
        let submit = move |event: SubmitEvent| {
            event.prevent_default();
            app.read_files(self.0.get_untracked());
        };
        view! {
            <form on:submit=submit>
                {fields}
                <button id="read-again" disabled=move || !app.may_read_again()>{tr!("Read again", "重新读取")}</button>
                <small hidden=move || app.may_read_again()>{tr!("First undo your edits since the import.", "请先撤销导入之后的修改。")}</small>
            </form>
        }
    }

    fn text(
        self,
        name: &'static str,
        label: Text,
        example: &'static str,
        field: fn(&mut ImportOptions) -> &mut Option<String>,
    ) -> AnyView {
        let on_input = move |event| {
            *field(&mut self.0.write()) = Some(event_target_value(&event)).filter(|text| !text.trim().is_empty())
        };
        let value = field(&mut self.0.get_untracked()).clone();
        view! { <label>{fixed(label)}<input name=name placeholder=example size=14 value=value on:input=on_input /></label> }.into_any()
    }

    fn number(self, name: &'static str, label: Text, field: fn(&mut ImportOptions) -> &mut Option<u64>) -> AnyView {
        let on_input = move |event| *field(&mut self.0.write()) = event_target_value(&event).parse().ok();
        let value = field(&mut self.0.get_untracked()).map(|number| number.to_string());
        view! { <label>{fixed(label)}<input name=name type="number" min=0 value=value on:input=on_input /></label> }
            .into_any()
    }

    fn select<T: Clone + PartialEq + 'static>(
        self,
        name: &'static str,
        label: Text,
        choices: Vec<(T, Signal<String>)>,
        field: fn(&mut ImportOptions) -> &mut T,
    ) -> AnyView {
        let present = field(&mut self.0.get_untracked()).clone();
        let option =
            |(value, label): &(T, Signal<String>)| view! { <option selected=*value == present>{*label}</option> };
        let options = choices.iter().map(option).collect_view();
        let on_change = move |event| {
            let index = event_target::<web_sys::HtmlSelectElement>(&event).selected_index() as usize;
            choices.get(index).inspect(|choice| *field(&mut self.0.write()) = choice.0.clone());
        };
        view! { <label>{fixed(label)}<select name=name on:change=on_change>{options}</select></label> }.into_any()
    }
}

fn or_guessed<T>(choices: impl IntoIterator<Item = (T, Signal<String>)>) -> Vec<(Option<T>, Signal<String>)> {
    let guess = (None, plain(Text("detect", "自动判断")));
    [guess].into_iter().chain(choices.into_iter().map(|(value, label)| (Some(value), label))).collect()
}

/// The browser's zone is offered and not assumed, since a server's log is often in another zone.
fn browser_zone() -> Option<String> {
    let options = js_sys::Intl::DateTimeFormat::default().resolved_options();
    js_sys::Reflect::get(&options, &"timeZone".into()).ok()?.as_string()
}

#[component]
pub fn DateOptions() -> impl IntoView {
    let form = Form::new();
    let orders =
        [(DateOrder::DayFirst, Text("day first", "日在前")), (DateOrder::MonthFirst, Text("month first", "月在前"))];
    let fields = [
        form.text("zone", Text("Time zone", "时区"), "Asia/Shanghai", |options| &mut options.times.zone),
        form.select(
            "order",
            Text("01/02/2026", "01/02/2026"),
            or_guessed(orders.map(|(order, label)| (order, plain(label)))),
            |options| &mut options.times.date_order,
        ),
    ];
    let app = App::get();
    let offer = browser_zone().map(|zone| {
        let label = plain(zone.clone());
        let read_in_zone = move |_| {
            form.0.write().times.zone = Some(zone.clone());
            app.read_files(form.0.get_untracked());
        };
        view! {
            <button id="own-zone" disabled=move || !app.may_read_again() on:click=read_in_zone>
                {tr!("Read in this browser's zone: ", "按浏览器的时区读取：")}{label}
            </button>
        }
    });
    view! {
        <details class="import-options">
            <summary>{tr!("Time zone and date order", "时区与日期顺序")}</summary>
            {form.around(fields)}
            {offer}
        </details>
    }
}

/// `columns` are those that the file has, if the reader had to ask.
#[component]
pub fn KeyOptions(columns: Vec<String>, is_open: bool) -> impl IntoView {
    let (form, column) = (Form::new(), Text("Key column", "关联键所在列"));
    if let Some(first) = columns.first() {
        form.0.write().keys.column = Some(first.clone());
    }
    let columns: Vec<_> = columns.into_iter().map(|name| (Some(name.clone()), plain(name))).collect();
    let fields = [
        form.select(
            "side",
            Text("Import into", "导入到"),
            or_guessed(Side::BOTH.map(|side| (side, plain(side.label())))),
            |options| &mut options.keys.side,
        ),
        match columns.is_empty() {
            true => form.text("column", column, "", |options| &mut options.keys.column),
            false => form.select("column", column, columns, |options| &mut options.keys.column),
        },
        form.text("rows", Text("Rows in the table", "表的总行数"), "", |options| &mut options.keys.rows),
        form.text("key_type", Text("Key type", "键类型"), "", |options| &mut options.keys.key_type),
        form.select(
            "shape",
            Text("The file holds", "文件内容"),
            or_guessed(Shape::ALL.map(|shape| (shape, plain(shape.label())))),
            |options| &mut options.keys.shape,
        ),
        form.number("query", Text("Query id in an event log", "事件日志中的查询 ID"), |options| {
            &mut options.keys.query
        }),
    ];
    view! {
        <details class="import-options" open=is_open>
            <summary>{tr!("Change how the file is read", "调整文件的读取方式")}</summary>
            {form.around(fields)}
        </details>
    }
}
