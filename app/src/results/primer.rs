//! "How this works": each lab's idea, in a picture and a few sentences.

use drillboard_core::base::Text;
use drillboard_core::catalog::Lab;
use leptos::prelude::*;

use super::section::Section;
use crate::words::{explained, fixed};

pub fn section(lab: Lab) -> AnyView {
    let (id, guide, points) = match lab {
        Lab::Replication => ("replication-primer", "guide-replication", &REPLICATION),
        Lab::Join => ("join-primer", "guide-slow-query", &JOIN),
        Lab::Recovery => ("recovery-primer", "guide-traces", &RECOVERY),
    };
    view! {
        <Section id title=Text("How this works", "原理简介") about=Text("", "") starts_open=true>
            <div class="card primer">
                {picture(lab)}
                <div class="stack">
                    <ul>{points.iter().map(|point| view! { <li>{explained(*point)}</li> }).collect_view()}</ul>
                    <a href=format!("#manual={guide}")>{tr!("Step-by-step guide, with sample files", "分步指南（附示例文件）")}</a>
                </div>
            </div>
        </Section>
    }
    .into_any()
}

const REPLICATION: [Text; 3] = [
    Text(
        "Data is written at the primary site, and copied to the standby over a link of limited bandwidth.",
        "数据写入主机房，再通过带宽有限的专线复制到备机房。",
    ),
    Text(
        "If the primary fails, the writes that have not arrived are lost. The RPO is the age of the oldest one.",
        "主机房故障时，还没复制过去的写入就会丢失。其中最早一笔距故障的时间，就是 RPO。",
    ),
    Text(
        "Drillboard simulates every write and copy, and compares the worst RPO with your goal.",
        "Drillboard 模拟每一次写入和复制，再把最差的 RPO 与你的目标对比。",
    ),
];

const JOIN: [Text; 3] = [
    Text(
        "To join two tables, a cluster sends all rows with the same key to the same node.",
        "关联两张表时，集群把关联键相同的行发往同一个节点。",
    ),
    Text(
        "A hot key overloads one node, and the query waits for it. GaussDB's RLBT and salting spread that key over many nodes.",
        "倾斜值会压垮一个节点，整条查询都得等它。GaussDB 的 RLBT 和加盐可以把它分散到多个节点。",
    ),
    Text(
        "Drillboard simulates each strategy, and checks that it still gives the correct result.",
        "Drillboard 逐一模拟各种策略，并检查结果是否仍然正确。",
    ),
];

const RECOVERY: [Text; 3] = [
    Text(
        "Clients call services, and services call databases, caches and queues. You choose which one fails.",
        "客户端调用服务，服务再调用数据库、缓存和队列。由你决定让哪一个出故障。",
    ),
    Text(
        "Timeouts, retries and failover can hide a fault. Retries also add load, which can keep the system down.",
        "超时、重试和主备切换可以掩盖故障；但重试也会增加负载，可能让系统一直起不来。",
    ),
    Text(
        "Drillboard simulates every request, and shows the outage, any lost data, and when an alarm fires.",
        "Drillboard 模拟每一个请求，给出中断多久、是否丢数据、何时告警。",
    ),
];

/// Shapes with no words, and labels with the middle of their baseline.
struct Picture {
    shapes: &'static str,
    labels: &'static [(u16, u16, Text)],
}

const SITES: Picture = Picture {
    shapes: r#"<rect x="1" y="1" width="130" height="62" rx="8"/><rect x="309" y="1" width="130" height="62" rx="8"/>
<path d="M139 42h160m-9-6 9 6-9 6M10 114h420"/><path class="bad" d="M220 102v-6h180v6M393 107l14 14m0-14-14 14"/>
<path class="good dots" d="M30 44h0M54 44h0M338 44h0M362 44h0M60 114h0M130 114h0"/>
<path class="bad dots" d="M78 44h0M102 44h0M220 114h0M300 114h0"/>"#,
    labels: &[
        (66, 24, Text("Primary site", "主机房")),
        (374, 24, Text("Standby site", "备机房")),
        (218, 32, Text("copies over the link", "通过专线复制")),
        (310, 89, Text("RPO", "RPO")),
        (95, 141, Text("writes that arrived", "已复制的写入")),
        (260, 141, Text("writes that are lost", "丢失的写入")),
        (398, 141, Text("site fails", "机房故障")),
    ],
};

const NODES: Picture = Picture {
    shapes: r#"<rect x="1" y="40" width="92" height="34" rx="8"/><rect x="1" y="86" width="92" height="34" rx="8"/>
<path d="M101 84h112m-9-6 9 6-9 6M226 121h208"/><path class="good bars" d="M254 120v-26M306 120v-30M410 120v-24"/>
<path class="bad bars" d="M358 120v-96"/>"#,
    labels: &[
        (47, 62, Text("Left table", "左表")),
        (47, 108, Text("Right table", "右表")),
        (156, 72, Text("split by join key", "按关联键分发")),
        (358, 15, Text("hot key: finishes last", "倾斜值：最后完成")),
        (330, 141, Text("rows on each of 4 nodes", "4 个节点各自的行数")),
    ],
};

const CALLS: Picture = Picture {
    shapes: r#"<rect x="1" y="14" width="96" height="40" rx="8"/><rect x="172" y="14" width="96" height="40" rx="8"/>
<rect class="bad" x="343" y="14" width="96" height="40" rx="8"/>
<path d="M104 34h60m-9-6 9 6-9 6M275 28h60m-9-6 9 6-9 6"/><path class="bad" d="M275 43h60m-9-6 9 6-9 6M110 102v-6h230v6"/>
<path class="good" d="M10 114h100M340 114h90"/><path class="bad" d="M110 114h230"/>
<path class="bad dots" d="M110 114h0"/><path class="dots" d="M215 114h0"/><path class="good dots" d="M340 114h0"/>"#,
    labels: &[
        (49, 39, Text("Client", "客户端")),
        (220, 39, Text("Service", "服务")),
        (391, 39, Text("✕ Database", "✕ 数据库")),
        (304, 17, Text("call", "调用")),
        (304, 65, Text("retry", "重试")),
        (225, 89, Text("outage", "服务中断")),
        (110, 141, Text("fault", "故障发生")),
        (215, 141, Text("alarm", "告警")),
        (340, 141, Text("recovered", "恢复")),
    ],
};

pub fn picture(lab: Lab) -> AnyView {
    let (picture, points) = match lab {
        Lab::Replication => (SITES, REPLICATION),
        Lab::Join => (NODES, JOIN),
        Lab::Recovery => (CALLS, RECOVERY),
    };
    let label = |(x, y, words): &(u16, u16, Text)| view! { <text x=*x y=*y>{fixed(*words)}</text> };
    view! {
        <svg class="schematic" viewBox="0 0 440 148" role="img" aria-label=fixed(points[1])>
            <g inner_html=picture.shapes />
            {picture.labels.iter().map(label).collect_view()}
        </svg>
    }
    .into_any()
}
