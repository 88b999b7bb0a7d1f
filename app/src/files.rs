//! Files into the page and out of it.

use drillboard_core::scenario::Folded;
use gloo::timers::callback::Timeout;
use gloo::utils::document;
use js_sys::{Array, Promise};
use leptos::html::Input;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlAnchorElement, Response, Url,
};

use crate::state::{App, rows};

/// The address of one of this release's own files.
pub fn asset(name: &str) -> String {
    format!("{}/{name}", gloo::utils::document_element().get_attribute("data-assets").unwrap_or_default())
}

fn listed(list: Option<FileList>) -> Option<Vec<File>> {
    list.filter(|list| list.length() > 0).map(|list| (0..list.length()).filter_map(|index| list.get(index)).collect())
}

/// What was dropped on the page. The browser lists it only during the event.
#[derive(Default)]
pub struct Dropped {
    files: Vec<File>,
    entries: Vec<FileSystemEntry>,
}

impl Dropped {
    pub fn of(transfer: &DataTransfer) -> Option<Self> {
        let (mut dropped, items) = (Self::default(), transfer.items());
        for item in (0..items.length()).filter_map(|index| items.get(index)) {
            match item.webkit_get_as_entry().ok().flatten().filter(FileSystemEntry::is_directory) {
                Some(folder) => dropped.entries.push(folder),
                None => dropped.files.extend(item.get_as_file().ok().flatten()),
            }
        }
        (dropped.files.len() + dropped.entries.len() > 0).then_some(dropped)
    }

    /// A file in a folder has its path as its name. Hidden ones are left out.
    pub async fn files(mut self) -> Result<Vec<File>, JsValue> {
        while let Some(entry) = self.entries.pop() {
            if !entry.is_directory() {
                let entry: FileSystemFileEntry = entry.unchecked_into();
                let file = Promise::new(&mut |done, fail| entry.file_with_callback_and_callback(&done, &fail));
                let content = Array::of1(&JsFuture::from(file).await?);
                self.files.push(File::new_with_blob_sequence(&content, entry.full_path().trim_start_matches('/'))?);
                continue;
            }
            let reader = entry.unchecked_into::<FileSystemDirectoryEntry>().create_reader();
            // A reader gives a folder's entries in batches, and then an empty one.
            loop {
                let batch = Promise::new(&mut |done, fail| {
                    drop(reader.read_entries_with_callback_and_callback(&done, &fail));
                });
                let batch: Array = JsFuture::from(batch).await?.unchecked_into();
                if batch.length() == 0 {
                    break;
                }
                let entries = batch.iter().map(JsCast::unchecked_into::<FileSystemEntry>);
                self.entries.extend(entries.filter(|entry| !entry.name().starts_with('.')));
            }
        }
        Ok(self.files)
    }
}

/// Pasted files, or pasted text as a file. Cells copied from a spreadsheet come with a picture too, so text goes first.
pub fn pasted(data: &DataTransfer) -> Option<Vec<File>> {
    match data.get_data("text/plain").ok().filter(|text| text.trim().contains(['\n', '{'])) {
        Some(text) => Some(vec![of_text(&text)?]),
        None => listed(data.files()),
    }
}

pub fn of_text(text: &str) -> Option<File> {
    File::new_with_str_sequence(&Array::of1(&text.into()), "clipboard").ok()
}

/// Says whether it could: plain HTTP has no clipboard.
pub async fn copy(text: &str) -> bool {
    window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok()
}

#[component]
pub fn FileButton(
    #[prop(optional)] id: Option<&'static str>,
    #[prop(optional)] title: Option<Signal<&'static str>>,
    children: Children,
) -> impl IntoView {
    let (app, picker) = (App::get(), NodeRef::<Input>::new());
    let on_pick = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        listed(input.files()).into_iter().for_each(|picked| app.open_files(picked));
        // So that picking the same file again is a change.
        input.set_value("");
    };
    view! {
        <button id=id title=title on:click=move |_| picker.get().into_iter().for_each(|picker| picker.click())>{children()}</button>
        <input type="file" multiple hidden node_ref=picker on:change=on_pick />
    }
}

/// A file's name, from the scenario's title.
pub fn name(app: App, ending: &str) -> String {
    let title = app.work.title.get_untracked().unwrap_or_default().to_ascii_lowercase();
    let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("{}.{ending}", if words.is_empty() { "scenario".into() } else { words.join("-") })
}

/// Downloads the scenario, imported rows included. While a worksheet's row is shown, it is still the user's own.
pub fn save(app: App) {
    let (text, name) = (app.work.present().content.text, name(app, "toml"));
    leptos::task::spawn_local(async move {
        let parts = match (Folded::find(&text), rows::of(&text).await) {
            (Some(folded), Some(rows)) => Array::of3(&folded.before.into(), &rows, &folded.after.into()),
            (folded, _) => {
                if folded.is_some() {
                    app.complain(say!(
                        "The file lacks the imported rows, which this browser has lost.",
                        "浏览器已丢失导入的数据行，保存的文件中没有这些行。"
                    ));
                }
                Array::of1(&(*text).into())
            }
        };
        offer(app, &parts, &name);
    });
}

/// The byte-order mark tells a spreadsheet that it is UTF-8.
pub fn save_csv(app: App, csv: &str) {
    save_text(app, &name(app, "csv"), &format!("\u{feff}{csv}"));
}

pub fn save_text(app: App, name: &str, text: &str) {
    offer(app, &Array::of1(&text.into()), name);
}

/// Saves a file of the site that a link offers. The browser's own download would go past the offline cache.
pub fn download_linked(app: App, click: &web_sys::MouseEvent) {
    let link = click.target().and_then(|target| target.dyn_into::<HtmlAnchorElement>().ok());
    let Some(link) = link.filter(|link| link.has_attribute("download")) else { return };
    // The manual's samples are among the release's own files, whose folder the manual cannot know.
    let address = if link.has_attribute("data-asset") { asset(&link.download()) } else { link.href() };
    click.prevent_default();
    leptos::task::spawn_local(async move {
        match fetch(&address, Response::blob).await {
            Some(file) => offer(app, &Array::of1(&file), address.rsplit('/').next().unwrap_or_default()),
            None => app.complain(say!("The file could not be loaded.", "未能加载该文件。")),
        }
    });
}

/// The file at an address, as JavaScript holds it.
pub async fn fetch(address: &str, read: fn(&Response) -> Result<Promise, JsValue>) -> Option<JsValue> {
    let response: Response = JsFuture::from(window().fetch_with_str(address)).await.ok()?.unchecked_into();
    JsFuture::from(response.ok().then(|| read(&response))?.ok()?).await.ok()
}

/// The parts are JavaScript strings or blobs.
pub fn offer(app: App, parts: &Array, name: &str) {
    if download(parts, name).is_err() {
        app.complain(say!("The browser would not save the file.", "浏览器未能保存文件。"));
    }
}

fn download(parts: &Array, name: &str) -> Result<(), JsValue> {
    let address = Url::create_object_url_with_blob(&Blob::new_with_str_sequence(parts)?)?;
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&address);
    link.set_download(name);
    link.click();
    Timeout::new(60_000, move || drop(Url::revoke_object_url(&address))).forget();
    Ok(())
}
