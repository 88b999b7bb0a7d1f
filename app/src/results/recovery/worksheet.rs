//! The failure mode worksheet: filling it, rating its rows, opening their runs, and exporting it.

use drillboard_core::base::{Message, Text};
use drillboard_core::labs::recovery::{Worksheet, WorksheetColumn, WorksheetRow};
use drillboard_core::report::Severity;
use drillboard_core::scenario::{Choice, Patch};
use drillboard_worker::AnalystTask;
use leptos::prelude::*;

use super::sheet::{Sheet, doubt};
use crate::state::App;
use crate::words::{fixed, plain, sentence};

#[component]
pub fn WorksheetCard() -> impl IntoView {
    let (app, sheet, filled) = (App::get(), Sheet::new(Worksheet::holds_for), RwSignal::new(None::<Worksheet>));
    let (is_filled, shows_all) = (sheet.is_filled(filled), RwSignal::new(false));
    // The worksheet with the scenario's present title and ratings.
    let rated = Memo::new(move |_| {
        let mut worksheet = filled.get()?;
        sheet.root.read().iter().for_each(|root| worksheet.follow(root));
        Some(worksheet)
    });
    let fill = move |_| {
        filled.set(None);
        let (text, tasks) = sheet.begin(AnalystTask::Worksheet);
        sheet.analyst.ask_all(text.clone(), tasks, move |portions| {
            let worksheet = Worksheet::joined(portions);
            let tasks = worksheet.worst_failures().into_iter().map(AnalystTask::Mitigation).collect();
            sheet.analyst.ask_all(text, tasks, move |found| filled.set(Some(worksheet.mitigated(found))));
        });
    };
    let text = Callback::new(move |(format, lang)| rated.read().as_ref().map(|rated| rated.export(format, lang)));
    let body = move || {
        use WorksheetColumn::{Detection, Diagnostics, Failure, Harm, Likelihood, Recovery};
        let worksheet = filled.get().filter(|_| is_filled.get())?;
        let headings = [Failure, Harm, Likelihood, Detection, Recovery, Diagnostics];
        let (headline, count) = (worksheet.headline(), worksheet.rows.len());
        let rows = move || {
            let rows = worksheet.rows.iter().enumerate();
            let shown = rows.filter(|(index, it)| {
                shows_all.get() || *index < Worksheet::WORST || it.mitigation.is_some() || it.is_single_point()
            });
            shown.map(|(index, it)| row(sheet, rated, index, it.clone())).collect_view()
        };
        Some(view! {
            <div class="stack" class:outdated=move || !sheet.is_current.get()>
                {doubt(worksheet.doubt)}
                <p id="single-points">{sentence(headline)}</p>
                <div class="scroller" tabindex=0 role="group" aria-label=tr!("Worksheet", "故障模式分析表")>
                    <table>
                        <thead><tr>{headings.map(|column| view! { <th>{fixed(column.heading())}</th> })}</tr></thead>
                        {rows}
                    </table>
                </div>
                <label class="check" hidden={count <= Worksheet::WORST}>
                    <input id="all-rows" type="checkbox" bind:checked=shows_all />
                    {plain(say!("Show all {count} rows", "显示全部 {count} 行", count))}
                </label>
                <small>{sentence(worksheet.method)}</small>
            </div>
        })
    };
    view! {
        <Show when=move || app.work.visited_row().is_some()>
            <div id="visit" class="card notice" role="status">
                <p>{tr!("You are viewing one failure from the worksheet. Any change that you make also applies to your scenario, except a change to faults or events.", "当前显示的是故障模式分析表中某个故障的模拟。除故障和事件外，你在这里的改动也会写入自己的场景。")}</p>
                <button on:click=move |_| app.work.studies.write().leave_visit()>{tr!("Back to my scenario", "返回我的场景")}</button>
            </div>
        </Show>
        <section id="worksheet" class="card stack">
            <div class="card-head">
                <h2>{tr!("Failure mode worksheet", "故障模式分析表")}</h2>
                <div class="chips">
                    <Show when=move || is_filled.get()>{sheet.exports("worksheet", text)}</Show>
                    <button id="fill" class="primary" on:click=fill>{tr!("Simulate every failure", "模拟全部故障")}</button>
                </div>
            </div>
            <Show when=move || !is_filled.get()>
                <small>{tr!("Injects each kind of fault into each component and zone, one at a time. The failures are ranked by their harm to the clients, and the worst get a tested mitigation.",
                    "向每个组件和可用区逐一注入各种故障，按对客户端的影响程度排序，并为最严重的几项给出经模拟验证的缓解措施。")}</small>
            </Show>
            {sheet.state(is_filled)}
            {body}
        </section>
    }
}

