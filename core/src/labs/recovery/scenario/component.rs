//! The fields of components.

use super::balancer::{Balance, EjectFields, HealthFields};
use super::endpoint::{CALLS, ERROR_RATE, EndpointFields, OperationFields, WORK, WorkFields};
use super::observed::{OBSERVED, ObservedClient, ObservedComponent};
use super::{CallFields, GoalFields};
use crate::base::{EventRate, Lower, Share, SimTime};
use crate::scenario::{Field, Name, Stated, choice, field, section};

const NAME: Field = field("Name", "名称", "No two components may share one.", "各组件的名称不能重复。").identity();
const WORKERS: Field = field(
    "Workers per instance",
    "每实例工作线程数",
    "The requests that one instance handles at once. A worker stays busy while it waits for its calls.",
    "一个实例能同时处理的请求数。等待下游调用期间，线程不释放。",
)
.or("10")
.range("1", "10000000")
.slider("1", "512")
.confirmed()
.brief("{} workers", "{} 线程");
const INSTANCES: Field = field(
    "Instances",
    "实例数",
    "Each has its own workers, breakers, budgets and pools.",
    "每个实例有各自的线程、熔断器、重试预算和连接池。",
)
.or("1")
.range("1", "1000")
.confirmed()
.brief("× {}", "× {}");
const ZONES: Field =
    field("Zones", "可用区", "Instances are placed in these zones in turn.", "各实例依次部署到这些可用区。")
        .refers(&["zone"]);
const REPLICATED_ZONES: Field = field(
    "Zones",
    "可用区",
    "With several zones the component is replicated, and is down only while all of them are.",
    "填写多个可用区表示跨区多副本，只有全部故障时才不可用。",
)
.refers(&["zone"]);
const QUEUE_LIMIT: Field = field(
    "Queue limit",
    "排队上限",
    "The most requests that may wait for a worker in one instance. Further requests are rejected.",
    "每个实例最多排队的请求数，超出即拒绝。",
);
const SHED: Field = field(
    "Load shedding",
    "丢弃久等请求",
    "After 100 ms of sustained queueing, drop the requests that have waited too long (CoDel).",
    "队列持续积压 100 毫秒后，丢弃等待过久的请求（CoDel）。",
);
const LIMIT: Field = field(
    "Adaptive rate limit",
    "自适应限流",
    "Admit fewer requests while even the shortest wait for a worker is too long.",
    "连最短的排队时间都超过阈值时，逐步降低放行速率，多余的请求直接拒绝。",
);
const CANCEL: Field = field(
    "Cancel abandoned work",
    "取消无人等待的请求",
    "Stop working on a request whose caller has timed out.",
    "调用方超时后，不再继续处理该请求。",
)
.or("false");
const IDEMPOTENT: Field = field(
    "Idempotency key",
    "幂等键",
    "A repeat of a write is acknowledged, but takes no second effect.",
    "重复的写请求照常应答，但不再执行。",
)
.or("false");
const COMPENSATE: Field = field(
    "Undo writes on failure",
    "失败时补偿回滚",
    "When a call fails, undo the request's earlier writes in reverse order (compensation).",
    "调用失败时，按相反顺序撤销已发出的写入。",
)
.or("false");
const LATENCY: Field = field("Latency", "时延", "The time that each call takes.", "每次调用的耗时。").or("0 s");

