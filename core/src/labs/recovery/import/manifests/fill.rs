//! Sets the fields of the components that the manifests describe, and says what matched and what did not.

use std::collections::BTreeSet;

use toml_edit::InlineTable;

use super::matching::{self, Component, Match};
use super::workload::Workload;
use super::yaml::Tree;
use super::{Cluster, placement, routes, workers};
use crate::base::{Counted, Few, Message, Path, Problem, Text, excerpt, list};
use crate::import::Imported;
use crate::labs::recovery::import::draft::set;
use crate::labs::recovery::scenario::Role;
use crate::scenario::{Document, Node, Patch};

const MOST_INSTANCES: u64 = 1000;
const MOST_WORKERS: u64 = 10_000_000;

/// The changes so far, and the components that got each setting.
#[derive(Default)]
struct Filler<'a> {
    patches: Vec<Patch>,
    zones: BTreeSet<&'a str>,
    with_instances: BTreeSet<&'a str>,
    with_workers: BTreeSet<&'a str>,
    with_probes: BTreeSet<&'a str>,
    with_zones: BTreeSet<&'a str>,
    without_zones: BTreeSet<&'a str>,
    /// Their traces show more requests at once than the manifest has workers.
    contradicted: BTreeSet<&'a str>,
}

fn few<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<Few<String>> {
    Some(Few(names.into_iter().map(excerpt).collect())).filter(|few| !few.0.is_empty())
}

impl Cluster {
    pub(in super::super) fn fill(&self, into: &Document, imported: &mut Imported) -> Result<Document, Problem> {
        let root = into.parse()?;
        let (components, workloads) = (Component::all(&root), self.workloads());
        if components.iter().all(|component| component.role == Role::Client) {
            let cause = problem!(
                "Manifests fill in the services of a recovery scenario, and there are none yet.",
                "清单用于补全故障恢复场景中的服务，但目前还没有任何服务。"
            );
            return Err(cause.hint(say!(
                "Import them together with traces, or into a scenario that has the services.",
                "请与链路数据一起导入，或导入已包含这些服务的场景。"
            )));
        }
        let (matches, mut filler) = (matching::find(&components, &workloads), Filler::default());
        matches.found.iter().for_each(|found| filler.component(found));
        let known: Vec<_> =
            root.get("zone").and_then(Node::items).unwrap_or_default().iter().filter_map(Node::name).collect();
        for zone in filler.zones.iter().filter(|zone| !known.contains(zone)) {
            // The network times of traces hold the time between zones already.
            let is_traced = components.iter().any(|component| component.node.get("observed").is_some());
            let mut table = InlineTable::from_iter([("name", *zone)]);
            set(&mut table, "latency", is_traced.then_some("0 s"));
            filler.patches.push(Patch::set(Path::of("zone.+"), table.to_string()));
        }
        let routes = routes::apply(self, &components, &matches.found, &mut filler.patches);

        let is_matched =
            |workload: &&Workload| matches.found.iter().flat_map(|it| &it.workloads).any(|it| it.id == workload.id);
        let (used, unused): (Vec<_>, Vec<_>) = workloads.iter().partition(is_matched);
        let lacks_workload = |component: &&Component| {
            let is_found = matches.found.iter().any(|found| found.component.name == component.name);
            matches!(component.role, Role::Service | Role::Consumer)
                && !is_found
                && !matches.ambiguous.contains(component.name)
        };
        let lacking = few(components.iter().filter(lacks_workload).map(|component| component.name));
        imported.rows_used += used.len() + routes.used.len();
        imported.rows_skipped += unused.len() + routes.unused.len();
        imported.notes.push(say!(
            "Read {objects} from the Kubernetes manifests, and matched {used} of {workloads} to components.",
            "读取了 Kubernetes 的 {objects}；{workloads}中有 {used} 个匹配到了组件。",
            objects = Counted(self.objects.len() + self.others, ["object", "objects", "个对象"]),
            used = used.len(),
            workloads = Counted(workloads.len(), ["workload", "workloads", "个工作负载"])
        ));
        imported.notes.extend(filler.settings(&routes.used));
        #[rustfmt::skip]
        let gaps = [
            few(unused.iter().map(|workload| workload.id.name.as_str())).map(|names| say!(
                "These workloads match no component, or have no replicas: {names}.", "以下工作负载没有匹配的组件，或副本数为 0：{names}。", names)),
            lacking.map(|names| say!(
                "No workload matches these components by OTEL_SERVICE_NAME, app label or name: {names}.",
                "按 OTEL_SERVICE_NAME、app 标签和名称，都找不到以下组件的工作负载：{names}。", names)),
            few(matches.ambiguous.iter().copied()).map(|names| say!(
                "Each of these components matches several programs or namespaces, so it was not changed: {names}.",
                "以下组件各自匹配到多个不同的程序或命名空间，因此未作修改：{names}。", names)),
            few(filler.without_zones).map(|names| say!(
                "The manifests do not pin these components to zones, so check where their pods run: {names}.",
                "清单没有限定以下组件的可用区，请确认它们的 Pod 实际所在的位置：{names}。", names)),
            few(filler.contradicted).map(|names| say!(
                "The traces show more concurrent requests than the manifests have workers, as with an asynchronous server. Enter the workers of these components yourself: {names}.",
                "链路数据中的并发数超过了清单中的线程数（异步服务器通常如此），请自行填写以下组件的线程数：{names}。", names)),
            few(routes.unused).map(|names| say!(
                "These routes match no call, so their timeouts and retries are not used: {names}.", "以下路由的超时和重试不适用于任何调用：{names}。", names)),
        ];
        imported.notes.extend(gaps.into_iter().flatten());
        into.changed(&filler.patches)
    }
}

