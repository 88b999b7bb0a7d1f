//! The parts of JSON reports that all labs share.

use serde::{Serialize, Serializer};

use super::{Finding, Severity, Summary, Value};
use crate::base::Lang;
use crate::scenario::Patch;

/// A further result that a JSON report can hold, under a key of its own.
pub trait Appendix {
    const KEY: &str;

    fn json(&self, lang: Lang) -> impl Serialize;
}

/// Serializes a value bare, as JSON reports hold it.
pub(crate) struct Plain<'a>(pub &'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => serializer.serialize_none(),
            Value::Flag(flag) => serializer.serialize_bool(*flag),
            Value::Count(count) => serializer.serialize_u128(*count),
            Value::Counts(counts) => counts.serialize(serializer),
            Value::Number(number) | Value::Money(number, _) => serializer.serialize_f64(*number),
            Value::Word(word) => serializer.serialize_str(word),
        }
    }
}

/// Serializes a summary as one flat object.
pub(crate) struct Flat<'a>(pub &'a Summary);

impl Serialize for Flat<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.0.iter().map(|(name, value)| (name, Plain(value))))
    }
}

#[derive(Serialize)]
pub(crate) struct JsonFinding<'a> {
    code: &'a str,
    severity: Severity,
    message: String,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix_label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Vec<JsonChange<'a>>>,
}

#[derive(Serialize)]
pub(crate) struct JsonChange<'a> {
    path: String,
    /// The value as `--set` takes it. An empty one removes the field.
    value: &'a str,
}

impl<'a> From<&'a Patch> for JsonChange<'a> {
    fn from(change: &'a Patch) -> Self {
        Self { path: change.path.to_string(), value: change.value.as_deref().unwrap_or_default() }
    }
}

impl<'a> JsonFinding<'a> {
    pub fn new(finding: &'a Finding, lang: Lang) -> Self {
        let fix = finding.fix.as_ref();
        Self {
            code: &finding.code,
            severity: finding.severity,
            message: finding.message.get(lang),
            path: finding.path.to_string(),
            fix_label: fix.map(|fix| fix.label.get(lang)),
            fix: fix.map(|fix| fix.changes.iter().map(Into::into).collect()),
        }
    }
}
