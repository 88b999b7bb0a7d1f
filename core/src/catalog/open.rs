//! Opening a scenario of any lab.

use std::sync::Arc;

use super::Lab;
use crate::base::{Problem, encoding};
use crate::scenario::{Document, Node, Root, Rows, Schema, embedded, header};

impl Document {
    /// Takes the text of a scenario file.
    pub fn new(file: &str) -> Self {
        let (text, rows) = Rows::fold(file);
        Self::from_folded(text, rows)
    }

    /// Takes a scenario file in UTF-8, UTF-16 or GBK, or an HTML report, which holds its scenario.
    pub fn from_bytes(file: &[u8]) -> Result<Self, Problem> {
        let text = encoding::decode(file)?;
        Ok(if embedded::is_page(&text) { Self::new(&embedded::open(&text)?) } else { Self::new(&text) })
    }

    #[doc(hidden)]
    pub fn from_folded(text: String, rows: Option<Arc<Rows>>) -> Self {
        Self::with_schemas(text, rows, find_schema)
    }
}

fn find_schema(kind: Option<&str>) -> Result<Schema, Problem> {
    Lab::named(kind).map(Lab::schema)
}

impl Lab {
    /// The lab of a scenario whose format is known. Unlike a [`Root`], this links no lab's fields.
    pub fn of(scenario: &Node) -> Option<Self> {
        header::check_format(scenario).and_then(|()| Self::named(scenario.get("kind").and_then(Node::scalar))).ok()
    }

    /// The lab that a text names. Each line is read alone, so a mistake elsewhere in the text does not hide it.
    pub fn named_in(text: &str) -> Option<Self> {
        let mut lines = text.lines().filter(|line| line.contains("kind"));
        lines.find_map(|line| Self::named(Node::parse(line).ok()?.get("kind")?.scalar()).ok())
    }
}

impl Root {
    /// Parses a folded text, for its settings alone.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        Self::of(Node::parse(text)?)
    }

    /// The same, for a text that is parsed already.
    pub fn of(scenario: Node) -> Result<Self, Problem> {
        Self::new(scenario, find_schema, None)
    }

    pub fn lab(&self) -> Lab {
        Lab::named(Some(self.schema.kind)).expect("each schema is a lab's")
    }
}
