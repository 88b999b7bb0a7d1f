//! The fields of a call and of its stages.

use super::CALLED;
use super::observed::{OBSERVED_CALL, ObservedCall};
use crate::base::{Share, SimTime, Text};
use crate::scenario::{Choice, OrNone, choice, field, section};

const STORES: &[Choice] = &[
    Choice { word: "none", label: Text("no buffer", "不缓冲") },
    Choice { word: "memory", label: Text("in memory", "内存") },
    Choice { word: "disk", label: Text("on local disk", "本地磁盘") },
];
const DEFAULT_ANSWER: &[Choice] = &[Choice { word: "default", label: Text("a default answer", "返回默认值") }];

#[rustfmt::skip]
const RETRY_SOURCES: &[Text] = &[
    Text("4 attempts, 2 s apart, after any error. Source: Polly 8's retry strategy page.", "共 4 次，间隔 2 秒，任何错误都重试。来源：Polly 8 重试策略文档。"),
    Text("3 attempts, 500 ms apart, after any error. Source: Resilience4j's RetryConfig.", "共 3 次，间隔 500 毫秒，任何错误都重试。来源：Resilience4j 的 RetryConfig。"),
    Text("5 attempts within one deadline. Delays double from 100 ms to 1 s, ±20%. A budget of 10 tokens; a success returns 0.1. Source: gRFC A6's cap and examples.",
        "共 5 次，共用一个总时限；100 毫秒起倍增至 1 秒，±20%；10 个令牌，每次成功返还 0.1。来源：gRFC A6 的上限与示例。"),
    Text("3 attempts, with full jitter from 1 s to 20 s. A budget of 500 tokens; a retry costs 5, or 10 after a timeout. Source: botocore 1.40's standard mode.",
        "共 3 次；全抖动，1 秒起、上限 20 秒；预算 500 个令牌，每次重试消耗 5 个，超时后的重试消耗 10 个。来源：botocore 1.40 的 standard 模式。"),
    Text("3 attempts, with full jitter from 50 ms to 20 s. A budget of 500 tokens; a retry costs 14. Source: botocore 1.45's standard mode.",
        "共 3 次；全抖动，50 毫秒起、上限 20 秒；预算 500 个令牌，每次重试消耗 14 个。来源：botocore 1.45 的 standard 模式。"),
    Text("4 attempts to connect to the same instance, 1 s apart. Source: HAProxy's retries, without redispatch.",
        "对同一实例最多建连 4 次，间隔 1 秒。来源：HAProxy 的 retries（未开启 redispatch）。"),
    Text("When no answer comes, tries each instance once. A write is retried only if it was not sent. Source: nginx's proxy_next_upstream.",
        "没有应答时逐个尝试各实例；写请求只在尚未发出时重试。来源：nginx 的 proxy_next_upstream。"),
    Text("2 attempts, to any instance, with full jitter from 25 ms to 250 ms. At most 3 retries at once. Source: Envoy's retry policy, with retry_on 5xx, and its max_retries.",
        "共 2 次，可能落到任一实例；全抖动，25 毫秒起、上限 250 毫秒；最多同时重试 3 个。来源：Envoy 的重试策略（retry_on 为 5xx）和 max_retries。"),
];
#[rustfmt::skip]
const BREAKER_SOURCES: &[Text] = &[
    Text("Opens when 10% of at least 100 calls in 30 s fail. Stays open for 5 s, then sends 1 probe. Source: Polly's circuit breaker page.",
        "30 秒内至少 100 次调用且 10% 失败时熔断；断开 5 秒；试探 1 次。来源：Polly 熔断器文档。"),
    Text("Opens when 50% of the last 100 calls fail. Stays open for 60 s, then sends 10 probes. Source: Resilience4j's CircuitBreakerConfig.",
        "最近 100 次调用中 50% 失败时熔断；断开 60 秒；试探 10 次。来源：Resilience4j 的 CircuitBreakerConfig。"),
];
#[rustfmt::skip]
const POOL_SOURCES: &[Text] = &[
    Text("10 connections; waits 30 s. Source: HikariCP's README.", "10 个连接，最多等 30 秒。来源：HikariCP 的 README。"),
    Text("100 connections; waits 15 s. Source: SqlClient's connection pooling page.", "100 个连接，最多等 15 秒。来源：SqlClient 连接池文档。"),
    Text("25 concurrent calls; no wait. Source: Resilience4j's BulkheadConfig.", "25 个并发调用，不等待。来源：Resilience4j 的 BulkheadConfig。"),
];

