//! Kubernetes manifests, which hold what traces do not show: instances, probes, zones, workers and timeouts.
//!
//! Only numbers and the names of zones reach the scenario. A Secret is never looked into.

mod fill;
mod matching;
mod placement;
mod routes;
mod workers;
mod workload;
mod yaml;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::Read;

use serde_json::Value;

use self::yaml::Tree;
use super::files::broken;
use crate::base::limits::MANIFEST_BYTES;
use crate::base::{Problem, encoding, excerpt};
use crate::import::Member;
use crate::import::table::in_file;

const WORKLOADS: [&str; 5] = ["Deployment", "StatefulSet", "DaemonSet", "Rollout", "DeploymentConfig"];
const HELPERS: [&str; 5] = ["HorizontalPodAutoscaler", "ConfigMap", "Service", "VirtualService", "HTTPRoute"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ObjectName {
    kind: String,
    name: String,
    namespace: String,
}

/// The objects that matter to the model. Of two with one name, the later counts, as in `kubectl apply`.
#[derive(Default)]
pub(super) struct Cluster {
    objects: BTreeMap<ObjectName, Value>,
    others: usize,
}

/// Gives nothing for no files.
pub(super) fn read(files: Vec<Member>) -> Result<Option<Cluster>, Problem> {
    let mut cluster = None;
    for mut file in files {
        let (name, mut bytes) = (file.name.clone(), Vec::new());
        let most = MANIFEST_BYTES.most as u64 + 1;
        let outcome = file.open(&Cell::default()).and_then(|stream| stream.take(most).read_to_end(&mut bytes));
        outcome.map_err(|error| broken(&name, &error))?;
        MANIFEST_BYTES.check(bytes.len() as f64).map_err(|problem| in_file(&name, problem))?;
        for document in yaml::documents(&name, &encoding::decode(&bytes)?)? {
            Cluster::add(cluster.get_or_insert_default(), document, &name)?;
        }
    }
    Ok(cluster)
}

impl Cluster {
    fn add(&mut self, mut object: Value, file: &str) -> Result<(), Problem> {
        let is_list = object.is_array() || object["kind"].text().ends_with("List");
        if is_list {
            let items = if object.is_array() { object } else { object["items"].take() };
            let Value::Array(items) = items else { return Ok(()) };
            return items.into_iter().try_for_each(|item| self.add(item, file));
        }
        let (kind, metadata) = (object["kind"].text(), &object["metadata"]);
        let (name, is_workload) = (metadata["name"].text(), WORKLOADS.contains(&kind));
        if !object.is_null() && kind.is_empty() {
            // kubectl writes the kind of a list after its items.
            return Err(problem!(
                "{file} holds an object with no kind, so it may be cut off.",
                "{file} 中有对象缺少 kind，文件可能不完整。",
                file
            ));
        } else if !is_workload && !HELPERS.contains(&kind) {
            self.others += usize::from(!object.is_null());
            return Ok(());
        }
        let counts = [&object["spec"]["replicas"], &object["spec"]["minReplicas"]];
        if name.contains("{{") || counts.iter().any(|count| count.text().contains(['{', '$'])) {
            return Err(yaml::not_rendered(file));
        }
        let label = excerpt(&format!("{kind} {name}"));
        if counts.iter().any(|count| !count.is_null() && count.number().is_none()) {
            return Err(problem!(
                "In {file}, the replicas of {label} are not a whole number.",
                "{file} 中 {label} 的副本数不是整数。",
                file,
                label
            ));
        }
        let has_pods = !object["spec"]["template"]["spec"]["containers"].items().is_empty();
        if is_workload && !has_pods && object["spec"]["workloadRef"].is_null() {
            return Err(problem!(
                "In {file}, {label} has no containers, so the file is cut off or is only a patch.",
                "{file} 中的 {label} 没有容器，文件可能不完整，或只是一个补丁。",
                file,
                label
            )
            .hint(say!(
                "Import whole manifests, such as the output of kubectl kustomize.",
                "请导入完整的清单，例如 kubectl kustomize 的输出。"
            )));
        }
        let name = ObjectName { kind: kind.into(), name: name.into(), namespace: metadata["namespace"].text().into() };
        self.objects.insert(name, object);
        Ok(())
    }

    fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a ObjectName, &'a Value)> {
        let first = ObjectName { kind: kind.into(), name: String::new(), namespace: String::new() };
        self.objects.range(first..).take_while(move |(name, _)| name.kind == kind)
    }

    fn find(&self, kind: &str, name: &str, namespace: &str) -> Option<&Value> {
        let named = |namespace: &str| ObjectName { kind: kind.into(), name: name.into(), namespace: namespace.into() };
        self.objects.get(&named(namespace)).or_else(|| self.objects.get(&named("")))
    }
}
