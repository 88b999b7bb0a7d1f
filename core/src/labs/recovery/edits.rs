//! The changes that the diagram offers, as patches.

use super::protections::{DETECTORS, DetectorPreset, OF_CALLS, OWN, Protection};
use super::scenario::{FaultKind, Role, Scenario};
use super::trials::fault_table;
use crate::base::{Lang, Message, Path, SimTime};
use crate::scenario::{Node, Parameter, Patch, Root, Section, references};

#[derive(Clone, PartialEq)]
pub struct Edit {
    /// A word that does not change with the language.
    pub id: String,
    pub label: Message,
    pub changes: Vec<Patch>,
}

/// The edits that are available for one component of a scenario.
pub struct Edits<'a> {
    root: &'a Root,
    name: &'a str,
    role: Role,
    path: Path,
}

pub(super) fn items<'a>(table: &'a Node, key: &str) -> &'a [Node] {
    table.get(key).and_then(Node::items).unwrap_or_default()
}

/// The path of each call that the component at `path` makes, in any of its endpoints.
pub(super) fn calls_of(root: &Node, path: &Path) -> Vec<Path> {
    let list = |table: &Path, key| {
        let (list, count) = (table.join(key), root.find(table).map_or(0, |table| items(table, key).len()));
        (0..count).map(move |index| list.join(index))
    };
    [path.clone()].into_iter().chain(list(path, "endpoint")).flat_map(|table| list(&table, "call")).collect()
}

/// The texts in a field that holds one or a list of them.
pub(super) fn texts(node: Option<&Node>) -> Vec<&str> {
    let all = node.map_or(&[][..], |node| node.items().unwrap_or(std::slice::from_ref(node)));
    all.iter().filter_map(Node::scalar).collect()
}

pub(super) fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

/// A patch that adds a detector under an unused name. `then` holds the tables of its responses, as TOML.
pub(super) fn new_detector(taken: &[&str], target: &str, signal: &str, threshold: &str, then: &str) -> Patch {
    let numbered = (2..).map(|number| format!("{target} {signal} {number}"));
    let mut names = std::iter::once(format!("{target} {signal}")).chain(numbered);
    let name = names.find(|name| !taken.contains(&name.as_str())).unwrap_or_default();
    let then = if then.is_empty() { String::new() } else { format!(", then = [{then}]") };
    let (name, target) = (quoted(&name), quoted(target));
    let detector =
        format!("{{ name = {name}, target = {target}, signal = \"{signal}\", threshold = \"{threshold}\"{then} }}");
    Patch::set(Path::of("detector").join(taken.len()), detector)
}

fn calls_label(endpoint: Option<&str>, name: &str) -> Message {
    let label = say!("calls {name}", "调用 {name}", name);
    endpoint
        .into_iter()
        .fold(label, |label, endpoint| say!("{endpoint} {label}", "{endpoint} {label}", endpoint, label))
}

impl<'a> Edits<'a> {
    fn all(root: &'a Root) -> impl Iterator<Item = Self> {
        Role::ALL.iter().flat_map(move |role| {
            let (key, role) = (role.choice().word, *role);
            let items = items(root, key).iter().enumerate();
            items.filter_map(move |(index, item)| {
                Some(Self { root, name: item.name()?, role, path: Path::of(key).join(index) })
            })
        })
    }

    pub fn of(root: &'a Root, name: &str) -> Option<Self> {
        Self::all(root).find(|component| component.name == name)
    }

    /// A new component of each role, with the name that it would have.
    pub fn additions(root: &Root) -> Vec<(Edit, String)> {
        let add = |role: &Role| {
            let field = Scenario::FIELDS.iter().find(|field| field.key == role.choice().word)?;
            let change = field.add_item(root, &Path::of(field.key))?;
            let name = Node::parse(&format!("item = {}", change.value.as_ref()?)).ok()?.get("item")?.name()?.to_owned();
            Some((Edit { id: field.key.into(), label: Message::of(&role.choice().label), changes: vec![change] }, name))
        };
        Role::ALL.iter().filter_map(add).collect()
    }

    pub fn path(&self) -> Path {
        self.root.named(&self.path)
    }

    fn push(&self, list: &Path, item: String) -> Patch {
        Patch::set(list.join(self.root.find(list).and_then(Node::items).map_or(0, <[_]>::len)), item)
    }

    /// The tables that hold its calls, each with the name of its endpoint if it has several.
    fn call_tables(&self) -> Vec<(Path, Option<&'a str>)> {
        let endpoints = self.root.find(&self.path).map_or(&[][..], |own| items(own, "endpoint"));
        let named = endpoints.iter().enumerate().map(|(index, it)| (self.path.join("endpoint").join(index), it.name()));
        let has_own = endpoints.is_empty() || self.root.find(&self.path.join("call")).is_some();
        has_own.then(|| (self.path.clone(), None)).into_iter().chain(named).collect()
    }

