//! Finds a join's key columns, their tables and types, and the values that filters give them.

use std::collections::BTreeMap;

use super::condition::{Column, Condition, Constant, Equality};
use super::operator::Kind;
use super::tree::Tree;
use crate::labs::join::import::ddl::dialect::{self, dotted};
use crate::labs::join::key::literal::write_row;
use crate::labs::join::observed::KeyColumn;

/// PostgreSQL's own bound on the columns of a key.
const MOST_COLUMNS: usize = 32;

/// The key of one input of a join.
#[derive(Default)]
pub(super) struct Key {
    pub columns: Vec<KeyColumn>,
    /// The scan that all its columns come from.
    pub scan: Option<usize>,
    pub table: Option<String>,
    pub only_key: Option<String>,
    pub skew_keys: Vec<Option<String>>,
}

struct Scan {
    /// `None` for a subquery, a CTE or a function.
    table: Option<String>,
    /// What its filters hold each column to.
    constants: BTreeMap<String, (Column, Constant)>,
}

pub(super) struct Scans<'a> {
    tree: &'a Tree<'a>,
    scans: BTreeMap<usize, Scan>,
    /// In order. Two subqueries may use one alias.
    by_alias: BTreeMap<String, Vec<usize>>,
}

impl<'a> Scans<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        let (mut scans, mut by_alias) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for (index, operator) in tree.plan.operators.iter().enumerate().filter(|(_, it)| it.kind == Kind::Scan) {
            let target = operator.label.split_once(" on ").filter(|_| !operator.name().contains("Bitmap Index"));
            let tokens = target.and_then(|(_, target)| dialect::tokens(target)).unwrap_or_default();
            let (name, rest) = dotted(&tokens);
            let Some(alias) = dotted(rest).0.pop().or_else(|| name.last().cloned()) else { continue };
            let others = ["Subquery", "CTE", "Function", "Values", "WorkTable"];
            let is_table = !others.iter().any(|word| operator.name().contains(word));
            let filters = [operator.filter, operator.index_condition].into_iter().flatten();
            let constants = filters.flat_map(|filter| constants(Condition::new(filter).equalities())).collect();
            scans.insert(index, Scan { table: is_table.then(|| name.join(".")), constants });
            by_alias.entry(alias).or_default().push(index);
        }
        Self { tree, scans, by_alias }
    }

    /// The keys of a join's first and second input, or `None` if it is no equi-join. `streams` are those that feed it.
    pub fn keys(&self, join: usize, inputs: [usize; 2], streams: [Option<usize>; 2]) -> Option<[Key; 2]> {
        let pairs = self.pairs(join, inputs);
        if pairs.is_empty() && self.tree.operator(join).join()?.is_nested_loop {
            return None;
        }
        Some([0, 1].map(|side| self.key(&pairs, side, inputs[side], streams[side])))
    }

    /// The columns that a join compares, with that of its first input first.
    fn pairs(&self, join: usize, [outer, inner]: [usize; 2]) -> Vec<[Column; 2]> {
        let pairs = |text: Option<&str>| {
            let equalities = text.map(|text| Condition::new(text).equalities()).unwrap_or_default();
            equalities.into_iter().filter_map(|it| if let Equality::Columns(pair) = it { Some(pair) } else { None })
        };
        let operator = self.tree.operator(join);
        if operator.join().is_some_and(|join| !join.is_nested_loop) {
            let is_only_in = |column: &Column, input: usize, other: usize| {
                column.qualifier.is_some() && self.scan(column, input).is_some() && self.scan(column, other).is_none()
            };
            let is_reversed = |[a, b]: &[Column; 2]| is_only_in(a, inner, outer) && is_only_in(b, outer, inner);
            let ordered = |pair: [Column; 2]| if is_reversed(&pair) { swapped(pair) } else { pair };
            return pairs(operator.condition).take(MOST_COLUMNS).map(ordered).collect();
        }
        // A nested loop may pass its outer row's key down to the scan of its inner side.
        let scans = self.tree.chain(inner).map(|index| self.tree.operator(index));
        let scan = scans.take_while(|it| it.stream().is_none()).find(|it| it.kind == Kind::Scan);
        let passed = scan.into_iter().flat_map(|scan| [scan.index_condition, scan.filter]);
        let is_in_order = |[a, b]: &[Column; 2]| {
            a.qualifier.is_some() && self.scan(a, outer).is_some() && self.scan(b, inner).is_some()
        };
        let ordered = |pair: [Column; 2]| [pair.clone(), swapped(pair)].into_iter().find(is_in_order);
        [operator.join_filter]
            .into_iter()
            .chain(passed)
            .flat_map(pairs)
            .filter_map(ordered)
            .take(MOST_COLUMNS)
            .collect()
    }

    /// The scan under `input` that a column comes from.
    fn scan(&self, column: &Column, input: usize) -> Option<usize> {
        let end = self.tree.places[input].end;
        let Some(alias) = &column.qualifier else {
            let mut scans = self.scans.range(input..end).map(|(index, _)| *index);
            return scans.next().filter(|_| scans.next().is_none());
        };
        let scans = self.by_alias.get(alias)?;
        scans.get(scans.partition_point(|scan| *scan < input)).copied().filter(|scan| *scan < end)
    }

    fn key(&self, pairs: &[[Column; 2]], side: usize, input: usize, stream: Option<usize>) -> Key {
        let filters = stream.iter().flat_map(|stream| &self.tree.operator(*stream).skew_filters);
        let skewed: Vec<BTreeMap<_, _>> =
            filters.flat_map(|text| Condition::new(text).alternatives()).map(|it| constants(it).collect()).collect();
        let scans: Vec<_> = pairs.iter().map(|pair| self.scan(&pair[side], input)).collect();
        let (mut columns, mut filtered) = (Vec::new(), Vec::new());
        for (pair, scan) in pairs.iter().zip(&scans) {
            let Column { name, is_trimmed, is_computed, .. } = pair[side].clone();
            let filter = scan.and_then(|scan| self.scans[&scan].constants.get(&name));
            let tests = filter.into_iter().chain(skewed.iter().filter_map(|constants| constants.get(&name)));
            let mut tests = tests.map(|(column, constant)| type_against_constant(column, constant));
            let key_type = tests.find_map(|found| found).or_else(|| type_in_join(&pair[side], &pair[1 - side]));
            filtered.push(filter.filter(|(column, _)| !column.is_computed).and_then(|it| it.1.value.as_deref()));
            columns.push(KeyColumn { name, key_type: key_type.map(String::from), is_trimmed, is_computed });
        }
        let skew_key = |constants: &BTreeMap<String, (Column, Constant)>| {
            let values = columns.iter().map(|column| Some(constants.get(&column.name)?.1.value.as_deref()));
            // A filter names the column as the stream's input does, which may not be as the join does.
            let only = constants.values().next().filter(|_| constants.len() == 1);
            let only = only.filter(|(_, constant)| columns.len() == 1 || constant.value.is_none());
            let values = values.collect::<Option<Vec<_>>>().or_else(|| Some(vec![only?.1.value.as_deref()]));
            values.filter(|values| !values.is_empty()).map(|values| write(&values))
        };
        let scan = scans.first().copied().flatten().filter(|first| scans.iter().all(|scan| *scan == Some(*first)));
        let scan = if pairs.is_empty() { self.scan(&Column::default(), input) } else { scan };
        Key {
            scan,
            table: scan.and_then(|scan| self.scans[&scan].table.clone()),
            only_key: filtered.iter().all(Option::is_some).then(|| write(&filtered)).flatten(),
            skew_keys: skewed.iter().filter_map(skew_key).collect(),
            columns,
        }
    }
}

