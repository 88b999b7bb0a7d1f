//! A list as a grid: its items' fields beside their results, to sort, filter and change many at once.

use super::{Breakdown, Figure, Summary};
use crate::base::{Lang, Message, Path};
use crate::scenario::{Field, Kind, Node, Patch, Place, Root};

/// The grid shows this many of each item's figures.
const RESULTS: usize = 3;

#[derive(Clone, Default, PartialEq)]
pub struct Grid {
    pub headings: Vec<Message>,
    pub rows: Vec<GridRow>,
    has_results: bool,
}

#[derive(Clone, PartialEq)]
pub struct GridRow {
    pub item: Path,
    /// Each cell's text, with the number that it sorts by if it is a quantity.
    pub cells: Vec<(Message, Option<f64>)>,
}

/// A plain field of an item, or of a table in it.
#[derive(Clone, Copy)]
pub struct GridColumn {
    table: Option<&'static Field>,
    pub field: &'static Field,
}

impl GridColumn {
    /// The columns for the items of a list.
    pub fn all(list: &Field) -> Vec<Self> {
        let columns = list.children().iter().flat_map(|field| match field.kind {
            Kind::Table(fields) => fields.iter().map(|inner| Self { table: Some(field), field: inner }).collect(),
            _ => vec![Self { table: None, field }],
        });
        // Names must stay unique, so they cannot be set for many items at once.
        let is_shared = |field: &Field| !matches!(field.key, "name" | "imported_as");
        columns
            .filter(|Self { field, .. }| {
                field.children().is_empty() && field.place != Place::Hidden && is_shared(field)
            })
            .collect()
    }

    pub fn label(self) -> Message {
        let label = self.field.label;
        self.table.map_or(Message::of(&label), |table| {
            say!("{table}: {label}", "{table}：{label}", table = table.label, label)
        })
    }

    pub fn key(self) -> Path {
        self.within(&Path::default())
    }

    fn within(self, item: &Path) -> Path {
        self.table.iter().fold(item.clone(), |path, table| path.join(table.key)).join(self.field.key)
    }

    /// The changes that enter this text in each of these items.
    pub fn typed(self, root: &Root, items: &[Path], text: &str) -> Vec<Patch> {
        items.iter().flat_map(|item| self.field.typed(root, &self.within(item), text)).collect()
    }
}

impl Grid {
    /// The main list inside a list's items, which a grid can show for all of them together.
    pub fn inner(list: &Field) -> Option<&'static Field> {
        list.children().iter().find(|field| field.place == Place::Main && matches!(field.kind, Kind::List(_)))
    }

    /// The grid of the list at a path or, given `inner`, of that list in each of its items.
    pub fn new<'a>(
        root: &'a Node,
        path: &Path,
        list: &Field,
        inner: Option<&Field>,
        breakdowns: &[Breakdown],
        figures: &[Figure],
    ) -> Self {
        let mut items = listed(root.find(path), path, "");
        if let Some(inner) = inner {
            let inside = |(item, path, name): (&'a Node, Path, String)| {
                listed(item.get(inner.key), &path.join(inner.key), &(name + "."))
            };
            items = items.into_iter().flat_map(inside).collect();
        }
        let (list, kind) = (inner.unwrap_or(list), inner.map_or(path.clone(), |inner| path.join(inner.key)));
        let mut columns = GridColumn::all(list);
        columns.retain(|column| {
            let is_main = column.field.place == Place::Main && column.table.is_none();
            let key = column.key();
            is_main || items.iter().any(|item| item.0.find(&key).is_some())
        });
        let breakdown = breakdowns.iter().find(|part| part.list == kind);
        let is_main =
            |figure: &&Figure| breakdown.is_some_and(|part| part.columns[0].iter().any(|name| name == figure.name));
        let figures = figures.iter().filter(is_main).take(RESULTS);
        let (figures, none): (Vec<_>, _) = (figures.collect(), Summary::default());
        let row = |(item, path, name): (&Node, Path, String)| {
            let name = Message::of(&name);
            let result = breakdown.and_then(|part| part.rows.iter().find(|row| row.0 == name));
            let results = figures.iter().map(|figure| {
                let value = result.map_or(&none, |row| &row.1).of(figure);
                (figure.unit.show(value), value.number())
            });
            let fields = columns.iter().map(|column| {
                let text = column.field.text(item.find(&column.key()));
                (column.field.show(&text), column.field.number(&text))
            });
            GridRow { item: path, cells: [(name, None)].into_iter().chain(results).chain(fields).collect() }
        };
        let labels = columns.iter().map(|column| column.label());
        Self {
            headings: [say!("Name", "名称")]
                .into_iter()
                .chain(figures.iter().map(|figure| Message::of(&figure.label)))
                .chain(labels)
                .collect(),
            rows: items.into_iter().map(row).collect(),
            has_results: !figures.is_empty(),
        }
    }

    /// The order to begin with, if the items have results.
    pub fn worst_first(&self) -> Option<(Message, bool)> {
        self.has_results.then(|| (self.headings[1].clone(), false))
    }

    /// The rows that hold each of the words. An order is a column's heading, and whether to sort upward.
    pub fn view(&self, words: &str, order: Option<(Message, bool)>, lang: Lang) -> Vec<GridRow> {
        let order = order.or(self.worst_first());
        let order = order.and_then(|(label, is_upward)| {
            Some((self.headings.iter().position(|heading| *heading == label)?, is_upward))
        });
        let words = words.to_ascii_lowercase();
        let holds = |row: &&GridRow| {
            let texts: Vec<_> = row.cells.iter().map(|cell| cell.0.get(lang).to_ascii_lowercase()).collect();
            words.split_whitespace().all(|word| texts.iter().any(|text| text.contains(word)))
        };
        let mut rows: Vec<_> = self.rows.iter().filter(holds).cloned().collect();
        if let Some((column, is_upward)) = order {
            // No quantity is negative, so its bits sort as it does.
            rows.sort_by_cached_key(|row| {
                row.cells.get(column).map(|cell| (cell.1.map(f64::to_bits), cell.0.get(lang)))
            });
            if !is_upward {
                rows.reverse();
            }
        }
        rows
    }
}

/// A list's items, each with its path and its name or else its number.
fn listed<'a>(list: Option<&'a Node>, path: &Path, prefix: &str) -> Vec<(&'a Node, Path, String)> {
    let entry = |(index, item): (usize, &'a Node)| {
        (
            item,
            path.join(index),
            item.name().map_or(format!("{prefix}#{}", index + 1), |name| format!("{prefix}{name}")),
        )
    };
    list.and_then(Node::items).unwrap_or_default().iter().enumerate().map(entry).collect()
}
