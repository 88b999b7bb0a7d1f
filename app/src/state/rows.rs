//! Imported rows, by the id that a folded text holds. They stay JavaScript strings, in memory and in IndexedDB
//! (database `drillboard`, store `rows`, keyed by id: a stored format).

use std::cell::RefCell;
use std::collections::HashMap;

use drillboard_core::catalog::Lab;
use drillboard_core::scenario::{Folded, Rows};
use idb::builder::{DatabaseBuilder, ObjectStoreBuilder};
use idb::{Error, ObjectStore, Query, Transaction, TransactionMode};
use js_sys::JsString;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};

use super::storage::Storage;
use crate::logic::drafts::Draft;
use crate::logic::labs;

const STORE: &str = "rows";

thread_local! {
    /// Undo can reach rows that no draft holds any more, so they stay here while the page is open.
    static HELD: RefCell<HashMap<String, JsString>> = RefCell::default();
}

/// Keeps the rows that `text` refers to.
pub fn hold(text: &str, rows: JsString) {
    HELD.with_borrow_mut(|held| held.extend(Folded::find(text).map(|folded| (folded.id.into(), rows))));
}

/// Keeps a file's rows, and gives its folded text.
pub fn fold(file: &str) -> String {
    let (text, rows) = Rows::fold(file);
    rows.into_iter().for_each(|rows| hold(&text, rows.packed().into()));
    text
}

/// The rows that `text` refers to, unless there are none or they are lost.
pub async fn of(text: &str) -> Option<JsString> {
    let id = Folded::find(text)?.id;
    if held(id).is_none() {
        let (_transaction, store) = open(TransactionMode::ReadOnly).await.ok()?;
        hold(text, store.get(JsValue::from(id)).ok()?.await.ok()??.dyn_into().ok()?);
    }
    held(id)
}

/// Stores the rows that `text` refers to. False if storage refuses them.
pub async fn persist(text: &str) -> bool {
    let Some((id, rows)) = Folded::find(text).and_then(|folded| Some((JsValue::from(folded.id), held(folded.id)?)))
    else {
        return true;
    };
    let put = async {
        let (transaction, store) = open(TransactionMode::ReadWrite).await?;
        if store.count(Some(Query::Key(id.clone())))?.await? == 0 {
            store.put(&rows, Some(&id))?;
        }
        Ok::<_, Error>(transaction.await?.is_committed())
    };
    put.await.unwrap_or(false)
}

/// Deletes the rows that no draft or baseline refers to.
pub fn sweep() {
    let sweep = async {
        let (_transaction, store) = open(TransactionMode::ReadWrite).await?;
        let ids = store.get_all_keys(None, None)?.await?;
        let baselines = Lab::ALL.into_iter().filter_map(|lab| labs::baseline(&Storage::Local, lab));
        let texts: Vec<_> = Draft::all(&Storage::Local).map(|draft| draft.text).chain(baselines).collect();
        let is_wanted =
            |id: &JsValue| texts.iter().filter_map(|text| Folded::find(text)).any(|folded| *id == folded.id);
        for id in ids.into_iter().filter(|id| !is_wanted(id)) {
            store.delete(id)?;
        }
        Ok::<_, Error>(())
    };
    // Rows that are left behind cost only space.
    spawn_local(async { drop(sweep.await) });
}

fn held(id: &str) -> Option<JsString> {
    HELD.with_borrow(|held| held.get(id).cloned())
}

async fn open(mode: TransactionMode) -> Result<(Transaction, ObjectStore), Error> {
    let database =
        DatabaseBuilder::new("drillboard").version(1).add_object_store(ObjectStoreBuilder::new(STORE)).build().await?;
    let transaction = database.transaction(&[STORE], mode)?;
    // It closes once the transaction ends.
    database.close();
    let store = transaction.object_store(STORE)?;
    Ok((transaction, store))
}
