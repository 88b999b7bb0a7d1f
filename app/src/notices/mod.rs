//! What the page has to say outside of a result: imports, links, bad input and its own troubles.

mod options;

use drillboard_core::base::Message;
use drillboard_core::catalog::Lab;
use drillboard_core::import::Imported;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;

use self::options::{DateOptions, KeyOptions};
use crate::files;
use crate::results::parts::table;
use crate::state::{App, Notice, Route, WorkerError};
use crate::words::{plain, sentence};

later!(evidence, dismissible, Notice, |notice| view! { <Dismissible notice /> });

#[component]
pub fn Notices() -> impl IntoView {
    let app = App::get();
    let runner = app.runner;
    let is_opening = Memo::new(move |_| app.opener.progress.get().is_some());
    view! {
        {move || runner.trouble.get().filter(|_| *app.route.read() == Route::Lab).map(|trouble| view! { <EngineTrouble trouble /> })}
        <Show when=move || app.work.is_unsaved.get()>
            <div class="card notice bad" role="alert">
                <p>{tr!("This browser will not store your work, so closing the page would lose it.", "浏览器无法保存你的分析，关闭页面后会丢失。")}</p>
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
        {move || app.notice.get().map(dismissible)}
    }
}

#[component]
pub fn EngineTrouble(trouble: WorkerError) -> impl IntoView {
    let app = App::get();
    let (message, action) = match trouble {
        WorkerError::Crashed => (
            tr!(
                "The simulator stopped or could not be loaded. Your scenario is safe. If it is very large, try a smaller one.",
                "模拟器已停止或未能加载。你的场景没有丢失；如果场景很大，请尝试缩小规模。"
            ),
            tr!("Restart it", "重新启动"),
        ),
        WorkerError::Cancelled => (
            tr!(
                "The run was cancelled. Any result below is from an earlier run.",
                "模拟已取消；下方如有结果，均为之前的结果。"
            ),
            tr!("Run it again", "重新模拟"),
        ),
        WorkerError::OtherRelease => (
            tr!("The site was updated while this page was loading.", "页面加载期间站点已更新。"),
            tr!("Reload", "刷新"),
        ),
    };
    let on_click = move |_| match trouble {
        WorkerError::Crashed | WorkerError::Cancelled => app.simulate(),
        WorkerError::OtherRelease => drop(window().location().reload()),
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
    let card = NodeRef::<leptos::html::Div>::new();
    // Measuring lays the page out, so it gets a task of its own.
    let reveal = move || {
        let card = card.try_get_untracked().flatten();
        card.filter(|card| card.get_bounding_client_rect().top() < 0.0).inspect(|card| card.scroll_into_view());
    };
    Timeout::new(0, reveal).forget();
    let is_bad = matches!(notice, Notice::Complaint(_) | Notice::Refused(..));
    let body = match notice {
        Notice::Complaint(message) => view! { <p>{sentence(message)}</p> }.into_any(),
        Notice::Refused(message, columns) => view! {
            <div>
                <p>{sentence(message)}" "{tr!("The scenario is unchanged.", "场景未作改动。")}</p>
                {app.opener.lab.get_value().map(|lab| match lab {
                    Lab::Join => view! { <KeyOptions columns is_open=true /> }.into_any(),
                    Lab::Replication => view! { <DateOptions /> }.into_any(),
                    Lab::Recovery => ().into_any(),
                })}
                <AddToExample />
            </div>
        }
        .into_any(),
        Notice::Imported(imported) => view! { <ImportNotes imported /> }.into_any(),
        Notice::Deleted(draft) => view! {
            <p>{tr!("Deleted from this browser.", "已从此浏览器删除。")}</p>
            <button id="undelete" on:click=move |_| app.undelete(draft.clone())>{tr!("Bring it back", "恢复")}</button>
        }
        .into_any(),
        Notice::FromLink => view! { <p>{tr!("This study came from a link. Your own studies are kept in “Your work”.", "此分析来自链接。你自己的分析仍保存在“我的分析”中。")}</p> }.into_any(),
        Notice::Link(address) => view! {
            <label>
                {match Route::is_hosted() {
                    true => tr!("This link holds the whole scenario.", "此链接包含完整场景。"),
                    false => tr!("This copy of Drillboard is a file, so it has no address to share. Send this text, which holds the whole scenario. Pasting it into any Drillboard page opens it.",
                        "当前的 Drillboard 是本地文件，没有可分享的地址。请发送下面这段包含完整场景的文字，对方把它粘贴到任意 Drillboard 页面即可打开。"),
                }}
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
        <div id="notice" node_ref=card class="card notice" class:bad=is_bad role=if is_bad { "alert" } else { "status" }>
            {body}
            <button class="icon quiet" aria-label=tr!("Dismiss", "关闭") on:click=move |_| app.notice.set(None)>"✕"</button>
        </div>
    }
}

#[component]
fn ImportNotes(imported: Imported) -> impl IntoView {
    let lab = App::get().opener.lab.get_value();
    let is_join = lab == Some(Lab::Join);
    let advice = match is_join {
        _ if lab == Some(Lab::Recovery) => tr!(
            "Fill in any gaps in “What traces do not show” below, and check the model against the traces. Then test a failure of each component.",
            "请补全下方“链路数据中没有的设置”里的空缺，核对模型与链路数据是否吻合，然后对每个组件逐一注入故障。"
        ),
        true if imported.describes_query => tr!(
            "The files do not state your goal. Set a limit on the query's time under “Goal”.",
            "文件中没有你的目标，可在“目标”下设置查询耗时上限。"
        ),
        true => tr!(
            "The export holds only keys. Check the key type, the other table and the cluster in the form.",
            "导出数据只包含键；键类型、另一张表和集群设置请自行核实。"
        ),
        false => tr!(
            "Exports never include the link, the goal or the failover steps. Check that those in the form are yours.",
            "导出数据本身不含专线、目标和切换步骤，请核实表单中的这些设置是否符合实际。"
        ),
    };
    let is_short = imported.notes.len() <= 6;
    let counts = match imported.describes_query {
        true => say!("What was read", "读取的内容"),
        false => say!(
            "Rows used ({used}), rows skipped ({skipped}) and values guessed",
            "使用（{used} 行）、跳过（{skipped} 行）与推测的明细",
            used = imported.rows_used,
            skipped = imported.rows_skipped
        ),
    };
    let item = |note: Message| view! { <li>{sentence(note)}</li> };
    view! {
        <div class="stack">
            <p><b>{tr!("Imported. Nothing left this browser.", "导入完成，数据没有离开浏览器。")}</b></p>
            {(!imported.preview.is_empty()).then(|| table(imported.preview, "numbers preview"))}
            <details open=is_short>
                <summary>{plain(counts)}</summary>
                <ul>{imported.notes.into_iter().map(item).collect_view()}</ul>
            </details>
            <b>{tr!("For you to check", "请你核实")}</b>
            <ul id="questions">{imported.questions.into_iter().map(item).collect_view()}<li>{advice}</li></ul>
            {is_join.then(|| view! { <KeyOptions columns=Vec::new() is_open=false /> })}
            {imported.has_dates.then(|| view! { <DateOptions /> })}
            <AddToExample />
        </div>
    }
}

#[component]
fn AddToExample() -> impl IntoView {
    let app = App::get();
    app.opener.is_beside_example().then(|| view! {
        <div class="inline">
            <small>{tr!("Your files start a new study, with none of the example's settings.", "导入的文件会新建一个分析，不沿用示例的任何设置。")}</small>
            <button id="add-to-example" disabled=move || !app.may_read_again() on:click=move |_| app.add_to_example()>
                {tr!("Add them to the example instead", "改为加入示例")}
            </button>
        </div>
    })
}
