//! The control for one field.

use drillboard_core::base::{Message, Path, Text};
use drillboard_core::scenario::{Choice, Field, Kind, Patch, Place};
use leptos::html::Input;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use crate::page::while_shown;
use crate::state::App;
use crate::words::{explained, fixed, plain, sentence};

const YES_OR_NO: &[Choice] =
    &[Choice { word: "true", label: Text("yes", "是") }, Choice { word: "false", label: Text("no", "否") }];

#[derive(Clone, Copy)]
pub struct Binding {
    app: App,
    field: &'static Field,
    /// List items are picked by index here, so that renaming one does not take the focus away.
    path: StoredValue<Path>,
    name: Memo<String>,
    text: Memo<String>,
    is_unconfirmed: Memo<bool>,
}

impl Binding {
    pub fn new(path: Path, field: &'static Field) -> Self {
        let (app, path) = (App::get(), StoredValue::new(path));
        let name = Memo::new(move |_| app.work.named(&path.read_value()).to_string());
        let is_unconfirmed = Memo::new(move |_| {
            app.work
                .root()
                .with(|root| root.as_ref().is_some_and(|root| field.is_unconfirmed(root, &path.read_value())))
        });
        // The default does not apply to a field that an import has left open.
        let text = Memo::new(move |_| match is_unconfirmed.get() {
            true => String::new(),
            false => app.work.with_node(&path.read_value(), |node| field.text(node)),
        });
        Self { app, field, path, name, text, is_unconfirmed }
    }

    /// Typing and dragging are `continuous`: undo takes a burst of them back at once.
    fn set(self, text: &str, continuous: bool) {
        let path = self.path.get_value();
        let patches: Vec<Patch> = self
            .app
            .work
            .root()
            .with_untracked(|root| root.as_ref().map(|root| self.field.typed(root, &path, text)))
            .unwrap_or_default();
        self.app.change(&patches, continuous.then_some(&path));
    }

    fn is_wrong(self) -> bool {
        self.app
            .runner
            .problem
            .with(|problem| problem.as_ref().is_some_and(|problem| problem.path.to_string() == *self.name.read()))
    }
}

#[component]
pub fn Control(path: Path, field: &'static Field, #[prop(optional)] label: Option<Message>) -> impl IntoView {
    let (binding, label) = (Binding::new(path.clone(), field), label.unwrap_or(Message::of(&field.label)));
    let labelled =
        |control: AnyView| view! { <label><span>{explained(label.clone())}</span>{control}</label> }.into_any();
    let control = match (field.kind, field.sides) {
        (Kind::Flag, Some(sides)) => switch(binding, sides).into_any(),
        (Kind::Flag, None) if field.default.is_some() => labelled(checkbox(binding).into_any()),
        (Kind::Flag, None) => labelled(choose(binding, YES_OR_NO)),
        (Kind::Choice(choices), _) => labelled(choose(binding, choices)),
        _ if field.is_reference() => {
            let root = binding.app.work.root();
            labelled(select(
                binding,
                Memo::new(move |_| {
                    root.read()
                        .iter()
                        .flat_map(|root| field.options(root, &binding.path.read_value(), &binding.text.read()))
                        .collect()
                }),
            ))
        }
        _ => labelled(text_box(binding).into_any()),
    };
    let is_main = field.place == Place::Main;
    let ignored = Memo::new(move |_| {
        binding.app.work.root().with(|root| field.ignored(root.as_ref()?, &binding.path.read_value()))
    });
    let has_note = Memo::new(move |_| {
        let root = binding.app.work.root().read();
        !root.as_ref().is_some_and(|root| field.is_another_vendors(root, &binding.path.read_value()))
    });
    let note = move || {
        let own = || field.note(&binding.text.read()).filter(|_| has_note.get());
        ignored.get().map(|why| Message::of(&why)).or_else(own)
    };
    view! {
        <div class="field" class:wide=matches!(field.kind, Kind::Daily(_) | Kind::Values(_) | Kind::Text | Kind::Choice(_))
            class:ignored=move || ignored.get().is_some() class:full=matches!(field.kind, Kind::Daily(_))
            title=is_main.then(|| fixed(field.help))>
            {control}
            {slider(binding)}
            <FieldError path />
            {move || note().map(|note| view! { <small>{sentence(note)}</small> })}
            {(!is_main).then(|| view! { <small class="help">{fixed(field.help)}</small> })}
        </div>
    }
}

#[component]
pub fn FieldError(path: Path) -> impl IntoView {
    let app = App::get();
    let advice = Memo::new(move |_| {
        app.runner.problem.with(|problem| {
            problem
                .as_ref()
                .filter(|problem| problem.path.to_string() == app.work.named(&path).to_string())
                .map(|problem| problem.advice())
        })
    });
    move || advice.get().map(|advice| view! { <p class="error">{sentence(advice)}</p> })
}

