//! The pages after the decision: what the chosen option loses, what to configure, and the assumptions that matter.

use maud::{Markup, html};

use super::Contents;
use crate::base::{Message, Path, Text};
use crate::catalog::Scene;
use crate::labs::join::{QueryStages, Strategy};
use crate::labs::recovery::RecoveryScene;
use crate::labs::replication::{Failure, LossQuestion, ReplicationLab};
use crate::report::html::{Writer, tone};
use crate::report::{Exhibit, Unit, cost};
use crate::scenario::{Kind, Node, Owner, Parameter, Root};

/// Later failures are told in sentences alone.
const MOST_DRAWN_FAILURES: usize = 4;

impl Writer {
    pub(super) fn reasons(self, contents: &Contents) -> Markup {
        html! {
            (self.consequences(contents))
            h2 #configure { (self.say("What to configure", "需要的配置")) }
            (self.configuration(contents))
            h2 #assumptions { (self.say("Assumptions that matter", "关键假设")) }
            (self.doubts(contents))
        }
    }

    fn consequences(self, contents: &Contents) -> Markup {
        let (report, label) = (&contents.subject.report, &contents.variant().label);
        let heading = |words: Message| html! { h2 #consequences { (words.get(self.lang)) } };
        match &report.overview.scene {
            Scene::Replication(sites) => {
                let at = contents.failure_time.map(|at| at.min(report.overview.timeline.duration));
                let chosen =
                    at.and_then(|at| report.ask(&LossQuestion { at, filter: String::new() })).map(|loss| loss.failure);
                let others = sites.failures.iter().filter(|failure| Some(failure.at.0) != at);
                html! {
                    (heading(say!("What a site failure loses under “{label}”", "“{label}”在机房故障时的损失", label)))
                    @for (index, failure) in chosen.iter().chain(others).enumerate() { (self.failure(failure, index)) }
                }
            }
            Scene::Join(scene) => html! {
                (heading(say!("How the join runs under “{label}”", "“{label}”的执行情况", label)))
                (self.tiles(&report.overview, report.overview.lab.figures()))
                @if let Some(stages) = &scene.stages {
                    h3 { (self.sentence(&QueryStages::title())) }
                    (self.whole_table(&stages.table()))
                    (self.whole_table(&Strategy::table(&scene.strategies)))
                }
                pre { (scene.plan.join("\n")) }
                @for reason in &scene.reasons { p { (self.sentence(reason)) } }
            },
            Scene::Recovery(scene) => html! {
                (heading(say!("What a failure loses under “{label}”", "“{label}”在故障时的损失", label)))
                (self.tiles(&report.overview, report.overview.lab.figures()))
                @if !scene.outages.is_empty() { h3 { (self.say("Outages", "服务中断")) } (self.whole_table(&scene.outages)) }
                @if !scene.fit.is_empty() { h3 { (RecoveryScene::FIT_TITLE.get(self.lang)) } (self.whole_table(&scene.fit)) }
                h3 { (self.say("By component", "按组件")) }
                (self.whole_table(&scene.components))
                h3 { (self.say("Ledger of requests and messages", "请求与消息对账")) }
                @for sum in &scene.ledger { p { (self.sentence(sum)) } }
            },
        }
    }

    fn failure(self, failure: &Failure, index: usize) -> Markup {
        html! {
            h3 { (say!("A failure at {title}", "{title} 发生故障", title = failure.title()).get(self.lang)) }
            p id=[(index == 0).then_some("loss")] { (self.sentence(&failure.sentence().then(failure.recovery()).then(failure.protection()))) }
            @if index < MOST_DRAWN_FAILURES {
                (self.table(&failure.table(), failure.system_count))
                @for schedule in failure.schedules() { (self.schedule(&schedule)) }
            }
        }
    }

    fn configuration(self, contents: &Contents) -> Markup {
        let variant = contents.variant();
        let opening = match contents.options.is_recommended(contents.subject.row) {
            true => say!("This section is for “{label}”.", "本节针对“{label}”。", label = variant.label),
            false => say!(
                "No option is recommended, so this section is for “{label}”.",
                "没有推荐的方案，本节以“{label}”为例。",
                label = variant.label
            ),
        };
        let opening = opening.then(say!("All of its inputs are in the appendix.", "该方案的全部输入见附录。"));
        let changes = variant.differences.iter().filter(|change| !change.patch.path.starts_with(&Path::of("prices")));
        let changes = changes.map(|change| vec![change.label.clone(), change.before.clone(), change.after.clone()]);
        let headings =
            vec![say!("Setting", "配置项"), say!("Present design", "当前方案"), say!("Change it to", "改为")];
        let mut table: Vec<_> = [headings].into_iter().chain(changes).collect();
        if table.len() == 1 {
            // It is the present design, so what matters is how it differs from the other options.
            table = contents.options.settings(|row| row == contents.subject.row);
        }
        html! {
            p { (opening.get(self.lang)) }
            @if let Some(advice) = contents.advice() { p.advice.(tone(advice.severity)) { (self.sentence(&advice.sentence)) } }
            @if table.len() > 1 { (self.whole_table(&table)) }
            @if let Some(settings) = contents.settings() { (self.untitled(&settings)) }
        }
    }

    fn doubts(self, contents: &Contents) -> Markup {
        let subject = &contents.subject;
        let unproven = subject.report.overview.findings.iter().filter(|finding| finding.voids_proof);
        html! {
            ul {
                @for caveat in subject.caveats.iter().chain(unproven.map(|finding| &finding.message)) { li { (self.sentence(caveat)) } }
                @if let Some(sensitivity) = &subject.sensitivity { li { (self.sentence(&sensitivity.sentence)) } }
                @if let Some(prices) = unit_prices(&subject.root) { li { (prices.get(self.lang)) } }
                @if contents.advice().is_some() {
                    li { (self.say(
                        "The plan's advice uses the one-off and fixed costs of the present design. The cost of making the change is not included.",
                        "求解给出的建议沿用当前方案的一次性成本和固定成本，不含实施改动的费用。",
                    )) }
                }
                li { (self.say(
                    "Every option was simulated on the same workload, which the appendix lists. Confirm the result in a real drill or test.",
                    "所有方案都按同一份负载模拟，详见附录。请通过实际演练或测试验证结论。",
                )) }
            }
        }
    }
}

impl Contents {
    /// What to type or paste for the subject, in a lab that knows.
    pub(super) fn settings(&self) -> Option<Exhibit> {
        let report = &self.subject.report;
        match &report.overview.scene {
            Scene::Replication(_) => {
                let settings = ReplicationLab::configuration(report.outcome::<ReplicationLab>());
                // Only the plan knows which cluster names its advice replaces.
                let code = self.advice().and_then(|advice| advice.code.clone()).or(settings.code.clone());
                Some(Exhibit { code, ..settings })
            }
            Scene::Join(scene) => {
                let chosen = scene.strategies.iter().find(|strategy| strategy.is_chosen)?;
                let sentence = say!("The strategy is “{label}”.", "关联策略为“{label}”。", label = chosen.label);
                let code = self.advice().and_then(|advice| advice.code.clone()).or(Some(chosen.sql()));
                Some(Exhibit { code, ..Exhibit::new("sql", Text("SQL", "SQL"), sentence) })
            }
            Scene::Recovery(_) => None,
        }
    }
}

fn unit_prices(root: &Root) -> Option<Message> {
    let price = |(key, node): &(String, Node)| {
        let field = Parameter::at(root, &Path::of("prices").join(key.as_str()))?.field;
        let is_unit_price = field.owner == Owner::Study && matches!(field.kind, Kind::Number);
        let amount = cost::money(Some(field.number(node.scalar()?).filter(|_| is_unit_price)?), cost::currency(root));
        Some(say!("{label}: {amount}", "{label}：{amount}", label = field.label, amount = Unit::Money.show(&amount)))
    };
    let prices = root.get("prices")?.entries()?.iter().filter_map(price);
    let prices = prices.reduce(|first, next| say!("{first}; {next}", "{first}；{next}", first, next))?;
    Some(say!("Costs use these prices. {prices}.", "成本按以下单价计算。{prices}。", prices))
}
