//! What the page has to say outside of a result: imports, links, bad input and its own troubles.

use drillboard_core::internal::{DateOrder, Imported, Message, TimeOptions};
use leptos::prelude::*;

use crate::files;
use crate::state::{App, Notice, Trouble};
use crate::words::sentence;

#[component]
pub fn Notices() -> impl IntoView {
    let app = App::get();
    let engine = app.engine;
    let is_opening = Memo::new(move |_| app.opener.progress.get().is_some());
    view! {
        {move || engine.trouble.get().map(|trouble| view! { <EngineTrouble trouble /> })}
        <Show when=move || app.work.is_unsaved.get()>
            <div class="card notice bad" role="alert">
                <p>{tr!("This browser will not store your work, so closing the page would lose it.", "浏览器无法保存你的方案，关闭页面后会丢失。")}</p>
                <button on:click=move |_| files::save(app)>{tr!("Save as a file", "保存为文件")}</button>
            </div>
        </Show>
        <Show when=move || is_opening.get()>
            <div class="card notice" role="status">
                <p>{tr!("Reading…", "正在读取…")}</p>
                <progress aria-label=tr!("Import progress", "导入进度") value=move || app.opener.progress.get().unwrap_or_default() />
                <button on:click=move |_| app.opener.stop()>{tr!("Cancel", "取消")}</button>
            </div>
        </Show>
        {move || app.notice.get().map(|notice| view! { <Dismissible notice /> })}
    }
}

#[component]
fn EngineTrouble(trouble: Trouble) -> impl IntoView {
    let app = App::get();
    let (message, action) = match trouble {
        Trouble::Crashed => (
            tr!(
                "The simulator stopped or could not be loaded. Your scenario is safe. If it is very large, try a shorter run.",
                "模拟器已停止或未能加载。你的场景没有丢失；如果场景很大，请尝试缩短模拟时长。"
            ),
            tr!("Restart it", "重新启动"),
        ),
        Trouble::OtherRelease => (
            tr!("The site was updated while this page was loading.", "页面加载期间站点已更新。"),
            tr!("Reload", "刷新"),
        ),
    };
    let on_click = move |_| match trouble {
        Trouble::Crashed => app.engine.run(app.work.text.get()),
        Trouble::OtherRelease => drop(window().location().reload()),
    };
    view! {
        <div id="trouble" class="card notice bad" role="alert">
            <p>{message}</p>
            <button on:click=on_click>{action}</button>
        </div>
    }
}

#[component]
fn Dismissible(notice: Notice) -> impl IntoView {
    let app = App::get();
    let is_bad = matches!(notice, Notice::Complaint(_) | Notice::Refused(_));
    let body = match notice {
        Notice::Complaint(message) => view! { <p>{sentence(message)}</p> }.into_any(),
        Notice::Refused(message) => view! {
            <div>
                <p>{sentence(message)}" "{tr!("The scenario is unchanged.", "场景未作改动。")}</p>
                <DateOptions />
            </div>
        }
        .into_any(),
        Notice::Imported(imported) => view! { <ImportNotes imported /> }.into_any(),
        Notice::FromLink => view! { <p>{tr!("This scenario came from a link. Your own work is kept, in the list of scenarios.", "此场景来自链接。你自己的方案仍保存在场景列表中。")}</p> }.into_any(),
        Notice::Link(address) => view! {
            <label>
                {tr!("This link holds the whole scenario.", "此链接包含完整场景。")}
                <input id="link" readonly prop:value=address
                    on:focus={|event| event_target::<web_sys::HtmlInputElement>(&event).select()} />
            </label>
            <Show when=move || app.has_copied.get()><span class="badge good">{tr!("✓ Copied", "✓ 已复制")}</span></Show>
        }
        .into_any(),
        Notice::TooLarge(message) => view! {
            <p>{sentence(message)}</p>
            <button on:click=move |_| files::save(app)>{tr!("Save as a file", "保存为文件")}</button>
        }
        .into_any(),
    };
    view! {
        <div id="notice" class="card notice" class:bad=is_bad role=if is_bad { "alert" } else { "status" }>
            {body}
            <button class="icon quiet" aria-label=tr!("Dismiss", "关闭") on:click=move |_| app.notice.set(None)>"✕"</button>
        </div>
    }
}

#[component]
fn ImportNotes(imported: Imported) -> impl IntoView {
    let item = |note: Message| view! { <li>{sentence(note)}</li> };
    view! {
        <div>
            <b>{tr!("Imported. Nothing left this browser.", "导入完成，数据没有离开浏览器。")}</b>
            <ul>
                {imported.notes.into_iter().map(item).collect_view()}
                <li>{tr!("A log has only writes. Check the link, the goal, the policies and the failover steps.", "日志只包含写入；链路、目标、复制策略和切换步骤沿用原场景，请核实。")}</li>
            </ul>
            {imported.has_dates.then(|| view! { <DateOptions /> })}
        </div>
    }
}

/// Reads the same files again, with what only the user knows about their dates.
#[component]
fn DateOptions() -> impl IntoView {
    const ORDERS: [Option<DateOrder>; 3] = [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)];
    let app = App::get();
    let options = RwSignal::new(app.opener.options.get_value());
    let labels = [tr!("work it out", "自动判断"), tr!("day first", "日在前"), tr!("month first", "月在前")];
    let order = move |(index, label): (usize, _)| {
        let is_chosen = options.get_untracked().date_order == ORDERS[index];
        view! { <option value=index selected=is_chosen>{label}</option> }
    };
    let set_zone =
        move |event| options.write().zone = Some(event_target_value(&event)).filter(|zone| !zone.trim().is_empty());
    let set_order = move |event| {
        options.write().date_order = event_target_value(&event).parse().ok().and_then(|index: usize| ORDERS[index])
    };
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        app.read_files(options.get_untracked());
    };
    view! {
        <details class="date-options">
            <summary>{tr!("Time zone and date order", "时区与日期顺序")}</summary>
            <form on:submit=submit>
                <label>{tr!("Time zone", "时区")}<input placeholder="+08:00" size=8 value=options.with_untracked(|options: &TimeOptions| options.zone.clone()) on:input=set_zone /></label>
                <label>
                    "01/02/2026"
                    <select on:change=set_order>{labels.into_iter().enumerate().map(order).collect_view()}</select>
                </label>
                <button>{tr!("Read again", "重新读取")}</button>
            </form>
        </details>
    }
}
