//! A scenario's fields by their labels, and their values as numbers: what sweeps, grids and reports need of any field.

use super::{Field, Kind, Place, Scalar};
use crate::base::{BitRate, Bytes, EventRate, Lang, Message, Moment, Path, Share, SimTime, sort_by_key};
use crate::scenario::{Node, Root};

/// A sweep offers the fields of this many items of each list.
const MOST_ITEMS: usize = 20;

impl Field {
    /// The value in base units, if it is a quantity.
    pub(crate) fn number(&self, text: &str) -> Option<f64> {
        match self.kind {
            Kind::Count | Kind::Number => f64::parse(text).ok(),
            Kind::Share => Share::parse(text).ok().map(|share| share.0),
            Kind::Size => Bytes::parse(text).ok().map(|size| size.0 as f64),
            Kind::Rate => BitRate::parse(text).ok().map(|rate| rate.0 as f64),
            Kind::Duration | Kind::Moment => Moment::parse(text).ok().map(|time| time.0.seconds()),
            Kind::EventRate => EventRate::parse(text).ok().map(|rate| rate.0),
            _ => None,
        }
    }

    /// A number of base units as a scenario would hold it, in the manner of another value, if the field allows it.
    fn literal(&self, number: f64, like: &str) -> Option<String> {
        let bound = |text: Option<&str>| self.number(text?);
        let is_allowed =
            bound(self.least).is_none_or(|least| number >= least) && bound(self.most).is_none_or(|most| number <= most);
        let text = match self.kind {
            Kind::Count => (number.ceil() as u64).to_string(),
            Kind::Share => format!("{}%", (number * 1e8).round() / 1e6),
            Kind::Size => Message::of(&Bytes(number as u128)).get(Lang::En),
            Kind::Rate if like.ends_with("B/s") => Message::of(&Bytes(number as u128 / 8)).get(Lang::En) + "/s",
            Kind::Rate => BitRate(number as u64).literal(),
            Kind::Duration | Kind::Moment => SimTime::from_seconds(number).exact().get(Lang::En),
            Kind::EventRate => format!("{number}/s"),
            _ => number.to_string(),
        };
        (is_allowed && self.number(&text).is_some()).then_some(text)
    }

    /// Values to try in place of this one: each choice, or else these multiples of it.
    pub fn alternatives(&self, text: &str, factors: &[f64]) -> Vec<String> {
        let usual = match self.kind {
            Kind::Flag => return vec!["false".into(), "true".into()],
            Kind::Choice(choices) => return choices.iter().map(|choice| choice.word.into()).collect(),
            Kind::Count | Kind::Number | Kind::EventRate => 10.0,
            Kind::Share => 0.25,
            Kind::Size | Kind::Rate => 1e9,
            Kind::Duration | Kind::Moment if self.slider.is_some() => 3600.0,
            Kind::Duration | Kind::Moment => 1.0,
            _ => return Vec::new(),
        };
        let middle = self.number(text).filter(|number| *number > 0.0).unwrap_or(usual);
        let mut values: Vec<_> = factors.iter().filter_map(|factor| self.literal(middle * factor, text)).collect();
        values.dedup();
        values
    }

    /// A value in the reader's words. An empty one is the field left out.
    pub fn show(&self, text: &str) -> Message {
        match (self.kind, self.sides) {
            _ if text.is_empty() => Message::of(&self.absent),
            (Kind::Flag, Some((on, off))) => Message::of(if bool::parse(text) == Ok(true) { &on } else { &off }),
            (Kind::Flag, None) if bool::parse(text) == Ok(true) => say!("yes", "是"),
            (Kind::Flag, None) => say!("no", "否"),
            (Kind::Choice(choices), _) => choices
                .iter()
                .find(|choice| choice.word == text)
                .map_or(Message::of(text), |choice| Message::of(&choice.label)),
            (Kind::Duration, _) => SimTime::parse(text).map_or(Message::of(text), SimTime::exact),
            (Kind::Size, _) if text.parse::<u64>().is_ok() => {
                Bytes::parse(text).map_or(Message::of(text), |size| Message::of(&size))
            }
            _ => Message::of(text),
        }
    }
}

