//! Variants side by side, in the form that the page, the terminal, the report and JSON all show.

use serde::{Deserialize, Serialize};

use super::{Recommendation, settings};
use crate::base::{Lang, Message, Problem};
use crate::lab::{Variant, VariantSource};
use crate::report::{Bound, Figure, Flat, JsonChange, Status, Unit, Value, cost};
use crate::scenario::Root;

/// The table of options adds this many of the figures that the goal bounds to the lab's own.
const MOST_BOUNDED: usize = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VariantTable {
    pub title: Message,
    /// Heads the column of names.
    pub kind: Message,
    /// The headings of each row's cells.
    pub headings: Vec<Message>,
    pub rows: Vec<Variant>,
    /// For each row, its cells. A variant that cannot be run has none.
    pub cells: Vec<Vec<Cell>>,
    /// For each row, its main settings in one line.
    pub descriptions: Vec<Message>,
    /// Recoveries can be combined, so no single one is recommended.
    pub recommendation: Option<Recommendation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cell {
    Goal(Status),
    Figure {
        name: String,
        value: Value,
        reading: Message,
        /// The row is a recovery that is meant to improve this figure, and does.
        is_improved: bool,
    },
}

impl Cell {
    pub fn text(&self) -> Message {
        match self {
            Self::Goal(status) => Message::of(&status.label()),
            Self::Figure { reading, .. } => reading.clone(),
        }
    }
}

impl VariantTable {
    pub(super) fn of_options(root: &Root, rows: Vec<Variant>) -> Result<Self, Problem> {
        let (lab, months) = (root.lab(), cost::months(root)?);
        let (own, costs) = (lab.compared_figures(), [cost::MONTHLY_COST.name, cost::ONE_OFF_COST.name]);
        let bounds = Bound::stated(root, lab.figures())?;
        let bounded = bounds.iter().map(Bound::figure_name).filter(|name| !own.contains(name) && !costs.contains(name));
        let mut figures = named(root, own.iter().copied().chain(bounded.take(MOST_BOUNDED)).chain(costs));
        figures
            .retain(|figure| rows.iter().flat_map(|row| &row.result).any(|run| *run.summary.of(figure) != Value::Null));

        let recommendation = (!rows.is_empty()).then(|| Recommendation::of(&rows, months));
        let mut table = Self::new(say!("Options", "方案对比"), say!("Option", "方案"), rows, &figures);
        // With one kind of cost, the total would rank the options as that column does.
        if figures.iter().filter(|figure| costs.contains(&figure.name)).count() == costs.len() {
            table.add_total(months);
        }
        Ok(Self { recommendation, ..table })
    }

    pub(super) fn of_recoveries(root: &Root, rows: Vec<Variant>) -> Self {
        let figures = named(root, rows.iter().filter_map(Variant::improves).chain(["failed", "detect_s", "recover_s"]));
        let title = say!("With no recovery, and with each recovery alone", "不启用恢复手段与单独启用各手段的对比");
        Self::new(title, say!("Recovery", "恢复手段"), rows, &figures)
    }

    fn new(title: Message, kind: Message, rows: Vec<Variant>, figures: &[&Figure]) -> Self {
        let has_goal = rows.iter().flat_map(|row| &row.result).any(|run| run.status != Status::NoGoal);
        let unprotected = rows.iter().find(|row| row.source == VariantSource::Unprotected);
        let unprotected = unprotected.and_then(|row| row.result.as_ref().ok());
        let cells = |row: &Variant| {
            let Ok(run) = &row.result else { return Vec::new() };
            let cell = |figure: &&Figure| {
                let value = run.summary.of(figure);
                let is_better = unprotected.and_then(|before| figure.improves(before.summary.of(figure), value));
                let is_improved = row.improves() == Some(figure.name) && is_better == Some(true);
                Cell::Figure {
                    name: figure.name.into(),
                    value: value.clone(),
                    reading: run.reading(figure),
                    is_improved,
                }
            };
            has_goal.then_some(Cell::Goal(run.status)).into_iter().chain(figures.iter().map(cell)).collect()
        };
        let labels = figures.iter().map(|figure| Message::of(&figure.label));
        let headings = has_goal.then(|| say!("Goal", "目标")).into_iter().chain(labels).collect();
        Self {
            title,
            kind,
            headings,
            cells: rows.iter().map(cells).collect(),
            descriptions: settings::descriptions(&rows),
            rows,
            recommendation: None,
        }
    }

    fn add_total(&mut self, months: u64) {
        self.headings.push(say!(
            "Total over {period}",
            "{period}总成本",
            period = super::recommendation::period(months)
        ));
        for (row, cells) in self.rows.iter().zip(&mut self.cells) {
            cells.extend(row.result.iter().map(|run| {
                let value = cost::total(&run.summary, months);
                Cell::Figure { name: "total_cost".into(), reading: Unit::Money.show(&value), value, is_improved: false }
            }));
        }
    }

    pub fn is_recommended(&self, row: usize) -> bool {
        self.recommendation.as_ref().is_some_and(|recommendation| recommendation.row == Some(row))
    }

    /// The present design has no entry, since the report itself is about it.
    pub(in crate::catalog) fn json(&self, lang: Lang) -> impl Serialize {
        #[derive(Serialize)]
        struct JsonVariant<'a> {
            name: String,
            #[serde(flatten)]
            own: JsonOwn<'a>,
            on: bool,
            switch: Vec<JsonChange<'a>>,
            goal_met: Option<bool>,
            summary: Option<Flat<'a>>,
            /// Why there is no summary.
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<String>,
        }
        #[derive(Serialize)]
        #[serde(untagged)]
        enum JsonOwn<'a> {
            Option { recommended: bool, status: Option<&'static str> },
            Recovery { improves: Option<&'a str> },
        }
        let rows = self.rows.iter().enumerate().filter(|(_, row)| row.source != VariantSource::Present);
        let entries = rows.map(|(index, row)| {
            let run = row.result.as_ref().ok();
            let status = run.map(|run| run.status);
            JsonVariant {
                name: row.label.get(lang),
                own: match self.recommendation {
                    Some(_) => {
                        JsonOwn::Option { recommended: self.is_recommended(index), status: status.map(Status::word) }
                    }
                    None => JsonOwn::Recovery { improves: row.improves() },
                },
                on: row.is_on,
                switch: row.switch.iter().map(Into::into).collect(),
                goal_met: status.filter(|status| *status != Status::NoGoal).map(Status::holds),
                summary: run.map(|run| Flat(&run.summary)),
                error: row.result.as_ref().err().map(|problem| problem.describe(lang)),
            }
        });
        entries.collect::<Vec<_>>()
    }
}

/// The lab's figures with these names, each once.
fn named<'a>(root: &Root, names: impl Iterator<Item = &'a str>) -> Vec<&'static Figure> {
    let mut figures = Vec::<&Figure>::new();
    for name in names {
        let is_new = figures.iter().all(|figure| figure.name != name);
        figures.extend(root.lab().figures().iter().find(|figure| is_new && figure.name == name));
    }
    figures
}