/// The value that all the workloads have.
fn common<'a, T: PartialEq>(workloads: &[&'a Workload<'a>], read: impl Fn(&'a Workload<'a>) -> Option<T>) -> Option<T> {
    let first = read(workloads.first()?)?;
    workloads[1..].iter().all(|other| read(other).as_ref() == Some(&first)).then_some(first)
}

fn health(workload: &Workload) -> Option<String> {
    let probe = Some(&workload.container["readinessProbe"]).filter(|probe| probe.is_object())?;
    // Kubernetes takes 0 for the default.
    let number = |key: &str| probe[key].number().and_then(|number| i32::try_from(number).ok()).filter(|it| *it > 0);
    let mut table = InlineTable::from_iter([("preset", "kubernetes")]);
    set(&mut table, "every", number("periodSeconds").map(|seconds| format!("{seconds} s")));
    set(&mut table, "timeout", number("timeoutSeconds").map(|seconds| format!("{seconds} s")));
    set(&mut table, "failures", number("failureThreshold").map(i64::from));
    set(&mut table, "successes", number("successThreshold").map(i64::from));
    set(&mut table, "probe", probe["tcpSocket"].is_object().then_some("connect"));
    Some(table.to_string())
}

/// The zone of each pod, or a shorter list that gives the same when taken in turn.
fn zones<'a>(workloads: &[&'a Workload<'a>]) -> Option<Vec<&'a str>> {
    if let [only] = workloads {
        return placement::zones(only);
    }
    let of_pods = |workload: &&'a Workload<'a>| {
        let count = workload.replicas?.min(MOST_INSTANCES) as usize;
        Some(Vec::from_iter(placement::zones(workload)?.into_iter().cycle().take(count)))
    };
    Some(workloads.iter().map(of_pods).collect::<Option<Vec<_>>>()?.concat())
}

impl<'a> Filler<'a> {
    fn component(&mut self, Match { component, workloads }: &Match<'a>) {
        let Component { role, name, ref path, node } = **component;
        let has_instances = matches!(role, Role::Service | Role::Consumer);
        // That a store's pods are in several zones does not say that its data is.
        match zones(workloads).filter(|zones| has_instances || zones.iter().all(|zone| *zone == zones[0])) {
            Some(mut zones) => {
                zones.truncate(if has_instances { zones.len() } else { 1 });
                self.patches.push(Patch::set_texts(path.join("zones"), zones.iter().copied()));
                self.zones.extend(zones);
                self.with_zones.insert(name);
            }
            None => drop(self.without_zones.insert(name)),
        }
        if !has_instances {
            return;
        }
        let replicas = workloads.iter().try_fold(0, |sum: u64, workload| Some(sum.saturating_add(workload.replicas?)));
        if let Some(replicas) = replicas {
            self.patches.push(Patch::set(path.join("instances"), replicas.to_string()));
            self.with_instances.insert(name);
        }
        let count = common(workloads, if role == Role::Service { workers::of_service } else { workers::of_consumer });
        let seen = node.find(&Path::of("observed.concurrency")).and_then(|seen| seen.scalar()?.parse::<u64>().ok());
        match count.filter(|count| (1..=MOST_WORKERS).contains(count)) {
            Some(count) if seen.is_some_and(|seen| seen > count) => drop(self.contradicted.insert(name)),
            Some(count) => {
                self.patches.push(Patch::set(path.join("workers"), count.to_string()));
                self.with_workers.insert(name);
            }
            None => {}
        }
        if let Some(health) = common(workloads, health).filter(|_| role == Role::Service) {
            // kube-proxy picks a pod at random.
            self.patches
                .extend([Patch::set_text(path.join("balance"), "random"), Patch::set(path.join("health"), health)]);
            self.with_probes.insert(name);
        }
    }

    fn settings(&self, routes: &BTreeSet<&str>) -> Vec<Message> {
        let settings = [
            (Text("instances", "实例数"), &self.with_instances),
            (Text("workers", "线程数"), &self.with_workers),
            (Text("health checks", "健康检查"), &self.with_probes),
            (Text("zones", "可用区"), &self.with_zones),
        ];
        let mut notes = Vec::new();
        for alike in settings.chunk_by(|a, b| a.1 == b.1) {
            notes.extend(few(alike[0].1.iter().copied()).map(|names| {
                let settings = list(alike.iter().map(|setting| setting.0));
                say!(
                    "The manifests set the {settings} of {names}.",
                    "已按清单设置以下组件的{settings}：{names}。",
                    settings,
                    names
                )
            }));
        }
        notes.extend(few(routes.iter().copied()).map(|names| {
            say!(
                "These routes set the timeouts and retries of calls: {names}.",
                "已按以下路由设置调用的超时和重试：{names}。",
                names
            )
        }));
        notes
    }
}
