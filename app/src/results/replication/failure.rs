//! "The site fails now": what a failure at the chosen instant loses, and the way back.

use drillboard_core::Lang;
use drillboard_core::base::{Localize, Message, Moment, Path, SimTime};
use drillboard_core::labs::replication::{Failure as Examination, Loss, LossQuestion};
use drillboard_core::scenario::{Node, Patch};
use leptos::prelude::*;

use super::records::Records;
use super::schedule::schedule;
use super::sites::{Picture, read_sites};
use crate::page::while_shown;
use crate::results::parts::table;
use crate::results::playback::{PlayButton, Scrubber};
use crate::state::App;
use crate::words::{plain, sentence};

#[component]
pub fn Failure() -> impl IntoView {
    let app = App::get();
    let filter = RwSignal::new(String::new());
    let at = Memo::new(move |_| app.failure_time());
    Effect::new(move |_| {
        app.runner.overview.track();
        app.runner.ask(&LossQuestion { at: at.get(), filter: filter.get() });
    });
    let loss = Memo::new(move |_| app.runner.answer::<LossQuestion>());
    view! {
        <section id="failure" class="card failure">
            <div class="card-head">
                <h2>{tr!("If the primary site fails at this time", "假如主机房在此刻故障")}</h2>
                <small>{tr!("To choose the time, click a chart, drag the slider or type it.", "点击图表、拖动滑块或直接输入，即可选择时刻。")}</small>
            </div>
            <Clock at />
            <Examined at />
            <div role="status" aria-busy=move || app.is_playing().to_string()>{move || loss.with(|loss| loss.as_ref().map(account))}</div>
            <div id="systems">{move || loss.with(|loss| loss.as_ref().map(by_system))}</div>
            <Picture />
            <Records loss filter />
        </section>
    }
}

#[component]
fn Clock(at: Memo<SimTime>) -> impl IntoView {
    let app = App::get();
    let timeline = move || app.runner.overview.get();
    let mistake = RwSignal::new(None);
    let choose = move |time| {
        mistake.set(None);
        app.chosen.set(time);
    };
    let on_type = move |event| match timeline()
        .map(|overview| overview.timeline.parse(&event_target_value(&event)))
        .transpose()
    {
        Ok(time) => choose(time),
        Err(problem) => mistake.set(Some(problem.advice())),
    };
    let worst = move || timeline()?.timeline.worst.map(|worst| worst.0);
    // With no time listed, the worst moment is the default, and so follows later edits.
    let to_worst =
        move |_| choose(worst().filter(|_| read_sites(app, |sites| sites.listed_failures().count()) > Some(0)));
    let text = move || {
        app.chosen.track();
        Moment(at.get()).localize(app.preferences.lang.get())
    };
    view! {
        <div class="clock">
            <PlayButton />
            <input type="text" id="failure-time" aria-label=tr!("Time of the failure", "故障时刻") prop:value=text on:change=while_shown(on_type) />
            <Scrubber />
            <button id="worst-moment" disabled=move || worst().is_none_or(|worst| worst == at.get()) on:click=to_worst>{tr!("Worst moment", "最差时刻")}</button>
        </div>
        {move || mistake.get().map(|advice| view! { <p class="error">{sentence(advice)}</p> })}
    }
}

/// The failures that the summary covers, and a button that adds the time shown to those that the scenario lists.
#[component]
fn Examined(at: Memo<SimTime>) -> impl IntoView {
    let app = App::get();
    let examined = Memo::new(move |_| {
        let moment = |failure: &Examination| (failure.at.0, failure.title());
        read_sites(app, |sites| sites.failures.iter().map(moment).collect::<Vec<_>>()).unwrap_or_default()
    });
    let listed =
        move || read_sites(app, |sites| sites.listed_failures().map(|failure| failure.at.0).collect::<Vec<_>>());
    let button = move |(time, title): (SimTime, Message)| {
        view! {
            <button data-failure=time.seconds() aria-pressed=move || (at.get() == time).to_string() on:click=move |_| app.chosen.set(Some(time))>
                {plain(title)}
            </button>
        }
    };
    let keep = move |_| {
        let list = Path::of("failure");
        let count = app.work.with_node(&list, |list| list.and_then(Node::items).map_or(0, <[_]>::len));
        let item = format!(r#"{{ at = "{}" }}"#, Moment(at.get()).localize(Lang::En));
        app.change(&[Patch::set(list.join(count), item)], None);
    };
    view! {
        <div class="examined" role="group" aria-label=tr!("Failures examined", "已分析的故障")>
            <small>{tr!("Failure times used by the goal and the report:", "目标和报告采用的故障时刻：")}</small>
            {move || examined.get().into_iter().map(button).collect_view()}
            <button id="keep-failure" disabled=move || app.runner.state() != "current" || listed().is_some_and(|listed| listed.contains(&at.get())) on:click=keep>
                {tr!("Add this time", "加入当前时刻")}
            </button>
        </div>
    }
}

fn account(loss: &Loss) -> impl IntoView + use<> {
    view! {
        <p id="loss" data-at=loss.at.0.seconds() data-lost-writes=loss.lost_writes>{sentence(loss.sentence())}</p>
        <p id="rto">{sentence(loss.recovery())}</p>
        <p id="reprotect">{sentence(loss.protection())}</p>
    }
}

fn by_system(loss: &Loss) -> impl IntoView + use<> {
    let (shown, total) = (loss.systems.len(), loss.system_count);
    let cut = say!("Showing {shown} of {total} systems.", "共 {total} 个系统，显示 {shown} 个。", shown, total);
    view! {
        {(shown > 0).then(|| table(loss.table(), "numbers"))}
        {(shown < total).then(|| view! { <small>{plain(cut)}</small> })}
        {loss.schedules().into_iter().map(schedule).collect_view()}
    }
}
