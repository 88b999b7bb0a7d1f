//! The fields of components.

use super::CallFields;
use crate::base::{EventRate, Lower, Share, SimTime};
use crate::scenario::{Field, Name, choice, field, section};

const NAME: Field = field("Name", "名称", "No two components may share one.", "各组件的名称不能重复。").identity();
const CALLS: Field = field(
    "Calls",
    "调用",
    "Made in order. The first that fails ends the request.",
    "按顺序发起；任何一个失败，请求即告失败。",
)
.fresh("Add call", "添加调用", "{ to = @ }");
const WORKERS: Field = field(
    "Workers",
    "工作线程",
    "In each instance. A worker is held while its calls are out.",
    "每个实例的线程数；等待下游调用期间线程不释放。",
)
.or("10")
.range("1", "10000000")
.slider("1", "512")
.brief("{} workers", "{} 线程");
const INSTANCES: Field = field(
    "Instances",
    "实例数",
    "Each has its own workers, breakers, budgets and pools.",
    "每个实例有各自的线程、熔断器、重试预算和连接池。",
)
.or("1")
.range("1", "1000")
.brief("× {}", "× {}");
const WORK: Field = field(
    "Work",
    "处理耗时",
    "Its own time for one request: fixed, exponential, or log-normal through two percentiles.",
    "自身处理一个请求的耗时：固定、指数分布，或由两个分位数确定的对数正态分布。",
);
const QUEUE_LIMIT: Field = field(
    "Waiting room",
    "排队上限",
    "The most that may wait in an instance. More are rejected.",
    "每个实例最多排队的请求数，超出即拒绝。",
);
const SHED: Field = field(
    "Shedding",
    "丢弃久等请求",
    "Once the queue has stood for 100 ms, drop what has waited too long (CoDel).",
    "队列持续积压 100 毫秒后，丢弃等待过久的请求（CoDel）。",
);
const LIMIT: Field = field(
    "Adaptive rate limit",
    "自适应限流",
    "Refuse new requests while even the shortest wait is too long.",
    "连最短的等待都过长时，在入口处拒绝部分请求。",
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
    "A write whose id was seen before is answered, and not done again.",
    "见过同一 id 的写请求只应答，不再执行。",
)
.or("false");
const COMPENSATE: Field = field(
    "Roll back on failure",
    "失败时补偿回滚",
    "When a call fails, undo the writes made so far, last first.",
    "调用失败时，按相反顺序撤销已发出的写入。",
)
.or("false");
const LATENCY: Field = field("Latency", "时延", "For each call.", "每次调用的耗时。").or("0 s");

