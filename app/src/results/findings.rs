//! Findings, each with its fix or a way to its field.

use drillboard_core::report::{Finding, Severity};
use leptos::prelude::*;

use crate::state::{App, Runner};
use crate::words::{fixed, plain, sentence};

#[component]
pub fn Findings() -> impl IntoView {
    let Runner { findings, is_trying_fixes, .. } = App::get().runner;
    view! {
        <Show when=move || !findings.read().is_empty()>
            <ul class="card findings" aria-label=tr!("Findings", "诊断") aria-busy=move || is_trying_fixes.get().to_string()>
                {move || findings.get().into_iter().map(row).collect_view()}
                <Show when=move || is_trying_fixes.get()>
                    <li class="soft">{tr!("Testing the fixes…", "正在验证修复建议…")}</li>
                </Show>
            </ul>
        </Show>
    }
}

fn row(finding: Finding) -> impl IntoView {
    let app = App::get();
    let tone = match finding.severity {
        Severity::Error => "badge bad",
        Severity::Warning => "badge warn",
        Severity::Info => "badge",
    };
    let action = match finding.fix {
        // A fix is for the scenario that was run, which a stale result's is not.
        Some(fix) => view! {
            <button class="apply" disabled=move || app.runner.state() != "current" on:click=move |_| app.change(&fix.changes, None)>
                {plain(say!("Apply: {label}", "应用：{label}", label = fix.label.clone()))}
            </button>
        }
        .into_any(),
        None => view! { <button on:click=move |_| app.sought.set(Some(app.work.named(&finding.path)))>{tr!("Go to the setting", "前往设置")}</button> }.into_any(),
    };
    view! {
        <li data-finding=finding.code>
            <span class=tone>{fixed(finding.severity.label())}</span>
            <p>{sentence(finding.message)}</p>
            {action}
        </li>
    }
}
