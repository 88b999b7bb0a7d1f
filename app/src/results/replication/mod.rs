//! The evidence of the replication lab.

mod failure;
mod records;
mod schedule;
mod sites;

use drillboard_core::base::Text;
use drillboard_core::labs::replication::queries;
use leptos::prelude::*;

pub use self::failure::Failure;
use super::breakdown::Breakdowns;
use super::chart::Charts;
use super::exports::Exports;
use super::findings::Findings;
use super::section::Section;
use crate::later::Deferred;

#[component]
pub fn Evidence() -> impl IntoView {
    let queries = Memo::new(|_| Some(queries()));
    view! {
        <Findings />
        <Deferred><Charts are_main=true /></Deferred>
        <Exports queries title=Text("Import your data", "导入你的数据")
            kinds=Text("MaxCompute's views, project settings, log rates, observed lag or a write log", "MaxCompute 视图、项目配置、日志速率、实测延迟或写入日志") />
        <Section id="site-failure" title=Text("What a site failure loses", "机房故障会丢失什么")
            about=Text("Each system's lost data, and when its service returns", "各系统丢失多少数据，何时恢复服务")>
            <Deferred><Failure /></Deferred>
        </Section>
        <Section id="replication-more" title=Text("More charts and tables", "更多图表")
            about=Text("Backlog, storage, and figures by project and table", "积压、存储，以及各项目和表的指标")>
            <div class="small-charts"><Deferred><Charts are_main=false /></Deferred></div>
            <Breakdowns />
        </Section>
    }
}

pub fn picture() -> AnyView {
    view! { <div class="card"><sites::Picture /></div> }.into_any()
}
