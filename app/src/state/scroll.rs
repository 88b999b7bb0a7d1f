//! Returning to a scroll position. A lab's cards arrive over time, so the browser's own attempt comes too early.

use std::cell::RefCell;

use gloo::events::EventListener;
use gloo::timers::callback::Interval;
use gloo::utils::{document, history, window};
use web_sys::ScrollRestoration;

const RETRY_MS: u32 = 50;
/// Restoring stops after this many tries in a row with nothing left to load.
const QUIET_TRIES: u32 = 4;

struct Return {
    to: f64,
    _tries: Interval,
}

thread_local! {
    static UNDER_WAY: RefCell<Option<Return>> = const { RefCell::new(None) };
}

pub fn take_over() {
    let _ = history().set_scroll_restoration(ScrollRestoration::Manual);
    for input in ["wheel", "pointerdown", "keydown"] {
        EventListener::new(&window(), input, |_| stop()).forget();
    }
}

pub fn restore(to: f64) {
    let mut quiet = 0;
    let try_again = move || {
        window().scroll_to_with_x_and_y(0.0, to);
        let is_arriving = matches!(
            document().query_selector("[data-loading], [data-state=running], .findings[aria-busy=true]"),
            Ok(Some(_))
        );
        quiet = if is_arriving { 0 } else { quiet + 1 };
        if quiet == QUIET_TRIES {
            stop();
        }
    };
    window().scroll_to_with_x_and_y(0.0, to);
    UNDER_WAY.set((to > 0.0).then(|| Return { to, _tries: Interval::new(RETRY_MS, try_again) }));
}

pub fn stop() {
    UNDER_WAY.set(None);
}

/// Where the page is, or is on its way to.
pub fn position() -> f64 {
    UNDER_WAY.with_borrow(|it| it.as_ref().map(|it| it.to)).unwrap_or_else(|| window().scroll_y().unwrap_or_default())
}
