//! Findings on whether the result can be trusted.

use crate::base::{Counted, Path, Stress, list, rows};
use crate::labs::join::key::{KeyType, Type};
use crate::labs::join::scenario::Defects;
use crate::labs::join::{Outcome, Side, verdict};
use crate::report::{Finding, Severity};
use crate::scenario::{Patch, Section};

const OF_RESULT: [&str; 3] = ["correct", "lost_matches", "false_null_rows"];

pub(super) fn findings(run: &Outcome) -> Vec<Finding> {
    let checks = [wrong_result, unrecognised, type_mismatch, misplaced, defects, estimated];
    let of_each_side = Side::each().filter_map(|side| no_rows(run, side));
    checks.into_iter().filter_map(|check| check(run)).chain(of_each_side).collect()
}

fn misplaced(run: &Outcome) -> Option<Finding> {
    let message = say!(
        "string_hash_compatible has changed since the tables were loaded, so a lookup by key would miss {rows}. Set it back, or reload the tables.",
        "数据入库之后 string_hash_compatible 被改动过，按键查询会漏掉 {rows}。请改回原值，或重新装载这些表。",
        rows = Stress(rows(Some(run.input.data.misplaced_rows()).filter(|rows| *rows > 0)?))
    );
    Some(Finding::new("rows-misplaced", Severity::Error, Path::of("cluster.string_hash_compatible"), message))
}

fn wrong_result(run: &Outcome) -> Option<Finding> {
    let result = run.comparison();
    let class = result.first_wrong.first()?.class;
    let key = Side::each().find_map(|side| run.show_class(side, class))?;
    let mut message = say!(
        "The cluster's result differs from a single node's for {keys}, starting with {key}: {faults}.",
        "有 {keys}的结果与单节点不一致，第一个是 {key}：{faults}。",
        keys = Counted(result.wrong_keys, ["key", "keys", "个键"]),
        key,
        faults = verdict::faults(run, result),
    );
    if result.actual.rows() == result.expected.rows() {
        let warning = say!(
            "The row count is correct, so count(*) would not show the error.",
            "总行数不变，所以 count(*) 发现不了。"
        );
        message = message.then(warning);
    }
    let finding = Finding::new("wrong-result", Severity::Error, Path::of("join.strategy"), message);
    // The load and the cost of a wrong join prove nothing, unless the goal is about the wrong result itself.
    let is_about_result = run.design().bounds.iter().any(|bound| OF_RESULT.contains(&bound.figure_name()));
    Some(run.offer_plan(if is_about_result { finding } else { finding.unproven() }, |_| true))
}

fn unrecognised(run: &Outcome) -> Option<Finding> {
    let (design, plan) = (run.design(), run.plan());
    let missed = plan.unrecognised.first()?;
    let hot = &plan.hot[missed.hot_key];
    let (owner, other) = (hot.side, hot.side.other());
    let relation = run.relation(other);
    let message = say!(
        "{owner} spreads the hot key {constant} over the nodes, so the matching rows of {other} must go to every node. But its {value} is not recognised as that key, and goes to only one node. The cause: with string_hash_compatible on, the test for hot keys compares bytes, including trailing blanks. Do not change that setting on a live cluster.",
        "{owner} 把倾斜值 {constant} 打散到各节点，{other} 中的匹配行本应发往所有节点。但其中的 {value} 没有被识别为同一个键，只发往了一个节点。原因是开启 string_hash_compatible 后，倾斜值判断按字节比较，末尾补齐的空格也算在内。请勿在运行中的集群上修改该参数。",
        owner = design.name(owner),
        constant = Stress(design.key_type(owner).show(&hot.key)),
        other = design.name(other),
        value = Stress(relation.show(design, other, &relation.groups[missed.position])),
    );
    let finding =
        Finding::new("hot-key-unrecognised", Severity::Error, Path::of("cluster.string_hash_compatible"), message);
    let label = say!("trim the key of {table}", "对 {table} 的键使用 trim()", table = design.name(owner));
    Some(finding.fix(label, [Patch::set(owner.path("trim"), "true")]))
}

