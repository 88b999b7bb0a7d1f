//! One key's path: its stored bytes, the hot test, the hash and the node.

use std::any::Any;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::{Message, Problem, Stress, excerpt, rows};
use crate::lab::Question;
use crate::labs::join::data::Group;
use crate::labs::join::key::hash::Hasher;
use crate::labs::join::key::{KeyType, Type};
use crate::labs::join::model::{KeyReplay, Outcome, Route, SkewSource};
use crate::labs::join::{Side, key};

/// The most spellings shown for each side. A varchar can spell one key in several ways.
const MOST_SPELLINGS: usize = 2;
const MOST_BYTES: usize = 24;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// For each spelling on each side: a heading, and a cell for each of `Trace::steps`.
    pub columns: Vec<(Message, [Message; 5])>,
    pub is_right: bool,
    pub result: Message,
    pub notes: Vec<Message>,
}

/// Asks where a key's rows go. The key is as users write it, or `NULL`.
#[derive(Serialize, Deserialize)]
pub struct TraceQuestion(pub String);

impl Question for TraceQuestion {
    const NAME: &str = "trace";
    type Answer = Result<Trace, Problem>;

    fn answer(&self, outcome: &dyn Any) -> Option<Self::Answer> {
        Some(Trace::of_written(outcome.downcast_ref()?, &self.0))
    }
}

impl Trace {
    fn of_written(run: &Outcome, value: &str) -> Result<Self, Problem> {
        let (design, data) = (run.design(), &run.input.data);
        if let Some(hot) = design.observed.as_ref().and_then(|observed| observed.keys.resolve(value)) {
            return Ok(Trace::new(run, hot.side, &hot.key));
        }
        // The key may be quoted as in an export, or have its blanks marked as on the page.
        let unquoted = key::literal::string(value).map(|value| value.replace('␣', " "));
        let keys = Side::BOTH.map(|side| design.key_type(side).coerce(unquoted.as_deref().unwrap_or(value)));
        let null = (value.eq_ignore_ascii_case("NULL")).then(|| (Side::Left, design.inputs[0].key_type.null()));
        let typed = Side::each().filter_map(|side| Some((side, keys[side].as_ref().ok()?.to_string())));
        let known = typed.clone().chain(null.clone()).find(|(side, key)| data.class(design, *side, key).is_some());
        match (known.or(null).or(typed.clone().next()), &keys[0]) {
            (Some((side, key)), _) => Ok(Trace::new(run, side, &key)),
            (None, problem) => Err(problem.clone().expect_err("a key that the left can keep is traced")),
        }
    }

    pub fn steps() -> [Message; 5] {
        [
            say!("Stored as", "存储的值"),
            say!("Bytes", "字节"),
            say!("Hot key?", "是否倾斜值"),
            say!("Hash", "哈希"),
            say!("Goes to", "去向"),
        ]
    }

    pub(super) fn new(run: &Outcome, side: Side, key: &str) -> Self {
        let (design, data, executed) = (run.design(), &run.input.data, run.chosen());
        let Some(class) = data.class(design, side, key).filter(|class| data.spelling(*class).is_some()) else {
            let hash = design.hasher.key(&design.equality.common, &design.equality.compared(side, key));
            let result = say!(
                "No row that passes the filters is known to have the key {key}. Such a row would hash to {node} {index}.",
                "通过过滤的行中，已知的键里没有 {key}；若有，它会被哈希到{node} {index}。",
                key = design.key_type(side).show(key),
                node = design.node_word(),
                index = design.node(executed.plan.hash(design, hash, 0)).to_string(),
            );
            return Self { columns: Vec::new(), is_right: true, result, notes: Vec::new() };
        };
        let KeyReplay { result: sample, reach } = executed.run.replay(&run.input, &executed.plan, class);
        let mut columns = Vec::new();
        for side in Side::BOTH {
            let relation = &data.relations[side];
            let mut spellings = BTreeMap::new();
            for (position, group) in relation.range(class).zip(relation.of(class)) {
                let (_, count) =
                    spellings.entry(relation.key(group)).or_insert((TracedGroup { run, side, position, group }, 0));
                *count += group.rows;
            }
            for (key, (path, count)) in spellings.into_iter().take(MOST_SPELLINGS) {
                let key_type = design.key_type(side);
                let heading = say!("{table}: {rows}", "{table}：{rows}", table = design.name(side), rows = rows(count));
                let stored = say!(
                    "{key} in {key_type}",
                    "{key}，类型 {key_type}",
                    key = key_type.show(key),
                    key_type = key_type.to_string()
                );
                let cells = [stored, bytes(key_type, key), path.hot_test(), path.hash(), path.destination(reach[side])];
                columns.push((heading, cells));
            }
        }
        let result = say!(
            "The cluster matches {pairs} of this key's {expected_pairs} pairs of rows. Result rows: {rows}, against {expected} on a single node.",
            "此键应匹配 {expected_pairs} 对行，集群实际匹配 {pairs} 对；输出 {rows} 行，单节点应为 {expected} 行。",
            pairs = Stress(sample.actual.pairs),
            expected_pairs = Stress(sample.expected.pairs),
            rows = sample.actual.rows(),
            expected = sample.expected.rows(),
        );
        Self { columns, is_right: sample.is_right(), result, notes: notes(run, class) }
    }
}

