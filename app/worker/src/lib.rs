//! What the page and its workers say to each other. Each lab has its own simulator, so that a first visit loads one.
//!
//! A worker's first message is [`BUILD_ID`], as a string. Every other is an array: the message in postcard, and then
//! its attachments. Files and imported rows travel as attachments, so they never enter the page's own memory.
//!
//! The workers have no futures. A panic therefore surfaces as an `error` event, which the page hears.

mod simulator;

use std::borrow::Cow;
use std::sync::Arc;

use drillboard_core::catalog::lesson::{Handout, Heading, Lesson};
use drillboard_core::catalog::{ImportOptions, Lab, Overview, Variants};
use drillboard_core::import::Imported;
use drillboard_core::lab::{Plan, Question};
use drillboard_core::labs::recovery::{Portion, RowToMitigate};
use drillboard_core::report::{Assessment, Exhibit, Finding};
use drillboard_core::scenario::{Patch, Rows};
use drillboard_core::study::ReviewOptions;
use drillboard_core::{Lang, Problem};
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

pub use self::simulator::{answer, simulate};

pub const BUILD_ID: &str = env!("BUILD_ID");

/// Numbers the page's runs, so that it can tell an answer to an old one.
pub type Turn = u32;

#[derive(Serialize, Deserialize)]
pub enum ToSimulator {
    /// Cancels the run before it. In answer to `NeedRows` it has one attachment: the packed rows, or null if they
    /// are lost.
    Run { turn: Turn, text: String },
    /// Asks the last run that gave its result.
    Ask(Envelope),
}

/// A lab's own question or answer, which the protocol carries without knowing its type.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    question: String,
    postcard: Vec<u8>,
}

impl Envelope {
    pub fn new<Q: Question>(content: &impl Serialize) -> Self {
        Self { question: Q::NAME.into(), postcard: postcard::to_allocvec(content).expect("messages are plain data") }
    }

    /// Gives nothing if it belongs to another question.
    pub fn open<Q: Question, T: DeserializeOwned>(&self) -> Option<T> {
        (self.question == Q::NAME).then(|| postcard::from_bytes(&self.postcard).ok())?
    }
}

#[derive(Serialize, Deserialize)]
pub enum FromSimulator<'a> {
    Running {
        turn: Turn,
        share: f64,
    },
    NeedRows {
        turn: Turn,
    },
    /// The result, which is sent before the fixes have all been tried.
    Ran {
        turn: Turn,
        result: Result<Box<Cow<'a, Overview>>, Problem>,
        is_trying_fixes: bool,
    },
    /// The findings of the last `Ran`, each time that a fix passes its trial, and after the last trial.
    Tried {
        findings: Cow<'a, [Finding]>,
        is_trying_fixes: bool,
    },
    /// Every question gets a reply, even if it has no answer.
    Answer(Option<Envelope>),
}

#[derive(Serialize, Deserialize)]
pub enum ToAnalyst {
    /// Comes first. The attachment, if there is one, is the packed rows.
    Open(String),
    Do(AnalystTask),
}

#[derive(Serialize, Deserialize)]
pub enum AnalystTask {
    /// One run, after these changes.
    Run(Vec<Patch>),
    Plan,
    Review {
        plan: Option<Plan>,
        others: Vec<Exhibit>,
        options: ReviewOptions,
    },
    /// The options and the named recoveries, given the scenario's own result.
    Variants(Assessment),
    Worksheet(Portion),
    Mitigation(RowToMitigate),
    Timeouts(Portion),
    /// Follows the request with this number.
    RequestTrace(u64),
    /// The built-in lessons, and then those at these fragments.
    Lessons(Vec<String>),
    Lesson(String),
    /// The file of a built-in lesson, for a trainer to copy.
    SampleLesson,
    /// `site` is an address up to its `#`.
    Handout {
        handout: Handout,
        lessons: Vec<String>,
        site: String,
        lang: Lang,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Product {
    Plan(Plan),
    /// The attachment is its text.
    File,
    /// The heading of each lesson, with the fragment that opens it.
    Lessons(Vec<(String, Heading)>),
    Lesson(Box<Lesson>),
    Variants(Box<Variants>),
    /// A product in postcard. Only the view that asked for it holds the code to read it, so a first visit loads less.
    Packed(Vec<u8>),
}

impl Product {
    pub fn pack(content: &impl Serialize) -> Self {
        Self::Packed(postcard::to_allocvec(content).expect("messages are plain data"))
    }

    pub fn unpack<T: DeserializeOwned>(self) -> Option<T> {
        if let Self::Packed(bytes) = self { postcard::from_bytes(&bytes).ok() } else { None }
    }
}

#[derive(Serialize, Deserialize)]
pub enum FromAnalyst {
    Working(f64),
    Done(Result<Product, Problem>),
}

/// Opens a scenario, imports into one, or both. The attachments are the files' bytes, and then the packed rows of
/// `into`, of which an import may keep some.
#[derive(Serialize, Deserialize)]
pub struct ToImporter {
    pub names: Vec<String>,
    pub into: String,
    pub target: OpenStudy,
    pub options: ImportOptions,
}

/// What `into` is to the exports.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum OpenStudy {
    /// The user's own study, which they go into.
    #[default]
    Study,
    /// A built-in example, which they stay out of.
    BesideExample,
    /// A built-in example that the user has asked to add them to.
    Example,
}

#[derive(Serialize, Deserialize)]
pub enum FromImporter {
    /// The lab whose exports the files are.
    Found(Lab),
    Reading(f64),
    /// The file is a lesson, which this fragment holds.
    Lesson(String),
    /// The attachment, if there is one, is the packed rows.
    Opened(Result<Opened, Problem>),
}

#[derive(Serialize, Deserialize)]
pub struct Opened {
    pub text: String,
    /// Absent if there was no export among the files.
    pub imported: Option<Imported>,
    /// The text is the user's study with the exports in it.
    pub is_merged: bool,
}

pub fn seal(message: &impl Serialize, attachments: &[JsValue]) -> Array {
    let bytes = postcard::to_allocvec(message).expect("messages are plain data");
    [Uint8Array::from(&bytes[..]).into()].iter().chain(attachments).collect()
}

pub fn unseal<T: DeserializeOwned>(data: &JsValue) -> Option<(T, Vec<JsValue>)> {
    let mut parts = data.dyn_ref::<Array>()?.iter();
    let message = postcard::from_bytes(&parts.next()?.dyn_into::<Uint8Array>().ok()?.to_vec()).ok()?;
    Some((message, parts.collect()))
}

/// The packed rows, unless the attachment is absent or null.
pub fn attached_rows(attachment: Option<&JsValue>) -> Option<Arc<Rows>> {
    attachment?.as_string().map(Rows::new).map(Arc::new)
}

/// In a worker: hands each of the page's messages to `take`.
pub fn listen<T: DeserializeOwned + 'static>(take: impl Fn(T, &[JsValue]) + 'static) {
    let on_message = move |event: &web_sys::Event| {
        unseal(&event.unchecked_ref::<MessageEvent>().data())
            .into_iter()
            .for_each(|(message, attachments)| take(message, &attachments));
    };
    EventListener::new(&js_sys::global().unchecked_into(), "message", on_message).forget();
    post(&BUILD_ID.into());
}

/// In a worker: answers the page.
pub fn reply(message: &impl Serialize, attachments: &[JsValue]) {
    post(&seal(message, attachments));
}

fn post(data: &JsValue) {
    js_sys::global()
        .unchecked_into::<DedicatedWorkerGlobalScope>()
        .post_message(data)
        .expect("strings and arrays can be posted");
}
