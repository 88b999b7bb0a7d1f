//! The recovery lab's diagram: callers to the left of what they call.

use maud::{Markup, html};

use super::{Area, WIDTH, arrowhead, figure, round, text};
use crate::base::Message;
use crate::labs::recovery::Diagram;
use crate::report::html::Writer;

const LANE: f64 = 54.0;
const LEAST_LAYER: f64 = 130.0;
const STATION_HEIGHT: f64 = 36.0;

impl Writer {
    pub(in crate::study::review) fn system(self, diagram: &Diagram, option: &Message) -> Markup {
        if diagram.stations.is_empty() {
            return html! {};
        }
        let layer = (WIDTH / diagram.layers as f64).max(LEAST_LAYER);
        let width = (layer * 0.66).min(150.0);
        let area = |index: usize| {
            let station = &diagram.stations[index];
            let x = (station.layer as f64 + 0.5) * layer - width / 2.0;
            Area { x, y: 6.0 + station.lane * LANE, width, height: STATION_HEIGHT }
        };
        let drawing = html! {
            @for edge in &diagram.edges {
                @let [from, to] = [edge.from, edge.to].map(area);
                @let [start, end] = [(from.x + width, from.y), (to.x, to.y)].map(|(x, y)| (round(x), y + STATION_HEIGHT / 2.0));
                // An edge that passes other layers swings out, to clear their stations.
                @let swing = if diagram.stations[edge.to].layer == diagram.stations[edge.from].layer + 1 { 0.0 } else { LANE * 0.7 };
                @let pull = round((layer - width) / 2.0);
                path.wire.aside[edge.aside.is_some()]
                    d={ "M" (start.0) " " (start.1) "c" (pull) " " (round(swing)) " " (round(end.0 - start.0 - pull)) " "
                        (round(end.1 - start.1 + swing)) " " (round(end.0 - start.0 - 4.0)) " " (round(end.1 - start.1)) } {}
                (arrowhead(end.0, end.1))
                @if let Some(aside) = &edge.aside {
                    (text("middle small", (start.0 + end.0) / 2.0, (start.1 + end.1) / 2.0 + swing * 0.75 - 3.0, layer, &aside.get(self.lang)))
                }
            }
            @for (index, station) in diagram.stations.iter().enumerate() {
                @let role = station.first_fault().map_or(station.role.clone(), |fault| say!("✕ {fault}", "✕ {fault}", fault));
                (area(index).draw(if station.is_ever_broken() { "part broken" } else { "part" }))
                (area(index).label("strong", 15.0, &Message::of(&station.name).get(self.lang)))
                (area(index).label("small", 29.0, &role.get(self.lang)))
            }
        };
        let caption = say!(
            "The system under “{option}”. ✕ marks what fails.",
            "“{option}”的系统架构，✕ 表示发生故障的组件",
            option
        );
        figure(&caption.get(self.lang), layer * diagram.layers as f64, LANE * diagram.lanes as f64 + 6.0, &drawing)
    }
}
