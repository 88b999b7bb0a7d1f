//! A Deployment or the like: its replicas, and the program that its pods run.

use serde_json::Value;

use super::yaml::Tree;
use super::{Cluster, ObjectName, WORKLOADS};

const SIDECARS: [&str; 6] =
    ["istio-proxy", "linkerd-proxy", "envoy", "otel-collector", "jaeger-agent", "cloud-sql-proxy"];
/// In a workload's name, these mark a program that serves no requests.
#[rustfmt::skip]
const JOBS: [&str; 12] =
    ["worker", "workers", "consumer", "consumers", "job", "jobs", "cron", "scheduler", "queue", "celery", "sidekiq", "batch"];
/// The releases of one program may differ in the variables with these words in their names.
const RELEASE_WORDS: [&str; 8] = ["VERSION", "RELEASE", "REVISION", "COMMIT", "CANARY", "TRACK", "ZONE", "OTEL"];

pub(super) struct Workload<'a> {
    pub id: &'a ObjectName,
    /// A DaemonSet has as many as there are nodes, which no manifest says.
    pub replicas: Option<u64>,
    pub labels: &'a Value,
    pub pod: &'a Value,
    /// The container of the service itself.
    pub container: &'a Value,
    annotations: &'a Value,
    own_labels: &'a Value,
    cluster: &'a Cluster,
}

impl Cluster {
    pub(super) fn workloads(&self) -> Vec<Workload<'_>> {
        let objects = WORKLOADS.iter().flat_map(|kind| self.of_kind(kind));
        objects.map(|(id, object)| Workload::new(id, object, self)).collect()
    }
}

/// Whether a selector's labels are all among these. An empty selector picks nothing.
pub(super) fn selects(selector: &Value, labels: &Value) -> bool {
    let wanted = selector.as_object().filter(|wanted| !wanted.is_empty());
    wanted.is_some_and(|wanted| wanted.iter().all(|(key, value)| labels[key] == *value))
}

