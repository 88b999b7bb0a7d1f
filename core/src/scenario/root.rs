//! A parsed scenario, with the declarations of its lab.

use std::ops::Deref;
use std::sync::Arc;

use super::{Datasets, Field, Node, Patch, Rows, header};
use crate::base::{Problem, Text};

/// What this layer knows of a lab.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schema {
    /// The value of `kind` in its scenarios.
    pub kind: &'static str,
    pub fields: &'static [Field],
    /// A goal names figures where other tables name fields.
    pub figure_label: fn(&str) -> Option<Text>,
}

/// Gives the schema for a scenario's `kind`, or says why there is none.
pub(crate) type FindSchema = fn(Option<&str>) -> Result<Schema, Problem>;

/// The top table of a scenario whose format and lab are known. Its other fields are not checked yet.
#[derive(Clone, Debug)]
pub struct Root {
    node: Node,
    pub(crate) schema: Schema,
    rows: Option<Arc<Rows>>,
}

impl Root {
    pub(crate) fn new(node: Node, find_schema: FindSchema, rows: Option<Arc<Rows>>) -> Result<Self, Problem> {
        header::check_format(&node)?;
        Ok(Self { schema: find_schema(node.get("kind").and_then(Node::scalar))?, node, rows })
    }

    /// A copy with changes that set or remove fields of tables. Their paths are not checked.
    pub(crate) fn with_values(&self, changes: &[Patch]) -> Self {
        let mut changed = self.clone();
        changes.iter().for_each(|change| changed.node.put(&change.path.0, change.value.as_deref()));
        changed
    }

    /// The imported data that `reference`, the value of `imported.rows`, stands for.
    pub(crate) fn datasets<T: Datasets>(&self, reference: &str) -> Result<Arc<T>, Problem> {
        // The page holds an example as it is written, with no rows beside it.
        if let (_, Some(rows)) = Rows::fold(reference) {
            return rows.unpack();
        }
        self.rows.as_ref().filter(|rows| rows.reference() == reference).ok_or_else(Rows::damaged)?.unpack()
    }
}

impl Deref for Root {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

/// The text decides the schema, and names the rows by their hash.
impl PartialEq for Root {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}
