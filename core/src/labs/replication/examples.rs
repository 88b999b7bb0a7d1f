//! The built-in scenarios, and the questions that they answer.

use crate::base::Text;
use crate::lab::{Example, Topic, example};

#[rustfmt::skip]
pub(crate) const EXAMPLES: &[Example] = &[
    example!("busy-orders", "A busy order table", "繁忙的订单表",
        "A two-hour scan seems to fit a two-hour goal, but the copy takes time too.",
        "两小时同步一次看似满足两小时的目标，但复制本身也要花时间。"),
    example!("ten-inserts", "Ten inserts into 1 TB", "向 1 TB 的表插入十行",
        "With EnableEvent, each one-row insert copies the whole table.",
        "开启 EnableEvent 后，每插入一行都会复制整张表。"),
    example!("ten-inserts-scanned", "Ten inserts, on a six-hour scan", "插入十行，每六小时同步",
        "One copy carries all ten inserts, hours later.",
        "一次复制带走全部十行，但要等上几个小时。"),
    example!("name-storm", "The name storm and its cure", "名称风暴与两步修复",
        "Lower-case cluster names copy everything both ways. Correcting them is not enough: it takes a restart.",
        "集群名称写成小写，导致双向全量复制。只改名称不够，还必须重启服务。"),
    example!("nightly-batch", "A nightly batch on a busy primary", "夜间批处理与繁忙的主集群",
        "The batch that writes the data also slows its copies. A backfill comes on the second night.",
        "产生数据的批处理同时拖慢了复制；第二晚还有一次补数据。"),
    example!("link-outage", "A link outage and its catch-up", "链路中断与追平",
        "A half-used link goes down for two hours, and needs almost as long again to catch up.",
        "利用率一半的链路中断两小时，恢复后几乎还要两小时才能追平。"),
    example!("first-seeding", "Seeding an empty standby", "向空的备机房首次全量同步",
        "New writes queue behind 120 TB of old data.",
        "新的写入要排在 120 TB 存量数据之后。"),
    example!("bank", "A bank's whole site", "银行的整个机房",
        "A warehouse, a database's log and an object store share one link. What does a failure at 03:10 or 14:00 cost?",
        "数据仓库、数据库日志和对象存储共用一条链路。03:10 或 14:00 发生故障，各会损失什么？"),
];

#[rustfmt::skip]
pub(crate) const TOPICS: &[Topic] = &[
    Topic { text: Text("Should I copy on every change, or on a schedule?", "该用实时复制还是定时复制？"),
        examples: &["busy-orders", "ten-inserts", "ten-inserts-scanned"] },
    Topic { text: Text("Is my link large enough?", "我的带宽够不够？"),
        examples: &["nightly-batch", "link-outage", "first-seeding"] },
    Topic { text: Text("What happens when the whole site fails?", "整个机房故障会怎样？"),
        examples: &["bank"] },
    Topic { text: Text("Why is the link full when nothing has changed?", "数据没变，链路为什么跑满了？"),
        examples: &["name-storm"] },
];
