//! What a span did and how it ended. No URL, statement or other value goes further than this file, only names.

use super::attributes::{Attributes, Key};
use super::words::hash;
use super::{RawSpan, Word, Words, routes};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) enum Kind {
    Internal,
    Client,
    Producer,
    Consumer,
    Server,
}

impl Kind {
    /// Takes OTLP's numbers, and the names in any format.
    pub(super) fn of(word: &str) -> Self {
        let word = word.strip_prefix("SPAN_KIND_").unwrap_or(word);
        let known = [
            ("2", "server", Self::Server),
            ("3", "client", Self::Client),
            ("4", "producer", Self::Producer),
            ("5", "consumer", Self::Consumer),
        ];
        let found = known.iter().find(|(number, name, _)| word == *number || word.eq_ignore_ascii_case(name));
        found.map_or(Self::Internal, |found| found.2)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) enum Protocol {
    #[default]
    Unknown,
    Http,
    Rpc,
    Database,
    Cache,
    Message,
    /// The fetching of messages, which some libraries do not tell apart from the work on them.
    Receive,
    /// The making of a message, which another span sends.
    Create,
}

#[derive(Clone, Copy)]
pub(in super::super) struct Operation {
    pub kind: Kind,
    pub protocol: Protocol,
    /// A method and a route, a remote procedure, a statement's verb, or a message's destination.
    pub name: Word,
    /// The name is the program's own, and not one that was made from a path.
    pub is_declared: bool,
    pub is_write: bool,
    /// The host and port that a call went to, and the name that the caller has for it.
    pub address: Word,
    pub peer: Word,
    /// The kind of database or broker.
    pub system: Word,
    /// A hash of the path or the statement, which tells a retry from the next call of a loop.
    pub fingerprint: u32,
    /// The least number of partitions that its topic has.
    pub partitions: u16,
    /// The messages of its batch. It is 1 for anything else.
    pub messages: u16,
}

const CACHES: [&str; 7] = ["redis", "memcached", "valkey", "hazelcast", "geode", "coherence", "dragonfly"];
const WRITE_METHODS: [&str; 4] = ["POST", "PUT", "PATCH", "DELETE"];
const READ_METHODS: [&str; 5] = ["GET", "HEAD", "OPTIONS", "CONNECT", "TRACE"];
#[rustfmt::skip]
const READ_VERBS: &[&str] = &[
    "SELECT", "WITH", "SHOW", "BEGIN", "COMMIT", "ROLLBACK", "CONNECT", "PING", "FIND", "FINDONE", "AGGREGATE", "COUNT", "GETMORE",
    "SEARCH", "QUERY", "SCAN", "GETITEM", "BATCHGETITEM", "GET", "MGET", "HGET", "HMGET", "HGETALL", "EXISTS", "MATCH",
];
#[rustfmt::skip]
const WRITE_VERBS: &[&str] = &[
    "INSERT", "UPDATE", "DELETE", "MERGE", "UPSERT", "REPLACE", "CREATE", "ALTER", "DROP", "TRUNCATE", "COPY", "INSERTONE", "INSERTMANY",
    "UPDATEONE", "UPDATEMANY", "DELETEONE", "DELETEMANY", "FINDANDMODIFY", "BULK", "BULKWRITE", "INDEX", "PUTITEM", "UPDATEITEM",
    "DELETEITEM", "BATCHWRITEITEM", "TRANSACTWRITEITEMS",
];
#[rustfmt::skip]
const CACHE_WRITES: &[&str] = &[
    "SET", "SETEX", "PSETEX", "SETNX", "MSET", "HSET", "HMSET", "HDEL", "HINCRBY", "DEL", "UNLINK", "INCR", "INCRBY", "DECR", "DECRBY",
    "EXPIRE", "LPUSH", "RPUSH", "SADD", "SREM", "ZADD", "ZREM", "XADD", "ADD", "PUT",
];

impl Operation {
    pub(super) fn of(span: &RawSpan, words: &mut Words) -> Self {
        let (attributes, none) = (&span.attributes, Word::default());
        let has = |key| attributes.get(key).is_some();
        let mut operation = Self {
            kind: span.kind,
            protocol: Protocol::Unknown,
            name: none,
            is_declared: false,
            is_write: false,
            address: none,
            peer: none,
            system: none,
            fingerprint: 0,
            partitions: 0,
            messages: 1,
        };
        let is_store = span.kind != Kind::Server && (has(Key::DbSystem) || has(Key::Statement));
        let is_message = matches!(span.kind, Kind::Producer | Kind::Consumer) || has(Key::Broker);
        if is_message && span.kind != Kind::Server {
            operation.message(span, words);
        } else if is_store {
            operation.statement(span, words);
        } else {
            operation.request(span, words);
        }
        if operation.kind == Kind::Client {
            operation.address = words.add(&address(attributes));
            if operation.peer.is_empty() {
                operation.peer = words.add(attributes.get(Key::PeerService).unwrap_or_default());
            }
        }
        operation
    }

