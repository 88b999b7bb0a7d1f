//! The SQL that exports a user's data, and a place to paste what it prints.

use drillboard_core::base::Text;
use drillboard_core::import::Query;
use leptos::html::Textarea;
use leptos::prelude::*;

use super::parts::Code;
use crate::files::{self, FileButton};
use crate::state::App;
use crate::words::{fixed, plain, sentence};

/// `children` stand beside the choice of query.
#[component]
pub fn Exports(
    title: Text,
    kinds: Text,
    queries: Memo<Option<Vec<Query>>>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let app = App::get();
    let (picked, text) = (RwSignal::new(String::new()), NodeRef::<Textarea>::new());
    let shown = Memo::new(move |_| {
        let queries = queries.get()?;
        queries.iter().find(|query| query.id == *picked.read()).or(queries.first()).cloned()
    });
    let option = move |Query { id, title, .. }: Query| {
        let is_shown = shown.read_untracked().as_ref().is_some_and(|shown| shown.id == id);
        view! { <option value=id selected=is_shown>{plain(title)}</option> }
    };
    let import = move |_| {
        let typed = text.get().map(|text| text.value()).filter(|text| !text.trim().is_empty());
        match typed.and_then(|text| files::of_text(&text)) {
            Some(file) => app.open_files(vec![file]),
            None => drop(text.get().map(|text| text.focus())),
        }
    };
    view! {
        <details id="exports" class="card">
            <summary><h2>{fixed(title)}</h2>" "<small>{fixed(kinds)}</small></summary>
            <div class="halves">
                <div class="stack">
                    <h3>{tr!("1. Export the data", "1. 导出数据")}</h3>
                    <div class="inline">
                        {children.map(|children| children())}
                        <select aria-label=tr!("Export", "导出方式") on:change=move |event| picked.set(event_target_value(&event))>
                            {move || queries.get().into_iter().flatten().map(option).collect_view()}
                        </select>
                    </div>
                    <Code id="export-query" text=Memo::new(move |_| shown.get().map(|query| query.sql)) />
                    <small>{move || shown.get().map(|query| sentence(query.about))}</small>
                </div>
                <div class="stack">
                    <h3>{tr!("2. Paste it, or choose the files", "2. 粘贴内容，或选择文件")}</h3>
                    <textarea id="pasted" rows=7 wrap="off" spellcheck="false" node_ref=text aria-label=tr!("The export", "导出的数据")
                        placeholder=tr!("CSV, or the console's own output. It stays in this browser.", "CSV 或控制台的原样输出均可，数据不会离开浏览器。") />
                    <div class="inline">
                        <button id="import-pasted" on:click=import>{tr!("Import this text", "导入以上文本")}</button>
                        <FileButton>{tr!("Choose files…", "选择文件…")}</FileButton>
                    </div>
                </div>
            </div>
        </details>
    }
}
