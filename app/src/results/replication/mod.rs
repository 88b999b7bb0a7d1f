//! The evidence of the replication lab.

mod failure;
mod records;
mod schedule;
mod sites;

use drillboard_core::base::Text;
use drillboard_core::labs::replication::queries;
use leptos::prelude::*;

use self::failure::Failure;
use super::breakdown::Breakdowns;
use super::chart::Charts;
use super::exports::Exports;
use super::findings::Findings;
use crate::later::Deferred;

#[component]
pub fn Evidence() -> impl IntoView {
    let queries = Memo::new(|_| Some(queries()));
    view! {
        <Exports queries title=Text("Import your data", "导入你自己的数据")
            kinds=Text("MaxCompute's views, project settings, a log's rate, observed lag or a write log", "MaxCompute 视图、项目配置、日志速率、实测延迟或写入日志") />
        <Deferred><Charts are_main=true /></Deferred>
        <Deferred><Findings /><Failure /></Deferred>
        <div class="small-charts"><Deferred><Charts are_main=false /></Deferred></div>
        <Deferred><Breakdowns /></Deferred>
    }
}

pub fn picture() -> AnyView {
    view! { <div class="card"><sites::Picture /></div> }.into_any()
}
