//! Saving the present design under a name, and the saved options side by side.

use drillboard_core::base::{Message, Text};
use drillboard_core::catalog::VariantTable;
use drillboard_core::lab::VariantSource;
use drillboard_core::scenario::Root;
use drillboard_core::{Document, Problem};
use leptos::ev::{KeyboardEvent, SubmitEvent};
use leptos::html::Input;
use leptos::prelude::*;

use super::VariantRuns;
use super::table::{Row, freshness, table};
use crate::state::App;
use crate::words::{fixed, plain};

pub const OPTIONS: Text = Text("Compare options", "对比方案");

type OptionChange = fn(&mut Document, &str) -> Result<(), Problem>;

#[derive(Clone, Copy)]
struct OptionsCard {
    app: App,
    runs: VariantRuns,
    /// Each option's name and label. They come from the scenario, so a row never waits for its run.
    saved: Memo<Vec<(String, Message)>>,
    /// Why the last action was refused.
    refusal: RwSignal<Option<Message>>,
}

impl OptionsCard {
    /// Makes one step of undo, and says whether it did.
    fn edit(self, change: impl FnOnce(&mut Document) -> Result<(), Problem>) -> bool {
        let mut document = Document::from_folded(self.app.work.text.get_untracked().to_string(), None);
        let refusal = change(&mut document).err().map(|problem| problem.sentence());
        let is_done = refusal.is_none();
        if is_done {
            self.app.work.edit(document.folded_text().into(), None);
        }
        self.refusal.set(refusal);
        is_done
    }

    /// While a worksheet's row is shown, the scenario on the page is not the user's own.
    fn is_locked(self) -> bool {
        self.app.work.visited_row().is_some()
    }

    fn cannot_save(self) -> bool {
        self.is_locked() || self.app.runner.problem.read().is_some()
    }

    fn free_name(self) -> String {
        let (saved, lang) = (self.saved.read(), self.app.preferences.lang.get());
        let names = (saved.len() + 1..).map(|number| say!("Option {number}", "方案 {number}", number).get(lang));
        names.into_iter().find(|name| saved.iter().all(|option| option.0 != *name)).unwrap_or_default()
    }
}

#[component]
pub fn Options() -> impl IntoView {
    let (app, runs) = (App::get(), expect_context::<VariantRuns>());
    let saved = Memo::new(move |_| app.work.root().read().as_ref().map(Root::options).unwrap_or_default());
    let card = OptionsCard { app, runs, saved, refusal: RwSignal::new(None) };
    Effect::new(move |_| {
        app.work.text.track();
        card.refusal.set(None);
    });
    let options = Memo::new(move |_| runs.variants.read().options.clone());
    // The present design has a row of its own, with no name, while it is none of the options.
    let keys = Memo::new(move |_| {
        let present = find(&options.read(), &None).map(|_| None);
        present.into_iter().chain(saved.read().iter().map(|option| Some(option.0.clone()))).collect::<Vec<_>>()
    });
    let name = RwSignal::new(String::new());
    let save = move |event: SubmitEvent| {
        event.prevent_default();
        let typed = Some(name.get()).filter(|name| !name.trim().is_empty());
        if card.edit(|document| document.save_option(&typed.unwrap_or_else(|| card.free_name()))) {
            name.set(String::new());
        }
    };
    let has_options = Memo::new(move |_| !saved.read().is_empty());
    view! {
        <section id="options" class="card stack">
            <div class="card-head">
                <h2>{fixed(OPTIONS)}</h2>
                <Show when=move || has_options.get()
                    fallback=|| view! { <small class="invitation">{tr!("No option is saved yet.", "还没有保存任何方案。")}</small> }>
                    {freshness(runs)}
                </Show>
                <form on:submit=save>
                    <input id="option-name" aria-label=tr!("Name of the new option", "新方案的名称") autocomplete="off"
                        placeholder=move || card.free_name() bind:value=name />
                    <button id="save-option" disabled=move || card.cannot_save()>{tr!("Save as an option", "存为方案")}</button>
                </form>
            </div>
            {move || card.refusal.get().map(|refusal| view! { <p class="error" role="alert">{plain(refusal)}</p> })}
            <Show when=move || has_options.get()>{table(runs, options, keys, find, move |name, row| head(card, name, row))}</Show>
        </section>
    }
}

