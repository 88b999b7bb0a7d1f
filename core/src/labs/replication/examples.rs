//! The built-in scenarios, and the questions that they answer.

use crate::base::Text;
use crate::lab::{Example, Topic, example};

#[rustfmt::skip]
pub(crate) const EXAMPLES: &[Example] = &[
    example!("busy-orders", "A busy order table", "繁忙的订单表",
        "A scan every two hours seems to meet a two-hour RPO goal, but the copy takes time too.",
        "每两小时同步一次，看似能满足两小时的 RPO 目标，但复制本身也要花时间。"),
    example!("ten-inserts", "Ten inserts into 1 TB", "向 1 TB 的表插入十行",
        "With EnableEvent on, MaxCompute copies the whole table after each one-row insert.",
        "开启 EnableEvent 后，每插入一行，MaxCompute 都会复制整张表。"),
    example!("ten-inserts-scanned", "Ten inserts, on a six-hour scan", "插入十行，每六小时同步",
        "One copy sends all ten inserts, but they wait six hours for the scan.",
        "十次插入只需复制一次，但要等六小时后的那次扫描。"),
    example!("name-storm", "The name storm and its cure", "名称风暴与两步修复",
        "Cluster names in the wrong letter case make MaxCompute copy everything in both directions. The cure is to correct them and restart the service.",
        "集群名称的大小写写错，导致 MaxCompute 反复双向全量复制。须改正名称并重启服务才能停止。"),
    example!("nightly-batch", "A nightly batch on a busy primary", "夜间批处理与繁忙的主集群",
        "The batch that writes the data also slows its copies. A backfill comes on the second night.",
        "产生数据的批处理同时拖慢了复制；第二晚还有一次补数据。"),
    example!("link-outage", "A link outage and its catch-up", "专线中断与追平",
        "A half-used link goes down for two hours, and needs almost as long again to catch up.",
        "利用率一半的专线中断两小时，恢复后几乎还要两小时才能追平。"),
    example!("first-seeding", "Seeding an empty standby", "向空的备机房首次全量同步",
        "New writes queue behind 120 TB of old data.",
        "新的写入要排在 120 TB 存量数据之后。"),
    example!("bank", "A bank's whole site", "银行的整个机房",
        "A warehouse, a database's log and an object store share one link. What does a site failure at 03:10 or 14:00 lose?",
        "数据仓库、数据库日志和对象存储共用一条专线。03:10 或 14:00 发生故障，各会损失什么？"),
];

#[rustfmt::skip]
pub(crate) const TOPICS: &[Topic] = &[
    Topic { text: Text("Should I copy on every change, or on a schedule?", "该用实时复制还是定时复制？"),
        examples: &["busy-orders", "ten-inserts", "ten-inserts-scanned"] },
    Topic { text: Text("Is my link large enough?", "我的带宽够不够？"),
        examples: &["nightly-batch", "link-outage", "first-seeding"] },
    Topic { text: Text("What happens when the whole site fails?", "整个机房故障会怎样？"),
        examples: &["bank"] },
    Topic { text: Text("Why is the link full when nothing has changed?", "数据没变，专线为什么跑满了？"),
        examples: &["name-storm"] },
];
