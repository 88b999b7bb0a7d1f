//! The report for a reader who will not open the tool: one HTML file that needs nothing else, and usually reopens as
//! its scenario. Its first page is the decision, the next pages give the reasons, and the rest is an appendix.

mod appendix;
mod decision;
mod drawings;
mod keys;
mod reasons;

use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::{Experiment, Point, Sensitivity};
use crate::base::{Lang, Message, Pace, Path, Problem, Script, SimTime, Text};
use crate::catalog::{Lab, Report, Run, VariantTable, Variants};
use crate::lab::{Example, Plan, Solution, Variant, VariantSource};
use crate::labs::replication::ReplicationLab;
use crate::report::html::Writer;
use crate::report::{Exhibit, Severity, Status, Summary};
use crate::scenario::{Document, Patch, Root, embedded};

/// A design that meets the goal is run with this many seeds, its own included.
const SEEDS: u64 = 5;
const MOST_PLANNED_WRITES: f64 = 100_000.0;

pub struct Review {
    pub html: String,
    /// Whether the scenario as it stands meets its goal, whichever option is recommended.
    pub goals_hold: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ReviewOptions {
    pub lang: Lang,
    /// The scenario is embedded even if it holds imported keys.
    pub is_reopenable: bool,
    /// A further time for the site to fail, in a replication study.
    pub failure_time: Option<SimTime>,
}

/// All that a report says.
struct Contents {
    options: VariantTable,
    recoveries: VariantTable,
    subject: Subject,
    /// The plan and the other exhibits are about the scenario as it stands.
    plan: Plan,
    others: Vec<Exhibit>,
    failure_time: Option<SimTime>,
}

/// The option that the report describes in full.
struct Subject {
    /// Its row in the table of options.
    row: usize,
    root: Root,
    report: Report,
    sensitivity: Option<Exhibit>,
    /// Reasons to doubt its result, which the first page must not hide.
    caveats: Vec<Message>,
}

impl Review {
    /// Whether the scenario holds keys that its report does not show.
    pub fn hides_keys(folded_text: &str) -> bool {
        keys::are_hidden(folded_text)
    }

    /// The scenario's run and its plan. A plan takes hundreds of runs, so that of a large study is left to the user.
    async fn planned(document: &Document, plan: Option<Plan>, pace: &Pace) -> Result<(Report, Plan), Problem> {
        if plan.is_some() || document.parse()?.lab() == Lab::Replication {
            pace.expect(1, 0.1);
            let report = pace.finish(Run::new(document)?).await?;
            let is_large = || report.overview.summary.get("writes").number() > Some(MOST_PLANNED_WRITES);
            let unplanned = || {
                let words = say!(
                    "This study is large, so its plan was not calculated. To include it, press “Plan for the goal” before you download the report, or use report --plan.",
                    "这项分析的规模较大，因此没有自动求解。如需在报告中包含求解结果，请先点击“按目标求解”再下载报告，或使用 report --plan。"
                );
                let exhibits = vec![Exhibit::new("unplanned", Text("Plan", "求解结果"), words)];
                Plan { solution: Solution::None, summary: Summary(Vec::new()), exhibits }
            };
            if let Some(plan) = plan.or_else(|| is_large().then(unplanned)) {
                return Ok((report, plan));
            }
        }
        pace.expect(1, 0.8);
        pace.finish(Plan::of(document)).await
    }