    /// Edits that connect this component to each one that it could call, or that could read it, and does not yet.
    pub fn connections(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for other in Self::all(self.root).filter(|other| other.name != self.name) {
            if (self.role, other.role) == (Role::Queue, Role::Consumer) && !other.queues().contains(&self.name) {
                let label = say!("is read by {name}", "由 {name} 消费", name = other.name);
                edits.push(Edit { id: other.name.into(), label, changes: vec![other.reading(self.name)] });
            } else if self.role.makes_calls() && other.role.takes_calls() {
                edits.extend(self.call_tables().iter().filter_map(|(table, from)| self.calling(table, *from, &other)));
            }
        }
        edits
    }

    /// A new call goes to the target's first endpoint, which the form can change.
    fn calling(&self, table: &Path, from: Option<&str>, target: &Self) -> Option<Edit> {
        let is_to_it = |call: &Node| call.get("to").and_then(Node::scalar) == Some(target.name);
        if items(self.root.find(table)?, "call").iter().any(is_to_it) {
            return None;
        }
        let endpoint = target.call_tables().first().and_then(|first| first.1);
        let endpoint = endpoint.map(|name| format!(", endpoint = {}", quoted(name))).unwrap_or_default();
        let op = if target.role == Role::Database { ", op = \"write\"" } else { "" };
        let call = format!("{{ to = {}{endpoint}{op}, timeout = \"1s\" }}", quoted(target.name));
        let label = calls_label(from, target.name);
        Some(Edit { id: target.name.into(), label, changes: vec![self.push(&table.join("call"), call)] })
    }

    /// The calls that other components make to this one.
    fn callers(&self) -> Vec<Path> {
        references(self.root, self.name).iter().filter(|path| path.ends_in("to")).map(Path::parent).collect()
    }

    /// The items of a list, such as the faults, that have this target.
    fn aimed_at(&self, target: &str, list: &str) -> Vec<Path> {
        let paths = (0..items(self.root, list).len()).map(|index| Path::of(list).join(index));
        paths.filter(|path| self.text(&path.join("target")) == Some(target)).collect()
    }

