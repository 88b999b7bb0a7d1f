//! The bar across the top.

use drillboard_core::Lang;
use drillboard_core::catalog::Lab;
use leptos::prelude::*;

use crate::files::{self, FileButton};
use crate::state::{App, Route};
use crate::words::fixed;

#[component]
pub fn Header() -> impl IntoView {
    let app = App::get();
    let preferences = app.preferences;
    let is_in_lab = move || *app.route.read() == Route::Lab;
    let link = move |address: &'static str, label: Signal<&'static str>, is_it: fn(&Route) -> bool| {
        view! { <a href=address aria-current=move || is_it(&app.route.read()).then_some("page")>{label}</a> }
    };
    let tab = move |lab: Lab| {
        let is_current = move || (is_in_lab() && app.work.lab.get() == Some(lab)).then_some("page");
        view! { <button data-lab=lab.kind() aria-current=is_current on:click=move |_| app.turn_to(lab)>{fixed(lab.name())}</button> }
    };
    let is_english = move || preferences.lang.get() == Lang::En;
    view! {
        <header hidden=app.is_presenting>
            <h1>"Drillboard"</h1>
            <nav aria-label=tr!("Site", "站点导航")>
                {Lab::ALL.map(tab)}
                {link("#work", tr!("Your work", "我的分析"), |route| *route == Route::Work)}
                {link("#examples", tr!("Examples", "示例"), |route| *route == Route::Gallery)}
                {link("#workshops", tr!("Workshops", "工作坊"), |route| matches!(route, Route::Workshops | Route::Lesson(..)))}
                {link("#manual", tr!("Manual", "手册"), |route| matches!(route, Route::Manual(_)))}
            </nav>
            <div class="actions" hidden=move || !is_in_lab()>
                <button id="undo" class="icon" aria-label=tr!("Undo", "撤销") title=tr!("Undo (Ctrl+Z)", "撤销（Ctrl+Z）")
                    disabled=move || !app.work.can_undo() on:click=move |_| app.undo()>"↶"</button>
                <button id="redo" class="icon" aria-label=tr!("Redo", "重做") title=tr!("Redo (Ctrl+Shift+Z)", "重做（Ctrl+Shift+Z）")
                    disabled=move || !app.work.can_redo() on:click=move |_| app.redo()>"↷"</button>
                <FileButton id="import"
                    title=tr!("Import your data files, or open a scenario or a report. You can also drop or paste them.",
                        "导入数据文件，或打开场景、报告；也可以直接拖入或粘贴。")>{tr!("Import", "导入")}</FileButton>
                <button id="save" on:click=move |_| files::save(app)>{tr!("Save", "保存")}</button>
                <button id="share" on:click=move |_| app.share()>{tr!("Share", "分享")}</button>
            </div>
            <div class="actions">
                <button id="theme" class="icon" aria-label=tr!("Dark theme", "深色主题") title=tr!("Light or dark", "浅色或深色")
                    aria-pressed=move || preferences.is_dark.get().to_string() on:click=move |_| preferences.switch_theme()>"◐"</button>
                <button id="language" lang=move || if is_english() { "zh-CN" } else { "en" }
                    on:click=move |_| preferences.switch_language()>{tr!("中文", "EN")}</button>
            </div>
        </header>
    }
}