    fn request(&mut self, span: &RawSpan, words: &mut Words) {
        let attributes = &span.attributes;
        let (first_word, rest) = span.name.split_once(' ').unwrap_or((span.name, ""));
        let method = |word: &str| among(word, &WRITE_METHODS).or_else(|| among(word, &READ_METHODS));
        let stated = attributes.get(Key::Method).map(|word| method(word).unwrap_or("HTTP"));
        let name = if let Some(procedure) = attributes.get(Key::RpcMethod) {
            (self.protocol, self.is_declared) = (Protocol::Rpc, true);
            let service = attributes.get(Key::RpcService).filter(|_| !procedure.contains('/'));
            service.map_or(procedure.into(), |service| format!("{service}/{procedure}"))
        } else if let Some(method) = stated.or_else(|| method(first_word).filter(|_| rest.starts_with('/'))) {
            let path = attributes.get(Key::Url).map(|url| routes::split_url(url).1);
            let route = attributes.get(Key::Route);
            let named = [rest, span.name].into_iter().find(|name| name.starts_with('/'));
            let route = route.or(named.filter(|name| routes::is_template(name)));
            (self.protocol, self.is_declared) = (Protocol::Http, route.is_some());
            // A retry may have a new timestamp or signature in its query.
            let resource = path.and_then(|path| path.split('?').next());
            (self.is_write, self.fingerprint) = (WRITE_METHODS.contains(&method), resource.map_or(0, hash) as u32);
            let route = route.map(routes::tidy).or_else(|| path.or(named).map(routes::template));
            route.map_or(method.into(), |route| format!("{method} {route}"))
        } else {
            self.protocol = if attributes.get(Key::RpcSystem).is_some() { Protocol::Rpc } else { Protocol::Unknown };
            routes::label(span.name)
        };
        self.name = words.add(&name);
    }

    fn statement(&mut self, span: &RawSpan, words: &mut Words) {
        let attributes = &span.attributes;
        let system = attributes.get(Key::DbSystem).or(attributes.get(Key::PeerService)).unwrap_or("sql");
        let system = system.to_ascii_lowercase();
        let is_cache = CACHES.contains(&system.as_str());
        let statement = attributes.get(Key::Statement).unwrap_or_default();
        let write = |word| among(word, WRITE_VERBS).or_else(|| among(word, CACHE_WRITES).filter(|_| is_cache));
        let texts = [attributes.get(Key::DbOperation).unwrap_or_default(), statement, span.name];
        let verb = texts.into_iter().find_map(|text| {
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|it| !it.is_empty());
            // A comment or a library's name may come first.
            let verb = words.by_ref().take(30).find_map(|word| write(word).or_else(|| among(word, READ_VERBS)))?;
            let change = |word| among(word, &["INSERT", "UPDATE", "DELETE", "MERGE"]);
            Some(if verb == "WITH" { words.find_map(change).unwrap_or("SELECT") } else { verb })
        });
        (self.kind, self.protocol) = (Kind::Client, if is_cache { Protocol::Cache } else { Protocol::Database });
        (self.name, self.is_write) = (words.add(verb.unwrap_or("OTHER")), verb.and_then(write).is_some());
        (self.system, self.fingerprint) = (words.add(&system), hash(statement) as u32);
        // Redis numbers its databases, and SQLite names a file.
        let is_name = |name: &&str| !is_cache && !name.contains(['/', '\\', ':']);
        self.peer = words.add(attributes.get(Key::DbName).filter(is_name).unwrap_or_default());
    }