section! {
    struct CallFields {
        to: String = field("To", "调用对象", "The component that is called. A call to a queue sends a message.", "被调用的组件。调用队列即发送消息。").main().about(CALLED).excludes(&["endpoint"]),
        endpoint: Option<String> = field("Endpoint", "接口", "Which of the target's endpoints is called.", "调用对方的哪个接口。").part().brief("{}", "{}"),
        op: Op = field("Operation", "操作", "Only a write can be lost or done twice.", "只有写操作才会丢失或重复执行。").or("read").main().brief("{}", "{}"),
        timeout: Option<OrNone<SimTime>> = field("Timeout", "超时", "The time limit of one attempt, or none. With the gRPC retry preset and no deadline, it limits all attempts together.", "每次尝试的超时时间，可填 none。选用 gRPC 重试预设且未设总时限时，它就是总时限。")
            .least("1 ns").main().brief("timeout {}", "超时 {}"),
        deadline: Option<SimTime> = field("Deadline", "总时限",
            "The time limit of all attempts and the delays between them. A send to the standby queue has its own deadline of the same length.", "所有尝试及其间等待的总时长上限；备用队列另行计时。")
            .least("1 ns").brief("deadline {}", "总时限 {}"),
        probability: Share = field("Probability", "调用概率", "The share of requests that make this call.", "发起此调用的请求所占的比例。").or("100%").brief("{}", "{}"),
        branch: Option<String> = field("Branch", "分支",
            "Calls with the same branch name are made by the same requests: they share one random draw.", "填写相同名称的调用共用一次随机抽取，因此由同一批请求发起。"),
        count: Vec<u64> = field("Count", "调用次数",
            "How many times a request makes this call: in sequence, or at once in a parallel group. Given a list, each request picks one number at random.", "一个请求发起此调用的次数：依次发起，在并行组中则同时发起。填写多个值时，每个请求随机取一个。")
            .or("1").range("0", "1000").brief("× {}", "× {}"),
        group: Option<String> = field("Parallel group", "并行组",
            "Calls with the same group name start together, when the first of them is due. The request waits for all of them.", "组名相同的调用，在轮到其中第一个时同时发起；请求等待它们全部结束。")
            .brief("in parallel", "并行"),
        wait: bool = field("Wait for the answer", "等待应答",
            "If this is off, the request goes on at once, and a write that then fails is lost.", "关闭后请求立即继续；此后失败的写入即告丢失。").or("true"),
        network: SimTime = field("Network time", "网络耗时", "The round-trip time of one attempt.", "往返一次的耗时。").or("0 s"),
        fallback: Option<String> = field("Fallback", "降级", "After the call has failed, call this component instead, or go on with a default answer.", "调用失败后改调此组件，或以默认值继续。")
            .refers(CALLED).or_one_of(DEFAULT_ANSWER).brief("fallback", "降级"),
        on_miss: Option<String> = field("On a cache miss", "缓存未命中时", "The component that is read after a miss.", "未命中时回源读取的组件。").refers(&["database", "service"]),
        fallback_timeout: Option<SimTime> = field("Fallback timeout", "降级与回源的超时",
            "The timeout of the fallback call, and of the read after a cache miss. Neither is retried.", "用于降级调用和未命中后的读取，两者都不重试。").least("1 ns"),
        buffer: String = field("Buffer", "缓冲",
            "Where to keep a message or a write that failed. The request goes on, and the buffer retries every second.", "发送或写入失败时暂存的位置。请求照常继续，缓冲每秒重试一次。")
            .or("none").refers(&["cache"]).or_one_of(STORES),
        buffer_limit: Option<u64> = field("Buffer size", "缓冲容量", "The most messages that the buffer holds. When it is full, the call fails.", "最多缓冲的消息数，满后调用失败。").least("1"),
        buffer_attempts: Option<u64> = field("Buffer attempts", "缓冲重试次数", "After this many failed attempts, a buffered message is dead-lettered.", "缓冲中的消息尝试这么多次仍失败，就转入死信。").range("1", "1000"),
        standby: Option<String> = field("Standby queue", "备用队列", "A second queue that can take this call's messages.", "可以接收这些消息的另一个队列。")
            .refers(&["queue"]).brief("standby {}", "备用 {}"),
        send: Sending = field("Use of the standby", "双发方式", "The consumer must read both queues.", "消费者必须同时读取两个队列。").or("passive"),
        swap_at: Option<Share> = field("Swap at error rate", "切换的错误率",
            "In passive use, the two queues swap roles when this share of the last 20 sends has failed.", "被动双发：最近 20 次发送的错误率达到此值时主备互换。")
            .absent("any failure", "任何一次失败"),
        retry: RetryFields = field("Retry", "重试", "A field that you set overrides the preset.", "手动填写的字段优先于预设。"),
        breaker: Option<BreakerFields> = field("Circuit breaker", "熔断",
            "Refuses calls for a while after too many fail. Set any field to switch it on. The others come from the preset, or from Polly.", "失败过多时暂停调用。填写任一字段即开启；其余取自预设，未选预设则取 Polly 的值。"),
        pool: Option<PoolFields> = field("Connection pool", "连接池",
            "Limits concurrent calls. Set any field to switch it on. The others come from the preset, or from HikariCP.", "限制并发调用数。填写任一字段即开启；其余取自预设，未选预设则取 HikariCP 的值。"),
        _observed: Option<ObservedCall> = OBSERVED_CALL,
    }

    struct RetryFields {
        preset: Option<RetryPreset> = field("Preset", "预设", "A library's defaults.", "某个库的默认值。").notes(RETRY_SOURCES).brief("retry as {}", "按 {} 重试"),
        attempts: Option<u64> = field("Attempts", "尝试次数", "The first attempt is included, so 1 means no retry.", "包括第一次，因此 1 表示不重试。").range("1", "1000").absent("1", "1").brief("{} attempts", "尝试 {} 次"),
        delay: Option<SimTime> = field("Delay", "重试间隔", "The wait before the first retry.", "第一次重试前的等待。").absent("0 s", "0 秒"),
        backoff: Option<f64> = field("Backoff", "退避倍数", "Each delay is this many times the one before.", "每次间隔是上一次的多少倍。").range("1", "100").absent("1", "1"),
        max_delay: Option<SimTime> = field("Longest delay", "最长间隔", "Backoff raises the delay no further than this.", "重试间隔增长的上限。"),
        jitter: Option<Jitter> = field("Jitter", "抖动", "Makes each delay random, so that callers do not retry together.", "让重试间隔随机化，避免各调用方同时重试。"),
        on: Option<RetryOn> = field("Retry on", "重试条件",
            "The errors that are retried. “Any error” includes permanent errors, and calls that an open breaker refused.", "哪些错误会重试。“任何错误”包括非瞬时错误，以及被熔断器拒绝的调用。")
            .absent("the preset's, or transient", "同预设，或仅瞬时错误"),
        instance: Option<RetryInstance> = field("Retry goes to", "重试的实例", "Which instance of a service gets the retry.", "重试发给服务的哪个实例。")
            .absent("the preset's, or another", "同预设，或另一个实例"),
        sent_writes: Option<bool> = field("Retry sent writes", "重试已发出的写请求",
            "Also retry a write that reached its target, and so may already have taken effect.", "已到达对方的写请求也重试，尽管它可能已经生效。").absent("yes; nginx: no", "是（nginx 为否）"),
        at_once: Option<u64> = field("Concurrent retries", "并发重试上限",
            "The most calls that one instance of the caller retries at the same time. Further failed calls are not retried.", "调用方每个实例同时进行的重试数上限，超出后失败的调用不再重试。")
            .least("1").absent("no limit; Envoy: 3", "不限（Envoy 为 3）"),
        budget: Option<BudgetKind> = field("Retry budget", "重试预算", "A bucket of tokens that stops retries while many calls fail.", "用令牌限制重试：大量调用失败时停止重试。").brief("budget", "有预算"),
        tokens: Option<u64> = field("Tokens in the budget", "预算令牌数", "The size of the bucket, which starts full.", "令牌数的上限，也是初始值。").range("1", "1000000").absent("10, or AWS's 500", "10（AWS 为 500）"),
        token_ratio: f64 = field("Tokens per success", "每次成功返还的令牌", "In gRPC's budget, a success adds this many tokens, and a failure takes 1.", "在 gRPC 预算中，每次成功返还这么多令牌，每次失败扣 1 个。").or("0.1").range("0", "1000"),
    }

    struct BreakerFields {
        preset: Option<BreakerPreset> = field("Preset", "预设", "A library's defaults.", "某个库的默认值。").notes(BREAKER_SOURCES).brief("{} breaker", "{} 熔断"),
        failure_rate: Option<Share> = field("Failure rate to open", "熔断错误率", "The breaker opens when this share of the calls in its window has failed.", "窗口内失败的调用达到此比例即熔断。").least("0.001").absent("preset", "同预设").brief("opens at {}", "{} 时熔断"),
        min_calls: Option<u64> = field("Minimum calls", "最少调用数", "The breaker stays closed while its window holds fewer calls than this.", "窗口内调用数不足时不会熔断。").least("1").absent("preset", "同预设"),
        window: Option<SimTime> = field("Window in time", "时间窗口", "The breaker counts the calls of this recent period, in ten buckets.", "统计最近这段时间内的调用，分十个桶滚动。").least("1 ms").absent("preset", "同预设").excludes(&["window_calls"]),
        window_calls: Option<u64> = field("Window in calls", "次数窗口", "The breaker counts this many of the latest calls.", "统计最近这么多次调用。").range("1", "10000").absent("preset", "同预设").excludes(&["window"]),
        slow_call: Option<SimTime> = field("Slow call threshold", "慢调用阈值", "A call that takes longer is slow, even if it succeeds.", "耗时超过此值即为慢调用，无论是否成功。")
            .absent("none; Resilience4j: 60 s", "无（Resilience4j 为 60 秒）"),
        slow_rate: Share = field("Slow call rate to open", "熔断的慢调用比例", "The breaker opens when this share of the calls in its window is slow.", "窗口内的慢调用达到此比例即熔断。").or("100%").least("0.001"),
        open_for: Option<SimTime> = field("Stays open", "断开时长", "After this time, the breaker lets probe calls through.", "之后放行试探调用。").absent("preset", "同预设"),
        probes: Option<u64> = field("Probes", "试探次数", "The trial calls that decide whether the breaker closes again.", "根据这些试探调用的结果，决定是否结束熔断。").range("1", "10000").absent("preset", "同预设"),
    }

    struct PoolFields {
        preset: Option<PoolPreset> = field("Preset", "预设", "A library's defaults.", "某个库的默认值。").notes(POOL_SOURCES).brief("{} pool", "{} 连接池"),
        size: Option<u64> = field("Size", "连接数", "The connections in each instance of the caller.", "调用方每个实例的连接数。").range("1", "10000000").absent("preset", "同预设").brief("pool of {}", "{} 个连接"),
        wait: Option<SimTime> = field("Longest wait", "最长等待", "A call fails if no connection is free within this time.", "超过此时间仍没有空闲连接，调用即失败。").absent("preset", "同预设"),
        shared: Option<String> = field("Shared pool name", "共用连接池的名称",
            "Calls of one component with the same pool name share one pool, with the first call's settings.", "同一组件中名称相同的调用共用一个连接池，参数以第一个调用为准。"),
    }
}

