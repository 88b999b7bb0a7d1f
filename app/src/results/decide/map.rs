//! Runs as a heat map. Each cell is a button.

use drillboard_core::base::Message;
use drillboard_core::report::chart::{Cell, HeatMap};
use leptos::prelude::*;

use super::exhibit::dot_button;
use super::results::PlanResults;
use crate::words::plain;

pub fn show(map: HeatMap, results: PlanResults) -> impl IntoView {
    let [(down, rows), (across, columns)] = map.axes;
    let cell = |cell: &Cell| {
        let mark = cell.dot.meets_goal.map(|is_met| if is_met { "✓ " } else { "✕ " });
        let contents = view! { {mark}{plain(&cell.dot.readings[1])} }.into_any();
        let (right, below) = cell.borders.into();
        view! { <td class:right=right class:below=below>{dot_button(&cell.dot, results, format!("--heat: {}", cell.heat), contents)}</td> }
    };
    let row = |(label, cells): (Message, &[Cell])| view! { <tr><th scope="row">{plain(label)}</th>{cells.iter().map(cell).collect_view()}</tr> };
    let rows = rows.into_iter().zip(map.cells.chunks(columns.len())).map(row).collect_view();
    view! {
        <div class="scroller map" tabindex=0 role="group" aria-label=tr!("Heat map", "热力图")>
            <table>
                <tr><td /><th scope="colgroup" colspan=columns.len()>{plain(across)}</th></tr>
                <tr><th scope="col">{plain(down)}</th>{columns.into_iter().map(|label| view! { <th scope="col">{plain(label)}</th> }).collect_view()}</tr>
                {rows}
            </table>
        </div>
        <small>{tr!("A stronger colour is a higher value. A thick line separates the runs that meet the goal from the rest. Click a cell to use its values.", "颜色越浓数值越大，粗线为达标边界。点击任一格即可采用其取值。")}</small>
    }
}
