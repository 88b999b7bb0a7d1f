//! Rows travelling from the nodes that store them to the nodes that join them.

use drillboard_core::Lang;
use drillboard_core::base::Message;
use drillboard_core::labs::join::{Flows, Ribbon, Side};
use drillboard_core::report::chart::Bars;
use leptos::prelude::*;

use super::part;
use crate::state::App;

const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 190.0;
/// The room for the nodes' numbers on each side.
const MARGIN: f64 = 74.0;

#[component]
pub fn FlowPicture() -> impl IntoView {
    let (flows, lang) = (part(|scene| (scene.flows.clone(), scene.names.clone())), App::get().preferences.lang);
    let pictures = move || {
        let (flows, names) = flows.get()?;
        Some(Side::BOTH.map(|side| picture(&flows, side, &names[side], lang.get())))
    };
    view! {
        <section id="flows" class="card stack">
            <div class="card-head">
                <h2>{tr!("Where the rows go", "数据行的去向")}</h2>
                <small>{tr!("Solid: hot keys. Pale: other keys. Each table has its own scale.", "深色为倾斜值，浅色为其他键；两张图的比例尺不同。")}</small>
            </div>
            <div class="halves">{pictures}</div>
        </section>
    }
}

fn picture(flows: &Flows, side: Side, name: &Message, lang: Lang) -> impl IntoView + use<> {
    let (layout, colour) = (flows.layout(side), ["var(--accent)", "var(--warn)"][side]);
    let (left, right, middle) = (MARGIN, WIDTH - MARGIN, WIDTH / 2.0);
    let ribbon = |ribbon: &Ribbon| {
        let ([from, to], width) = (ribbon.tops.map(|top| top * HEIGHT), (ribbon.width * HEIGHT).max(0.6));
        let outline = format!(
            "M{left} {from:.1}C{middle} {from:.1} {middle} {to:.1} {right} {to:.1}v{width:.1}C{middle} {:.1} {middle} {:.1} {left} {:.1}z",
            to + width,
            from + width,
            from + width
        );
        view! { <path d=outline fill=colour opacity=if ribbon.is_hot { 0.8 } else { Bars::PALE * 0.6 } /> }
    };
    let end = |end: usize| {
        let (bar, label, anchor) = [(left - 4.0, left - 9.0, "end"), (right, right + 9.0, "start")][end];
        let node = |(band, [top, height]): (&Message, &[f64; 2])| {
            view! {
                <rect x=bar y=top * HEIGHT width=4 height=(height * HEIGHT).max(1.0) fill="var(--ink)" />
                <text x=label y=(top + height / 2.0) * HEIGHT + 4.0 text-anchor=anchor>{band.get(lang)}</text>
            }
        };
        flows.bands.iter().zip(&layout.ends[end]).map(node).collect_view()
    };
    let caption = flows.captions[side].get(lang);
    view! {
        <figure class="flow">
            <figcaption><h3>{name.get(lang)}</h3><small>{caption.clone()}</small></figcaption>
            <svg viewBox=format!("0 -24 {WIDTH} {}", HEIGHT + 28.0) role="img" aria-label=caption>
                <text x=left y=-12 text-anchor="end">{tr!("Stored on", "存储节点")}</text>
                <text x=right y=-12>{tr!("Joined on", "关联节点")}</text>
                {layout.ribbons.iter().map(ribbon).collect_view()}
                {[end(0), end(1)]}
            </svg>
        </figure>
    }
}