choice! {
    enum Op {
        Read = "read", "read", "读";
        Write = "write", "write", "写";
    }
}

choice! {
    enum Sending {
        Passive = "passive", "Passive: when a send fails", "被动双发：失败时才用";
        Active = "active", "Active: send to both", "主动双发：同时发送";
    }
}

choice! {
    enum RetryPreset {
        Polly = "polly", "Polly 8", "Polly 8";
        Resilience4j = "resilience4j", "Resilience4j 2", "Resilience4j 2";
        Grpc = "grpc", "gRPC 1.x (A6)", "gRPC 1.x（A6）";
        Aws = "aws", "AWS SDK (botocore 1.40)", "AWS SDK（botocore 1.40）";
        Aws2026 = "aws-2026", "AWS SDK, 2026 (botocore 1.45)", "AWS SDK 2026 版（botocore 1.45）";
        Haproxy = "haproxy", "HAProxy", "HAProxy";
        Nginx = "nginx", "nginx", "nginx";
        Envoy = "envoy", "Envoy", "Envoy";
    }
}

choice! {
    enum Jitter {
        None = "none", "No jitter", "不抖动";
        Full = "full", "Full", "全抖动";
        Equal = "equal", "Equal", "等抖动";
        Decorrelated = "decorrelated", "Decorrelated", "去相关抖动";
        Spread = "spread", "±20%", "上下浮动 20%";
    }
}