pub fn text_box(binding: Binding) -> impl IntoView {
    let input = NodeRef::<Input>::new();
    // What the scenario made of the text last typed here. Writing that back would move the caret, and break pinyin input.
    let echo = StoredValue::new(None);
    Effect::new(move |_| {
        let text = binding.text.get();
        if echo.write_value().take().as_ref() != Some(&text) {
            input.get().inspect(|input| input.set_value(&text));
        }
    });
    // An empty box counts only once it is left, so that retyping a value keeps its place and comment in the file.
    // So does a name that others refer to, which must not pass through theirs.
    let on_input = move |event| {
        let (text, before) = (event_target_value(&event), binding.text.get_untracked());
        if !text.trim().is_empty() && !binding.field.is_identity {
            binding.set(&text, true);
            echo.set_value(Some(binding.text.get_untracked()).filter(|after| *after != before));
        }
    };
    let on_change = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        let (text, root) = (input.value(), binding.app.work.root().get_untracked());
        let objection = root.and_then(|root| binding.field.objection(&root, &binding.path.read_value(), text.trim()));
        match objection {
            Some(objection) => binding.app.complain(objection),
            None if text.trim().is_empty() != binding.field.is_identity => binding.set(text.trim(), true),
            None => {}
        }
        if text.trim().is_empty() || binding.field.is_identity {
            input.set_value(&binding.text.get_untracked());
        }
    };
    let placeholder = move || {
        let words =
            if binding.is_unconfirmed.get() { Text("not confirmed", "未确认") } else { binding.field.absent };
        words.get(binding.app.preferences.lang.get())
    };
    view! {
        <input type="text" node_ref=input data-field=binding.name spellcheck="false" autocomplete="off" autocapitalize="off"
            placeholder=(!binding.field.required).then_some(placeholder)
            aria-invalid=move || binding.is_wrong().to_string()
            on:input=on_input on:change=while_shown(on_change) />
    }
}

fn slider(binding: Binding) -> Option<impl IntoView> {
    let stops = Some(binding.field.stops()).filter(|stops| !stops.is_empty()).map(StoredValue::new)?;
    let position = Memo::new(move |before| {
        binding.field.nearest_stop(&stops.read_value(), &binding.text.read()).or(before.copied()).unwrap_or(0)
    });
    let on_input = move |event| {
        let stop =
            event_target_value(&event).parse().ok().and_then(|index: usize| stops.read_value().get(index).cloned());
        stop.inspect(|stop| binding.set(stop, true));
    };
    let absent = fixed(binding.field.absent);
    let spoken = move || Some(binding.text.get()).filter(|text| !text.is_empty()).unwrap_or(absent.get().into());
    Some(view! {
        <input type="range" min=0 max=stops.read_value().len() - 1 prop:value=position data-slider=binding.name
            aria-label=fixed(binding.field.label) aria-valuetext=spoken on:input=on_input />
    })
}

fn is_on(binding: Binding) -> bool {
    binding.text.read().eq_ignore_ascii_case("true")
}

fn switch(binding: Binding, (on, off): (Text, Text)) -> impl IntoView {
    let side = move |(value, label): (bool, Text)| {
        view! {
            <button value=value.to_string() aria-pressed=move || (is_on(binding) == value).to_string()
                on:click=move |_| binding.set(&value.to_string(), false)>{fixed(label)}</button>
        }
    };
    view! {
        <div class="switch" role="group" aria-label=fixed(binding.field.label) data-field=binding.name>
            {[(true, on), (false, off)].map(side)}
        </div>
    }
}

fn checkbox(binding: Binding) -> impl IntoView {
    let on_change = move |event| binding.set(&event_target_checked(&event).to_string(), false);
    view! { <input type="checkbox" data-field=binding.name prop:checked=move || is_on(binding) on:change=on_change /> }
}

fn choose(binding: Binding, choices: &'static [Choice]) -> AnyView {
    let field = binding.field;
    let absent = (!field.required && field.default.is_none()).then_some(Choice { word: "", label: field.absent });
    let options = move |_: Option<&_>| {
        absent.iter().chain(choices).map(|choice| (choice.word.into(), Message::of(&choice.label))).collect()
    };
    select(binding, Memo::new(options))
}

fn select(binding: Binding, options: Memo<Vec<(String, Message)>>) -> AnyView {
    let option = move |(word, label): (String, Message)| {
        let value = word.clone();
        view! { <option value=value prop:selected=move || *binding.text.read() == word>{plain(label)}</option> }
    };
    view! {
        <select data-field=binding.name on:change=move |event| binding.set(&event_target_value(&event), false)>
            {move || options.get().into_iter().map(option).collect_view()}
        </select>
    }
    .into_any()
}

/// Moves the focus to the field, or to the first one inside it. False if the form has none.
pub fn focus(path: &Path) -> bool {
    let (Ok(fields), name) = (document().query_selector_all("[data-field]"), path.to_string()) else { return false };
    let is_it = |element: &web_sys::HtmlElement| {
        element.get_attribute("data-field").is_some_and(|field| field == name || field.starts_with(&format!("{name}.")))
    };
    let Some(field) = (0..fields.length()).filter_map(|index| fields.get(index)?.dyn_into().ok()).find(is_it) else {
        return false;
    };
    let folds = std::iter::successors(field.closest("details").ok().flatten(), |fold| {
        fold.parent_element()?.closest("details").ok()?
    });
    folds.for_each(|fold| drop(fold.set_attribute("open", "")));
    let pressed = field.query_selector("[aria-pressed=true]").ok().flatten().map(JsCast::unchecked_into);
    pressed.unwrap_or(field).focus().is_ok()
}