fn bytes(key_type: &KeyType, key: &str) -> Message {
    let column = |(column, value): (Type, Option<&str>)| {
        let stored = column.padded(value.filter(|value| column.is_text() && key::unknown_name(value).is_none())?);
        let hex: Vec<_> = stored.bytes().take(MOST_BYTES).map(|byte| format!("{byte:02x}")).collect();
        Some(hex.join(" ") + if stored.len() > MOST_BYTES { " …" } else { "" })
    };
    Message::of(&key_type.columns(key).map(|part| column(part).unwrap_or("–".into())).collect::<Vec<_>>().join(" | "))
}

/// A group whose route is being explained.
struct TracedGroup<'a> {
    run: &'a Outcome,
    side: Side,
    position: usize,
    group: &'a Group,
}

impl TracedGroup<'_> {
    fn hot_test(&self) -> Message {
        let (design, plan, class) = (self.run.design(), self.run.plan(), Some(self.group.class));
        let mut equal = plan.hot.iter().filter(|hot| self.run.input.data.class(design, hot.side, &hot.key) == class);
        let Some(hot) = equal.clone().find(|hot| hot.side == self.side).or(equal.find(|hot| !hot.is_null())) else {
            return match plan.hot.is_empty() {
                true => say!("Not tested: the plan spreads no key", "不判断：此执行计划不打散任何键"),
                false => say!("Not a hot key", "不是倾斜值"),
            };
        };
        let constant = design.key_type(hot.side).show(&hot.key);
        let missed = Stress(say!("Missed", "未识别"));
        match plan.exceptions[self.side].contains_key(&self.position) {
            true if hot.source == SkewSource::Rule => {
                say!("Hot: a NULL from an outer join always counts", "是倾斜值：外连接产生的 NULL 一律算作倾斜值")
            }
            true => say!("Hot: it equals {constant}", "是倾斜值：等于 {constant}", constant),
            false if hot.side != self.side && plan.unrecognised.iter().any(|group| group.position == self.position) => {
                say!("{missed}: its bytes differ from {constant}", "{missed}：字节与 {constant} 不同", missed, constant)
            }
            false => say!(
                "{missed}: this table does not treat {constant} as hot",
                "{missed}：此表没有把 {constant} 当作倾斜值",
                missed,
                constant
            ),
        }
    }

    fn hash(&self) -> Message {
        let (design, plan) = (self.run.design(), self.run.plan());
        let hash = plan.hash(design, self.group.hash, 0);
        let (shown, node) = (hash.to_string(), design.node(hash).to_string());
        let is_unknown = key::unknown_name(self.run.relation(self.side).key(self.group)).is_some();
        let sentence = match design.is_spark() {
            _ if is_unknown || (design.observed.is_some() && !design.is_spark()) => {
                say!(
                    "Taken from the real run: {word} {node}",
                    "取自实际运行：{word} {node}",
                    word = design.node_word(),
                    node
                )
            }
            true => say!("{hash}, partition {node}", "{hash}，分区 {node}", hash = shown, node),
            false => say!(
                "{hash}, bucket {bucket}, node {node}",
                "{hash}，桶 {bucket}，节点 {node}",
                hash = shown,
                bucket = design.bucket(hash).to_string(),
                node
            ),
        };
        let is_used = plan.route(self.side, self.position) == Route::Hashed;
        if is_used { sentence } else { sentence.then(say!("(not used)", "（未使用）")) }
    }

    /// `reach` is the number of places that the side's rows of this key end in.
    fn destination(&self, reach: u64) -> Message {
        let (design, plan, group) = (self.run.design(), self.run.plan(), self.group);
        let (stored, hash, noun) = (group.stored(design.nodes), plan.hash(design, group.hash, 0), design.node_word());
        let at = |node: u32| Stress(say!("{noun} {node}", "{noun} {node}", noun, node = node.to_string()));
        let (reach, nodes) = (Stress(reach), u64::from(design.nodes));
        match plan.route(self.side, self.position) {
            _ if group.is_dropped => {
                say!("Dropped before the join, since NULL matches nothing", "NULL 不会匹配任何行，在关联之前即被丢弃")
            }
            Route::Hashed => match plan.split(self.side, design.node(hash) as usize).pieces {
                1 if design.threads > 1 => say!(
                    "Hashed to {node}, thread {thread}",
                    "哈希到{node}，线程 {thread}",
                    node = at(design.node(hash)),
                    thread = design.thread(hash).to_string()
                ),
                1 => say!("Hashed to {node}", "哈希到{node}", node = at(design.node(hash))),
                pieces => say!(
                    "Hashed to {node}, which is split into {pieces} pieces",
                    "哈希到{node}，再拆成 {pieces} 份",
                    node = at(design.node(hash)),
                    pieces
                ),
            },
            Route::Stay if stored.on(stored.next()) == group.rows && design.nodes > 1 => {
                say!("Stays on {node}", "留在{node}", node = at(stored.next()))
            }
            Route::Stay => say!(
                "Stays where it is stored, on {reach} of {nodes} nodes",
                "留在本地，分布于 {nodes} 个节点中的 {reach} 个",
                reach,
                nodes
            ),
            Route::ToAll => say!("Broadcast to every {noun}", "广播到所有{noun}", noun),
            Route::OnAll => say!("On every {noun} already", "每个{noun}上本来就有", noun),
            Route::RoundRobin if reach.0 == 1 => say!(
                "Round-robin. Each sender starts at node 0, so all reach {node}",
                "轮询。每个发送节点都从节点 0 开始，因此只到达{node}",
                node = at(0)
            ),
            Route::RoundRobin => say!(
                "Round-robin, reaching {reach} of {nodes} nodes",
                "轮询，到达 {nodes} 个节点中的 {reach} 个",
                reach,
                nodes
            ),
            Route::OneSalt => say!("Spread over {reach} salts", "打散到 {reach} 个盐值", reach),
            Route::EverySalt => say!("Copied to all {reach} salts", "复制到全部 {reach} 个盐值", reach),
        }
    }
}

