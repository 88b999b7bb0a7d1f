//! The fields of a recovery scenario.

mod action;
mod balancer;
mod call;
mod component;
mod detector;
mod endpoint;
mod fault;
mod observed;

pub(super) use action::{ActionKind, Details, FailoverStep, Mode};
pub(super) use balancer::{Balance, EjectFields, EjectPreset, HealthFields, HealthPreset, Probe};
pub(super) use call::{BreakerFields, BreakerPreset, BudgetKind, CallFields, Jitter, Op, PoolFields, PoolPreset};
pub(super) use call::{RetryFields, RetryInstance, RetryOn, RetryPreset, Sending};
pub(super) use component::{Arrivals, Broker, ClientFields, DatabaseFields, QueueFields, Role, ServiceFields};
pub(super) use detector::{DetectorFields, Signal, Statistic};
pub(super) use endpoint::WorkFields;
pub(super) use fault::{ErrorKind, FaultFields, FaultKind, Likelihood};
pub(super) use observed::ObservedComponent;

use self::action::EventFields;
use self::component::{CacheFields, ConsumerFields, ZoneFields};
use crate::base::SimTime;
use crate::report::cost::{self, Prices};
use crate::report::{Bounds, goal};
use crate::scenario::option::{self, OptionFields};
use crate::scenario::{Name, field, header, section};

/// The lists whose items can be called, watched, and broken.
const CALLED: &[&str] = &["service", "database", "cache", "queue"];
const ANY: &[&str] = &["service", "database", "cache", "queue", "consumer", "client"];
const BREAKABLE: &[&str] = &["service", "database", "cache", "queue", "consumer", "client", "zone"];

/// The suffix that turns a queue's name into the name of its dead-letter queue.
pub(super) const DEAD_LETTERS: &str = "/dead-letter";