section! {
    struct ZoneFields {
        name: Name = NAME,
        latency: SimTime = field("Latency to other zones", "跨可用区时延",
            "The round trip of a call to or from another zone. If the two zones' values differ, the larger applies.",
            "跨可用区的调用增加的往返时延。两个可用区的值不同时，取较大的。").or("1 ms").main().brief("{}", "{}"),
    }

    struct ClientFields {
        name: Name = NAME,
        rate: Option<EventRate> = field("Request rate", "请求速率",
            "New requests arrive whether or not earlier ones were answered.", "无论之前的请求是否完成，新请求都照常到达。")
            .range("0/s", "10000000/s").slider("1/s", "10000/s").excludes(&["concurrency"]).confirmed().brief("{}", "{}").shared(),
        weight: f64 = field("Business weight", "业务权重",
            "How much this client counts against the others when failures are ranked, whatever its rate.", "给故障排序时，该客户端相对于其他客户端的重要程度，与请求量无关。")
            .or("1").range("0", "1000000").brief("weight {}", "权重 {}").shared(),
        arrivals: Arrivals = field("Arrivals", "到达方式", "How requests are spaced in time. If evenly, the first is sent at once.", "请求在时间上如何分布。均匀到达时，第一个请求立即发出。").or("poisson").shared(),
        bursts: Option<BurstFields> = field("Bursts", "突发流量",
            "Some requests arrive in regular bursts. The mean rate stays the same. This has no effect in a closed loop.",
            "部分请求集中在周期性的突发中到达。平均速率不变；对闭环模式无效。").shared(),
        concurrency: Option<u64> = field("Concurrent users (closed loop)", "并发用户数（闭环）",
            "Use this instead of a rate. Each user waits for an answer, pauses for the think time, and sends again.", "与请求速率二选一。每个用户收到应答、经过思考时间后，才发下一个请求。")
            .range("1", "100000").excludes(&["rate"]).brief("{} at once", "{} 并发").shared(),
        think: SimTime = field("Think time", "思考时间", "In a closed loop, a user's mean pause between an answer and the next request.", "闭环模式下，用户从收到应答到发出下一个请求的平均间隔。").or("1 s").shared(),
        users: u64 = field("Distinct users", "用户数", "Requests are spread over this many users. It matters for per-user throttles and bans.", "请求平均分给这些用户，用于按用户限流和封禁。")
            .or("100").range("1", "1000000").shared(),
        from: SimTime = field("From", "开始", "When the client starts sending.", "客户端开始发送请求的时刻。").or("0 s").shared(),
        until: Option<SimTime> = field("Until", "结束", "When the client stops sending.", "客户端停止发送请求的时刻。").absent("the end", "直到结束").shared(),
        call: Vec<CallFields> = CALLS,
        _goal: GoalFields = field("Goal", "目标", "Limits on this client's own figures.", "针对该客户端自身指标的目标。").shared(),
        observed: Option<ObservedClient> = OBSERVED.shared(),
    }

    struct BurstFields {
        share: Share = field("Share of requests", "请求占比", "The share of requests that arrive during the bursts.", "在突发期间到达的请求所占的比例。")
            .or("50%").brief("{} in bursts", "突发占 {}"),
        lasts: SimTime = field("Length", "持续时间", "How long each burst lasts.", "每次突发持续多久。").or("1 s").least("1 ms"),
        every: SimTime = field("Every", "间隔", "The time from the start of one burst to the start of the next.", "相邻两次突发开始的时间间隔。").or("1 min"),
        at: SimTime = field("One starts at", "某次突发的开始时刻", "When one of the bursts starts, counted from when the client starts sending.", "其中一次突发的开始时刻，从客户端开始发送时算起。").or("0 s"),
    }

    struct ServiceFields {
        name: Name = NAME,
        workers: Stated<u64> = WORKERS,
        instances: Stated<u64> = INSTANCES,
        zones: Option<Vec<String>> = ZONES,
        balance: Balance = field("Load balancing", "负载均衡", "How an instance is chosen for a call's first attempt.", "首次尝试如何选择实例。")
            .or("round-robin"),
        panic_below: Option<Share> = field("Panic threshold", "恐慌阈值",
            "If less than this share of the instances is in service, all instances get requests. At 0%, calls are refused while none is in service.",
            "可用实例低于此比例时，请求发给所有实例；设为 0% 时，没有可用实例就拒绝调用。")
            .absent("the preset's, or when all are out", "同预设；无预设时为全部摘除后"),
        queue_limit: Option<u64> = QUEUE_LIMIT,
        cancel: bool = CANCEL,
        idempotent: bool = IDEMPOTENT,
        compensate: bool = COMPENSATE,
        error_rate: Share = ERROR_RATE,
        work: WorkFields = WORK,
        call: Vec<CallFields> = CALLS,
        endpoint: Vec<EndpointFields> = field("Endpoints", "接口",
            "Each has its own work and calls. All share the service's workers.", "每个接口有各自的耗时和调用，共用该服务的工作线程。")
            .fresh("Add endpoint", "添加接口", r#"{ name = "endpoint_#" }"#),
        shed: QueueDelayFields = SHED,
        limit: QueueDelayFields = LIMIT,
        throttle: Throttle = field("Per-user throttle", "按用户限流", "A token bucket for each user.", "每个用户一个令牌桶。"),
        health: HealthFields = field("Health checks", "健康检查",
            "The load balancer stops using an instance that fails these checks.", "负载均衡器会摘除未通过检查的实例。"),
        eject: Option<EjectFields> = field("Passive ejection", "被动摘除",
            "The load balancer pauses an instance whose requests fail. Set any field to switch this on. The others come from the preset, or from nginx.",
            "请求失败后暂时摘除实例。填写任一字段即开启；其余取自预设，未选预设则取 nginx 的值。"),
        observed: Option<ObservedComponent> = OBSERVED,
    }

    struct CacheFields {
        name: Name = NAME,
        hit_rate: Share = field("Hit rate", "命中率", "The share of reads that hit, once the cache is warm.", "预热完成后读请求的命中比例。").or("100%").main().brief("{} hits", "命中 {}"),
        warm_up: SimTime = field("Warm-up", "预热时间",
            "The time that an emptied cache takes to refill, if the source answers every miss. A miss that fails refills nothing.", "每次未命中都能回源成功时，缓存重新填满所需的时间；回源失败则不会回填。").or("0 s"),
        latency: SimTime = LATENCY,
        zones: Option<Vec<String>> = REPLICATED_ZONES,
        observed: Option<ObservedComponent> = OBSERVED,
    }

    struct DatabaseFields {
        name: Name = NAME,
        workers: Stated<u64> = WORKERS,
        replica_lag: Stated<SimTime> = field("Replica lag", "复制延迟",
            "The time from a commit until the replica has received it. A forced failover loses the writes of this period.", "从主库提交到备库收到的时间；强制切换会丢失这段时间内的写入。")
            .or("0 s").main().confirmed().brief("lag {}", "延迟 {}"),
        replay_lag: SimTime = field("Replay lag", "回放延迟",
            "The time that the replica needs to apply a write that it has received. This delays promotion, but loses no write.", "从备库收到写入到完成日志回放的时间；它会推迟升主，但不会丢数据。").or("0 s"),
        zones: Option<Vec<String>> = field("Zones", "可用区", "The primary's zone, and then the replica's.", "先填主库所在的可用区，再填备库的。").refers(&["zone"]),
        switch_time: SimTime = field("Switch time", "切换耗时", "The time from the replica's promotion until callers reach it as the new primary.", "从备库升主到调用方连上新主库的时间。").or("30 s"),
        read_failover: bool = field("Reads fail over", "读请求自动切换",
            "A read that fails on the primary is sent to the replica.", "主库读失败时改读备库。").or("false"),
        max_connections: Option<u64> = field("Connection limit", "连接数上限",
            "The most calls that may be waiting or running.", "同时排队或执行的调用数上限。").least("1"),
        queue_limit: Option<u64> = QUEUE_LIMIT,
        cancel: bool = CANCEL,
        idempotent: bool = IDEMPOTENT,
        error_rate: Share = ERROR_RATE,
        work: WorkFields = WORK,
        endpoint: Vec<OperationFields> = field("Operations", "操作类型",
            "Kinds of statement, each with its own processing time. A call names one under Endpoint.", "耗时各不相同的几类语句，调用时通过“接口”选择。")
            .fresh("Add operation", "添加操作类型", r#"{ name = "operation_#" }"#),
        shed: QueueDelayFields = SHED,
        limit: QueueDelayFields = LIMIT,
        observed: Option<ObservedComponent> = OBSERVED,
    }

    #[derive(Clone)]
    struct QueueFields {
        name: Name = NAME,
        broker: Broker = field("Kind of queue", "队列类型",
            "In Kafka, each partition is read in order by one consumer instance, so a message that keeps failing blocks it.",
            "Kafka 的每个分区由一个消费者实例按顺序读取，反复失败的消息会堵住整个分区。").or("service-bus").main(),
        lock: Option<SimTime> = field("Lock duration", "锁定时长",
            "A message that is not completed in this time is delivered again. Service Bus allows up to 5 min. In Kafka this is max.poll.interval.ms.",
            "消息未在此时间内完成，就会重新投递。Service Bus 最长允许 5 分钟；在 Kafka 中即 max.poll.interval.ms。")
            .absent("60 s; Kafka: 5 min", "60 秒（Kafka 为 5 分钟）").least("1 ns").main().brief("lock {}", "锁定 {}"),
        max_deliveries: Option<u64> = field("Delivery limit", "最大投递次数", "After this many failed deliveries, the message moves to the dead-letter queue.", "投递这么多次仍未成功，消息就转入死信队列。")
            .absent("10; Kafka: no limit", "10（Kafka 不限）").range("1", "1000").main().brief("{} deliveries", "投递 {} 次"),
        commit_every: SimTime = field("Commit offsets every", "位点提交间隔",
            "After a consumer is lost, the messages since its last commit are read again.", "消费者失联后，上次提交之后的消息会被重新消费。")
            .or("5 s").only_when("broker", &["kafka"]),
        session_timeout: SimTime = field("Session timeout", "会话超时",
            "A lost consumer's partitions wait this long for a new owner.", "消费者失联后，它的分区要等这么久才会重新分配。")
            .or("45 s").only_when("broker", &["kafka"]),
        ttl: Option<SimTime> = field("Time to live", "消息有效期", "A message expires at this age.", "超过有效期的消息即过期。").least("1 ns"),
        dead_letter_expired: bool = field("Dead-letter on expiry", "过期后转入死信", "If this is off, an expired message is dropped.", "关闭时，过期的消息直接丢弃。").or("false"),
        quota: Option<u64> = field("Quota", "配额", "The most messages that the queue holds, dead letters included. Further sends fail.", "消息条数上限（含死信），满后发送失败。").least("1"),
        partitions: u64 = field("Partitions", "分区数",
            "A send avoids a partition that is down. With Kafka or a duplicate window it cannot, since the message's id fixes the partition.", "发送会避开不可用的分区；使用 Kafka 或开启重复检测后消息按 id 固定分区，无法避开。")
            .or("1").range("1", "1000"),
        duplicate_window: Option<SimTime> = field("Duplicate window", "重复检测窗口",
            "The queue drops a message whose id was already sent within this time. Service Bus allows 20 s to 7 d.", "窗口内再次发送同一 id 的消息会被丢弃。Service Bus 允许 20 秒到 7 天。"),
        latency: SimTime = LATENCY,
        zones: Option<Vec<String>> = REPLICATED_ZONES,
        observed: Option<ObservedComponent> = OBSERVED,
    }

    struct ConsumerFields {
        name: Name = NAME,
        queues: Option<Vec<String>> = field("Queues to read", "读取的队列",
            "The consumer reads these in turn. Write NAME/dead-letter for a queue's dead-letter queue.", "消费者轮流读取这些队列；“名称/dead-letter”表示对应的死信队列。")
            .main().refers(&["queue"]),
        workers: Stated<u64> = WORKERS,
        instances: Stated<u64> = INSTANCES,
        zones: Option<Vec<String>> = ZONES,
        deduplicate: bool = field("Drop duplicates", "去重",
            "Skip a message that was already processed. The ids are kept in a store that consumers share.", "跳过已处理过的消息。消息 id 记录在各消费者共用的存储中。").or("false"),
        peek_lock: bool = field("Peek-lock", "先锁定后确认",
            "Lock a message until it is completed. If this is off, a message is deleted as soon as it is received.", "消息取出后先锁定，处理完成才删除；关闭后，一经取出即删除。").or("true"),
        renew_lock: bool = field("Renew locks", "自动续锁", "Keep a message locked for as long as a worker processes it.", "消息处理期间持续续锁。").or("false"),
        dead_letter_lasting: bool = field("Dead-letter on a permanent error", "非瞬时错误直接转死信",
            "If this is off, the message is delivered again, up to the delivery limit.", "关闭时，消息会重新投递，直到用完最大投递次数。").or("false"),
        prefetch: u64 = field("Prefetch", "预取条数", "The messages that an instance takes before a worker is free. Their locks can expire while they wait.", "每个实例在线程空闲之前提前取出的消息数。这些消息等待期间，锁可能过期。")
            .or("0").range("0", "100000"),
        compensate: bool = COMPENSATE,
        error_rate: Share = ERROR_RATE,
        work: WorkFields = WORK,
        call: Vec<CallFields> = CALLS,
        observed: Option<ObservedComponent> = OBSERVED,
    }

    struct QueueDelayFields {
        queue_delay: Option<SimTime> = field("Queueing time threshold", "排队时间阈值", "A longer wait for a worker counts as too long. 10 ms is usual.", "排队超过此时间即视为过久，通常取 10 毫秒。")
            .absent("off", "关闭").brief("past {}", "超过 {}"),
    }

    struct Throttle {
        rate: Option<EventRate> = field("Rate per user", "每个用户的速率", "Requests above this rate are refused. A burst of one second's requests is allowed.", "超出此速率的请求会被拒绝；允许突发一秒的请求量。")
            .absent("off", "关闭").brief("throttle {}", "限流 {}"),
    }
}

choice! {
    /// A role's word is also the key of its list in a scenario.
    enum Role {
        Client = "client", "Client", "客户端";
        Service = "service", "Service", "服务";
        Cache = "cache", "Cache", "缓存";
        Database = "database", "Database", "数据库";
        Queue = "queue", "Queue", "队列";
        Consumer = "consumer", "Consumer", "消费者";
    }
}

impl Role {
    pub fn noun(self) -> Lower {
        Lower(self.choice().label)
    }

    pub fn makes_calls(self) -> bool {
        matches!(self, Self::Client | Self::Service | Self::Consumer)
    }

    pub fn takes_calls(self) -> bool {
        !matches!(self, Self::Client | Self::Consumer)
    }
}

choice! {
    enum Arrivals {
        Poisson = "poisson", "At random (Poisson)", "随机（泊松）";
        Even = "even", "Evenly spaced", "均匀";
    }
}

choice! {
    enum Broker {
        ServiceBus = "service-bus", "Service Bus: consumers compete", "Service Bus：消费者竞争消费";
        Kafka = "kafka", "Kafka: ordered partitions", "Kafka：分区内有序";
    }
}
