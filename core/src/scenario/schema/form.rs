//! What a form shows for a declared field. It lives here so that view code holds no arithmetic.

use super::{Field, Kind, Scalar, choose};
use crate::base::{BitRate, Bytes, Lang, Localize, Message, Moment, Path, SimTime, Text};
use crate::scenario::{Node, Patch, Root};

impl Field {
    pub fn children(&self) -> &'static [Self] {
        match self.kind {
            Kind::Table(fields) | Kind::List(fields) => fields,
            _ => &[],
        }
    }

    pub(crate) fn is_one_value(&self) -> bool {
        !matches!(self.kind, Kind::Table(_) | Kind::List(_) | Kind::Bounds)
    }

    /// Whether the field belongs in this table, given what its siblings hold.
    pub(crate) fn applies_in(&self, table: &Node) -> bool {
        self.only_when.is_none_or(|(sibling, words)| {
            table.get(sibling).and_then(Node::scalar).is_some_and(|word| words.contains(&word))
        })
    }

    /// Whether the form shows the field in the table at this path. One that no longer applies stays in view while it has
    /// a value, so that it can be cleared.
    pub fn is_shown(&self, root: &Root, table: &Path) -> bool {
        let holds = |(path, word): (&str, &str)| {
            let path = Path::of(path);
            let key = path.0.last()?.word();
            let field = fields_at(root.schema.fields, &path.parent()).iter().find(|field| field.key == key)?;
            Some(field.text(root.find(&path)) == word)
        };
        let table = root.find(table).unwrap_or(Node::EMPTY);
        self.shown_when.and_then(holds).unwrap_or(true) && (self.applies_in(table) || table.get(self.key).is_some())
    }

    pub fn is_always_shown(&self) -> bool {
        self.only_when.is_none() && self.shown_when.is_none()
    }

    /// The text for the field's box.
    pub fn text(&self, node: Option<&Node>) -> String {
        let Some(items) = node.and_then(Node::items) else {
            return node.and_then(Node::scalar).or(self.default).unwrap_or_default().into();
        };
        let is_plain =
            |text: &str| !text.is_empty() && text == text.trim() && !text.contains([',', '，', '"', '\'', '[']);
        let items: Vec<_> = items.iter().filter_map(Node::scalar).collect();
        if items.iter().all(|item| is_plain(item)) {
            items.join(", ")
        } else {
            toml_edit::Value::from_iter(items).to_string()
        }
    }

    /// The changes that entering this text makes. They also clear the siblings that can no longer stand.
    pub fn typed(&self, root: &Root, path: &Path, text: &str) -> Vec<Patch> {
        let text = if self.is_verbatim { text } else { text.trim() };
        let mut patches = vec![match self.kind {
            _ if text.is_empty() => Patch::remove(path.clone()),
            Kind::Text => Patch::set_text(path.clone(), text),
            _ => Patch::set(path.clone(), text),
        }];
        let table = path.parent();
        let siblings = fields_at(root.schema.fields, &table);
        let is_cleared =
            |sibling: &&Self| sibling.only_when.is_some_and(|(key, words)| key == self.key && !words.contains(&text));
        patches.extend(siblings.iter().filter(is_cleared).map(|sibling| Patch::remove(table.join(sibling.key))));
        patches.extend(
            self.excludes.iter().filter(|_| !text.is_empty()).map(|sibling| Patch::remove(table.join(*sibling))),
        );
        patches
    }

    /// Whether an import has left the field at this path for the user to confirm.
    pub fn is_unconfirmed(&self, root: &Node, path: &Path) -> bool {
        self.needs_confirming && root.find(path).is_none() && root.find(&path.parent().join("observed")).is_some()
    }

    /// Why the field at this path has no effect just now, if it has none.
    pub fn ignored(&self, root: &Root, path: &Path) -> Option<Text> {
        let (sibling, why) = self.ignored_when?;
        bool::parse(root.find(&path.parent().join(sibling))?.scalar()?).ok()?.then_some(why)
    }

    /// The values at which the slider stops, if it has one. An empty last stop leaves the field out.
    pub fn stops(&self) -> Vec<String> {
        let Some((from, to)) = self.slider else { return Vec::new() };
        let ladder: Vec<_> = match self.kind {
            Kind::Rate => (6..14)
                .flat_map(|power| {
                    [10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80].map(|step| BitRate(step * 10u64.pow(power)).literal())
                })
                .collect(),
            Kind::EventRate => (0..6)
                .flat_map(|power| [10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80].map(|step| step * 10u64.pow(power)))
                .filter(|tenths| tenths % 10 == 0)
                .map(|tenths| format!("{}/s", tenths / 10))
                .collect(),
            Kind::Count => {
                (0..17).flat_map(|power| [2, 3].map(|step| ((step << power) / 2).to_string())).skip(1).collect()
            }
            _ => SimTime::usual().map(|time| time.exact().get(Lang::En)).collect(),
        };
        let within = |stop: &String| (self.number(from)..=self.number(to)).contains(&self.number(stop));
        let may_be_absent = !self.required && self.default.is_none() && self.excludes.is_empty();
        ladder.into_iter().filter(within).chain(may_be_absent.then(String::new)).collect()
    }

    /// The index of the stop nearest to `text`, if that is a value.
    pub fn nearest_stop(&self, stops: &[String], text: &str) -> Option<usize> {
        if text.is_empty() {
            return stops.iter().position(String::is_empty);
        }
        let amount = self.number(text)?;
        let distances = stops
            .iter()
            .enumerate()
            .filter_map(|(index, stop)| Some(((self.number(stop)? - amount).abs().to_bits(), index)));
        distances.min().map(|nearest| nearest.1)
    }

    /// Whether the field at this path belongs to a kind of system that the vendor's name for it does not fit.
    pub fn is_another_vendors(&self, root: &Root, path: &Path) -> bool {
        let holds = |(sibling, word)| root.find(&path.parent().join(sibling)).and_then(Node::scalar) == Some(word);
        self.setting_unless.is_some_and(holds)
    }

    /// The value as the vendor's console takes it, or a rate in bytes.
    pub fn note(&self, text: &str) -> Option<Message> {
        let value = match self.kind {
            Kind::Rate => return BitRate::parse(text).ok()?.in_bytes(),
            Kind::Choice(choices) if !self.notes.is_empty() => {
                return Some(Message::of(&self.notes[choose(choices, text).ok()?]));
            }
            Kind::Duration | Kind::Moment if text.parse().is_ok_and(|number: f64| number > 0.0) => {
                return Some(say!(
                    "With no unit, this is read as {time}.",
                    "未写单位，按 {time}计。",
                    time = SimTime::parse(text).ok()?
                ));
            }
            Kind::Duration => SimTime::parse(text).ok()?.seconds().to_string(),
            _ => Some(text).filter(|text| !text.is_empty())?.into(),
        };
        Some(Message::of(&format!("{}={value}", self.setting?)))
    }

    /// A list, one of its items or a table, in one line: "1 TB, every 10 min".
    pub fn summary(&self, node: Option<&Node>, lang: Lang) -> String {
        let item = node.unwrap_or(Node::EMPTY);
        if let (Kind::List(_), Some(count)) = (self.kind, node.map_or(Some(0), |node| node.items().map(<[_]>::len))) {
            return if count == 0 { self.absent.localize(lang) } else { count.localize(lang) };
        }
        let parts = self.children().iter().filter_map(|field| {
            let node = item.get(field.key).or(field.sides.map(|_| Node::EMPTY))?;
            if let Kind::Table(_) = field.kind {
                return Some(field.summary(Some(node), lang));
            }
            let text = field.text(Some(node));
            let value = match field.kind {
                Kind::Flag => match (bool::parse(&text).ok()?, field.sides) {
                    (flag, Some((on, off))) => if flag { on } else { off }.localize(lang),
                    (flag, None) => flag.then(String::new)?,
                },
                Kind::Count => u128::from(u64::parse(&text).ok()?).localize(lang),
                Kind::Size => Bytes::parse(&text).ok()?.localize(lang),
                Kind::Duration => SimTime::parse(&text).ok()?.localize(lang),
                Kind::Moment => Moment::parse(&text).ok()?.localize(lang),
                Kind::Choice(choices) => choices.iter().find(|choice| choice.word == text)?.label.localize(lang),
                _ => text,
            };
            Some(field.brief?.get(lang).replace("{}", &value))
        });
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(Text(", ", "，").get(lang))
    }

    pub fn add_item(&self, root: &Root, path: &Path) -> Option<Patch> {
        let items = root.find(path).and_then(Node::items).unwrap_or_default();
        let is_free =
            |number: &usize| items.iter().filter_map(Node::name).all(|name| !name.ends_with(&format!("_{number}")));
        let number = (items.len() + 1..).find(is_free)?;
        let owner = root.find(&path.parent()).and_then(Node::name);
        let other = self.children().iter().flat_map(|field| field.names(root)).find(|name| Some(*name) != owner);
        let item = self.fresh?.1.replace('#', &number.to_string());
        Some(Patch::set(
            path.join(items.len()),
            item.replace('@', &toml_edit::Value::from(other.unwrap_or_default()).to_string()),
        ))
    }
}

/// The fields of the table at a path. The segments that pick list items name no field, and are passed over.
fn fields_at(root: &'static [Field], path: &Path) -> &'static [Field] {
    path.0.iter().fold(root, |fields, segment| {
        fields.iter().find(|field| field.key == segment.word()).map_or(fields, Field::children)
    })
}
