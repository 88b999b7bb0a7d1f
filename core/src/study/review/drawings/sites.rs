//! The two sites, the systems that they hold, and the link between them.

use maud::{Markup, html};

use super::{Area, WIDTH, arrowhead, figure, round, text};
use crate::base::Message;
use crate::labs::replication::{Outline, Sites, SystemOutline};
use crate::report::html::Writer;

const MOST_SYSTEMS: usize = 5;
const SITE_WIDTH: f64 = 214.0;
const HEADING: f64 = 26.0;
const ROW: f64 = 34.0;
const MAXCOMPUTE_PARTS: f64 = 30.0;

impl Writer {
    pub(in crate::study::review) fn sites(self, sites: &Sites, outline: &Outline, option: &Message) -> Markup {
        let lang = self.lang;
        let shown = if outline.systems.len() > MOST_SYSTEMS { MOST_SYSTEMS - 1 } else { outline.systems.len() };
        let more = outline.systems.len() - shown;
        let has_maxcompute = outline.systems.iter().any(|system| system.is_maxcompute);
        let rows_end = HEADING + ROW * shown as f64 + if more > 0 { 16.0 } else { 0.0 };
        let height = rows_end + 4.0 + if has_maxcompute { MAXCOMPUTE_PARTS } else { 0.0 };
        let [primary, standby] = [1.0, WIDTH - SITE_WIDTH - 1.0].map(|x| Area { x, y: 1.0, width: SITE_WIDTH, height });
        let link = Area { x: primary.x + SITE_WIDTH, width: standby.x - primary.x - SITE_WIDTH, ..primary };
        let titles = [
            say!("Primary · {name}", "主机房 · {name}", name = sites.primary),
            say!("Standby · {name}", "备机房 · {name}", name = sites.standby),
        ];
        let drawing = html! {
            (Area { y: HEADING - 2.0, height: rows_end - HEADING + 2.0, ..link }.draw("link"))
            (link.label("strong", 16.0, &outline.link.get(lang)))
            @for (site, title) in [primary, standby].into_iter().zip(&titles) {
                (site.draw("site"))
                (site.label("strong", 16.0, &title.get(lang)))
                @if more > 0 { (site.label("small", rows_end - 6.0, &say!("and {more} more systems", "另有 {more} 个系统", more).get(lang))) }
                @if has_maxcompute {
                    (site.label("small", rows_end + 11.0, self.say("MaxCompute: control service, compute,", "MaxCompute：控制服务、计算集群、")))
                    (site.label("small", rows_end + 24.0, self.say("command and Tunnel front ends", "命令前端、Tunnel 前端")))
                }
            }
            @if has_maxcompute {
                @let y = rows_end + 24.0;
                path.wire.aside d={ "M" (link.x) " " (round(y)) "h" (link.width) } {}
                (text("middle small", link.middle(), y - 5.0, link.width, self.say("MaxCompute's shared metadata", "MaxCompute 共用的元数据")))
            }
            @for (row, system) in outline.systems[..shown].iter().enumerate() {
                (self.system_row(system, HEADING + ROW * row as f64, [primary, link, standby]))
            }
        };
        figure(
            &say!("The two sites under “{option}”", "“{option}”的两地部署", option).get(lang),
            WIDTH,
            height + 2.0,
            &drawing,
        )
    }

    fn system_row(self, system: &SystemOutline, y: f64, [primary, link, standby]: [Area; 3]) -> Markup {
        let place = |site: Area| Area { x: site.x + 8.0, y, width: site.width - 16.0, height: ROW - 4.0 };
        let (source, copy, lang) = (place(primary), place(standby), self.lang);
        let part = |area: Area| {
            html! {
                (area.draw("part")) (area.label("strong", 13.0, &system.name.get(lang))) (area.label("small", 25.0, &system.kind.get(lang)))
            }
        };
        html! {
            (part(source))
            (text("middle small", link.middle(), y + 14.0, link.width, &system.method.get(lang)))
            @if system.is_protected {
                path.wire d={ "M" (source.x + source.width) " " (y + 20.0) "H" (copy.x - 4.0) } {}
                (arrowhead(copy.x, y + 20.0))
                (part(copy))
            } @else {
                (copy.draw("part broken")) (copy.label("", 19.0, self.say("no copy", "没有副本")))
            }
        }
    }
}