/// One field of one scenario.
#[derive(Clone)]
pub struct Parameter {
    pub path: Path,
    /// The labels and names that lead to it.
    pub label: Message,
    pub(crate) field: &'static Field,
}

impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.label) == (&other.path, &other.label)
    }
}

impl Parameter {
    pub(crate) fn at(root: &Root, path: &Path) -> Option<Self> {
        let (mut fields, mut here, mut label) = (root.schema.fields, Path::default(), None::<Message>);
        let (mut field, mut is_item) = (None::<&'static Field>, false);
        for segment in &path.0 {
            here = here.join(segment.clone());
            let step = match field.map(|field| field.kind) {
                Some(Kind::List(_)) if !std::mem::replace(&mut is_item, true) => {
                    let number = || format!("#{}", segment.word().parse::<usize>().map_or(0, |index| index + 1));
                    let item = root.find(&here);
                    let name = ["name", "to"]
                        .into_iter()
                        .find_map(|key| item?.get(key)?.scalar())
                        .map_or_else(number, Into::into);
                    label = Some(say!("{list} {name}", "{list} {name}", list = label?, name));
                    continue;
                }
                Some(Kind::Bounds) => (root.schema.figure_label)(&segment.word())?,
                _ => {
                    let next = fields.iter().find(|field| field.key == segment.word())?;
                    (field, fields, is_item) = (Some(next), next.children(), false);
                    next.label
                }
            };
            label = Some(
                label.map_or(Message::of(&step), |label| say!("{label} › {step}", "{label} › {step}", label, step)),
            );
        }
        Some(Self { path: path.clone(), label: label?, field: field? })
    }

    /// The fields that can be swept: the main ones, the ones that the scenario states, and the assumptions.
    pub fn all(root: &Root) -> Vec<Self> {
        let mut paths = Vec::new();
        collect(root, root.schema.fields, &Path::default(), &mut paths);
        sort_by_key(&mut paths, |(is_lesser, _)| *is_lesser);
        paths.iter().filter_map(|(_, path)| Self::at(root, &root.named(path))).collect()
    }

    /// Values to sweep, around the present one, with commas between.
    pub fn suggestion(&self, root: &Root) -> String {
        self.field.alternatives(&self.text(root), &[0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 4.0]).join(", ")
    }

    pub(crate) fn text(&self, root: &Root) -> String {
        self.field.text(root.find(&self.path))
    }
}

fn collect(root: &Root, fields: &'static [Field], table: &Path, paths: &mut Vec<(bool, Path)>) {
    for field in fields.iter().filter(|field| field.place != Place::Hidden && field.is_shown(root, table)) {
        let path = table.join(field.key);
        let node = root.find(&path);
        match field.kind {
            Kind::Table(fields) => collect(root, fields, &path, paths),
            Kind::List(fields) => {
                let count = node.and_then(Node::items).map_or(0, <[_]>::len).min(MOST_ITEMS);
                (0..count).for_each(|index| collect(root, fields, &path.join(index), paths));
            }
            _ if field.alternatives("", &[1.0, 0.1]).is_empty() => {}
            _ if field.place == Place::Main || node.is_some() || table.ends_in("assumptions") => {
                paths.push((
                    field.slider.is_none() || table.ends_in("goal") || (node.is_none() && field.default.is_none()),
                    path,
                ));
            }
            _ => {}
        }
    }
}

/// Every value that a scenario states. Items with names go by them, so that one added in the middle moves no other.
pub(crate) fn stated(node: &Node, path: &Path, take: &mut impl FnMut(&Path, String)) {
    let items = node.items().unwrap_or_default();
    let values: Option<Vec<_>> = items.iter().map(Node::scalar).collect();
    match (node.scalar(), node.entries(), values) {
        (Some(text), ..) => take(path, text.into()),
        (_, Some(entries), _) => entries.iter().for_each(|(key, node)| stated(node, &path.join(key.as_str()), take)),
        (.., Some(values)) if !values.is_empty() => take(path, values.join(", ")),
        _ => items.iter().enumerate().for_each(|(index, item)| {
            stated(item, &item.name().map_or(path.join(index), |name| path.join(name)), take)
        }),
    }
}
