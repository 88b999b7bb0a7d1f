//! Opening the user's files: a scenario, exports, or both.

use std::sync::Arc;

use drillboard_core::base::Message;
use drillboard_core::catalog::{ImportOptions, Lab};
use drillboard_core::labs::join::Side;
use drillboard_core::scenario::Root;
use drillboard_worker::{FromImporter, OpenStudy, Opened, ToImporter};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::File;

use super::worker::{Worker, WorkerError};
use super::{App, Notice, Route, rows};
use crate::files::Dropped;
use crate::logic::drafts::Lineage;
use crate::logic::landing::{Destination, ImportEffect, Meanwhile};
use crate::logic::snapshot::Origin;

#[derive(Clone, Copy)]
pub struct Opener {
    /// The share that is read, while files are being read.
    pub progress: RwSignal<Option<f64>>,
    /// The last files and how they were read, so that they can be read again in another way.
    files: StoredValue<Vec<File>, LocalStorage>,
    pub options: StoredValue<ImportOptions>,
    /// The lab that they are for, once that is known.
    pub lab: StoredValue<Option<Lab>>,
    /// The table of a join that the next files go into, if the user has chosen one.
    pub side: RwSignal<Option<Side>>,
    attempt: StoredValue<OpenRequest>,
    worker: StoredValue<Option<Worker>, LocalStorage>,
}

#[derive(Clone, Default)]
struct OpenRequest {
    /// The scenario before their import, so that reading them again takes the first reading back.
    into: Arc<str>,
    target: OpenStudy,
    /// What was open when the reading began.
    text: Arc<str>,
    origin: Option<Origin>,
    opened: u32,
    /// The scenario that the last reading gave.
    result: Option<Arc<str>>,
}

impl Opener {
    pub fn new() -> Self {
        Self {
            progress: RwSignal::new(None),
            files: StoredValue::new_local(Vec::new()),
            options: StoredValue::default(),
            lab: StoredValue::default(),
            side: RwSignal::default(),
            attempt: StoredValue::default(),
            worker: StoredValue::new_local(None),
        }
    }

    /// Whether the files were kept out of the example that was open.
    pub fn is_beside_example(self) -> bool {
        let OpenRequest { into, target, .. } = self.attempt.get_value();
        let lab = Root::parse(&into).map(|root| root.lab()).ok();
        target == OpenStudy::BesideExample && lab.is_some() && lab == self.lab.get_value()
    }

    pub fn stop(self) {
        self.worker.set_value(None);
        self.progress.set(None);
    }
}

impl App {
    pub fn open_files(self, files: Vec<File>) {
        self.opener.files.set_value(files);
        self.opener.attempt.set_value(OpenRequest::default());
        self.opener.lab.set_value(None);
        let mut options = ImportOptions::default();
        options.keys.side = self.opener.side.get_untracked();
        self.read_files(options);
    }

    pub fn open_dropped(self, dropped: Dropped) {
        spawn_local(async move {
            match dropped.files().await {
                Ok(files) if !files.is_empty() => self.open_files(files),
                _ => self.refuse(say!("The folder is empty, or cannot be read.", "文件夹为空，或无法读取。")),
            }
        });
    }

    /// After an edit, the first reading could no longer be taken back.
    pub fn may_read_again(self) -> bool {
        let text = self.work.text.get();
        self.opener.attempt.read_value().result.as_ref().is_none_or(|result| *result == text)
    }

    pub fn read_files(self, options: ImportOptions) {
        self.read_into(None, options);
    }

    pub fn add_to_example(self) {
        self.read_into(Some(OpenStudy::Example), self.opener.options.get_value());
    }