fn find(table: &VariantTable, key: &Option<String>) -> Option<usize> {
    table.rows.iter().position(|row| match &row.source {
        VariantSource::Option { name, .. } => Some(name) == key.as_ref(),
        _ => key.is_none(),
    })
}

fn head(card: OptionsCard, name: Option<String>, row: Row) -> AnyView {
    let is_recommended = move || row.index.get().is_some_and(|index| row.table.read().is_recommended(index));
    let mark = move || is_recommended().then(|| view! { <span class="badge good">{tr!("Recommended", "推荐")}</span> });
    let description = move || {
        let words = row.table.read().descriptions.get(row.index.get()?).map(plain);
        let shortfall = row.read(|variant| variant.shortfall().map(plain)).flatten();
        Some(view! { <small class="note">{words}</small><small class="note">{shortfall}</small> })
    };
    let Some(name) = name else {
        return view! { <div><b>{tr!("Present design", "当前方案")}</b>{mark}<small>{tr!("not saved", "尚未保存")}</small>{description}</div> }.into_any();
    };
    let (name, is_renaming) = (StoredValue::new(name), RwSignal::new(false));
    let label = Signal::derive(move || {
        let (saved, name) = (card.saved.read(), name.get_value());
        saved.iter().find(|option| option.0 == name).map(|option| option.1.get(card.app.preferences.lang.get()))
    });
    let is_present = move || card.runs.is_current() && row.read(|variant| variant.is_on) == Some(true);
    let note =
        move || match row.read(|variant| matches!(variant.source, VariantSource::Option { is_complete: false, .. })) {
            _ if is_present() => Some(tr!("the present design", "即当前方案")),
            Some(true) => Some(tr!("the present design, with these changes", "在当前方案基础上修改")),
            _ => None,
        };
    let action = move |id: &'static str, words: Text, help: Text, change: OptionChange, is_off: Signal<bool>| {
        let act = move |_| {
            let name = name.get_value();
            card.edit(|document| change(document, &name));
        };
        view! { <button class="link" data-action=id title=fixed(help) disabled=move || card.is_locked() || is_off.get() on:click=act>{fixed(words)}</button> }
    };
    view! {
        <div data-option=name.get_value()>
            <Show when=move || is_renaming.get() fallback=move || view! { <b>{label}</b>{mark}<small>{note}</small> }>
                {rename(card, name, label.get_untracked().unwrap_or_default(), is_renaming)}
            </Show>
            {description}
            <div class="option-actions">
                {action("load", Text("Load", "载入"), Text("Make it the present design", "把它设为当前方案"),
                    Document::load_option, Signal::derive(is_present))}
                {action("update", Text("Update", "更新"), Text("Replace it with the present design", "用当前方案覆盖它"),
                    Document::update_option, Signal::derive(move || is_present() || card.cannot_save()))}
                <button class="link" data-action="rename" disabled=move || card.is_locked() on:click=move |_| is_renaming.set(true)>{tr!("Rename", "重命名")}</button>
                {action("delete", Text("Delete", "删除"), Text("Undo brings it back", "可以撤销"), Document::delete_option, false.into())}
            </div>
        </div>
    }
    .into_any()
}

fn rename(card: OptionsCard, name: StoredValue<String>, label: String, is_renaming: RwSignal<bool>) -> impl IntoView {
    let (input, first_text) = (NodeRef::<Input>::new(), label.clone());
    Effect::new(move |_| input.get().inspect(|input| drop(input.focus().map(|()| input.select()))).is_some());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let (name, typed) = (name.get_value(), input.get().map(|input| input.value()).unwrap_or_default());
        if typed == label || card.edit(|document| document.rename_option(&name, &typed)) {
            is_renaming.try_set(false);
        }
    };
    view! {
        <form on:submit=submit>
            <input node_ref=input aria-label=tr!("New name", "新名称") autocomplete="off" value=first_text
                on:keydown=move |event: KeyboardEvent| if event.key() == "Escape" { is_renaming.set(false) } />
            <button>{tr!("OK", "确定")}</button>
        </form>
    }
}