    fn zones(&self) -> Vec<&'a str> {
        let mut zones = Vec::new();
        for zone in texts(self.root.find(&self.path.join("zones"))) {
            zones.extend(Some(zone).filter(|zone| !zones.contains(zone)));
        }
        zones
    }

    fn text(&self, path: &Path) -> Option<&'a str> {
        self.root.find(path)?.scalar()
    }

    fn queues(&self) -> Vec<&'a str> {
        texts(self.root.find(&self.path.join("queues")))
    }

    fn reading(&self, queue: &str) -> Patch {
        Patch::set_texts(self.path.join("queues"), self.queues().into_iter().chain([queue]))
    }

    /// Edits that add a fault. Each fault starts a quarter of the way through the run, and lasts for a quarter.
    pub fn faults(&self) -> Vec<Edit> {
        let duration = self.root.get("duration").and_then(Node::scalar).and_then(|text| SimTime::parse(text).ok());
        let [from, until] = [4, 2].map(|divisor| SimTime(duration.unwrap_or(SimTime::MINUTE).0 / divisor));
        let fault = |target: &str, kind: FaultKind, id: String, label: Message| {
            let is_alike = |fault: &Path| self.text(&fault.join("kind")) == Some(kind.choice().word);
            let changes = vec![self.push(&Path::of("fault"), fault_table(target, kind, None, from..until))];
            (!self.aimed_at(target, "fault").iter().any(is_alike)).then_some(Edit { id, label, changes })
        };
        let kinds = FaultKind::ALL.iter().filter(|kind| kind.can_hit(self.role));
        let own =
            kinds.map(|kind| fault(self.name, *kind, kind.choice().word.into(), Message::of(&kind.choice().label)));
        let of_zones = self.zones().into_iter().flat_map(|zone| {
            let lost = say!("Zone {zone} is lost", "可用区 {zone} 宕机", zone);
            let cut_off = say!("Zone {zone} is cut off", "可用区 {zone} 被隔离", zone);
            [(FaultKind::HostLoss, lost), (FaultKind::Partition, cut_off)]
                .map(|(kind, label)| fault(zone, kind, format!("{zone}:{}", kind.choice().word), label))
        });
        own.chain(of_zones).flatten().collect()
    }

    /// Each protection, with the paths at which it would be set.
    fn settings(&self) -> impl Iterator<Item = (&'static Protection, Vec<Path>)> {
        let paths = |protection: &'static Protection, tables: &[Path]| {
            (protection, tables.iter().map(|table| table.join(protection.key)).collect())
        };
        let (callers, own) = (self.callers(), [self.path.clone()]);
        let of_calls = OF_CALLS.iter().map(move |protection| paths(protection, &callers));
        of_calls.chain(OWN.iter().map(move |protection| paths(protection, &own)))
    }

    /// Whether the field has a value other than its default.
    fn is_set(&self, path: &Path) -> bool {
        let default = Parameter::at(self.root, path).and_then(|parameter| parameter.field.default);
        self.root.find(path).is_some_and(|node| match node.scalar() {
            Some(text) => Some(text) != default,
            None => node.entries().is_some_and(|entries| !entries.is_empty()),
        })
    }

    fn has_detector(&self, preset: &DetectorPreset) -> bool {
        let wanted = (!preset.then.is_empty()).then_some(preset.id);
        self.aimed_at(self.name, "detector").iter().any(|detector| {
            let action = self.text(&detector.join("then").join(0).join("action"));
            self.text(&detector.join("signal")) == Some(preset.signal) && action == wanted
        })
    }

    /// Edits that add the usual protections which this component lacks, with starting values to tune in the form.
    pub fn protections(&self) -> Vec<Edit> {
        let setting = |(protection, paths): (&Protection, Vec<Path>)| {
            let lacking = paths.into_iter().filter(|path| protection.roles.contains(&self.role) && !self.is_set(path));
            let changes: Vec<_> = lacking.map(|path| Patch::set(path, protection.value)).collect();
            let label = Message::of(&protection.label);
            (!changes.is_empty()).then(|| Edit { id: protection.key.into(), label, changes })
        };
        let taken: Vec<_> =
            items(self.root, "detector").iter().map(|detector| detector.name().unwrap_or_default()).collect();
        let preset = |preset: &DetectorPreset| Edit {
            id: preset.id.into(),
            label: Message::of(&preset.label),
            changes: vec![new_detector(&taken, self.name, preset.signal, preset.threshold, preset.then)],
        };
        let lacking = DETECTORS.iter().filter(|preset| preset.roles.contains(&self.role) && !self.has_detector(preset));
        self.settings().filter_map(setting).chain(lacking.map(preset)).collect()
    }

    /// The component's faults, calls and protections, each with its path and the changes that remove it.
    pub fn belongings(&self) -> Vec<(Edit, Path)> {
        let belonging = |id: &str, label: Message, paths: Vec<Path>| {
            let shown = self.root.named(paths.first()?);
            Some((Edit { id: id.into(), label, changes: paths.into_iter().map(Patch::remove).collect() }, shown))
        };
        let fault = |path: Path| {
            let field = Scenario::FIELDS.iter().find(|field| field.key == "fault")?;
            let [en, zh] = [Lang::En, Lang::Zh].map(|lang| Message::of(&field.summary(self.root.find(&path), lang)));
            let (label, target) = (en.in_chinese(zh), self.text(&path.join("target"))?);
            let label = if target == self.name {
                label
            } else {
                say!("{target}: {label}", "{target}：{label}", target, label)
            };
            belonging("fault", label, vec![path])
        };
        let call = |path: Path| {
            let endpoint = Some(path.parent().parent()).filter(|table| *table != self.path);
            let endpoint = endpoint.and_then(|table| self.root.find(&table)?.name());
            belonging("call", calls_label(endpoint, self.text(&path.join("to"))?), vec![path])
        };
        let protection = |(protection, mut paths): (&Protection, Vec<Path>)| {
            paths.retain(|path| self.is_set(path));
            belonging(protection.key, Message::of(&protection.label), paths)
        };
        let detector = |path: Path| {
            let label = say!("Detector: {name}", "检测器：{name}", name = self.root.find(&path)?.name()?);
            belonging("detector", label, vec![path])
        };
        let targets = [self.name].into_iter().chain(self.zones());
        let faults = targets.flat_map(|target| self.aimed_at(target, "fault")).filter_map(fault);
        let detectors = self.aimed_at(self.name, "detector").into_iter().filter_map(detector);
        let protections = self.settings().filter_map(protection);
        faults
            .chain(calls_of(self.root, &self.path).into_iter().filter_map(call))
            .chain(protections)
            .chain(detectors)
            .collect()
    }

    /// Removes the component. `Document::edit` then removes the calls, faults, detectors and events that name it.
    pub fn removal(&self) -> Vec<Patch> {
        vec![Patch::remove(self.path.clone())]
    }
}
