//! The TOML tab.

use drillboard_core::base::Path;
use drillboard_core::scenario::Folded;
use leptos::html::Textarea;
use leptos::prelude::*;

use crate::state::App;
use crate::words::sentence;

/// While `seeks_line` is on, it takes the focus, with the caret on the line of the mistake.
#[component]
pub fn TomlTab(seeks_line: RwSignal<bool>) -> impl IntoView {
    let app = App::get();
    let area = NodeRef::<Textarea>::new();
    // Writing back what was just typed would move the caret, and break pinyin input.
    Effect::new(move |_| {
        let text = app.work.text.get();
        area.get().filter(|area| area.value() != *text).inspect(|area| area.set_value(&text));
    });
    let lines = Memo::new(move |_| app.work.text.get().split('\n').count());
    let bad_line = move || app.runner.problem.with(|problem| problem.as_ref()?.line);
    Effect::new(move |_| {
        let area = area.get().filter(|_| seeks_line.get())?;
        let text = app.work.text.get_untracked();
        let before = text.split_inclusive('\n').take(untrack(bad_line).unwrap_or(1).saturating_sub(1));
        let caret = before.flat_map(str::encode_utf16).count() as u32;
        seeks_line.set(false);
        area.set_selection_range(caret, caret).and(area.focus()).ok()
    });
    view! {
        <div class="toml">
            <pre aria-hidden="true">{move || (1..=lines.get()).map(|line| format!("{line}\n")).collect::<String>()}</pre>
            {move || bad_line().map(|line| view! { <div class="bad-line" style=format!("--line:{line}") /> })}
            <textarea id="toml" node_ref=area wrap="off" spellcheck="false" autocapitalize="off" rows=move || lines.get() + 1 readonly=move || app.work.visited_row().is_some()
                aria-label=tr!("The scenario as TOML", "场景的 TOML 文本") aria-invalid=move || bad_line().is_some().to_string()
                on:input=move |event| app.work.write(&event_target_value(&event), Some(&Path::default())) />
        </div>
        <Show when=move || Folded::find(&app.work.text.get()).is_some()>
            <small>{tr!("The imported rows are hidden here. “Save” writes them to the file in full.", "导入的数据行在此处已折叠，保存时会完整写出。")}</small>
        </Show>
        {move || app.runner.problem.get().map(|problem| view! { <p class="error toml-error">{sentence(problem.sentence())}</p> })}
    }
}
