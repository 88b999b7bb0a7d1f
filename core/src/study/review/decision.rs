//! The first page: the question, the recommended option and why, the table of options, and a picture.

use maud::{Markup, html};

use super::Contents;
use crate::base::{Few, Message, Moment, Path, Problem};
use crate::catalog::{Cell, Lab, Scene, VariantTable};
use crate::labs::replication::ReplicationLab;
use crate::report::Goal;
use crate::report::html::Writer;
use crate::scenario::{Node, Parameter, Root};

impl Writer {
    pub(super) fn decision(self, contents: &Contents) -> Result<Markup, Problem> {
        let (Contents { options, subject, .. }, label) = (contents, &contents.variant().label);
        let is_recommended = options.is_recommended(subject.row);
        let about = match is_recommended {
            true => say!("What the simulation shows for “{label}”:", "“{label}”的模拟结果：", label),
            false => say!("The rest of this report describes “{label}”:", "本报告其余部分以“{label}”为例：", label),
        };
        let (overview, warnings) = (&subject.report.overview, contents.warnings());
        Ok(html! {
            h2 { (self.say("The question", "要回答的问题")) }
            p #question { (self.sentence(&question(&subject.root))) }
            @if let Some(goal) = goal(&subject.root)? { p { b { (self.say("Goal. ", "目标　")) } (goal.get(self.lang)) } }
            h2 { (self.say("Recommendation", "建议")) }
            @if let Some(recommendation) = &options.recommendation {
                p #recommendation .advice.(if is_recommended { "good" } else { "warn" }) { (self.sentence(&recommendation.sentence)) }
            }
            p.soft { (about.get(self.lang)) }
            (self.verdict(overview))
            @if let Some(warnings) = warnings.into_iter().reduce(Message::then) {
                p { span.badge.warn { (self.say("Caution", "注意")) } (self.sentence(&warnings)) }
            }
            h2 { (options.title.get(self.lang)) }
            (self.variants(options))
            @if overview.lab == Lab::Replication { p.soft { (terms().get(self.lang)) } }
            @match &overview.scene {
                Scene::Replication(sites) => (self.sites(sites, &ReplicationLab::outline(subject.report.outcome::<ReplicationLab>()), label)),
                Scene::Join(scene) => @if let Some(bars) = scene.bars.first() { (self.bars(bars)) },
                Scene::Recovery(scene) => (self.system(&scene.diagram, label)),
            }
        })
    }

    /// A name has a line of its own, since the figures need the whole width of the page.
    pub(super) fn variants(self, table: &VariantTable) -> Markup {
        let (lang, width) = (self.lang, table.headings.len());
        html! {
            div.scroller { table.variants {
                thead { tr { @for heading in &table.headings { th { (heading.get(lang)) } } } }
                @for (row, variant) in table.rows.iter().enumerate() {
                    tbody.recommended[table.is_recommended(row)] {
                        tr { th.line scope="rowgroup" colspan=(width) {
                            @if table.is_recommended(row) { "★ " } (variant.label.get(lang)) small { (table.descriptions[row].get(lang)) }
                        } }
                        tr {
                            @for cell in &table.cells[row] { td { (self.cell(cell)) } }
                            @if let Err(problem) = &variant.result {
                                td colspan=(width) { (say!("This design cannot be run. {why}", "无法模拟。{why}", why = problem.sentence()).get(lang)) }
                            }
                        }
                        @if let Some(shortfall) = variant.shortfall() { tr { td.line.soft colspan=(width) { (shortfall.get(lang)) } } }
                    }
                }
            } }
            @if table.descriptions.iter().any(|description| *description != Message::default()) {
                p.soft { (self.say("Beside each name are the settings in which it differs from the first option.", "名称后列出该方案与第一个方案不同的配置。")) }
            }
        }
    }

    fn cell(self, cell: &Cell) -> Markup {
        let text = cell.text().get(self.lang);
        html! { @if let Cell::Goal(status) = cell { (self.status(*status)) } @else { span.short[text.chars().count() <= 12] { (text) } } }
    }
}

fn terms() -> Message {
    say!(
        "RPO is how much recent data is lost, measured in time. “Worst RPO” covers a failure at any moment, and “RPO at the failure” covers only the failure times examined. RTO is the time until service is back.",
        "RPO 指丢失最近多长时间的数据：“最差 RPO”针对任意时刻的故障，“故障时 RPO”只针对所分析的时刻。RTO 指恢复服务所需的时间。"
    )
}

fn items<'a>(root: &'a Node, list: &str) -> &'a [Node] {
    root.get(list).and_then(Node::items).unwrap_or_default()
}

fn question(root: &Root) -> Message {
    match root.lab() {
        Lab::Replication => {
            let times: Vec<_> = items(root, "failure")
                .iter()
                .filter_map(|failure| Moment::parse(failure.get("at")?.scalar()?).ok())
                .collect();
            let when = if times.is_empty() {
                say!("the worst moment", "最不利的时刻")
            } else {
                say!("{times}", " {times} ", times = any_of(times))
            };
            say!(
                "If the primary site fails at {when}, what is lost, and when is service back? Which design meets the goal at the lowest cost?",
                "如果主机房在{when}发生故障，会丢失多少数据，多久能恢复服务？哪个方案能以最低的成本达标？",
                when
            )
        }
        Lab::Join => say!(
            "Does this join overload a node, and is its result right? Which design meets the goal at the lowest cost?",
            "这个关联是否会使个别节点过载，结果是否正确？哪个方案能以最低的成本达标？"
        ),
        Lab::Recovery => say!(
            "When a part of this system fails, is the failure detected, does service come back, and what is lost? Which design meets the goal at the lowest cost?",
            "系统的某个组件发生故障时，能否被发现，服务能否恢复，会丢失什么？哪个方案能以最低的成本达标？"
        ),
    }
}

fn any_of(times: Vec<Moment>) -> Message {
    match times[..] {
        [first, second] => say!("{first} or {second}", "{first} 或 {second}", first, second),
        _ => Message::of(&Few(times)),
    }
}

/// The scenario's goal, and the RPO goals that systems have of their own.
fn goal(root: &Root) -> Result<Option<Message>, Problem> {
    let own_rpo = |list: &'static str| {
        items(root, list).iter().enumerate().filter_map(move |(index, system)| {
            let field = Parameter::at(root, &Path::of(list).join(index).join("rpo"))?.field;
            let (name, rpo) = (system.name()?, field.show(system.get("rpo")?.scalar()?));
            Some(say!("{name} {rpo}", "{name} {rpo}", name, rpo))
        })
    };
    let own: Vec<_> = own_rpo("stream").chain(own_rpo("project")).collect();
    let own = (!own.is_empty())
        .then(|| say!("RPO goals of single systems: {own}", "个别系统的 RPO 目标：{own}", own = Few(own)));
    let parts = Goal::stated(root, root.lab().figures())?.into_iter().map(|goal| goal.words).chain(own);
    Ok(parts
        .reduce(|first, next| say!("{first}; {next}", "{first}；{next}", first, next))
        .map(|all| say!("{all}.", "{all}。", all)))
}
