//! Does the work that takes many runs, for any lab. The page starts as many as it can use, and ends them to cancel.

use std::cell::RefCell;

use drillboard_core::base::Job;
use drillboard_core::catalog::lesson::{Heading, Lesson};
use drillboard_core::catalog::{Variants, address};
use drillboard_core::lab::Plan;
use drillboard_core::labs::recovery::{Mitigation, RequestTrace, TimeoutTrials, Worksheet};
use drillboard_core::study::{Point, Review};
use drillboard_core::{Document, Problem};
use drillboard_worker::{AnalystTask, FromAnalyst, Product, ToAnalyst, attached_rows, listen, reply};
use wasm_bindgen::JsValue;

fn main() {
    let document = RefCell::new(Document::new(""));
    listen(move |message, attachments| match message {
        ToAnalyst::Open(text) => {
            document.replace(Document::from_folded(text, attached_rows(attachments.first())));
        }
        ToAnalyst::Do(task) => match perform(task, &document.borrow()) {
            Ok((product, file)) => reply(&FromAnalyst::Done(Ok(product)), file.as_slice()),
            Err(problem) => reply(&FromAnalyst::Done(Err(problem)), &[]),
        },
    });
}

fn perform(task: AnalystTask, document: &Document) -> Result<(Product, Option<JsValue>), Problem> {
    Ok(match task {
        AnalystTask::Run(changes) => (Product::pack(&Point::after(document, &changes)), None),
        AnalystTask::Plan => (Product::Plan(finish(Plan::of(document))?.1), None),
        AnalystTask::Review { plan, others, options } => {
            (Product::File, Some(finish(Review::of(document, plan, others, options))?.html.into()))
        }
        AnalystTask::Lessons(own) => {
            let heading =
                |fragment: String| Some((fragment.clone(), Heading::of(&address::lesson(&fragment).ok()?).ok()?));
            (Product::Lessons(Lesson::in_order().map(address::short).chain(own).filter_map(heading).collect()), None)
        }
        AnalystTask::Lesson(fragment) => (Product::Lesson(Box::new(rehearse(&fragment)?)), None),
        AnalystTask::SampleLesson => (Product::File, Some(Lesson::built_in("ten-rows")?.into())),
        AnalystTask::Handout { handout, lessons, site, lang } => {
            let placed = |fragment: &String| {
                Ok((rehearse(fragment)?, address::is_short(fragment).then(|| site.clone() + fragment)))
            };
            let lessons = lessons.iter().map(placed).collect::<Result<Vec<_>, Problem>>()?;
            (Product::File, Some(handout.html(&lessons, lang).into()))
        }
        AnalystTask::Variants(now) => (Product::Variants(Box::new(finish(Variants::of(document, &now))?)), None),
        AnalystTask::Worksheet(portion) => (Product::pack(&finish(Worksheet::test(document, portion))?), None),
        AnalystTask::Mitigation(failures) => (Product::pack(&finish(Mitigation::find(document, failures))?), None),
        AnalystTask::Timeouts(portion) => (Product::pack(&finish(TimeoutTrials::run(document, portion))?), None),
        AnalystTask::RequestTrace(request) => (Product::pack(&finish(RequestTrace::of(document, request))?), None),
    })
}

fn rehearse(fragment: &str) -> Result<Lesson, Problem> {
    finish(Lesson::rehearse(&address::lesson(fragment)?))
}

fn finish<J: Job>(job: J) -> Result<J::Output, Problem> {
    let mut told = 0.0;
    job.finish(|share| {
        if (share - told).abs() >= 0.005 {
            told = share;
            reply(&FromAnalyst::Working(share), &[]);
        }
    })
}