    /// A plan that is given must be this scenario's. The other exhibits are added after it.
    pub fn of(document: &Document, plan: Option<Plan>, others: Vec<Exhibit>, options: ReviewOptions) -> Script<Self> {
        let document = document.clone();
        Script::new(move |pace| async move {
            let (report, plan) = Self::planned(&document, plan, &pace).await?;
            let (goals_hold, title, seed) = (report.goals_hold(), report.title.clone(), report.seed);
            let Variants { options: mut table, recoveries } = report.variants().cloned().unwrap_or_default();
            if table.rows.is_empty() {
                table = VariantTable::of_plan(&document, &report.overview, &plan, &pace).await?;
            }
            let subject = Subject::of(&document, report, &table, &pace).await?;
            let hides_keys = Self::hides_keys(document.folded_text());
            if hides_keys {
                table.withhold(keys::can_hold_keys);
            }
            let (writer, lab) = (Writer { lang: options.lang }, subject.root.lab().name());
            let contents =
                Contents { options: table, recoveries, subject, plan, others, failure_time: options.failure_time };
            let named = |title: &String| Example::titled(title).map_or(Message::of(title), |it| Message::of(&it.title));
            let title = title.as_ref().map_or(say!("{lab} study", "{lab}分析", lab), named).get(writer.lang);
            let origin = say!(
                "{lab} lab · Drillboard {version} · seed {seed}. Every figure is simulated from the inputs in the appendix.",
                "{lab}实验室 · Drillboard {version} · 随机种子 {seed}。所有指标均由附录中的输入模拟得出。",
                lab,
                version = env!("CARGO_PKG_VERSION"),
                seed = seed.to_string()
            );
            let body = html! {
                section #decision { h1 { (title) } p.soft { (origin.get(writer.lang)) } (writer.decision(&contents)?) }
                (writer.reasons(&contents))
                (writer.appendix(&contents))
                (writer.footer((options.is_reopenable || !hides_keys).then_some(&document)))
            };
            Ok(Self { html: writer.page(&title, &body), goals_hold })
        })
    }
}

impl Subject {
    /// It is the recommended option. With none, it is one that meets the goal, or else the present design.
    async fn of(document: &Document, present: Report, options: &VariantTable, pace: &Pace) -> Result<Self, Problem> {
        let is_met = |row: &Variant| row.result.as_ref().is_ok_and(|run| run.status == Status::Met);
        let first = |test: &dyn Fn(&Variant) -> bool| options.rows.iter().position(test);
        let recommended = options.recommendation.as_ref().and_then(|recommendation| recommendation.row);
        let row = recommended.or(first(&|row| row.is_on && is_met(row))).or(first(&is_met)).or(first(&|row| row.is_on));
        let row = row.expect("the present design is among the options");

        let changes = &options.rows[row].switch;
        let document = document.changed(changes)?;
        let (root, sensitivity) = (document.parse()?, Sensitivity::new(&document)?);
        pace.expect(sensitivity.runs() + SEEDS as usize, 1.0);
        let report =
            if changes.is_empty() { present } else { pace.finish(Run::on(root.lab().simulator(), &document)?).await? };
        let rerun = async |changes: &[Patch]| pace.finish(root.lab().simulator().assess(&document, changes)).await;

        let mut points = vec![Ok(Point::from(report.overview.assessment.clone()))];
        for run in 1..sensitivity.runs() {
            points.push(rerun(&sensitivity.changes(run)).await.map(Point::from));
        }
        let sensitivity = (points.len() > 1).then(|| sensitivity.exhibit(&points)).transpose()?;
        let mut misses = 0_usize;
        for turn in (1..SEEDS).filter(|_| report.overview.status == Status::Met && root.lab().is_random(&root)) {
            let seed = Patch::set(Path::of("seed"), report.seed.wrapping_add(turn).to_string());
            misses += usize::from(!rerun(&[seed]).await.is_ok_and(|run| run.status.holds()));
        }
        let caveats = [
            ReplicationLab::has_placeholder_link(&document).then(|| {
                say!(
                    "The link is still the placeholder of 10 Gbit/s. Enter the bandwidth of your real link.",
                    "专线带宽仍是 10 Gbit/s 的占位值，请填写实际带宽。"
                )
            }),
            (misses > 0).then(|| {
                say!(
                    "The result depends on chance: the goal is not met with {misses} of {seeds} random seeds.",
                    "结果有偶然性：{seeds} 个随机种子中有 {misses} 个不达标。",
                    misses,
                    seeds = SEEDS
                )
            }),
        ];
        Ok(Self { row, root, report, sensitivity, caveats: caveats.into_iter().flatten().collect() })
    }
}

impl Contents {
    fn variant(&self) -> &Variant {
        &self.options.rows[self.subject.row]
    }

    /// The plan's exhibit, if the subject comes from the plan.
    fn advice(&self) -> Option<&Exhibit> {
        let VariantSource::Advice(id) = &self.variant().source else { return None };
        self.plan.exhibits.iter().find(|exhibit| exhibit.id == *id)
    }

    /// The subject's caveats, and pointers to the warnings on later pages.
    fn warnings(&self) -> Vec<Message> {
        let warns =
            |exhibit: Option<&Exhibit>| exhibit.is_some_and(|exhibit| exhibit.severity == Some(Severity::Warning));
        let pointers = [
            warns(self.advice()).then(|| {
                say!("The plan adds a warning: see “What to configure”.", "求解结果附有注意事项，见“需要的配置”。")
            }),
            warns(self.subject.sensitivity.as_ref()).then(|| {
                say!(
                    "The verdict depends on an assumption: see “Assumptions that matter”.",
                    "结论取决于某些假设，见“关键假设”。"
                )
            }),
        ];
        self.subject.caveats.iter().cloned().chain(pointers.into_iter().flatten()).collect()
    }
}

impl Writer {
    fn footer(self, embedded: Option<&Document>) -> Markup {
        let words = match embedded {
            Some(_) => self.say(
                "This file holds the whole scenario, imported rows included. Drop it on Drillboard to reopen the study.",
                "本文件包含完整场景（含导入的数据）。把它拖入 Drillboard 即可重新打开。",
            ),
            None => self.say(
                "This file holds no imported keys besides those that it shows, so it cannot be reopened in Drillboard.",
                "除上面显示的以外，本文件不含任何导入的键，因此无法在 Drillboard 中重新打开。",
            ),
        };
        html! { footer data-drillboard-scenario=(embedded.map_or(embedded::LEFT_OUT.into(), embedded::word)) { (words) } }
    }
}
