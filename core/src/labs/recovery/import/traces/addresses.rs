//! One name for each server, however its callers write its address.

use std::collections::{BTreeMap, BTreeSet};

use super::requests::Traffic;
use crate::labs::recovery::import::spans::{Operation, Spans, Word};

/// Libraries differ in whether they report a default port.
const DEFAULT_PORTS: [&str; 13] =
    ["80", "443", "1433", "1521", "3306", "5432", "6379", "8123", "9042", "9200", "11211", "26257", "27017"];

pub(super) struct Addresses {
    names: BTreeMap<Word, String>,
    /// The addresses that were given for each kind of database and name of a database.
    servers: BTreeMap<(Word, Word), BTreeSet<String>>,
}

/// The host, and its port with the colon unless that is a default.
fn split(address: &str) -> (&str, &str) {
    let at = address.rfind(':').filter(|at| address[at + 1..].parse::<u16>().is_ok()).unwrap_or(address.len());
    let (host, port) = address.split_at(at);
    (host.trim_end_matches('.'), if DEFAULT_PORTS.contains(&port.trim_start_matches(':')) { "" } else { port })
}

/// `pg.shop` for `pg.shop.svc` or `pg.shop.svc.cluster.local`.
fn in_cluster(host: &str) -> Option<&str> {
    host.strip_suffix(".svc").or_else(|| Some(host.split_once(".svc.")?.0))
}

fn only<T: Ord>(set: &BTreeSet<T>) -> Option<&T> {
    set.first().filter(|_| set.len() == 1)
}

impl Addresses {
    pub fn new(spans: &Spans, traffic: &Traffic) -> Self {
        let mut seen = BTreeSet::new();
        for attempt in traffic.attempts.iter().filter(|attempt| attempt.callee.is_none()) {
            let Operation { address, system, peer, .. } = spans.all[attempt.span].operation;
            seen.extend((!address.is_empty()).then_some((address, system, peer)));
        }
        let texts: BTreeMap<_, _> = seen.iter().map(|it| (it.0, spans.words.get(it.0).to_ascii_lowercase())).collect();
        let mut qualified = BTreeMap::<&str, BTreeSet<&str>>::new();
        for host in texts.values().filter_map(|text| in_cluster(split(text).0)) {
            qualified.entry(host.split('.').next().unwrap_or(host)).or_default().insert(host);
        }
        let name = |text: &str| {
            let (host, port) = split(text);
            // Two namespaces may each have a `pg`.
            let host = in_cluster(host).or_else(|| only(qualified.get(host)?).copied()).unwrap_or(host);
            format!("{host}{port}")
        };
        let names: BTreeMap<_, _> = texts.iter().map(|(address, text)| (*address, name(text))).collect();
        let mut servers = BTreeMap::<_, BTreeSet<_>>::new();
        for (address, system, peer) in seen.into_iter().filter(|it| !it.1.is_empty() && !it.2.is_empty()) {
            servers.entry((system, peer)).or_default().insert(names[&address].clone());
        }
        Self { names, servers }
    }

    /// A call that names only its database went to the one server that is known to have it.
    pub fn of(&self, operation: &Operation) -> Option<&str> {
        let by_database = || only(self.servers.get(&(operation.system, operation.peer))?);
        self.names.get(&operation.address).or_else(by_database).map(String::as_str)
    }
}