fn open(app: App, id: String, changes: &[Patch]) {
    match app.work.present().content.visiting(id, changes) {
        Ok(content) => {
            app.work.studies.write().visit(content);
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        Err(problem) => app.complain(problem.sentence()),
    }
}

fn row(sheet: Sheet, rated: Memo<Option<Worksheet>>, index: usize, row: WorksheetRow) -> AnyView {
    use WorksheetColumn::*;
    let (app, is_outdated) = (App::get(), move || !sheet.is_current.get());
    let [verdict, component, harm, clients, detection, detect, recovery, recover, diagnostics] =
        [Verdict, Component, Harm, Clients, Detection, TimeToDetect, Recovery, TimeToRecover, Diagnostics]
            .map(|column| plain(row.cell(column)));
    let tone = match row.severity() {
        Some(Severity::Error) => "badge bad",
        Some(Severity::Warning) => "badge warn",
        Some(Severity::Info) => "badge",
        None => "badge good",
    };
    let links = row.by_kind().into_iter().map(|failure| {
        let (id, changes) = (failure.mode.id(), failure.changes.clone());
        view! {
            <button class="link" data-failure=id.clone() title=tr!("Open this run", "查看这次模拟") disabled=is_outdated
                on:click=move |_| open(app, id.clone(), &changes)>{fixed(failure.mode.label())}</button>
        }
    });
    let (links, counts) = (links.collect_view(), plain(row.counts()));
    let single_point = row
        .is_single_point()
        .then(|| view! { <span class="badge bad">{plain(Message::of(&SinglePoint.heading()))}</span> });
    let mitigation = row
        .mitigation
        .clone()
        .map(|it| view! { <tr class="mitigation"><td colspan=6>{sheet.advice(it.sentence, it.fix)}</td></tr> });
    let ids: Vec<_> = row.failures.iter().map(|failure| failure.mode.id()).collect();
    let chosen = Memo::new(move |_| rated.with(|rated| Some(rated.as_ref()?.rows.get(index)?.likelihood())));
    let option = move |choice: &'static Choice| view! { <option value=choice.word prop:selected=move || chosen.get() == Some(choice.word)>{fixed(choice.label)}</option> };
    let rate = move |event| {
        let changes =
            app.work.root().with(|root| root.as_ref().map(|root| row.rated(root, &event_target_value(&event))));
        app.change(&changes.unwrap_or_default(), None);
    };
    let is_open = move || app.work.visited_row().is_some_and(|id| ids.contains(&id));
    view! {
        <tbody data-row=index + 1>
            <tr class:marked=is_open>
                <th scope="row"><div class="chips"><b>{component}</b><span class=tone>{verdict}</span>{single_point}</div><div class="failures">{links}</div></th>
                <td><b>{harm}</b><small>{clients}</small><small>{counts}</small></td>
                <td>
                    <select aria-label=fixed(Likelihood.heading()) disabled=is_outdated on:change=rate>
                        {[&Choice { word: "", label: Text("–", "–") }].into_iter().chain(Worksheet::LIKELIHOODS).map(option).collect_view()}
                    </select>
                </td>
                <td><b>{detect}</b><small>{detection}</small></td>
                <td><b>{recover}</b><small>{recovery}</small></td>
                <td><small>{diagnostics}</small></td>
            </tr>
            {mitigation}
        </tbody>
    }
    .into_any()
}