    fn read_into(self, target: Option<OpenStudy>, options: ImportOptions) {
        self.work.studies.write().leave_visit();
        let (opener, files, present) = (self.opener, self.opener.files.get_value(), self.work.present());
        let (last, text, opened) =
            (opener.attempt.get_value(), present.content.text.clone(), self.work.opened.get_untracked());
        let origin = Some(present.origin.clone());
        let attempt = match last.result.as_ref() == Some(&text) || (last.result.is_none() && last.text == text) {
            true => OpenRequest { target: target.unwrap_or(last.target), text, origin, opened, ..last },
            false => {
                let usual = if present.is_example() { OpenStudy::BesideExample } else { OpenStudy::Study };
                OpenRequest { into: text.clone(), target: target.unwrap_or(usual), text, origin, opened, result: None }
            }
        };
        let (into, target) = (attempt.into.clone(), attempt.target);
        self.notice.set(None);
        let request = ToImporter {
            names: files.iter().map(File::name).collect(),
            into: into.to_string(),
            target,
            options: options.clone(),
        };
        opener.options.set_value(options);
        opener.attempt.set_value(attempt);

        opener.progress.set(Some(0.0));
        match Worker::start("importer", move |reply| self.take_reply(reply)) {
            Ok(worker) => opener.worker.set_value(Some(worker)),
            Err(trouble) => return self.take_reply(Err(trouble)),
        }
        spawn_local(async move {
            let mut contents: Vec<_> = files.iter().map(JsValue::from).collect();
            contents.extend(rows::of(&into).await.map(JsValue::from));
            if *opener.files.read_value() == files {
                opener.worker.read_value().iter().for_each(|worker| worker.send(&request, &contents));
            }
        });
    }

    fn take_reply(self, reply: Result<(FromImporter, Vec<JsValue>), WorkerError>) {
        match reply {
            Ok((FromImporter::Found(lab), _)) => self.opener.lab.set_value(Some(lab)),
            Ok((FromImporter::Reading(share), _)) => self.opener.progress.set(Some(share)),
            Ok((FromImporter::Lesson(fragment), _)) => {
                self.opener.stop();
                Route::go(&fragment);
            }
            Ok((FromImporter::Opened(Ok(opened)), attachments)) => {
                attachments.into_iter().for_each(|packed| rows::hold(&opened.text, packed.unchecked_into()));
                self.take_opened(opened);
            }
            Ok((FromImporter::Opened(Err(problem)), _)) => {
                self.opener.stop();
                let choices = problem.request.as_ref().map(|request| request.choices.clone());
                self.notice.set(Some(Notice::Refused(problem.sentence(), choices.unwrap_or_default())));
            }
            Err(WorkerError::Crashed | WorkerError::Cancelled) => self
                .refuse(say!("The file reader stopped, or could not be loaded.", "文件读取程序已停止，或未能加载。")),
            Err(WorkerError::OtherRelease) => self.refuse(say!(
                "The site has been updated: reload it, then open the file again.",
                "站点已更新，请刷新后重新打开文件。"
            )),
        }
    }

    fn take_opened(self, Opened { text, mut imported, is_merged }: Opened) {
        self.opener.stop();
        let attempt = self.opener.attempt.get_value();
        let present = self.work.present();
        let is_back = present.origin != Origin::Link && attempt.origin == Some(present.origin);
        let meanwhile = match () {
            () if attempt.opened != self.work.opened.get_untracked() && !is_back => Meanwhile::Left,
            () if attempt.text != present.content.text => Meanwhile::Edited,
            () => Meanwhile::Nothing,
        };
        let reading = match (is_merged, &attempt.result) {
            (true, _) => Destination::Merged,
            (false, Some(_)) => Destination::ApartAgain,
            (false, None) => Destination::Apart,
        };
        match ImportEffect::of(reading, meanwhile) {
            ImportEffect::ReadAgain => return self.read_files(self.opener.options.get_value()),
            ImportEffect::NewStudy => {
                let lineage = imported.is_some().then_some(Lineage::Own);
                self.move_on(true, |studies| studies.start(&text, lineage));
                lineage.and(self.work.lab.get_untracked()).inspect(|lab| self.unpin_example(*lab));
            }
            ImportEffect::Edit => self.move_on(false, |studies| {
                // Undo does not outlast a reload.
                let replacing = imported.as_mut().filter(|it| it.replaces_work && attempt.result.is_none());
                if let Some(imported) = replacing.filter(|_| studies.keep_copy()) {
                    imported.notes.push(say!(
                        "The study as it was before the import is kept in “Your work”.",
                        "导入之前的分析已另存到“我的分析”。"
                    ));
                }
                studies.edit(text.as_str().into(), None);
            }),
        }
        super::scroll::restore(0.0);
        self.opener.attempt.write_value().result = Some(text.into());
        self.notice.set(imported.map(Notice::Imported));
    }

    fn refuse(self, message: Message) {
        self.opener.stop();
        self.notice.set(Some(Notice::Refused(message, Vec::new())));
    }
}