section! {
    struct ClientFields {
        name: Name = NAME,
        rate: Option<EventRate> = field("Requests", "请求速率",
            "They arrive whether or not earlier ones were answered.", "无论之前的请求是否完成，新请求都照常到达。")
            .range("0/s", "10000000/s").slider("1/s", "10000/s").excludes(&["concurrency"]).brief("{}", "{}").shared(),
        arrivals: Arrivals = field("Arrivals", "到达方式", "Even arrivals start at once.", "均匀到达时，第一个请求立即发出。").or("poisson").shared(),
        concurrency: Option<u64> = field("Closed loop", "闭环并发数",
            "In place of a rate: so many users, who each wait for an answer and then think.", "代替请求速率：这么多用户各自等到应答、思考之后再发下一个请求。")
            .range("1", "100000").excludes(&["rate"]).brief("{} at once", "{} 并发").shared(),
        think: SimTime = field("Think time", "思考时间", "In a closed loop: the mean pause.", "闭环模式下两次请求之间的平均停顿。").or("1 s").shared(),
        users: u64 = field("Users", "用户数", "Requests are spread over them, for throttles and bans.", "请求平均分给这些用户，用于按用户限流和封禁。")
            .or("100").range("1", "1000000").shared(),
        from: SimTime = field("From", "开始", "No request comes before it.", "此前没有请求。").or("0 s").shared(),
        until: Option<SimTime> = field("Until", "结束", "No request comes at or after it.", "从此刻起不再有请求。").absent("the end", "直到结束").shared(),
        call: Vec<CallFields> = CALLS,
    }

    struct ServiceFields {
        name: Name = NAME,
        workers: u64 = WORKERS,
        instances: u64 = INSTANCES,
        balance: Balance = field("Balancing", "负载均衡", "A retry goes to another instance, if there is one.", "只要有其他实例，重试就会换一个实例。")
            .or("round-robin"),
        queue_limit: Option<u64> = QUEUE_LIMIT,
        cancel: bool = CANCEL,
        idempotent: bool = IDEMPOTENT,
        compensate: bool = COMPENSATE,
        work: WorkFields = WORK,
        call: Vec<CallFields> = CALLS,
        shed: QueueDelayFields = SHED,
        limit: QueueDelayFields = LIMIT,
        throttle: Throttle = field("Per-user throttle", "按用户限流", "A token bucket for each user.", "每个用户一个令牌桶。"),
        health: HealthFields = field("Health checks", "健康检查",
            "An instance that fails them gets no requests, unless all do.", "未通过检查的实例不再接收请求，除非所有实例都未通过。"),
    }

    struct CacheFields {
        name: Name = NAME,
        hit_rate: Share = field("Hit rate", "命中率", "Of reads, when it is warm.", "预热完成后读请求的命中比例。").or("100%").main().brief("{} hits", "命中 {}"),
        warm_up: SimTime = field("Warm-up", "预热时间",
            "The time to refill it when every miss is answered. A miss that fails refills nothing.", "每次未命中都能回源成功时，缓存重新填满所需的时间；回源失败则不会回填。").or("0 s"),
        latency: SimTime = LATENCY,
    }

    struct DatabaseFields {
        name: Name = NAME,
        workers: u64 = WORKERS,
        replica_lag: SimTime = field("Replica lag", "复制延迟", "From a commit until the replica has it.", "从主库提交到备库收到的时间。")
            .or("0 s").main().brief("lag {}", "延迟 {}"),
        switch_time: SimTime = field("Switch time", "切换耗时", "From promotion until callers reach the new primary.", "从备库升主到调用方连上新主库的时间。").or("30 s"),
        read_failover: bool = field("Reads fail over", "读请求自动切换",
            "A read that the primary fails is sent to the replica.", "主库读失败时改读备库。").or("false"),
        max_connections: Option<u64> = field("Connection limit", "连接数上限",
            "The most calls that may be waiting or running.", "同时排队或执行的调用数上限。").least("1"),
        queue_limit: Option<u64> = QUEUE_LIMIT,
        cancel: bool = CANCEL,
        idempotent: bool = IDEMPOTENT,
        work: WorkFields = WORK,
        shed: QueueDelayFields = SHED,
        limit: QueueDelayFields = LIMIT,
    }

    #[derive(Clone)]
    struct QueueFields {
        name: Name = NAME,
        lock: SimTime = field("Lock", "锁定时长", "A message that is not completed within it is delivered again. Service Bus allows up to 5 min.", "消息未在此时间内完成，就会重新投递。Service Bus 最长允许 5 分钟。")
            .or("60 s").least("1 ns").main().brief("lock {}", "锁定 {}"),
        max_deliveries: u64 = field("Most deliveries", "最大投递次数", "Then the message is dead-lettered.", "用完后消息进入死信队列。")
            .or("10").range("1", "1000").main().brief("{} deliveries", "投递 {} 次"),
        ttl: Option<SimTime> = field("Time to live", "消息有效期", "A message that is older expires.", "超过有效期的消息即过期。").least("1 ns"),
        dead_letter_expired: bool = field("Dead-letter on expiry", "过期后转入死信", "Otherwise it is dropped.", "否则直接丢弃。").or("false"),
        quota: Option<u64> = field("Quota", "配额", "In messages, dead letters included. Further sends fail.", "消息条数上限（含死信），满后发送失败。").least("1"),
        partitions: u64 = field("Partitions", "分区数",
            "A send avoids one that is down, unless the duplicate window ties its id to it.", "发送会避开不可用的分区；开启重复检测后消息按 id 固定分区，无法避开。")
            .or("1").range("1", "1000"),
        duplicate_window: Option<SimTime> = field("Duplicate window", "重复检测窗口",
            "A second send of an id within it is dropped. Service Bus allows 20 s to 7 d.", "窗口内再次发送同一 id 的消息会被丢弃。Service Bus 允许 20 秒到 7 天。"),
        latency: SimTime = LATENCY,
    }

    struct ConsumerFields {
        name: Name = NAME,
        queues: Option<Vec<String>> = field("Reads", "读取的队列",
            "Queues, taken in turn. NAME/dead-letter is a queue's dead letters.", "轮流读取的队列；“名称/dead-letter”表示该队列的死信。")
            .main().refers(&["queue"]),
        workers: u64 = WORKERS,
        instances: u64 = INSTANCES,
        deduplicate: bool = field("Drop duplicates", "去重",
            "Keep the ids of finished messages, in a store that consumers share.", "在各消费者共用的存储中记录已处理消息的 id。").or("false"),
        peek_lock: bool = field("Peek-lock", "先锁定后确认",
            "Without it, a message is deleted as it is received.", "关闭后，消息一经取出即被删除。").or("true"),
        renew_lock: bool = field("Renew locks", "自动续锁", "For as long as the work goes on.", "处理期间持续续锁。").or("false"),
        dead_letter_lasting: bool = field("Dead-letter lasting errors", "非瞬时错误直接转死信",
            "Rather than have the message delivered again.", "不再等待重新投递。").or("false"),
        prefetch: u64 = field("Prefetch", "预取条数", "Messages taken ahead of a free worker. Their locks run.", "线程空闲前提前取出的消息数，其锁定照常计时。")
            .or("0").range("0", "100000"),
        compensate: bool = COMPENSATE,
        work: WorkFields = WORK,
        call: Vec<CallFields> = CALLS,
    }

    struct WorkFields {
        fixed: Option<SimTime> = field("Always", "固定耗时", "Every request takes this long.", "每个请求耗时相同。")
            .excludes(&["exponential", "p50", "p99"]).brief("{}", "{}"),
        exponential: Option<SimTime> = field("Exponential, with mean", "指数分布的均值", "As in queueing theory's M.", "即排队论中的 M。")
            .excludes(&["fixed", "p50", "p99"]).brief("about {}", "约 {}"),
        p50: Option<SimTime> = field("Median", "中位数", "Give the 99th percentile too.", "须同时给出 99 分位。")
            .least("1 ns").excludes(&["fixed", "exponential"]).brief("median {}", "中位数 {}"),
        p99: Option<SimTime> = field("99th percentile", "99 分位", "Give the median too.", "须同时给出中位数。")
            .excludes(&["fixed", "exponential"]),
    }

    struct QueueDelayFields {
        queue_delay: Option<SimTime> = field("Longest wait", "排队时间阈值", "10 ms is usual.", "通常为 10 毫秒。")
            .absent("off", "关闭").brief("past {}", "超过 {}"),
    }

    struct Throttle {
        rate: Option<EventRate> = field("For each user", "每个用户的速率", "A second's worth may come at once.", "允许一秒额度的突发。")
            .absent("off", "关闭").brief("throttle {}", "限流 {}"),
    }

    struct HealthFields {
        every: Option<SimTime> = field("Check every", "检查间隔", "From the end of one check to the start of the next. A check fails if a request would.", "从上一次检查结束到下一次检查开始的时间。请求会失败时，检查即不通过。")
            .absent("off", "关闭").least("1 ms").brief("checked every {}", "每 {}检查"),
        timeout: Option<SimTime> = field("Check timeout", "检查超时", "A check of a frozen instance fails only after this time.", "实例卡死时，检查要等这么久才算失败。")
            .absent("the interval", "同检查间隔").least("1 ms"),
        failures: u64 = field("Failures in a row", "连续失败次数", "They take it out. One pass brings it back.", "达到后摘除实例，通过一次即恢复。").or("3").least("1"),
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
    enum Balance {
        RoundRobin = "round-robin", "Round-robin", "轮询";
        Random = "random", "Random", "随机";
        LeastBusy = "least-busy", "Least busy", "最空闲优先";
    }
}
