//! The grid that asks for what traces do not show. It reads the scenario's text, so it works while that is invalid.

use super::edits::{calls_of, items, quoted, texts};
use super::scenario::Role;
use crate::base::{EventRate, Message, Path, Problem, Share, SimTime, Text};
use crate::report::{Amount, Unit};
use crate::scenario::{Node, Patch};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Rate,
    Weight,
    Workers,
    Instances,
    Timeout,
    Zones,
    ReplicaLag,
}

impl Question {
    pub const OF_CLIENTS: &[Self] = &[Self::Rate, Self::Weight];
    pub const OF_COMPONENTS: &[Self] = &[Self::Workers, Self::Instances, Self::Timeout, Self::Zones, Self::ReplicaLag];

    pub fn key(self) -> &'static str {
        ["rate", "weight", "workers", "instances", "timeout", "zones", "replica_lag"][self as usize]
    }

    pub fn heading(self) -> Text {
        match self {
            Self::Rate => Text("Request rate", "请求速率"),
            Self::Weight => Text("Business weight", "业务权重"),
            Self::Workers => Text("Workers per instance", "每实例工作线程数"),
            Self::Instances => Text("Instances", "实例数"),
            Self::Timeout => Text("Callers' timeout", "调用方的超时"),
            Self::Zones => Text("Zones", "可用区"),
            Self::ReplicaLag => Text("Replica lag", "复制延迟"),
        }
    }

    /// An example of an answer.
    pub fn example(self) -> &'static str {
        ["20/s", "1", "16", "2", "1 s / none", "a, b", "1 s"][self as usize]
    }

    fn suits(self, role: Role) -> bool {
        match self {
            Self::Rate | Self::Weight => role == Role::Client,
            Self::Workers => matches!(role, Role::Service | Role::Database | Role::Consumer),
            Self::Instances => matches!(role, Role::Service | Role::Consumer),
            Self::Timeout => role.takes_calls(),
            Self::Zones => role != Role::Client,
            Self::ReplicaLag => role == Role::Database,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub question: Question,
    /// Empty if no value is given, or if the calls have different ones.
    pub text: String,
    /// What the traces showed.
    pub hint: Option<Message>,
    /// Results are not proven until it is given.
    pub is_open: bool,
    /// The fields that typing sets. While some calls lack a timeout, they are only those.
    pub paths: Vec<Path>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConfirmationRow {
    pub name: String,
    pub is_client: bool,
    pub answers: Vec<Answer>,
}

/// Empty for a system that was not traced.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Confirmation {
    pub rows: Vec<ConfirmationRow>,
    /// The share of requests that were traced, if the clients' rates agree on one.
    pub sampling: Option<String>,
}

fn components(root: &Node) -> impl Iterator<Item = (Role, Path, &Node)> {
    Role::ALL.iter().flat_map(move |role| {
        let key = role.choice().word;
        items(root, key).iter().enumerate().map(move |(index, item)| (*role, Path::of(key).join(index), item))
    })
}

fn observed<'a>(item: &'a Node, key: &str) -> Option<&'a str> {
    item.get("observed")?.get(key)?.scalar()
}

fn traced_rate(client: &Node) -> Option<f64> {
    Some(EventRate::parse(observed(client, "rate")?).ok()?.0).filter(|_| client.get("concurrency").is_none())
}

fn hint(question: Question, item: &Node) -> Option<Message> {
    Some(match question {
        Question::Rate => say!("traced: {rate}", "观测到 {rate}", rate = Amount(Unit::PerSecond, traced_rate(item)?)),
        Question::Workers => {
            say!("peak concurrency: {count}", "最大并发 {count}", count = observed(item, "concurrency")?)
        }
        Question::Instances => say!("{count} seen", "观测到 {count} 个", count = observed(item, "instances")?),
        Question::Timeout => {
            say!("slowest: {time}", "最慢 {time}", time = SimTime::parse(observed(item, "slowest")?).ok()?)
        }
        _ => return None,
    })
}

fn sampling(root: &Node) -> Option<String> {
    let share = |client: &Node| Some(traced_rate(client)? / EventRate::parse(client.get("rate")?.scalar()?).ok()?.0);
    let shares = items(root, "client").iter().filter(|client| traced_rate(client).is_some()).map(share);
    let shares = shares.collect::<Option<Vec<_>>>()?;
    let first = *shares.first().filter(|first| **first <= 1.001)?;
    shares.iter().all(|share| (share / first - 1.0).abs() < 0.01).then(|| format!("{}%", rounded(first * 100.0, 2)))
}

/// To so many significant digits.
fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

