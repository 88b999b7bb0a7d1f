//! The attributes that matter to the model, under the names of every version of the semantic conventions.

#[derive(Clone, Copy)]
pub(super) enum Key {
    Service,
    Instance,
    Kind,
    Error,
    ErrorType,
    Method,
    Route,
    Url,
    HttpStatus,
    PeerService,
    Host,
    Port,
    RpcSystem,
    RpcService,
    RpcMethod,
    RpcStatus,
    DbSystem,
    DbName,
    DbOperation,
    DbStatus,
    Statement,
    Broker,
    Destination,
    IsTemporary,
    MessageOperation,
    Partition,
    BatchSize,
    SamplerType,
    SamplerParam,
    TraceState,
}

const KEYS: usize = Key::TraceState as usize + 1;

/// An attribute's meaning, and its rank among those of that meaning. The lowest rank wins.
fn meaning(name: &str) -> Option<(Key, u8)> {
    Some(match name {
        "service.name" => (Key::Service, 0),
        // Each process of a pod or a container may have an instance id of its own.
        "k8s.pod.uid" => (Key::Instance, 0),
        "k8s.pod.name" => (Key::Instance, 1),
        "container.id" => (Key::Instance, 2),
        "service.instance.id" => (Key::Instance, 3),
        "host.name" | "hostname" => (Key::Instance, 4),
        "span.kind" => (Key::Kind, 0),
        "otel.status_code" => (Key::Error, 0),
        "error" => (Key::Error, 1),
        "error.type" => (Key::ErrorType, 0),
        "http.request.method" | "http.method" => (Key::Method, 0),
        "http.route" => (Key::Route, 0),
        "url.template" | "http.template" => (Key::Route, 1),
        "url.full" | "http.url" => (Key::Url, 0),
        "url.path" | "http.target" | "http.path" => (Key::Url, 1),
        "http.response.status_code" | "http.status_code" => (Key::HttpStatus, 0),
        "peer.service" | "service.peer.name" => (Key::PeerService, 0),
        "server.address" => (Key::Host, 0),
        "net.peer.name" | "peer.hostname" => (Key::Host, 1),
        "http.host" => (Key::Host, 2),
        "network.peer.address" | "net.sock.peer.addr" | "net.peer.ip" => (Key::Host, 3),
        "server.port" => (Key::Port, 0),
        "net.peer.port" | "peer.port" => (Key::Port, 1),
        "network.peer.port" | "net.sock.peer.port" => (Key::Port, 2),
        "rpc.system.name" | "rpc.system" => (Key::RpcSystem, 0),
        "rpc.service" => (Key::RpcService, 0),
        "rpc.method" => (Key::RpcMethod, 0),
        "rpc.grpc.status_code" | "rpc.response.status_code" | "grpc.status_code" => (Key::RpcStatus, 0),
        "db.system.name" | "db.system" => (Key::DbSystem, 0),
        "db.type" => (Key::DbSystem, 1),
        "db.namespace" | "db.name" | "db.instance" => (Key::DbName, 0),
        "db.operation.name" | "db.operation" => (Key::DbOperation, 0),
        "db.response.status_code" => (Key::DbStatus, 0),
        "db.query.text" | "db.statement" | "sql.query" => (Key::Statement, 0),
        "messaging.system" => (Key::Broker, 0),
        "messaging.destination.template" => (Key::Destination, 0),
        "messaging.destination.name" | "messaging.destination" | "messaging.source.name" => (Key::Destination, 1),
        "message_bus.destination" | "kafka.topic" => (Key::Destination, 2),
        "messaging.rabbitmq.destination.routing_key" | "messaging.rabbitmq.routing_key" => (Key::Destination, 3),
        "messaging.destination.temporary" | "messaging.destination.anonymous" => (Key::IsTemporary, 0),
        "messaging.operation.type" | "messaging.operation" => (Key::MessageOperation, 0),
        "messaging.operation.name" => (Key::MessageOperation, 1),
        "messaging.destination.partition.id" | "messaging.kafka.destination.partition" => (Key::Partition, 0),
        "messaging.kafka.partition" | "messaging.kafka.source.partition" => (Key::Partition, 1),
        "messaging.batch.message_count" => (Key::BatchSize, 0),
        "sampler.type" => (Key::SamplerType, 0),
        "sampler.param" => (Key::SamplerParam, 0),
        "w3c.tracestate" => (Key::TraceState, 0),
        _ => return None,
    })
}

#[derive(Default)]
pub(super) struct Attributes<'a> {
    values: [Option<&'a str>; KEYS],
    ranks: [u8; KEYS],
}

impl<'a> FromIterator<(&'a str, &'a str)> for Attributes<'a> {
    fn from_iter<T: IntoIterator<Item = (&'a str, &'a str)>>(pairs: T) -> Self {
        let mut attributes = Self::default();
        for (name, value) in pairs {
            // Zipkin marks a failure with the tag `error`, whose value may be empty.
            let value = if value.is_empty() && name == "error" { "true" } else { value };
            meaning(name).into_iter().for_each(|(key, rank)| attributes.offer(key, rank, value));
        }
        attributes
    }
}

impl<'a> Attributes<'a> {
    pub fn get(&self, key: Key) -> Option<&'a str> {
        self.values[key as usize]
    }

    /// For a value that a format keeps outside the attributes. It applies if no attribute gives one.
    pub fn or(mut self, key: Key, value: &'a str) -> Self {
        self.offer(key, u8::MAX, value);
        self
    }

    fn offer(&mut self, key: Key, rank: u8, value: &'a str) {
        if !value.trim().is_empty() && (self.get(key).is_none() || rank < self.ranks[key as usize]) {
            (self.values[key as usize], self.ranks[key as usize]) = (Some(value), rank);
        }
    }

    /// The share of traces that the sampler kept.
    pub fn sampling(&self) -> Option<f64> {
        let of_jaeger = || match self.get(Key::SamplerType)? {
            "const" => Some(1.0),
            "probabilistic" => self.get(Key::SamplerParam)?.parse().ok(),
            _ => None,
        };
        // `th` is the share that was dropped, as up to 14 hexadecimal digits after the point.
        let of_threshold = || {
            let entry = self.get(Key::TraceState)?.split(',').find_map(|entry| entry.trim().strip_prefix("ot="))?;
            let digits = entry.split(';').find_map(|part| part.strip_prefix("th:")).filter(|it| it.len() <= 14)?;
            let whole = 1_u64 << (4 * digits.len());
            Some((whole - u64::from_str_radix(digits, 16).ok()?) as f64 / whole as f64)
        };
        of_threshold().or_else(of_jaeger).filter(|share| (1e-9..=1.0).contains(share))
    }
}
