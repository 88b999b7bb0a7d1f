//! The lessons, and what a trainer needs.

use drillboard_core::base::Text;
use drillboard_core::catalog::lesson::{Handout, Heading};
use drillboard_core::catalog::{Lab, address};
use drillboard_worker::{AnalystTask, Product};
use js_sys::Array;
use leptos::prelude::*;

use crate::files::{self, FileButton};
use crate::later;
use crate::logic::progress::{self, ProgressKey};
use crate::page::is_repeat;
use crate::results::parts::status;
use crate::state::storage::Storage;
use crate::state::{Analyst, App, Route};
use crate::words::{fixed, plain};

#[component]
pub fn Workshops() -> impl IntoView {
    let (analyst, lessons) = (Analyst::new(), RwSignal::new(Vec::<(String, Heading)>::new()));
    analyst.ask("".into(), AnalystTask::Lessons(progress::remembered(&Storage::Local)), move |product, _| {
        if let Product::Lessons(all) = product {
            lessons.set(all);
        }
    });
    let of_kind = move |is_short: bool| {
        let mut all = lessons.get();
        all.retain(|lesson| address::is_short(&lesson.0) == is_short);
        all
    };
    let cards = move |is_short, is_optional| {
        let wanted = of_kind(is_short).into_iter().filter(|lesson| lesson.1.is_optional == is_optional);
        wanted.map(|lesson| card(lesson, lessons)).collect_view()
    };
    let (app, sampler) = (App::get(), Analyst::new());
    let save_sample = move |_| {
        sampler.ask("".into(), AnalystTask::SampleLesson, move |_, file| {
            files::offer(app, &Array::from_iter(file), "lesson.toml")
        })
    };
    let built_in = Signal::derive(move || of_kind(true).into_iter().map(|lesson| lesson.0).collect());
    view! {
        <div class="intro">
            <h2>{tr!("Workshops", "工作坊")}</h2>
            <p>{tr!("In each lesson you predict what a design will do, find the cause, and fix it. Your progress stays in this browser.",
                "每门课都先预测系统的表现，再找出原因，最后动手修复。学习进度保存在此浏览器中。")}</p>
        </div>
        {move || analyst.progress.get().map(|_| later::waiting())}
        {move || analyst.problem.get().map(|problem| view! { <p class="error" role="alert">{plain(problem)}</p> })}
        <h3>{tr!("The 90-minute workshop", "90 分钟工作坊")}</h3>
        <ul id="lessons" class="cards">{move || cards(true, false)}</ul>
        <h3>{tr!("Optional lessons", "选学课程")}</h3>
        <ul id="optional-lessons" class="cards">{move || cards(true, true)}</ul>
        <Show when=move || !of_kind(false).is_empty()>
            <h3>{tr!("Your lessons", "我的课程")}</h3>
            <ul id="own-lessons" class="cards">{move || cards(false, false)}</ul>
        </Show>
        <section class="card stack">
            <h2>{tr!("For trainers", "讲师专区")}</h2>
            <p>{tr!("The 90 minutes include time for discussion. Each lesson has a presenting mode, a short address and a QR code.", "90 分钟已包含讨论时间。每门课都有演示模式、短地址和二维码。")}</p>
            <Handouts lessons=built_in />
            <div class="chips">
                <FileButton id="open-lesson">{tr!("Open your own lesson", "打开自己编写的课程")}</FileButton>
                <button id="sample-lesson" on:click=save_sample>"↓ "{tr!("A lesson to copy", "课程样例")}</button>
                <a href="#manual=workshops/writing-a-lesson">{tr!("How to write one", "如何编写课程")}</a>
            </div>
            {Route::is_hosted().then(|| view! {
                <p>{tr!("No network in the room? ", "现场没有网络？请提前")}
                    <a href="drillboard.html" download>{tr!("Download the whole app as one file", "下载单文件版")}</a>
                    {tr!(" beforehand, and pass it round on a USB stick.", "，再用 U 盘分发。")}</p>
            })}
        </section>
    }
}

fn card((fragment, lesson): (String, Heading), all: RwSignal<Vec<(String, Heading)>>) -> impl IntoView {
    let done: Vec<_> =
        (0..lesson.steps).map(|step| ProgressKey::of(&lesson, step).load(&Storage::Local).is_done).collect();
    let (count, next) = (done.iter().filter(|done| **done).count(), done.iter().position(|done| !done));
    let facts = say!(
        "{lab} · {minutes} min",
        "{lab} · {minutes} 分钟",
        lab = lesson.lab.map_or(Text("Several labs", "多个实验室"), Lab::name),
        minutes = lesson.minutes
    );
    let steps = match next {
        None => say!("✓ Done", "✓ 已完成"),
        Some(_) => say!("{count} of {all} steps", "{count} / {all} 步", count, all = lesson.steps),
    };
    let (is_short, own) = (address::is_short(&fragment), fragment.clone());
    let forget = move |click| {
        if !is_repeat(&click) {
            progress::forget(&Storage::Local, &own);
            all.write().retain(|other| other.0 != own);
        }
    };
    view! {
        <li>
            <a class="card" href=format!("#{}", address::step(&fragment, next.unwrap_or(0)))>
                <b>{is_short.then(|| format!("{fragment} · "))}{plain(lesson.title)}</b>
                <span>{plain(lesson.about)}</span>
                <small>{plain(facts)}<span class="badge" class:good=next.is_none()>{plain(steps)}</span></small>
            </a>
            {(!is_short).then(|| view! { <button class="quiet" on:click=forget>{tr!("Remove from this list", "从列表中移除")}</button> })}
        </li>
    }
}

/// Buttons for the guide and the sheet of the lessons at these fragments.
#[component]
pub fn Handouts(lessons: Signal<Vec<String>>) -> impl IntoView {
    let (app, analyst) = (App::get(), Analyst::new());
    let button = move |(handout, name): (Handout, &'static str)| {
        let save = move |_| {
            let site = if Route::is_hosted() { Route::address("") } else { "drillboard.html#".into() };
            let task = AnalystTask::Handout { handout, lessons: lessons.get(), site, lang: app.preferences.lang.get() };
            analyst.ask("".into(), task, move |_, html| {
                files::offer(app, &Array::from_iter(html), &format!("{name}.html"))
            });
        };
        view! { <button id=name disabled=move || lessons.read().is_empty() on:click=save>"↓ "{fixed(handout.title())}</button> }
    };
    view! {
        <div class="chips">
            {[(Handout::Guide, "guide"), (Handout::Sheet, "sheet")].map(button)}
            <small>{tr!("Each is an HTML file to open and print.", "下载后打开即可打印。")}</small>
        </div>
        {status(analyst)}
    }
}