impl<'a> Workload<'a> {
    fn new(id: &'a ObjectName, object: &'a Value, cluster: &'a Cluster) -> Self {
        let template = &object["spec"]["template"];
        let scales_it = |(name, scaler): &(&ObjectName, &Value)| {
            let target = &scaler["spec"]["scaleTargetRef"];
            let is_near = name.namespace == id.namespace || name.namespace.is_empty() || id.namespace.is_empty();
            is_near && target["name"].text() == id.name && target["kind"].text() == id.kind
        };
        // The worst moment for a fault is when the autoscaler is at its minimum.
        let scaler = cluster.of_kind("HorizontalPodAutoscaler").find(scales_it);
        let replicas = scaler.map_or(&object["spec"]["replicas"], |(_, scaler)| &scaler["spec"]["minReplicas"]);
        let mut workload = Self {
            id,
            replicas: (id.kind != "DaemonSet").then(|| replicas.number().unwrap_or(1)),
            labels: &template["metadata"]["labels"],
            pod: &template["spec"],
            container: &Value::Null,
            annotations: &template["metadata"]["annotations"],
            own_labels: &object["metadata"]["labels"],
            cluster,
        };
        let rank = |container: &&'a Value| {
            let (name, is_traced) = (container["name"].text(), Self { container, ..workload }.name_in_env().is_some());
            (SIDECARS.contains(&name), !is_traced, name != id.name)
        };
        workload.container = workload.pod["containers"].items().iter().min_by_key(rank).unwrap_or(&Value::Null);
        workload
    }

    /// A variable's value, if the manifests hold it outside a Secret.
    pub fn env(&self, name: &str) -> Option<&'a str> {
        let of_map = |map: &Value, key: &str| {
            self.cluster.find("ConfigMap", map["name"].text(), &self.id.namespace)?["data"][key].as_str()
        };
        let Some(variable) = self.container["env"].items().iter().rfind(|variable| variable["name"] == name) else {
            let mut maps = self.container["envFrom"].items().iter().rev();
            return maps
                .find_map(|source| of_map(&source["configMapRef"], name.strip_prefix(source["prefix"].text())?));
        };
        let (source, field) =
            (&variable["valueFrom"]["configMapKeyRef"], &variable["valueFrom"]["fieldRef"]["fieldPath"]);
        let of_label = || self.labels[field.text().strip_prefix("metadata.labels['")?.strip_suffix("']")?].as_str();
        variable["value"].as_str().or_else(|| of_map(source, source["key"].text())).or_else(of_label)
    }

    /// Follows `$(NAME)`, `${NAME}` or `$NAME` to its variable.
    pub fn expand(&self, word: &'a str) -> Option<&'a str> {
        word.strip_prefix('$').map_or(Some(word), |name| self.env(name.trim_matches(['(', ')', '{', '}'])))
    }

    fn name_in_env(&self) -> Option<&'a str> {
        let of_attributes = || {
            self.env("OTEL_RESOURCE_ATTRIBUTES")?.split(',').find_map(|pair| pair.trim().strip_prefix("service.name="))
        };
        let name = self.env("OTEL_SERVICE_NAME").or_else(of_attributes).or_else(|| self.env("JAEGER_SERVICE_NAME"));
        self.expand(name?.trim())
    }

    /// The `service.name` that its spans carry, if the manifest sets one.
    pub fn stated_name(&self) -> Option<&'a str> {
        self.name_in_env().or(self.annotations["resource.opentelemetry.io/service.name"].as_str())
    }

    /// The names that its service may have, the likeliest first.
    pub fn likely_names(&self) -> impl Iterator<Item = &'a str> {
        let keys = ["app.kubernetes.io/name", "app", "k8s-app", "service.istio.io/canonical-name"];
        let labels = keys.into_iter().filter_map(|key| self.labels[key].as_str().or(self.own_labels[key].as_str()));
        labels.chain([self.id.name.as_str()]).chain(self.labels["app.kubernetes.io/component"].as_str())
    }

    /// The words of its command line, with a shell's script split up.
    pub fn words(&self) -> Vec<&'a str> {
        let parts = ["command", "args"].into_iter().flat_map(|key| self.container[key].items());
        parts.flat_map(|part| part.text().split_whitespace()).map(|word| word.trim_matches(['"', '\''])).collect()
    }

    /// Whether the two differ at most in version, as a canary does from the stable release.
    pub fn runs_same_program(&self, other: &Self) -> bool {
        let image = |workload: &Self| {
            let image = workload.container["image"].text();
            image.rsplit('/').next().and_then(|name| name.split([':', '@']).next()).map(str::to_owned)
        };
        let is_job = |workload: &Self| workload.id.name.split('-').any(|word| JOBS.contains(&word));
        let has_same_role = ["role", "component", "app.kubernetes.io/component"]
            .iter()
            .all(|key| self.labels[key] == other.labels[key]);
        self.id.namespace == other.id.namespace
            && image(self) == image(other)
            && self.words() == other.words()
            && self.container["ports"] == other.container["ports"]
            && is_job(self) == is_job(other)
            && has_same_role
    }

    /// One image may run as a web server or as a worker, by a variable alone.
    pub fn has_same_settings(&self, other: &Self) -> bool {
        let is_within = |one: &Self, another: &Self| {
            let is_of_release =
                |variable: &Value| variable["name"].text().split('_').any(|word| RELEASE_WORDS.contains(&word));
            one.container["env"]
                .items()
                .iter()
                .all(|it| is_of_release(it) || another.container["env"].items().contains(it))
        };
        is_within(self, other) && is_within(other, self) && self.container["envFrom"] == other.container["envFrom"]
    }

    /// Whether the Service of this name sends requests to its pods.
    pub fn is_behind(&self, service: &str) -> bool {
        let service = self.cluster.find("Service", &service.to_ascii_lowercase(), &self.id.namespace);
        service.is_some_and(|service| selects(&service["spec"]["selector"], self.labels))
    }
}
