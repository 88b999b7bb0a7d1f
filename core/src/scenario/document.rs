//! A scenario as the user wrote it, comments included.

use std::sync::{Arc, OnceLock};

use toml_edit::DocumentMut;

use super::node::{line_at, syntax_problem};
use super::{FindSchema, Folded, Node, Patch, Root, Rows, Schema, patch};
use crate::base::{Path, Problem};

/// The text of a scenario file. It need not be valid until it is run or changed.
#[derive(Clone, Debug)]
pub struct Document {
    /// Imported rows stand in it as a short reference, so that changing it is cheap.
    text: String,
    rows: Option<Arc<Rows>>,
    find_schema: FindSchema,
    /// The parsed text, kept once a variant of the scenario has been asked for.
    template: Arc<OnceLock<Result<DocumentMut, Problem>>>,
}

impl Document {
    /// Changes one field, given as `PATH=VALUE`. An empty value removes the field.
    pub fn set(&mut self, assignment: &str) -> Result<(), Problem> {
        self.apply(&[Patch::parse(assignment)?])
    }

    /// The whole file, imported rows included.
    pub fn to_file(&self) -> String {
        Folded::unfold(&self.text, self.rows.as_deref().map(Rows::packed))
    }
}

#[doc(hidden)]
impl Document {
    pub(crate) fn with_schemas(text: String, rows: Option<Arc<Rows>>, find_schema: FindSchema) -> Self {
        Self { text, rows, find_schema, template: Arc::default() }
    }

    pub fn folded_text(&self) -> &str {
        &self.text
    }

    pub fn rows(&self) -> Option<&Arc<Rows>> {
        self.rows.as_ref()
    }

    pub fn parse(&self) -> Result<Root, Problem> {
        Root::new(Node::parse(&self.text)?, self.find_schema, self.rows.clone())
    }

    /// The same as parsing the changed document. No text is printed, and the text is parsed once for all calls.
    pub fn parse_after(&self, patches: &[Patch]) -> Result<Root, Problem> {
        let mut toml = self.template()?.clone();
        patch::apply(&mut toml, patches, self.schema()?)?;
        Root::new(Node::of(&toml), self.find_schema, self.rows.clone())
    }

    pub(crate) fn schema(&self) -> Result<Schema, Problem> {
        self.schema_of(self.template()?)
    }

    fn schema_of(&self, toml: &DocumentMut) -> Result<Schema, Problem> {
        (self.find_schema)(toml.get("kind").and_then(|kind| kind.as_str()))
    }

    fn template(&self) -> Result<&DocumentMut, Problem> {
        self.template.get_or_init(|| self.toml()).as_ref().map_err(Clone::clone)
    }

    fn toml(&self) -> Result<DocumentMut, Problem> {
        self.text.parse().map_err(|error| syntax_problem(&self.text, &error))
    }

    /// Makes all of the changes, or none.
    pub fn apply(&mut self, patches: &[Patch]) -> Result<(), Problem> {
        let mut toml = self.toml()?;
        let schema = self.schema_of(&toml)?;
        patch::apply(&mut toml, patches, schema)?;
        (self.text, self.template) = (toml.to_string(), Arc::default());
        Ok(())
    }

    pub fn changed(&self, patches: &[Patch]) -> Result<Self, Problem> {
        let mut changed = self.clone();
        if !patches.is_empty() {
            changed.apply(patches)?;
        }
        Ok(changed)
    }

    /// Gives a problem the line of its field, or of the nearest table that holds it.
    pub fn locate(&self, problem: Problem) -> Problem {
        let line = Node::parse(&self.text).ok().and_then(|root| root.nearest(&problem.path).offset);
        Problem { line: line.map(|offset| line_at(&self.text, offset)).or(problem.line), ..problem }
    }

    /// Locates a problem, and names the list items in its path. Labs count items, but people know them by name.
    pub(crate) fn place(&self, mut problem: Problem) -> Problem {
        if let Ok(root) = Node::parse(&self.text) {
            problem.path = root.named(&problem.path);
        }
        self.locate(problem)
    }

    /// Whether one field is, or lies inside, another, however the two paths pick list items.
    pub fn is_within(&self, inner: &Path, outer: &Path) -> bool {
        Node::parse(&self.text).is_ok_and(|root| root.named(inner).starts_with(&root.named(outer)))
    }

    pub(crate) fn written_at(&self, path: &Path) -> Option<String> {
        patch::written_at(&self.toml().ok()?, path)
    }

    /// Replaces the imported rows, and returns the reference that the text must hold.
    pub(crate) fn hold(&mut self, rows: Rows) -> String {
        self.rows.insert(Arc::new(rows)).reference()
    }
}
