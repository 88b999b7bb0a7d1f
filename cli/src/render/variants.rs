//! A table of options or of named recoveries, as plain text.

use drillboard_core::Lang;
use drillboard_core::base::Message;
use drillboard_core::catalog::{Cell, VariantTable};
use drillboard_core::lab::Variant;

use super::section;

/// A row that is part of the present design is ticked.
pub fn variants(table: &VariantTable, lang: Lang) -> Option<String> {
    table.rows.first()?;
    let row = |(variant, cells): (&Variant, &Vec<Cell>)| {
        let mark = if variant.is_on { "x" } else { " " };
        let label = say!("[{mark}] {label}", "[{mark}] {label}", mark, label = variant.label);
        let cells = (0..table.headings.len()).map(|index| cells.get(index).map_or(Message::of("?"), Cell::text));
        [label].into_iter().chain(cells).collect()
    };
    let headings = [vec![Message::default()], table.headings.clone()].concat();
    let rows = [headings].into_iter().chain(table.rows.iter().zip(&table.cells).map(row));
    let refusals = table.rows.iter().filter_map(|variant| {
        let why = variant.result.as_ref().err()?.sentence();
        Some(say!("“{label}” cannot be run. {why}", "“{label}”无法模拟。{why}", label = variant.label, why))
    });
    let notes = refusals.chain(table.recommendation.iter().map(|recommendation| recommendation.sentence.clone()));
    Some(notes.fold(section(table.title.clone(), rows, lang), |text, note| format!("{text}  {}\n", note.get(lang))))
}