fn swapped([a, b]: [Column; 2]) -> [Column; 2] {
    [b, a]
}

fn constants(equalities: Vec<Equality>) -> impl Iterator<Item = (String, (Column, Constant))> {
    equalities.into_iter().filter_map(|equality| match equality {
        Equality::Constant(column, constant) => Some((column.name.clone(), (column, constant))),
        Equality::Columns(_) => None,
    })
}

/// A key as users write it. `None` is NULL.
fn write(values: &[Option<&str>]) -> Option<String> {
    match values {
        [value] => value.map(String::from),
        _ => values.iter().any(Option::is_some).then(|| write_row(values.iter().copied())),
    }
}

/// varchar has no `=` of its own, so it is always cast: to char against a char, and otherwise to text. A char is cast
/// only against text, where it looks like a varchar.
fn type_in_join(column: &Column, other: &Column) -> Option<&'static str> {
    let is_plain = |column: &Column| !column.is_trimmed && !column.is_computed;
    match (column.cast.as_deref(), other.cast.as_deref()) {
        _ if !is_plain(column) => None,
        (Some("bpchar"), None) => Some("varchar"),
        (None, Some("bpchar")) => Some("char"),
        (Some("text"), Some("text")) if is_plain(other) => Some("varchar"),
        (None, Some("text")) => Some("text"),
        _ => None,
    }
}

/// A literal takes the type of the column that it is compared with.
fn type_against_constant(column: &Column, constant: &Constant) -> Option<&'static str> {
    match (column.cast.as_deref(), constant.cast.as_deref()?) {
        _ if column.is_trimmed || column.is_computed => None,
        (None, "bpchar") => Some("char"),
        (None, "character") | (Some("bpchar"), _) => Some("varchar"),
        (None, "text") => Some("text"),
        (None, "uuid") => Some("uuid"),
        _ => None,
    }
}