choice! {
    enum RetryOn {
        Transient = "transient", "Transient errors", "仅瞬时错误";
        Any = "any", "Any error", "任何错误";
        Connect = "connect", "A failure to connect", "建连失败";
        NoAnswer = "no-answer", "A failure to connect, a reset or a timeout", "建连失败、连接中断或超时";
    }
}

choice! {
    enum RetryInstance {
        Another = "another", "Any but the last one", "换一个实例";
        Same = "same", "The same", "同一个实例";
        Untried = "untried", "One that was not tried", "尚未尝试过的实例";
        Any = "any", "The balancer's next choice", "按负载均衡重新选择";
    }
}

choice! {
    enum BudgetKind {
        None = "none", "No budget", "不设预算";
        Grpc = "grpc", "gRPC's throttling", "gRPC 重试限流";
        Aws = "aws", "AWS's quota", "AWS 重试配额";
        Aws2026 = "aws-2026", "AWS's quota, 2026", "AWS 重试配额（2026 版）";
    }
}

choice! {
    enum BreakerPreset {
        Polly = "polly", "Polly 8", "Polly 8";
        Resilience4j = "resilience4j", "Resilience4j 2", "Resilience4j 2";
    }
}

choice! {
    enum PoolPreset {
        Hikari = "hikaricp", "HikariCP 4", "HikariCP 4";
        AdoNet = "ado-net", "ADO.NET (SqlClient 5 and 6)", "ADO.NET（SqlClient 5、6）";
        Resilience4j = "resilience4j", "Resilience4j 2 bulkhead", "Resilience4j 2 舱壁";
    }
}