/// Notes for a padded char key: the hashes of both spellings, and the two explanations of the padding fault.
fn notes(run: &Outcome, class: u32) -> Vec<Message> {
    let (design, data) = (run.design(), &run.input.data);
    let padded = Side::each().find_map(|side| {
        let (relation, &[column]) = (&data.relations[side], &design.key_type(side).0[..]) else { return None };
        let key =
            Some(relation.key(relation.of(class).first()?)).filter(|key| column.is_char() && !key::has_null(key))?;
        Some((key, column.padded(key))).filter(|(key, padded)| key != padded && !design.is_spark())
    });
    let Some((key, padded)) = padded else { return Vec::new() };
    let text = KeyType(vec![Type::Text]);
    let hash = |key: &str| Hasher::Postgres { ignores_blanks: false }.key(&text, key).to_string();
    let hashes = say!(
        "As plain text, {bare} hashes to {bare_hash} and {padded} to {padded_hash}. A char is hashed without its trailing blanks, so it gets the first of these hashes.",
        "作为普通文本，{bare} 的哈希是 {bare_hash}，{padded} 的哈希是 {padded_hash}。char 在哈希前会去掉末尾空格，因此得到第一个哈希值。",
        bare = excerpt(&text.show(key)),
        bare_hash = hash(key),
        padded = text.show(&padded),
        padded_hash = hash(&padded),
    );
    let accounts = (!run.plan().unrecognised.is_empty()).then(|| {
        say!(
            "This fault has two explanations. The incident's report says that string_hash_compatible makes trailing blanks count in the hash. In openGauss's source the hashes are equal, and the test for hot keys fails instead, as shown here. Both give the same wrong result. This is a reconstruction, not a defect of today's GaussDB.",
            "这个故障有两种解释。事故报告认为，string_hash_compatible 使末尾空格参与了哈希；而按 openGauss 的源码，两者哈希相同，出错的是倾斜值判断，这里按源码模拟。两种解释得到的错误结果相同。这是对事故的重现，并非当前 GaussDB 的缺陷。"
        )
    });
    [hashes].into_iter().chain(accounts).collect()
}
