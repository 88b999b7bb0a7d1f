//! A span as OTLP, Jaeger and Zipkin write it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::attributes::{Attributes, Key};
use super::words::hash;
use super::{Kind, RawSpan, SpanId};

/// Any JSON value as text, since exporters differ on what is a string. A list, an object or a null is empty.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scalar<'a>(pub Cow<'a, str>);

struct ScalarVisitor;

impl<'de> Visitor<'de> for ScalarVisitor {
    type Value = Cow<'de, str>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(text.to_owned().into())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(if flag { "true" } else { "false" }.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(itoa::Buffer::new().format(number).to_owned().into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(number.to_string().into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(number.to_string().into())
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok("".into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| "".into())
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_map(entries).map(|_| "".into())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Scalar<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor).map(Self)
    }
}

/// Reads it in two halves, which is several times quicker than `u128::from_str_radix`.
fn hexadecimal(text: &str) -> Option<u128> {
    let (high, low) = text.split_at_checked(text.len().saturating_sub(16))?;
    let high = if high.is_empty() { 0 } else { u64::from_str_radix(high, 16).ok()? };
    Some(u128::from(high) << 64 | u128::from(u64::from_str_radix(low, 16).ok()?))
}

impl Scalar<'_> {
    fn whole(&self) -> Option<u64> {
        self.0.split('.').next()?.parse().ok()
    }

    /// Reads hexadecimal or base64, which ends in `=` at these lengths. An id of 128 bits is folded into 64.
    fn id(&self) -> u64 {
        let text = &*self.0;
        let of_base64 = || Some(STANDARD.decode(text).ok()?.iter().fold(0, |id, byte| id << 8 | u128::from(*byte)));
        let id = hexadecimal(text).or_else(of_base64).unwrap_or_else(|| hash(text).into());
        id as u64 ^ ((id >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct OtlpAttribute<'a> {
    key: Scalar<'a>,
    value: Option<OtlpValue<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct OtlpValue<'a> {
    #[serde(rename = "stringValue", alias = "intValue", alias = "doubleValue", alias = "boolValue")]
    #[serde(alias = "string_value", alias = "int_value", alias = "double_value", alias = "bool_value")]
    value: Scalar<'a>,
}

fn otlp_attributes<'a>(list: &'a Option<Vec<OtlpAttribute>>) -> Attributes<'a> {
    list.iter().flatten().filter_map(|it| Some((&*it.key.0, &*it.value.as_ref()?.value.0))).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct OtlpResource<'a> {
    attributes: Option<Vec<OtlpAttribute<'a>>>,
}

impl OtlpResource<'_> {
    pub fn attributes(&self) -> Attributes<'_> {
        otlp_attributes(&self.attributes)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct OtlpSpan<'a> {
    #[serde(alias = "trace_id")]
    trace_id: Scalar<'a>,
    #[serde(alias = "span_id")]
    span_id: Scalar<'a>,
    #[serde(alias = "parent_span_id")]
    parent_span_id: Scalar<'a>,
    #[serde(alias = "trace_state")]
    trace_state: Scalar<'a>,
    name: Scalar<'a>,
    kind: Scalar<'a>,
    #[serde(alias = "start_time_unix_nano")]
    start_time_unix_nano: Scalar<'a>,
    #[serde(alias = "end_time_unix_nano")]
    end_time_unix_nano: Scalar<'a>,
    attributes: Option<Vec<OtlpAttribute<'a>>>,
    links: Option<Vec<Reference<'a>>>,
    status: Option<OtlpStatus<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct OtlpStatus<'a> {
    code: Scalar<'a>,
}

/// OTLP's link, or Jaeger's reference.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Reference<'a> {
    ref_type: Scalar<'a>,
    #[serde(alias = "trace_id", alias = "traceID")]
    trace_id: Scalar<'a>,
    #[serde(alias = "span_id", alias = "spanID")]
    span_id: Scalar<'a>,
}

impl Reference<'_> {
    fn id(&self) -> SpanId {
        SpanId { trace: self.trace_id.id(), span: self.span_id.id() }
    }
}

impl OtlpSpan<'_> {
    pub fn raw(&self) -> RawSpan<'_> {
        let (start, end) = (self.start_time_unix_nano.whole(), self.end_time_unix_nano.whole());
        let is_error = |status: &OtlpStatus| matches!(&*status.code.0, "2" | "STATUS_CODE_ERROR" | "ERROR" | "Error");
        RawSpan {
            id: SpanId { trace: self.trace_id.id(), span: self.span_id.id() },
            parent: self.parent_span_id.id(),
            link: self.links.iter().flatten().next().map(Reference::id),
            links: self.links.iter().flatten().count(),
            name: &self.name.0,
            kind: Kind::of(&self.kind.0),
            start: start.map(|nanoseconds| nanoseconds / 1000),
            duration: start.zip(end).and_then(|(start, end)| Some(end.checked_sub(start)? / 1000)),
            has_error_status: self.status.as_ref().is_some_and(is_error),
            attributes: otlp_attributes(&self.attributes).or(Key::TraceState, &self.trace_state.0),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct JaegerTag<'a> {
    key: Scalar<'a>,
    value: Scalar<'a>,
}

