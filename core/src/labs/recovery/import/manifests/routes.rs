//! Timeouts and retries from Istio's VirtualService and the Gateway API's HTTPRoute.

use std::collections::BTreeSet;

use serde_json::Value;
use toml_edit::InlineTable;

use super::Cluster;
use super::matching::{Component, Match};
use super::workload::selects;
use super::yaml::Tree;
use crate::base::{Path, SimTime};
use crate::labs::recovery::import::draft::set;
use crate::labs::recovery::scenario::Role;
use crate::scenario::{Node, Patch};

/// One rule of a route. The first that fits a call applies.
struct Rule<'a> {
    route: &'a str,
    /// The components that it sends requests to.
    targets: Vec<&'a str>,
    /// Whether it governs calls within the mesh, and requests that come in through a gateway.
    is_for_mesh: bool,
    is_for_gateway: bool,
    /// It fits a request that meets any of these, and every request if there are none.
    conditions: Vec<Condition<'a>>,
    /// For all attempts together, and for each.
    deadline: Option<&'a str>,
    timeout: Option<&'a str>,
    retry: Option<InlineTable>,
}

struct Condition<'a> {
    method: &'a str,
    exact: &'a str,
    prefix: &'a str,
    /// It asks about something that the model does not know, such as a header.
    is_unknown: bool,
}

impl Condition<'_> {
    fn holds(&self, endpoint: &str) -> bool {
        // gRPC's paths are its procedures' names.
        let (method, path) =
            endpoint.split_once(' ').map_or(("POST", format!("/{endpoint}")), |it| (it.0, it.1.into()));
        let has_path = path.starts_with(self.prefix) && (self.exact.is_empty() || path == self.exact);
        !self.is_unknown && has_path && (self.method.is_empty() || self.method == method)
    }
}

/// A time of zero switches a timeout off.
fn duration(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| SimTime::parse(text).is_ok_and(|time| time > SimTime::ZERO))
}

/// Both kinds count the retries, and the scenario counts the first attempt too.
fn retry(retries: &Value, on: &str, delay: &Value) -> Option<InlineTable> {
    let mut table = InlineTable::from_iter([("preset", "envoy")]);
    table.insert("attempts", (retries.number().filter(|retries| *retries > 0)?.min(999) as i64 + 1).into());
    set(&mut table, "delay", duration(delay));
    table.insert("on", on.into());
    Some(table)
}

fn has_other_keys(condition: &Value, known: &[&str]) -> bool {
    condition.as_object().is_some_and(|fields| fields.keys().any(|key| !known.contains(&key.as_str())))
}

struct Resolver<'a> {
    cluster: &'a Cluster,
    components: &'a [Component<'a>],
    matches: &'a [Match<'a>],
}

impl<'a> Resolver<'a> {
    /// The component behind a Service: the one whose pods it selects, or else the one of the same name.
    fn target(&self, host: &'a str, namespace: &str) -> Option<&'a str> {
        let (name, rest) = host.split_once('.').unwrap_or((host, namespace));
        let service = self.cluster.find("Service", name, rest.split('.').next().unwrap_or(rest));
        let is_selected = |found: &&Match| {
            let picks =
                |service: &Value| found.workloads.iter().any(|it| selects(&service["spec"]["selector"], it.labels));
            found.component.role == Role::Service && service.is_some_and(picks)
        };
        let named = |name: &str| self.components.iter().find(|component| component.name == name);
        let selected = self.matches.iter().find(is_selected).map(|found| found.component);
        let is_in_cluster = !rest.contains('.') || rest.contains(".svc");
        selected
            .or_else(|| named(host))
            .or_else(|| named(name).filter(|_| is_in_cluster))
            .map(|component| component.name)
    }

    fn istio(&self, route: &'a Value, rule: &'a Value) -> Rule<'a> {
        let (gateways, retries) = (route["spec"]["gateways"].items(), &rule["retries"]);
        let causes = || retries["retryOn"].text().split(',').map(str::trim);
        let on = match () {
            () if causes().any(|cause| cause.starts_with('5') || cause == "gateway-error") => "transient",
            () if causes().any(|cause| cause == "reset") => "no-answer",
            () => "connect",
        };
        let condition = |it: &'a Value| {
            let uri = if rule["rewrite"]["uri"].is_null() { &it["uri"] } else { &Value::Null };
            let is_unknown = has_other_keys(it, &["name", "uri", "method", "port"]) || !uri["regex"].is_null();
            Condition {
                method: it["method"]["exact"].text(),
                exact: uri["exact"].text(),
                prefix: uri["prefix"].text(),
                is_unknown,
            }
        };
        let target =
            |it: &'a Value| self.target(it["destination"]["host"].text(), route["metadata"]["namespace"].text());
        Rule {
            route: route["metadata"]["name"].text(),
            targets: rule["route"].items().iter().filter_map(target).collect(),
            is_for_mesh: gateways.is_empty() || gateways.iter().any(|gateway| gateway == "mesh"),
            is_for_gateway: gateways.iter().any(|gateway| gateway != "mesh"),
            conditions: rule["match"].items().iter().map(condition).collect(),
            deadline: duration(&rule["timeout"]),
            timeout: duration(&retries["perTryTimeout"]),
            retry: retry(&retries["attempts"], on, &retries["backoff"]),
        }
    }

    fn gateway(&self, route: &'a Value, rule: &'a Value) -> Rule<'a> {
        let (parents, retries) = (route["spec"]["parentRefs"].items(), &rule["retry"]);
        let is_rewritten = rule["filters"].items().iter().any(|filter| !filter["urlRewrite"]["path"].is_null());
        let condition = |it: &'a Value| {
            let path = if is_rewritten { &Value::Null } else { &it["path"] };
            let (exact, prefix) =
                if path["type"] == "Exact" { (path["value"].text(), "") } else { ("", path["value"].text()) };
            let is_unknown = has_other_keys(it, &["path", "method"]) || path["type"] == "RegularExpression";
            Condition { method: it["method"].text(), exact, prefix, is_unknown }
        };
        let target = |it: &'a Value| self.target(it["name"].text(), route["metadata"]["namespace"].text());
        let on = if retries["codes"].items().is_empty() { "no-answer" } else { "transient" };
        Rule {
            route: route["metadata"]["name"].text(),
            targets: rule["backendRefs"].items().iter().filter_map(target).collect(),
            is_for_mesh: parents.iter().any(|parent| parent["kind"] == "Service"),
            is_for_gateway: parents.iter().any(|parent| parent["kind"] != "Service"),
            conditions: rule["matches"].items().iter().map(condition).collect(),
            deadline: duration(&rule["timeouts"]["request"]),
            timeout: duration(&rule["timeouts"]["backendRequest"]),
            retry: retry(&retries["attempts"], on, &retries["backoff"]),
        }
    }
}

