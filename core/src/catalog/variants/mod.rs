//! Runs the designs that are compared with the present one: saved options, a plan's advice and named recoveries.

mod recommendation;
mod settings;
mod table;

use serde::{Deserialize, Serialize};

pub use self::recommendation::Recommendation;
pub use self::table::{Cell, VariantTable};
use super::Lab;
use crate::base::{Pace, Problem, Script, limits};
use crate::lab::{Candidate, Plan, Variant, VariantSource};
use crate::labs::recovery;
use crate::report::{Assessment, Exhibit, Severity};
use crate::scenario::option::OptionFields;
use crate::scenario::{Document, Root};

/// A table has no rows if the scenario has nothing of its kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variants {
    pub options: VariantTable,
    pub recoveries: VariantTable,
}

impl Variants {
    /// `now` is the result of the scenario as it stands, which is not run again.
    pub fn of(document: &Document, now: &Assessment) -> Script<Self> {
        let (document, now) = (document.clone(), now.clone());
        Script::new(|pace| async move {
            let root = document.parse()?;
            let options = saved_options(&document, &root)?;
            let options = if options.is_empty() { options } else { with_present(options) };
            let recoveries =
                if root.lab() == Lab::Recovery { recovery::recoveries(&document, &root)? } else { Vec::new() };
            pace.expect(options.len() + recoveries.len(), 1.0);
            let runner = Runner { document: &document, root: &root, now: &now, pace: &pace };
            Ok(Self {
                options: VariantTable::of_options(&root, runner.run(options).await)?,
                recoveries: VariantTable::of_recoveries(&root, runner.run(recoveries).await),
            })
        })
    }
}

impl VariantTable {
    /// The present design beside each change of design that a plan has confirmed.
    pub(crate) async fn of_plan(
        document: &Document,
        now: &Assessment,
        plan: &Plan,
        pace: &Pace,
    ) -> Result<Self, Problem> {
        let root = document.parse()?;
        let advice = |exhibit: &Exhibit| {
            let fix = exhibit.fix.as_ref().filter(|_| exhibit.severity != Some(Severity::Error))?;
            // Advice to lower the load answers another question, so it is no option.
            let changes = root.design_changes(&*document.parse_after(&fix.changes).ok()?).ok()?;
            let label = say!("Plan: {label}", "求解结果：{label}", label = fix.label);
            Some(Candidate::design(label, VariantSource::Advice(exhibit.id.clone()), Ok(changes)))
        };
        let candidates = with_present(plan.exhibits.iter().filter_map(advice).filter(|advice| !advice.is_on).collect());
        Self::of_options(&root, Runner { document, root: &root, now, pace }.run(candidates).await)
    }
}

fn saved_options(document: &Document, root: &Root) -> Result<Vec<Candidate>, Problem> {
    let candidate = |(index, option): (usize, OptionFields)| {
        let changes = limits::OPTIONS.check(index as f64 + 1.0).and_then(|()| option.changes(document, root));
        let label = option.label();
        Candidate::design(label, VariantSource::Option { name: option.name.0, is_complete: option.complete }, changes)
    };
    Ok(OptionFields::all(root)?.into_iter().enumerate().map(candidate).collect())
}

/// Puts the present design first, unless it is among the others.
fn with_present(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    if candidates.iter().all(|candidate| !candidate.is_on) {
        candidates
            .insert(0, Candidate::design(say!("Present design", "当前方案"), VariantSource::Present, Ok(Vec::new())));
    }
    candidates
}

struct Runner<'a> {
    document: &'a Document,
    root: &'a Root,
    now: &'a Assessment,
    pace: &'a Pace,
}

impl Runner<'_> {
    async fn run(&self, candidates: Vec<Candidate>) -> Vec<Variant> {
        let mut variants = Vec::new();
        for candidate in candidates {
            let result = match &candidate.result {
                Ok(changes) if changes.is_empty() => Ok(self.now.clone()),
                Ok(changes) => {
                    let run = self.pace.finish(self.root.lab().simulator().assess(self.document, changes)).await;
                    run.map_err(|problem| match self.document.parse_after(changes) {
                        Ok(changed) => Problem { path: changed.named(&problem.path), ..problem },
                        Err(_) => problem,
                    })
                }
                Err(problem) => Err(problem.clone()),
            };
            // A line number would refer to the changed scenario, which the user never sees.
            let result = result.map(without_advice).map_err(|problem| Problem { line: None, ..problem });
            variants.push(candidate.with_result(result));
        }
        variants
    }
}

/// Keeps the findings that decide the status. No fix is kept, since a variant's fixes have had no trial.
fn without_advice(mut run: Assessment) -> Assessment {
    run.findings.retain(|finding| finding.is_missed_goal() || finding.voids_proof);
    run.findings.iter_mut().for_each(|finding| finding.fix = None);
    run
}