fn type_mismatch(run: &Outcome) -> Option<Finding> {
    let design = run.design();
    let [left, right] = design.inputs.each_ref().map(|table| &table.key_type);
    let is_padded = |side: Side, column: Type| column.is_char() && !design.table(side).trim;
    let columns = || left.0.iter().copied().zip(right.0.iter().copied());
    let differing = || columns().filter(|(left, right)| !left.is_like(*right));
    differing().next()?;
    let has_padding = differing().any(|(left, right)| is_padded(Side::Left, left) || is_padded(Side::Right, right));
    let severity = if has_padding { Severity::Warning } else { Severity::Info };
    let why = match has_padding {
        true if design.is_spark() => say!(
            "Spark keeps a char's padding when it compares it with another type, so a value shorter than the char finds no match.",
            "Spark 比较 char 与其他类型时会保留补齐的空格，因此短于 char 长度的值匹配不上。"
        ),
        true => say!(
            "A char is padded with blanks, so equal keys can have different bytes.",
            "char 存储时会补齐空格，相等的键字节并不相同。"
        ),
        false => {
            say!(
                "The engine must cast the keys to one type before it hashes or compares them.",
                "引擎必须先把两侧的键转换为同一类型，才能哈希和比较。"
            )
        }
    };
    let message = say!(
        "The key is {left} in {first} and {right} in {second}.",
        "关联键在 {first} 中是 {left}，在 {second} 中是 {right}。",
        left = Stress(left.to_string()),
        first = design.name(Side::Left),
        right = Stress(right.to_string()),
        second = design.name(Side::Right),
    );
    let finding = Finding::new("key-type-mismatch", severity, Side::Right.path("key_type"), message.then(why));
    // The fix gives both columns the type that they are compared as, so the result stays the same. That type must be
    // wide enough for both, and no char is wide enough for a varchar without a length.
    let shared = columns().zip(&design.equality.common.0).map(|(columns, common)| match (columns, *common) {
        ((Type::Char(a), Type::Char(b) | Type::Varchar(Some(b))) | (Type::Varchar(Some(a)), Type::Char(b)), _) => {
            Some(Type::Char(a.max(b)))
        }
        (_, common) => Some(common).filter(|common| !common.is_char()),
    });
    let is_trimmed = Side::each().any(|side| design.table(side).trim);
    let Some(shared) = shared.collect::<Option<_>>().filter(|_| !is_trimmed).map(KeyType) else { return Some(finding) };
    let changes = Side::each().filter(|side| design.inputs[*side].key_type != shared);
    let changes = changes.map(|side| Patch::set_text(side.path("key_type"), &shared.to_string()));
    let message = finding.message.clone().then(say!(
        "If you change a type here, alter the real column too: the SQL on this page assumes the types in the study.",
        "如果在这里修改类型，真实的列也必须随之修改：本页给出的 SQL 以所填类型为前提。"
    ));
    let finding = Finding { message, ..finding };
    Some(finding.fix(say!("make both {shared}", "都改为 {shared}", shared = shared.to_string()), changes))
}

fn defects(run: &Outcome) -> Option<Finding> {
    let Defects { skip_cast, one_sided, copy_preserved, assume_colocated } = run.design().scenario.defects;
    let switches = Defects::FIELDS.iter().zip([skip_cast, one_sided, copy_preserved, assume_colocated]);
    let on: Vec<_> = switches.filter_map(|(field, is_on)| is_on.then_some(field)).collect();
    let path = |key: &str| Path::of("defects").join(key);
    let message = say!(
        "The engine has a defect switched on: {names}.",
        "引擎开启了人为缺陷：{names}。",
        names = list(on.iter().map(|field| field.label))
    );
    let message = on.iter().fold(message, |message, field| message.then(field.help));
    let finding = Finding::new("defect-on", Severity::Info, path(on.first()?.key), message);
    // A strategy that copies a preserved side is valid only with the defect, so the fix must change it too.
    let is_forbidden = !run.design().allows_strategy(|side| run.design().is_safe_to_copy(side));
    let mut changes: Vec<_> = on.iter().map(|field| Patch::set(path(field.key), "false")).collect();
    if !is_forbidden {
        return Some(finding.fix(say!("switch it off", "关闭缺陷"), changes));
    }
    changes.push(Patch::set(Path::of("join.strategy"), "redistribute"));
    Some(finding.fix(say!("switch it off and redistribute", "关闭缺陷并改用重分布"), changes))
}

fn estimated(run: &Outcome) -> Option<Finding> {
    let design = run.design();
    let is_estimated = |side: &Side| design.table(*side).estimated || design.table(*side).rest.is_some();
    let names: Vec<_> = Side::each().filter(is_estimated).map(|side| design.name(side)).collect();
    names.first().filter(|_| design.observed.is_none())?;
    let message = say!(
        "The keys of {names} are estimates: the imported data does not list every key, so it cannot show how many keys the two tables share. Of the unnamed keys, {share} are assumed to be in the other table too, if it has enough keys. For exact results, import the counts of all keys of both tables.",
        "{names} 的键分布是估算的：导入的数据没有列出全部键，无法得知两张表有多少键相同。这里假定未列出的键中有 {share} 也存在于另一张表（以其键数为限）。导入键计数可得到精确结果。",
        names = list(&names),
        share = design.scenario.assumptions.overlap,
    );
    Some(Finding::new("estimated", Severity::Info, Path::of("assumptions.overlap"), message))
}

fn no_rows(run: &Outcome, side: Side) -> Option<Finding> {
    let (design, relation) = (run.design(), run.relation(side));
    let (table, stored) = (design.name(side), relation.stored_rows.iter().sum::<u128>());
    let message = match relation.rows {
        _ if relation.joined_rows > 0 => return None,
        1.. => say!(
            "Every key of {table} is NULL, and those rows are dropped before the join.",
            "{table} 的键全部是 NULL，这些行在关联之前就会被丢弃。",
            table
        ),
        0 if stored == 0 => say!(
            "{table} has no rows. Add its keys, or import them.",
            "{table} 没有数据行，请添加或导入它的键。",
            table
        ),
        0 => say!(
            "None of the {rows} stored in {table} passes the filters.",
            "{table} 存储的 {rows}都没有通过过滤条件。",
            rows = rows(stored),
            table
        ),
    };
    let path = match design.where_key {
        _ if relation.rows > 0 || stored == 0 => side.path("keys"),
        Some(_) => Path::of("join.where_key"),
        None => side.path("filter"),
    };
    Some(Finding::new("no-rows", Severity::Warning, path, message).unproven())
}
