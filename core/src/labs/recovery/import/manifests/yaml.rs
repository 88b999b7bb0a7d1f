//! The documents of a YAML or JSON file as one kind of tree, within limits that aliases cannot get round.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::base::{Problem, limits};
use crate::import::table::in_file;
use crate::labs::recovery::import::files::broken;

/// Text counts as one more value for each so many bytes.
const BYTES_PER_VALUE: usize = 32;

/// Looks into a tree in which anything may be missing.
pub(super) trait Tree {
    fn items(&self) -> &[Value];
    fn text(&self) -> &str;
    fn number(&self) -> Option<u64>;
}

impl Tree for Value {
    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn number(&self) -> Option<u64> {
        self.as_u64().or_else(|| self.text().parse().ok())
    }
}

pub(super) fn documents(name: &str, text: &str) -> Result<Vec<Value>, Problem> {
    let start = text.trim_start();
    if start.starts_with(['{', '[']) && !start.starts_with("{{") {
        return serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().map_err(|error| {
            if error.is_eof() {
                return broken(name, &std::io::ErrorKind::UnexpectedEof.into());
            }
            problem!(
                "Line {line} of {name} is not valid JSON.",
                "{name} 的第 {line} 行不是有效的 JSON。",
                line = error.line(),
                name
            )
        });
    }
    let (mut parser, mut builder) = (Parser::new_from_str(text), Builder::default());
    let invalid = |line: usize, cause: &str| match text.contains("{{") && has_actions(text) {
        true => not_rendered(name),
        false => problem!(
            "Line {line} of {name} is not valid YAML ({cause}).",
            "{name} 的第 {line} 行不是有效的 YAML（{cause}）。",
            line,
            name,
            cause
        ),
    };
    loop {
        match parser.next_token().map_err(|error| invalid(error.marker().line(), error.info()))? {
            (Event::StreamEnd, _) => return Ok(builder.documents),
            (event, place) => builder.take(event).map_err(|fault| match fault {
                Fault::Limit(problem) => in_file(name, problem),
                Fault::Shape(cause) => invalid(place.line(), cause),
            })?,
        }
    }
}

/// Whether a Go template's action stands where a key or a value should.
fn has_actions(text: &str) -> bool {
    text.lines().any(|line| line.trim_start_matches([' ', '-']).starts_with("{{") || line.contains(": {{"))
}

pub(super) fn not_rendered(name: &str) -> Problem {
    problem!("{name} is a template whose values are not filled in.", "{name} 是尚未渲染的模板。", name).hint(say!(
        "Import the output of helm template, or of kubectl get -o yaml.",
        "请导入 helm template 或 kubectl get -o yaml 的输出。"
    ))
}

enum Fault {
    Limit(Problem),
    Shape(&'static str),
}

/// A value, with the number of values in it and its levels of nesting.
#[derive(Clone)]
struct Measured {
    value: Value,
    size: usize,
    depth: usize,
}

struct Open {
    collection: Measured,
    anchor: usize,
    /// The key whose value comes next.
    key: Option<String>,
}

#[derive(Default)]
struct Builder {
    documents: Vec<Value>,
    open: Vec<Open>,
    anchors: BTreeMap<usize, Measured>,
    /// The size of all that was made or copied.
    spent: usize,
}

impl Builder {
    fn take(&mut self, event: Event) -> Result<(), Fault> {
        match event {
            Event::SequenceStart(anchor, _) => self.begin(Value::Array(Vec::new()), anchor),
            Event::MappingStart(anchor, _) => self.begin(Value::Object(Map::new()), anchor),
            Event::SequenceEnd | Event::MappingEnd => {
                self.open.pop().map_or(Ok(()), |open| self.place(open.collection, open.anchor))
            }
            Event::Scalar(text, style, anchor, _) => {
                let size = 1 + text.len() / BYTES_PER_VALUE;
                let is_null = style == TScalarStyle::Plain && matches!(text.as_str(), "" | "~" | "null");
                self.spend(size)?;
                self.place(Measured { value: if is_null { Value::Null } else { text.into() }, size, depth: 0 }, anchor)
            }
            Event::Alias(anchor) => {
                let size = self.anchors.get(&anchor).ok_or(Fault::Shape("an alias within its own anchor"))?.size;
                self.spend(size)?;
                self.place(self.anchors[&anchor].clone(), 0)
            }
            _ => Ok(()),
        }
    }

    fn spend(&mut self, size: usize) -> Result<(), Fault> {
        self.spent += size;
        limits::YAML_VALUES.check(self.spent as f64).map_err(Fault::Limit)
    }

    fn begin(&mut self, value: Value, anchor: usize) -> Result<(), Fault> {
        // A map takes far more memory than a scalar, however few entries it has.
        let size = if value.is_object() { 4 } else { 1 };
        self.open.push(Open { collection: Measured { value, size, depth: 1 }, anchor, key: None });
        limits::NESTING.check(self.open.len() as f64).map_err(Fault::Limit)?;
        self.spend(size)
    }

    fn place(&mut self, item: Measured, anchor: usize) -> Result<(), Fault> {
        limits::NESTING.check((self.open.len() + item.depth) as f64).map_err(Fault::Limit)?;
        if anchor > 0 {
            self.spend(item.size)?;
            self.anchors.insert(anchor, item.clone());
        }
        let Some(Open { collection, key, .. }) = self.open.last_mut() else {
            self.documents.push(item.value);
            return Ok(());
        };
        (collection.size, collection.depth) = (collection.size + item.size, collection.depth.max(item.depth + 1));
        match (&mut collection.value, key.take()) {
            (Value::Array(items), _) => items.push(item.value),
            (Value::Object(entries), Some(key)) if key == "<<" => {
                let maps = if let Value::Array(maps) = item.value { maps } else { vec![item.value] };
                let merged =
                    maps.into_iter().filter_map(|map| if let Value::Object(map) = map { Some(map) } else { None });
                merged.flatten().for_each(|(key, value)| _ = entries.entry(key).or_insert(value));
            }
            (Value::Object(entries), Some(key)) => drop(entries.insert(key, item.value)),
            _ if item.depth > 0 => return Err(Fault::Shape("a key that is not text")),
            _ => *key = Some(item.value.text().into()),
        }
        Ok(())
    }
}