impl Rule<'_> {
    /// How closely the rule fits the call, if it does: the length of the path that it asks for.
    fn fit(&self, caller: Role, call: &Node) -> Option<usize> {
        let field = |key| call.get(key).and_then(Node::scalar).unwrap_or_default();
        let is_in_scope = if caller == Role::Client { self.is_for_gateway } else { self.is_for_mesh };
        let met = self.conditions.iter().filter(|condition| condition.holds(field("endpoint")));
        let closest = met.map(|it| if it.exact.is_empty() { it.prefix.len() } else { usize::MAX }).max();
        closest
            .or(self.conditions.is_empty().then_some(0))
            .filter(|_| is_in_scope && self.targets.contains(&field("to")))
    }

    fn has_settings(&self) -> bool {
        self.deadline.or(self.timeout).is_some() || self.retry.is_some()
    }

    fn apply(&self, call: &Path, patches: &mut Vec<Patch>) {
        // Where the proxy does not retry, its limit applies to each attempt that the caller makes.
        let (deadline, timeout) = match self.retry {
            Some(_) => (self.deadline, self.timeout),
            None => (None, self.timeout.or(self.deadline)),
        };
        patches.extend(deadline.map(|time| Patch::set_text(call.join("deadline"), time)));
        patches.extend(timeout.map(|time| Patch::set_text(call.join("timeout"), time)));
        patches.extend(self.retry.as_ref().map(|retry| Patch::set(call.join("retry"), retry.to_string())));
    }
}

/// The names of the routes that have a timeout or retries.
#[derive(Default)]
pub(super) struct Routes<'a> {
    pub used: BTreeSet<&'a str>,
    pub unused: BTreeSet<&'a str>,
}

pub(super) fn apply<'a>(
    cluster: &'a Cluster,
    components: &'a [Component<'a>],
    matches: &'a [Match<'a>],
    patches: &mut Vec<Patch>,
) -> Routes<'a> {
    let resolver = Resolver { cluster, components, matches };
    let rules = |kind: &'static str, key: &'static str| {
        cluster
            .of_kind(kind)
            .flat_map(move |(_, route)| route["spec"][key].items().iter().map(move |rule| (route, rule)))
    };
    let istio: Vec<_> = rules("VirtualService", "http").map(|(route, rule)| resolver.istio(route, rule)).collect();
    let gateway: Vec<_> = rules("HTTPRoute", "rules").map(|(route, rule)| resolver.gateway(route, rule)).collect();
    let mut routes = Routes::default();
    for component in components {
        let endpoints = items(component.node, &component.path, "endpoint");
        for (owner, path) in endpoints.chain([(component.node, component.path.clone())]) {
            for (call, path) in items(owner, &path, "call") {
                // Istio takes the first rule that fits, and the Gateway API the closest.
                let fit = |rule: &&Rule| rule.fit(component.role, call);
                let closest = || gateway.iter().rev().filter(|rule| fit(rule).is_some()).max_by_key(fit);
                if let Some(rule) =
                    istio.iter().find(|rule| fit(rule).is_some()).or_else(closest).filter(|it| it.has_settings())
                {
                    rule.apply(&path, patches);
                    routes.used.insert(rule.route);
                }
            }
        }
    }
    let with_settings = istio.iter().chain(&gateway).filter(|rule| rule.has_settings());
    routes.unused = with_settings.map(|rule| rule.route).filter(|route| !routes.used.contains(route)).collect();
    routes
}

fn items<'a>(owner: &'a Node, path: &Path, key: &str) -> impl Iterator<Item = (&'a Node, Path)> + use<'a> {
    let (list, path) = (owner.get(key).and_then(Node::items).unwrap_or_default(), path.join(key));
    list.iter().enumerate().map(move |(index, item)| (item, path.join(index)))
}
