//! The way back from a failure as bars along a time axis, with the critical path marked.

use drillboard_core::base::SimTime;
use drillboard_core::labs::replication::{Activity, Bar, Schedule, ScheduleRow};
use leptos::prelude::*;

use crate::words::{fixed, plain};

pub fn schedule(Schedule { title, length, rows }: Schedule) -> impl IntoView {
    let is_used = |activity: &Activity| rows.iter().flat_map(|row| &row.bars).any(|bar| bar.activity == *activity);
    let key = |activity: Activity| view! { <span><i class=activity.word() />{fixed(activity.label())}</span> };
    let keys = Activity::ALL.into_iter().filter(is_used).map(key).collect_view();
    let share = |time: SimTime| format!("{:.2}%", 100.0 * time.seconds() / length.seconds());
    let bar = |Bar { activity, from, until, is_critical }| {
        view! { <i class=activity.word() class:critical=is_critical style:left=share(from) style:width=share(until - from) /> }
    };
    let row = |ScheduleRow { label, bars, end, is_critical }| {
        view! {
            <li class:critical=is_critical>
                <span>{is_critical.then_some("◆ ")}{plain(label)}</span>
                <div aria-hidden="true">{bars.into_iter().map(bar).collect_view()}</div>
                <span>{plain(end)}</span>
            </li>
        }
    };
    view! {
        <figure class="schedule">
            <figcaption><b>{plain(title)}</b>{keys}<span>{tr!("◆ critical path", "◆ 关键路径")}</span></figcaption>
            <ol>{rows.into_iter().map(row).collect_view()}</ol>
        </figure>
    }
}