impl Confirmation {
    pub fn of(root: &Node) -> Self {
        if components(root).all(|(_, _, item)| item.get("observed").is_none()) {
            return Self::default();
        }
        let calls = components(root).flat_map(|(_, path, item)| {
            calls_of(root, &path)
                .into_iter()
                .filter_map(move |call| Some((root.find(&call)?, call, item.get("observed").is_some())))
        });
        let calls: Vec<_> = calls.collect();
        let row = |(role, path, item): (Role, Path, &Node)| {
            let name = item.name()?;
            let answer = |question: Question| {
                let (key, hint) = (question.key(), hint(question, item));
                if question != Question::Timeout {
                    let text = texts(item.get(key)).join(", ");
                    let is_needed =
                        !matches!(question, Question::Weight | Question::Zones) && item.get("concurrency").is_none();
                    let is_open = text.is_empty() && is_needed && item.get("observed").is_some();
                    return Some(Answer { question, text, hint, is_open, paths: vec![path.join(key)] });
                }
                let to_it = calls.iter().filter(|(call, ..)| call.get("to").and_then(Node::scalar) == Some(name));
                let open = to_it
                    .clone()
                    .filter(|(call, _, is_traced)| *is_traced && call.get(key).or(call.get("deadline")).is_none());
                let is_open = open.clone().next().is_some();
                let paths = if is_open {
                    open.map(|it| it.1.join(key)).collect()
                } else {
                    to_it.clone().map(|it| it.1.join(key)).collect()
                };
                let mut values = to_it.map(|(call, ..)| call.get(key).and_then(Node::scalar).unwrap_or_default());
                let first = values.next()?;
                let is_same = values.all(|value| value == first);
                let hint = if is_same || is_open { hint } else { Some(say!("differs by call", "各调用不同")) };
                Some(Answer { question, text: if is_same { first } else { "" }.into(), hint, is_open, paths })
            };
            let questions = Question::OF_CLIENTS.iter().chain(Question::OF_COMPONENTS).filter(|it| it.suits(role));
            let answers = questions.copied().filter_map(answer).collect();
            Some(ConfirmationRow { name: name.into(), is_client: role == Role::Client, answers })
        };
        Self { rows: components(root).filter_map(row).collect(), sampling: sampling(root) }
    }

    pub fn open_count(&self) -> usize {
        self.rows.iter().flat_map(|row| &row.answers).filter(|answer| answer.is_open).count()
    }

    /// The answers to one question, of the component with this name, or of all that have given none.
    pub fn answers(&self, question: Question, name: Option<&str>) -> impl Iterator<Item = &Answer> {
        let rows = self.rows.iter().filter(move |row| name.is_none_or(|name| row.name == name));
        let is_wanted =
            move |it: &&Answer| name.is_some() || it.is_open || (it.text.is_empty() && question != Question::Timeout);
        rows.flat_map(|row| &row.answers).filter(move |answer| answer.question == question).filter(is_wanted)
    }

    /// The changes that typing `text` into those answers makes.
    pub fn typed(&self, root: &Node, question: Question, name: Option<&str>, text: &str) -> Vec<Patch> {
        let (text, paths) = (text.trim(), self.answers(question, name).flat_map(|answer| answer.paths.clone()));
        match question {
            Question::Zones => placed(root, &paths.collect::<Vec<_>>(), text),
            _ => paths.map(|path| Patch::assign(path, text)).collect(),
        }
    }

    /// The changes that set each client's rate from the share of its requests that were traced.
    pub fn sampled(root: &Node, text: &str) -> Result<Vec<Patch>, Problem> {
        let share = Share::parse(text.trim())?.0;
        if share == 0.0 {
            return Err(problem!("The sampling rate must be above 0%.", "采样率必须大于 0%。"));
        }
        let rate = |(_, path, client): (Role, Path, &Node)| {
            Some(Patch::set(path.join("rate"), format!("{}/s", rounded(traced_rate(client)? / share, 4))))
        };
        Ok(components(root).filter_map(rate).collect())
    }
}

/// Adds the zones that are new, and removes those that this leaves empty.
fn placed(root: &Node, paths: &[Path], text: &str) -> Vec<Patch> {
    let wanted: Vec<_> = text.split([',', '，', '、']).map(str::trim).filter(|name| !name.is_empty()).collect();
    let mut known: Vec<_> = items(root, "zone").iter().map(|zone| zone.name().unwrap_or_default()).collect();
    let mut changes = Vec::new();
    for name in wanted.iter().filter(|_| !paths.is_empty()) {
        if !known.contains(name) {
            // The traced network times already hold the time between zones.
            let zone = format!("{{ name = {}, latency = \"0 s\" }}", quoted(name));
            changes.push(Patch::set(Path::of("zone").join(known.len()), zone));
            known.push(name);
        }
    }
    for path in paths {
        // A database has only a primary and a replica.
        let names = wanted.iter().copied().take(if paths.len() > 1 && path.starts_with(&Path::of("database")) {
            2
        } else {
            usize::MAX
        });
        changes.push(if wanted.is_empty() {
            Patch::remove(path.clone())
        } else {
            Patch::set_texts(path.clone(), names)
        });
    }
    let holders = |name: &str| {
        let holders = components(root).filter(|(_, _, item)| texts(item.get("zones")).contains(&name));
        holders.map(|(_, path, _)| path.join("zones")).collect::<Vec<_>>()
    };
    for (index, name) in known.iter().enumerate().rev().filter(|(_, name)| !wanted.contains(name)) {
        let holders = holders(name);
        if !holders.is_empty() && holders.iter().all(|holder| paths.contains(holder)) {
            changes.push(Patch::remove(Path::of("zone").join(index)));
        }
    }
    changes
}
