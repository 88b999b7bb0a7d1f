//! Language, theme, and which parts of the page are open. The first two follow the browser until the user chooses. A
//! choice that cannot be stored still holds until the page closes.

use drillboard_core::Lang;
use gloo::events::EventListener;
use gloo::utils::document_element;
use leptos::prelude::*;

use super::storage::Storage;
use crate::logic::host::Host;

const LANGUAGE: &str = "drillboard.language";
const THEME: &str = "drillboard.theme";
/// The ids of the parts that are not as they are at first, with a space between.
const TOGGLED: &str = "drillboard.toggled";

#[derive(Clone, Copy)]
pub struct Preferences {
    pub lang: RwSignal<Lang>,
    pub is_dark: RwSignal<bool>,
    toggled: RwSignal<String>,
}

/// A part of the page that the user opens and closes.
#[derive(Clone, Copy)]
pub struct Foldable {
    pub id: &'static str,
    pub starts_open: bool,
}

impl Preferences {
    pub fn load() -> Self {
        let toggled = RwSignal::new(Storage::Local.get(TOGGLED).unwrap_or_default());
        let preferences = Self { lang: RwSignal::new(Lang::En), is_dark: RwSignal::new(false), toggled };
        let language = Storage::Local.get(LANGUAGE).or(window().navigator().language()).unwrap_or_default();
        preferences.set_language(if language.starts_with("zh") { Lang::Zh } else { Lang::En });
        if let Ok(Some(query)) = window().match_media("(prefers-color-scheme: dark)") {
            let system = query.clone();
            let follow = move || {
                preferences.set_theme(Storage::Local.get(THEME).map_or(system.matches(), |theme| theme == "dark"))
            };
            follow();
            EventListener::new(&query, "change", move |_| follow()).forget();
        }
        preferences
    }

    pub fn switch_language(self) {
        Storage::Local
            .set(LANGUAGE, self.set_language(if self.lang.get_untracked() == Lang::En { Lang::Zh } else { Lang::En }));
    }

    pub fn switch_theme(self) {
        let is_dark = !self.is_dark.get_untracked();
        self.set_theme(is_dark);
        Storage::Local.set(THEME, theme_name(is_dark));
    }

    pub fn is_open(self, part: Foldable) -> bool {
        self.toggled.read().split(' ').any(|id| id == part.id) != part.starts_open
    }

    pub fn set_open(self, part: Foldable, is_open: bool) {
        if untrack(|| self.is_open(part)) != is_open {
            let before = self.toggled.get_untracked();
            let others = before.split_whitespace().filter(|id| *id != part.id);
            let now = others.chain((is_open != part.starts_open).then_some(part.id)).collect::<Vec<_>>().join(" ");
            Storage::Local.set(TOGGLED, &now);
            self.toggled.set(now);
        }
    }

    /// Returns the language's tag.
    fn set_language(self, lang: Lang) -> &'static str {
        let tag = if lang == Lang::En { "en" } else { "zh-CN" };
        let _ = document_element().set_attribute("lang", tag);
        self.lang.set(lang);
        tag
    }

    /// The attribute changes first, since charts read their colours from the style sheet.
    fn set_theme(self, is_dark: bool) {
        let _ = document_element().set_attribute("data-theme", theme_name(is_dark));
        self.is_dark.set(is_dark);
    }
}

fn theme_name(is_dark: bool) -> &'static str {
    if is_dark { "dark" } else { "light" }
}
