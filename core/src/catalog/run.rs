//! Running a scenario of any lab, and trying the fixes that its findings propose.

use std::sync::Arc;

use super::{Lab, Overview, Report, Scene, Variants, with_model};
use crate::base::{Job, Problem, Script, Step};
use crate::lab::{Evaluation, Evaluator, Model, Presentation, run_engine};
use crate::report::{Assessment, Fix};
use crate::scenario::{Document, FindSchema, Patch, Root, Rows, header};

/// Simulates a scenario.
pub fn run(document: &Document) -> Result<Report, Problem> {
    Run::new(document)?.finish(drop)
}

/// One lab's [`Model`], for code that does not know the lab's type.
#[derive(Clone, Copy)]
pub struct Simulator {
    find_schema: FindSchema,
    report: fn(&Root) -> Result<Script<Report>, Problem>,
    assess: fn(Document, Vec<Patch>) -> Script<Assessment>,
}

impl Lab {
    /// Called in a constant, it links this lab's model alone.
    pub const fn simulator(self) -> Simulator {
        with_model!(self, M => Simulator::of::<M>())
    }
}

impl Simulator {
    const fn of<M: Model<Scene: Into<Scene>>>() -> Self {
        Self {
            find_schema: |kind| Lab::named(kind).map(|_| M::SCHEMA),
            report: report::<M>,
            assess: |document, changes| {
                Script::new(|pace| async move {
                    pace.expect(1, 1.0);
                    Ok(Evaluator::<M>::new(document, pace).evaluate(&changes).await?.assessment)
                })
            },
        }
    }

    /// A document that is read as one of this lab. Unlike [`Document::new`], it links no other lab's fields.
    pub fn open(self, folded_text: String, rows: Option<Arc<Rows>>) -> Document {
        Document::with_schemas(folded_text, rows, self.find_schema)
    }

    /// Runs a variant of the scenario, as far as its assessment.
    pub(crate) fn assess(self, document: &Document, changes: &[Patch]) -> Script<Assessment> {
        (self.assess)(document.clone(), changes.to_vec())
    }
}

/// Checks the scenario at once. The job simulates it, and makes the report.
fn report<M: Model<Scene: Into<Scene>>>(root: &Root) -> Result<Script<Report>, Problem> {
    let engine = M::start(M::design(root)?)?;
    let (lab, title, seed) = (root.lab(), header::title(root)?, header::seed(root)?);
    Ok(Script::new(|pace| async move {
        pace.expect(1, 1.0);
        let Evaluation::<M> { outcome, assessment } = Evaluation::of(run_engine(engine, &pace).await?);
        let Presentation { timeline, breakdowns, scene } = M::present(&outcome);
        let overview = Overview { lab, assessment, timeline, breakdowns, scene: scene.into() };
        Ok(Report { overview, title, seed, variants: None, outcome: Box::new(outcome) })
    }))
}

/// Runs the scenario with no variant beside it, and tries no fix.
pub(super) fn run_alone(document: &Document) -> Result<Script<Report>, Problem> {
    let root = document.parse()?;
    (root.lab().simulator().report)(&root)
}

/// Adds the options and the named recoveries to a report.
fn with_variants(document: &Document, report: Report) -> Script<Report> {
    let variants = Variants::of(document, &report.overview);
    Script::new(|pace| async move { Ok(Report { variants: Some(Arc::new(pace.finish(variants).await?)), ..report }) })
}

/// The simulation, a trial of each fix, and then the variants. The report holds a fix only once its trial has passed.
pub struct Run {
    document: Document,
    root: Root,
    simulator: Simulator,
    simulation: Script<Report>,
    report: Option<Report>,
    /// The fixes that are still to be tried, each with the index of its finding.
    untried: Vec<(usize, Fix)>,
    /// The run that tries the first of them.
    trial: Option<Script<Assessment>>,
    /// Starts the last stage, if there is one. As a pointer, it is not linked into a worker that leaves the stage out.
    add_variants: Option<fn(&Document, Report) -> Script<Report>>,
    variants: Option<Script<Report>>,
}

impl Run {
    pub fn new(document: &Document) -> Result<Self, Problem> {
        Ok(Self { add_variants: Some(with_variants), ..Self::start(document, Lab::simulator)? })
    }

    /// Runs no variants. The page asks another worker for those, so that no edit waits for them.
    pub fn on(simulator: Simulator, document: &Document) -> Result<Self, Problem> {
        Self::start(document, |_| simulator)
    }

    fn start(document: &Document, simulator: impl FnOnce(Lab) -> Simulator) -> Result<Self, Problem> {
        let started = document.parse().and_then(|root| {
            let simulator = simulator(root.lab());
            let simulation = (simulator.report)(&root)?;
            Ok(Self {
                document: document.clone(),
                root,
                simulator,
                simulation,
                report: None,
                untried: Vec::new(),
                trial: None,
                add_variants: None,
                variants: None,
            })
        });
        started.map_err(|problem| document.place(problem))
    }

    /// The report while fixes are being tried, so that a front end can show the verdict first.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    pub fn into_report(self) -> Option<Report> {
        self.report
    }

    fn collect_fixes(&mut self, now: &mut Assessment) {
        let findings = now.findings.iter_mut().enumerate();
        self.untried = findings.filter_map(|(index, finding)| Some((index, finding.fix.take()?))).collect();
        self.root.key_all(self.untried.iter_mut().flat_map(|(_, fix)| &mut fix.changes));
    }

    /// Advances the trial of the first untried fix. Its result also settles any other fix with the same changes.
    fn try_fix(&mut self, now: &mut Assessment, budget: usize) {
        let changes = self.untried[0].1.changes.clone();
        let mut trial = self.trial.take().unwrap_or_else(|| self.simulator.assess(&self.document, &changes));
        let tried = match trial.advance(budget) {
            Ok(Step::Working(_)) => return self.trial = Some(trial),
            Ok(Step::Done(tried)) => Some(tried),
            // A fix that makes the scenario invalid is not offered.
            Err(_) => None,
        };
        for (index, fix) in self.untried.extract_if(.., |(_, fix)| fix.changes == changes) {
            now.findings[index].fix =
                tried.as_ref().and_then(|tried| fix.after_trial(&now.findings[index], now, tried));
        }
    }
}

impl Job for Run {
    type Output = Report;

    fn advance(&mut self, budget: usize) -> Result<Step<Report>, Problem> {
        if let Some(variants) = &mut self.variants {
            return variants
                .advance(budget)
                .map(|step| if let Step::Working(_) = step { Step::Working(1.0) } else { step });
        }
        let report = if let Some(mut report) = self.report.take() {
            self.try_fix(&mut report.overview.assessment, budget);
            report
        } else {
            let mut report = match self.simulation.advance(budget).map_err(|problem| self.document.place(problem))? {
                Step::Working(share) => return Ok(Step::Working(share)),
                Step::Done(report) => report,
            };
            self.collect_fixes(&mut report.overview.assessment);
            report
        };
        match self.add_variants {
            _ if !self.untried.is_empty() => self.report = Some(report),
            Some(start) => self.variants = Some(start(&self.document, report)),
            None => return Ok(Step::Done(report)),
        }
        Ok(Step::Working(1.0))
    }
}