    fn message(&mut self, span: &RawSpan, words: &mut Words) {
        let attributes = &span.attributes;
        let step = attributes.get(Key::MessageOperation).unwrap_or_default();
        let is_send = among(step, &["publish", "send", "create"]).is_some();
        self.kind = match span.kind {
            Kind::Client | Kind::Internal if is_send => Kind::Producer,
            Kind::Client | Kind::Internal if among(step, &["process", "deliver"]).is_some() => Kind::Consumer,
            Kind::Client if step.is_empty() => Kind::Producer,
            Kind::Client => Kind::Internal,
            _ if among(step, &["settle", "ack", "nack", "commit"]).is_some() => Kind::Internal,
            kind => kind,
        };
        self.protocol = match self.kind {
            _ if among(step, &["receive", "poll"]).is_some() => Protocol::Receive,
            Kind::Producer if step.eq_ignore_ascii_case("create") => Protocol::Create,
            _ => Protocol::Message,
        };
        // The span of a single message may link both to its sender and to the span that fetched it.
        let linked = (self.kind == Kind::Consumer && span.links > 2).then_some(span.links);
        let messages = attributes.get(Key::BatchSize).and_then(|count| count.parse().ok()).or(linked);
        self.messages = messages.unwrap_or(1).clamp(1, u16::MAX.into()) as u16;
        let broker = attributes.get(Key::Broker).or(attributes.get(Key::PeerService)).unwrap_or("queue");
        let destination = attributes.get(Key::Destination).filter(|_| attributes.get(Key::IsTemporary) != Some("true"));
        // SQS names a queue by a URL that holds the account.
        let last_part = |name| routes::split_url(name).0.and(str::rsplit(name, '/').next()).unwrap_or(name);
        self.name = words.add(&routes::destination(last_part(destination.unwrap_or(broker))));
        self.system = words.add(&broker.to_ascii_lowercase());
        let partition = attributes.get(Key::Partition).and_then(|id| id.parse::<u16>().ok());
        self.partitions = partition.map_or(0, |id| id.saturating_add(1));
    }
}

fn among(word: &str, known: &[&'static str]) -> Option<&'static str> {
    known.iter().copied().find(|known| known.eq_ignore_ascii_case(word))
}

/// `host:port`, or the host alone.
fn address(attributes: &Attributes) -> String {
    if let Some(authority) = attributes.get(Key::Url).and_then(|url| routes::split_url(url).0) {
        return authority.into();
    }
    let host = attributes.get(Key::Host).unwrap_or_default();
    let host = routes::split_url(host).0.unwrap_or(host);
    let port = attributes.get(Key::Port).filter(|_| !host.is_empty() && !host.contains(':'));
    port.map_or(host.into(), |port| format!("{host}:{port}"))
}

#[derive(Clone, Copy, PartialEq)]
pub(in super::super) enum Outcome {
    Succeeded,
    /// The request itself was at fault, as with a status of 404. The server did its job.
    Rejected,
    Failed,
}

impl Outcome {
    pub(super) fn of(span: &RawSpan) -> Self {
        #[rustfmt::skip]
        const GRPC_FAULTS: [&str; 12] =
            ["2", "4", "12", "13", "14", "15", "UNKNOWN", "DEADLINE_EXCEEDED", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"];
        let attributes = &span.attributes;
        let error = attributes.get(Key::Error).or(attributes.get(Key::ErrorType));
        let is_error = error.is_some_and(|word| among(word, &["false", "ok", "unset"]).is_none());
        let is_grpc = attributes.get(Key::RpcSystem).is_none_or(|system| system == "grpc");
        let grpc = attributes.get(Key::RpcStatus).filter(|code| is_grpc && among(code, &["0", "OK"]).is_none());
        match (attributes.get(Key::HttpStatus).and_then(|status| status.parse::<u16>().ok()), grpc) {
            (Some(500..), _) => Self::Failed,
            (Some(400..), _) => Self::Rejected,
            (_, Some(code)) if among(code, &GRPC_FAULTS).is_some() => Self::Failed,
            (_, Some(_)) => Self::Rejected,
            _ if !span.has_error_status && !is_error => Self::Succeeded,
            _ if refuses_data(attributes) => Self::Rejected,
            _ => Self::Failed,
        }
    }
}

/// Whether a database refused a statement for its data, as with a duplicate key.
fn refuses_data(attributes: &Attributes) -> bool {
    // Of MySQL, SQL Server, MongoDB, Oracle, SQLite, and the stores that answer over HTTP.
    #[rustfmt::skip]
    const CODES: [&str; 16] =
        ["1048", "1062", "1451", "1452", "547", "2601", "2627", "11000", "ORA-00001", "ORA-02291", "19", "1555", "2067", "404", "409", "412"];
    const CLASSES: [&str; 6] = ["duplicate", "unique", "integrity", "constraint", "foreignkey", "conditionalcheck"];
    let refuses = |code: &str| {
        // SQLSTATE class 22 is bad data, and class 23 a broken constraint.
        let is_state = code.len() == 5 && (code.starts_with("22") || code.starts_with("23"));
        let name = code.to_ascii_lowercase();
        is_state || CODES.contains(&code) || CLASSES.iter().any(|class| name.contains(class))
    };
    attributes.get(Key::DbSystem).or(attributes.get(Key::Statement)).is_some()
        && [Key::DbStatus, Key::ErrorType].into_iter().filter_map(|key| attributes.get(key)).any(refuses)
}