fn jaeger_attributes<'a>(tags: &'a Option<Vec<JaegerTag>>) -> Attributes<'a> {
    tags.iter().flatten().map(|tag| (&*tag.key.0, &*tag.value.0)).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct JaegerProcess<'a> {
    service_name: Scalar<'a>,
    tags: Option<Vec<JaegerTag<'a>>>,
}

impl JaegerProcess<'_> {
    pub fn attributes(&self) -> Attributes<'_> {
        jaeger_attributes(&self.tags).or(Key::Service, &self.service_name.0)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct JaegerSpan<'a> {
    #[serde(rename = "traceID")]
    trace_id: Scalar<'a>,
    #[serde(rename = "spanID")]
    span_id: Scalar<'a>,
    #[serde(rename = "parentSpanID")]
    parent_span_id: Scalar<'a>,
    operation_name: Scalar<'a>,
    references: Option<Vec<Reference<'a>>>,
    start_time: Scalar<'a>,
    duration: Scalar<'a>,
    tags: Option<Vec<JaegerTag<'a>>>,
    #[serde(rename = "processID")]
    pub process_id: Scalar<'a>,
    pub process: Option<JaegerProcess<'a>>,
}

impl JaegerSpan<'_> {
    pub fn raw(&self) -> RawSpan<'_> {
        let (trace, attributes) = (self.trace_id.id(), jaeger_attributes(&self.tags));
        let references = || self.references.iter().flatten();
        let parent = references()
            .filter(|it| it.trace_id == self.trace_id || it.trace_id.id() == trace)
            .min_by_key(|it| it.ref_type.0 != "CHILD_OF");
        RawSpan {
            id: SpanId { trace, span: self.span_id.id() },
            parent: parent.map_or(&self.parent_span_id, |parent| &parent.span_id).id(),
            link: references().find(|it| it.ref_type.0 != "CHILD_OF").map(Reference::id),
            links: references().filter(|it| it.ref_type.0 != "CHILD_OF").count(),
            name: &self.operation_name.0,
            kind: Kind::of(attributes.get(Key::Kind).unwrap_or_default()),
            start: self.start_time.whole(),
            duration: self.duration.whole(),
            has_error_status: false,
            attributes,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ZipkinEndpoint<'a> {
    service_name: Scalar<'a>,
    ipv4: Scalar<'a>,
    port: Scalar<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct ZipkinSpan<'a> {
    trace_id: Scalar<'a>,
    id: Scalar<'a>,
    parent_id: Scalar<'a>,
    name: Scalar<'a>,
    kind: Scalar<'a>,
    timestamp: Scalar<'a>,
    duration: Scalar<'a>,
    local_endpoint: Option<ZipkinEndpoint<'a>>,
    remote_endpoint: Option<ZipkinEndpoint<'a>>,
    tags: Option<BTreeMap<Scalar<'a>, Scalar<'a>>>,
    /// Only version 1 of the format has these.
    pub binary_annotations: Option<IgnoredAny>,
}

impl ZipkinSpan<'_> {
    /// Its attributes describe its process too.
    pub fn raw(&self) -> RawSpan<'_> {
        let mut attributes: Attributes = self.tags.iter().flatten().map(|(key, value)| (&*key.0, &*value.0)).collect();
        if let Some(local) = &self.local_endpoint {
            attributes = attributes.or(Key::Service, &local.service_name.0).or(Key::Instance, &local.ipv4.0);
        }
        if let Some(remote) = &self.remote_endpoint {
            // Exporters of OpenTelemetry copy the host into this name when the span names no service.
            if attributes.get(Key::Host).is_none() {
                attributes = attributes.or(Key::PeerService, &remote.service_name.0);
            }
            attributes = attributes.or(Key::Host, &remote.ipv4.0).or(Key::Port, &remote.port.0);
        }
        let kind = Kind::of(&self.kind.0);
        let is_instant = matches!(kind, Kind::Producer | Kind::Consumer);
        RawSpan {
            id: SpanId { trace: self.trace_id.id(), span: self.id.id() },
            parent: self.parent_id.id(),
            link: None,
            links: 0,
            name: &self.name.0,
            kind,
            start: self.timestamp.whole(),
            duration: self.duration.whole().or(is_instant.then_some(0)),
            has_error_status: false,
            attributes,
        }
    }
}