section! {
    struct Scenario {
        _format: u64 = header::FORMAT,
        _kind: String = header::KIND,
        _title: Option<String> = header::TITLE,
        duration: SimTime = field("Length of the run", "模拟时长",
            "The simulated time. The system starts idle and healthy.", "被模拟的时间长度。系统从空闲、正常的状态开始。").or("60 s").least("1 ms").brief("{}", "{}").shared(),
        seed: u64 = header::SEED,
        client: Vec<ClientFields> = field("Client", "客户端", "A source of requests.", "请求的来源。")
            .main().fresh("Add client", "添加客户端", r#"{ name = "users_#", rate = "100/s" }"#).shared_items(),
        service: Vec<ServiceFields> = field("Service", "服务", "Works on a request, then makes its calls.", "先处理请求，再依次发起调用。")
            .drawn().fresh("Service", "服务", r#"{ name = "service_#", workers = 20, work = { exponential = "20ms" } }"#),
        cache: Vec<CacheFields> = field("Cache", "缓存", "A read either hits or misses. It never waits for a worker.", "读请求或命中、或未命中，不需要排队。")
            .drawn().fresh("Cache", "缓存", r#"{ name = "cache_#" }"#),
        database: Vec<DatabaseFields> = field("Database", "数据库", "A primary and its replica.", "一主一备。")
            .drawn().fresh("Database", "数据库",
                r#"{ name = "database_#", workers = 20, work = { exponential = "5ms" }, replica_lag = "1s" }"#),
        queue: Vec<QueueFields> = field("Queue", "队列", "Keeps messages until a consumer completes them.", "保存消息，直到消费者处理完成。")
            .drawn().fresh("Queue", "队列", r#"{ name = "queue_#" }"#),
        consumer: Vec<ConsumerFields> = field("Consumer", "消费者", "Takes messages from queues.", "从队列取消息并处理。")
            .drawn().fresh("Consumer", "消费者", r#"{ name = "consumer_#", workers = 10, work = { exponential = "20ms" } }"#),
        zone: Vec<ZoneFields> = field("Zones", "可用区", "Places that can fail as a whole.", "可能整体故障的部署位置。")
            .fresh("Add zone", "添加可用区", r#"{ name = "zone_#" }"#),
        fault: Vec<FaultFields> = field("Fault", "故障", "Which component fails, how and when.", "哪个组件在何时发生何种故障。").drawn().shared(),
        detector: Vec<DetectorFields> = field("Detectors", "检测器",
            "Alarm rules. Each watches one signal, and can start recovery actions when it fires.", "即告警规则：监视一个信号，触发后可执行恢复动作。")
            .fresh("Add detector", "添加检测器",
                r#"{ name = "detector_#", target = @, signal = "error-rate", threshold = "10%" }"#),
        event: Vec<EventFields> = field("Events", "事件", "Actions at a set time, such as a restart or a failover.", "在指定时刻执行的动作，如重启或主备切换。")
            .fresh("Add event", "添加事件", r#"{ at = "30s", action = "restart", target = @ }"#).shared_actions(&["set-rate"]),
        goal: GoalFields = field("Goal", "目标", "Limits that the figures must stay within.", "各项指标必须满足的条件。").shared(),
        prices: Prices = cost::PRICES,
        worksheet: WorksheetFields = field("Worksheet", "故障模式分析表",
            "When the worksheet injects each fault.", "故障模式分析表注入故障的时段。").shared(),
        _option: Vec<OptionFields> = option::LIST,
        recovery: Vec<RecoveryFields> = field("Recoveries", "恢复手段",
            "Named sets of changes. Each is simulated alone, and has a switch on the page.",
            "每种恢复手段是一组命名的改动，会单独模拟，并在页面上有开关。").hidden().shared(),
    }

    struct GoalFields {
        at_most: Bounds = goal::AT_MOST,
        at_least: Bounds = goal::AT_LEAST,
        equals: Bounds = goal::EQUALS,
    }

    struct WorksheetFields {
        from: Option<SimTime> = field("Faults start", "故障开始", "Leave time before the fault, to measure the healthy system.", "故障之前要留出一段时间，用来测量系统的正常表现。")
            .absent("25% into the run", "模拟的 1/4 处"),
        lasts: Option<SimTime> = field("Faults last", "故障持续", "Leave time after the fault for the system to recover.", "故障之后要留出时间让系统恢复。")
            .absent("25% of the run", "模拟时长的 1/4").least("1 ms"),
        rating: Vec<Rating> = field("Likelihoods", "发生可能性",
            "How likely you judge each failure. It orders rows that are equally bad.", "你对各故障发生可能性的判断，用于给同样严重的行排序。")
            .hidden(),
    }

    struct Rating {
        target: String = field("Component", "组件", "The component or the zone that fails.", "发生故障的组件或可用区。").about(BREAKABLE),
        kind: FaultKind = field("Failure", "故障类型", "How it fails.", "故障的方式。"),
        #[expect(dead_code, reason = "a worksheet reads it anew whenever the user rates a row")]
        one_instance: bool = field("One instance", "单个实例", "The failure hits one instance of several.", "故障只发生在多个实例中的一个上。").or("false"),
        #[expect(dead_code, reason = "a worksheet reads it anew whenever the user rates a row")]
        likelihood: Likelihood = field("Likelihood", "可能性", "Your own judgement.", "由你自己判断。"),
    }

    struct RecoveryFields {
        name: Name = field("Name", "名称", "What it is called on the page.", "页面上显示的名称。"),
        name_zh: Option<String> = field("Chinese name", "中文名称", "The same, in Chinese.", "中文界面上显示的名称。"),
        on: Vec<String> = field("Changes", "改动", "Each is PATH=VALUE.", "每一项都写成“路径=值”。").changes(),
        off: Option<Vec<String>> = field("Changes to switch it off", "关闭时的改动", "Each is PATH=VALUE.", "每一项都写成“路径=值”。")
            .absent("remove those fields", "删除这些字段").changes(),
        improves: String = field("Improves", "改善的指标", "The figure that it is meant to improve.", "它旨在改善的指标。"),
    }
}
