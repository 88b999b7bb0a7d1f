//! A scenario: its text, the patches that change it, the fields that labs declare, and the datasets that it stores.
//!
//! A [`Document`] is text. Parsing it gives a [`Root`], a tree of [`Node`]s with its lab's [`Schema`]. This layer knows
//! no lab: whoever makes a document tells it how to find a schema.

mod datasets;
mod document;
pub(crate) mod embedded;
pub(crate) mod header;
mod node;
pub(crate) mod option;
mod patch;
mod root;
mod schema;

pub(crate) use datasets::{DatasetReader, DatasetWriter, Datasets};
pub use datasets::{Folded, Rows};
pub use document::Document;
pub use node::Node;
pub use patch::Patch;
pub use root::Root;
pub(crate) use root::{FindSchema, Schema};
pub use schema::{Choice, DesignChange, Field, Kind, Owner, Parameter, Place};
pub(crate) use schema::{
    Daily, Name, OrNone, Param, Reader, Scalar, Section, Stated, choice, choose, field, references, section, stated,
    unknown_field, values,
};

#[cfg(test)]
mod tests;
