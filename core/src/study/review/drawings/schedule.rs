//! A failure's timeline, as bars with the critical path marked.

use maud::{Markup, html};

use super::{Area, WIDTH, figure, text};
use crate::base::SimTime;
use crate::labs::replication::{Activity, Schedule};
use crate::report::html::Writer;

const ROW: f64 = 18.0;
const LABELS: f64 = 170.0;
const ENDS: f64 = 110.0;
const KEY_WIDTH: f64 = 125.0;

impl Writer {
    pub(in crate::study::review) fn schedule(self, schedule: &Schedule) -> Markup {
        let x = |time: SimTime| LABELS + (WIDTH - LABELS - ENDS) * time.seconds() / schedule.length.seconds();
        let bars = || schedule.rows.iter().flat_map(|row| &row.bars);
        let activities = Activity::ALL.into_iter().filter(|activity| bars().any(|bar| bar.activity == *activity));
        let critical =
            bars().any(|bar| bar.is_critical).then(|| ("critical", self.say("▶ critical path", "▶ 关键路径")));
        let key = activities.map(|activity| (activity.word(), activity.label().get(self.lang))).chain(critical);
        let rows_end = 2.0 + ROW * schedule.rows.len() as f64;
        let drawing = html! {
            @for (index, row) in schedule.rows.iter().enumerate() {
                @let (y, weight) = (2.0 + ROW * index as f64, if row.is_critical { "strong" } else { "" });
                @if row.is_critical { (text("small", 0.0, y + 11.0, 12.0, "▶")) }
                (text(weight, 13.0, y + 12.0, LABELS - 28.0, &row.label.get(self.lang)))
                path.rule d={ "M" (LABELS) " " (y + 8.0) "H" (WIDTH - ENDS) } {}
                @for bar in &row.bars {
                    @let area = Area { x: x(bar.from), y: y + 2.0, width: (x(bar.until) - x(bar.from)).max(2.0), height: ROW - 6.0 };
                    (area.draw(&format!("bar {} {}", bar.activity.word(), if bar.is_critical { "critical" } else { "" })))
                }
                (text(weight, WIDTH - ENDS + 8.0, y + 12.0, ENDS, &row.end.get(self.lang)))
            }
            @for (index, (class, label)) in key.enumerate() {
                @let x = LABELS + KEY_WIDTH * index as f64;
                (Area { x, y: rows_end + 4.0, width: 16.0, height: 9.0 }.draw(&format!("bar {class}")))
                (text("small", x + 21.0, rows_end + 12.0, KEY_WIDTH - 21.0, label))
            }
        };
        figure(&schedule.title.get(self.lang), WIDTH, rows_end + 18.0, &drawing)
    }
}
