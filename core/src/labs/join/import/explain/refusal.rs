//! Why a plan cannot be used, and what to bring instead.

use crate::base::Problem;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Refusal {
    Spark,
    NotText,
    Several,
    NotRun,
    SingleNode,
    NotStreamed,
    NoEquiJoin,
    NoStart,
    NoIndentation,
    /// The number of a line that is not whole.
    BrokenLine(usize),
    /// The id of an operator that lacks something.
    NoInput(u32),
    NoCondition(u32),
    NoNodeFigures(u32),
    NoNodeSection,
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let copy_all = || {
            say!(
                "Copy the whole output, from its first line to “Total runtime”. In gsql, \\o plan.txt writes it to a file.",
                "请复制完整的输出，从第一行直到“Total runtime”。在 gsql 中可用 \\o plan.txt 把输出写入文件。"
            )
        };
        match refusal {
            Refusal::Spark => problem!(
                "This is the text of a Spark plan, which has no rows or times per task.",
                "这是 Spark 执行计划的文本，其中没有各任务的行数和耗时。"
            )
            .hint(say!(
                "Import the application's event log. It is in spark.eventLog.dir, and the History Server offers it for download.",
                "请导入该应用的事件日志。日志位于 spark.eventLog.dir，也可从 History Server 下载。"
            )),
            Refusal::NotText => {
                problem!("This plan is in JSON, YAML or XML.", "该执行计划是 JSON、YAML 或 XML 格式。").hint(say!(
                    "Run EXPLAIN PERFORMANCE with no FORMAT option, and import its text.",
                    "请执行不带 FORMAT 选项的 EXPLAIN PERFORMANCE，并导入其文本输出。"
                ))
            }
            Refusal::Several => problem!("The text holds more than one plan.", "文本中有多份执行计划。")
                .hint(say!("Keep only the plan of the slow run.", "请只保留执行慢的那一份。")),
            Refusal::NotRun => problem!(
                "The plan lacks the actual rows or times. A plain EXPLAIN gives only estimates.",
                "该执行计划缺少实际行数或耗时。普通的 EXPLAIN 只给出估算值。"
            )
            .hint(say!(
                "Run EXPLAIN PERFORMANCE. It executes the statement, so put one that changes data between START TRANSACTION and ROLLBACK.",
                "请执行 EXPLAIN PERFORMANCE。它会真正执行语句，因此修改数据的语句应放在 START TRANSACTION 和 ROLLBACK 之间。"
            )),
            Refusal::SingleNode => problem!(
                "The plan has no Streaming operator between nodes. It is from PostgreSQL or a single-node database, where no join is skewed across nodes.",
                "该执行计划没有跨节点的 Streaming 算子，应来自 PostgreSQL 或单机数据库，不存在节点间的关联倾斜。"
            )
            .hint(say!(
                "Import a plan from a coordinator (CN) of a distributed GaussDB.",
                "请导入在分布式 GaussDB 的协调节点（CN）上得到的计划。"
            )),
            Refusal::NotStreamed => problem!(
                "The plan has Data Node Scan and no Streaming operator, so it does not show what the DNs did.",
                "该执行计划只有 Data Node Scan 而没有 Streaming 算子，看不到各 DN 上的执行情况。"
            )
            .hint(say!(
                "Set enable_fast_query_shipping = off and enable_stream_operator = on, and run it again. If the plan stays the same, a part of the query cannot be pushed down.",
                "请设置 enable_fast_query_shipping = off 和 enable_stream_operator = on 后重新执行。如果计划不变，说明查询中有不能下推的部分。"
            )),
            Refusal::NoEquiJoin => problem!(
                "The plan has no join on equal columns (equi-join) that ran on the DNs.",
                "该执行计划中没有在 DN 上执行的等值关联。"
            )
            .hint(say!(
                "Import the plan of a query that joins on a key. For a skewed GROUP BY, import the column's key counts.",
                "请导入按键关联的查询的计划。如果倾斜出在 GROUP BY，请导入该列的键计数。"
            )),
            Refusal::NoStart => {
                problem!("The plan is cut off: its first lines are missing.", "执行计划不完整：缺少开头的几行。").hint(copy_all())
            }
            Refusal::NoIndentation => problem!(
                "The plan has lost its indentation, which shows the inputs of each operator.",
                "执行计划的缩进已丢失，无法判断各算子的输入。"
            )
            .hint(copy_all()),
            Refusal::BrokenLine(line) => {
                problem!("The plan is cut off, or a line is wrapped or damaged.", "执行计划不完整，或者有一行被折行或已损坏。")
                    .on_line(line)
                    .hint(copy_all())
            }
            Refusal::NoInput(id) => problem!(
                "The plan is cut off: an input of operator {id} is missing.",
                "执行计划不完整：缺少算子 {id} 的输入。",
                id = id.to_string()
            )
            .hint(copy_all()),
            Refusal::NoCondition(id) => problem!(
                "The plan is cut off: the join condition of operator {id} is missing.",
                "执行计划不完整：缺少算子 {id} 的关联条件。",
                id = id.to_string()
            )
            .hint(copy_all()),
            Refusal::NoNodeFigures(id) => problem!(
                "The plan is cut off: some DNs' figures for operator {id} are missing, and they could hide a skew.",
                "执行计划不完整：算子 {id} 缺少部分 DN 的数据，可能因此漏掉倾斜。",
                id = id.to_string()
            )
            .hint(copy_all()),
            Refusal::NoNodeSection => problem!(
                "The plan is cut off before “Datanode Information”, which has each DN's rows and time.",
                "执行计划不完整：缺少给出各 DN 行数和耗时的“Datanode Information”部分。"
            )
            .hint(copy_all()),
        }
    }
}
