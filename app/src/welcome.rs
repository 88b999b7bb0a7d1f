//! What a first visit says: what Drillboard does, and where to begin.

use drillboard_core::catalog::Lab;
use leptos::prelude::*;

use crate::files::FileButton;
use crate::state::{App, Foldable, Notice};

const WELCOME: Foldable = Foldable { id: "welcome", starts_open: true };

#[component]
pub fn Welcome() -> impl IntoView {
    let app = App::get();
    let dismiss = move || app.preferences.set_open(WELCOME, false);
    Effect::new(move |_| matches!(*app.notice.read(), Some(Notice::Imported(_))).then(dismiss));
    let question = move |lab: Lab| {
        let words = match lab {
            Lab::Replication => tr!("How much data would a site failure lose?", "机房故障会丢多少数据？"),
            Lab::Join => tr!("Why is this join slow, and is its result correct?", "关联查询为什么慢，结果对不对？"),
            Lab::Recovery => tr!("Will my services recover from a failure?", "服务出故障后能否恢复？"),
        };
        let is_open = move || (app.work.lab.get() == Some(lab)).to_string();
        view! { <button data-question=lab.kind() aria-pressed=is_open on:click=move |_| app.turn_to(lab)>{words}</button> }
    };
    view! {
        <Show when=move || app.preferences.is_open(WELCOME)>
            <section id="welcome" class="card stack" aria-label=tr!("Welcome", "欢迎")>
                <p>
                    <b>{tr!("Drillboard simulates data replication, skewed joins and service failures.", "Drillboard 可以模拟跨机房复制、关联查询的数据倾斜和服务故障。")}</b>
                    {tr!("Pick a question to see a solved example, and change any setting. Your files stay in this browser.",
                        "选一个问题，查看算好的示例，再随意修改参数。你的文件不会离开浏览器。")}
                </p>
                <div class="questions">{Lab::ALL.map(question)}</div>
                <div class="chips">
                    <FileButton>{tr!("Import your data", "导入你的数据")}</FileButton>
                    <a href="#L0">{tr!("New to this? Take the first lesson", "初次接触？从第一课学起")}</a>
                    <a href="#manual=start">{tr!("Five-minute start", "五分钟上手")}</a>
                </div>
                <button id="dismiss-welcome" class="icon quiet" aria-label=tr!("Dismiss", "关闭") title=tr!("Dismiss", "关闭")
                    on:click=move |_| dismiss()>"✕"</button>
            </section>
        </Show>
    }
}
