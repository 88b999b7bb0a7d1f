//! What the page and its worker say to each other.
//!
//! The worker's first message is [`BUILD_ID`], as a string. Every other is an array: the message in postcard, and then
//! its attachments. Files and imported rows travel as attachments, so they never enter the page's own memory.

use drillboard_core::Problem;
use drillboard_core::internal::{Imported, Loss, Overview, SimTime, TimeOptions};
use js_sys::{Array, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};

pub const BUILD_ID: &str = env!("BUILD_ID");

/// Numbers the page's requests, so that it can tell an answer to an old one.
pub type Turn = u32;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Cancels the run before it. In answer to `NeedRows` it has one attachment: the packed rows, or null if they are lost.
    Run {
        turn: Turn,
        text: String,
    },
    /// Opens a scenario, or imports logs into one. The attachments are the files' bytes.
    Open {
        turn: Turn,
        names: Vec<String>,
        into: String,
        options: TimeOptions,
    },
    CancelOpen,
    /// Asks the last run that finished.
    Loss {
        at: SimTime,
        filter: String,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Running {
        turn: Turn,
        share: f64,
    },
    NeedRows {
        turn: Turn,
    },
    Ran {
        turn: Turn,
        result: Result<Box<Overview>, Problem>,
    },
    Opening {
        turn: Turn,
        share: f64,
    },
    /// The attachment, if there is one, is the packed rows.
    Opened {
        turn: Turn,
        result: Result<Opened, Problem>,
    },
    Loss(Option<Loss>),
}

#[derive(Serialize, Deserialize)]
pub struct Opened {
    pub text: String,
    /// One of the files was a scenario, so the text is no change to the one that was open.
    pub is_new: bool,
    /// Absent if there was no log among the files.
    pub imported: Option<Imported>,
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
