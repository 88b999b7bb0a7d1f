//! The address bar and the browser's history. The fragment holds the scenario, and the entry holds the study's word.

use std::cell::Cell;

use drillboard_core::Problem;
use drillboard_core::catalog::address;
use gloo::timers::callback::Timeout;
use gloo::utils::{history, window};
use leptos::task::spawn_local;

use super::storage::Storage;
use super::{Route, rows};
use crate::logic::host::Host;
use crate::logic::route::Arrival;
use crate::logic::snapshot::{Origin, Snapshot};

/// Browsers limit how often the address may change.
const PAUSE_MS: u32 = 300;
/// The key, in the tab's own storage, that names the open study.
const OPEN: &str = "drillboard.open";

thread_local! {
    /// Counts writes and moves in the history, so that a write which was overtaken can tell.
    static TURN: Cell<u32> = const { Cell::new(0) };
}

/// Drops any write that is under way, since it is for the entry that was left.
pub fn overtake() -> u32 {
    TURN.set(TURN.get() + 1);
    TURN.get()
}

pub fn arrival() -> Arrival {
    Arrival { fragment: fragment(), entry: entry(), reloaded: None }
}

/// What the browser says to show when the page starts.
pub fn first_arrival() -> Arrival {
    let timing = window().performance().map(|performance| performance.get_entries_by_type("navigation").get(0));
    let is_reload = timing.is_some_and(|it| js_sys::Reflect::get(&it, &"type".into()).is_ok_and(|it| it == "reload"));
    Arrival { reloaded: Storage::Tab.get(OPEN).filter(|_| is_reload), ..arrival() }
}

/// Starts a history entry, for `write` to fill.
pub fn push() {
    overtake();
    let _ = history().push_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&site()));
}

/// `word` finds the study again. Without one, a reload goes by the fragment.
pub fn note_open(word: Option<&str>) {
    if !word.is_some_and(|word| Storage::Tab.set(OPEN, word)) {
        Storage::Tab.remove(OPEN);
    }
}

pub fn write(snapshot: &Snapshot, word: Option<String>) {
    let (turn, is_same_entry) = (overtake(), word == entry());
    let is_due = move || TURN.get() == turn && Route::current() == Route::Lab;
    // At once, since the tap that ends an edit may also follow a link.
    if !is_same_entry && is_due() {
        let _ = history().replace_state(&word.clone().into(), "");
    }
    let (text, origin) = (snapshot.content.text.clone(), snapshot.origin.clone());
    let update = async move {
        let fragment = match origin {
            Origin::Example(_) | Origin::New(_) => origin.word(),
            Origin::Link | Origin::Draft(_) => packed(&text).await.ok(),
        };
        if is_due() {
            let address = fragment.map_or_else(site, |fragment| Route::address(&fragment));
            let _ = history().replace_state_with_url(&word.into(), "", Some(&address));
        }
    };
    let pause = if is_same_entry { PAUSE_MS } else { 0 };
    let start = move || {
        if is_due() {
            spawn_local(update);
        }
    };
    Timeout::new(pause, start).forget();
}

/// The fragment that holds this scenario.
pub async fn packed(text: &str) -> Result<String, Problem> {
    let rows = rows::of(text).await;
    if rows.as_ref().is_some_and(|rows| rows.length() as usize > address::LONGEST_ROWS) {
        return Err(address::too_large());
    }
    address::fragment(text, rows.map(String::from).as_deref())
}

pub fn site() -> String {
    window().location().href().unwrap_or_default().split('#').next().unwrap_or_default().into()
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default().trim_start_matches('#').into()
}

fn entry() -> Option<String> {
    history().state().ok()?.as_string()
}
