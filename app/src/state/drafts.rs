//! The user's scenarios in local storage. Each is `drillboard.draft.ID`, holding the time in milliseconds, a line
//! break and the folded text. That is a stored format.

use gloo::utils::window;
use js_sys::{Date, Math};
use web_sys::Storage;

const PREFIX: &str = "drillboard.draft.";

#[derive(Clone, PartialEq)]
pub struct Draft {
    pub id: String,
    pub saved_at: f64,
    pub text: String,
}

/// Absent where the browser blocks storage.
pub(super) fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

impl Draft {
    pub fn new_id() -> String {
        format!("{:x}", (Math::random() * 2e15) as u64)
    }

    pub fn load(id: &str) -> Option<Self> {
        let stored = storage()?.get_item(&format!("{PREFIX}{id}")).ok()??;
        let (saved_at, text) = stored.split_once('\n')?;
        Some(Self { id: id.into(), saved_at: saved_at.parse().ok()?, text: text.into() })
    }

    /// The latest first.
    pub fn all() -> Vec<Self> {
        let keys = storage().into_iter().flat_map(|storage| (0..).map_while(move |index| storage.key(index).ok()?));
        let mut drafts: Vec<_> = keys.filter_map(|key| Self::load(key.strip_prefix(PREFIX)?)).collect();
        drafts.sort_by(|a, b| b.saved_at.total_cmp(&a.saved_at));
        drafts
    }

    /// False if storage is full or blocked.
    pub fn save(id: &str, text: &str) -> bool {
        storage().is_some_and(|storage| {
            storage.set_item(&format!("{PREFIX}{id}"), &format!("{}\n{text}", Date::now())).is_ok()
        })
    }

    pub fn delete(id: &str) {
        storage().map(|storage| storage.remove_item(&format!("{PREFIX}{id}")));
    }
}
