//! The examples, by the question that each answers.

use drillboard_core::catalog::Lab;
use drillboard_core::lab::{Example, Topic};
use leptos::prelude::*;

use crate::words::fixed;

#[component]
pub fn Gallery() -> impl IntoView {
    let card = |example: &'static Example| {
        view! {
            <li><a class="card" href=format!("#example={}", example.name)><b>{fixed(example.title)}</b><span>{fixed(example.about)}</span></a></li>
        }
    };
    let question = move |question: &'static Topic| {
        view! { <h3>{fixed(question.text)}</h3> <ul class="cards">{question.examples().map(card).collect_view()}</ul> }
    };
    let lab = |lab: Lab| {
        let numbers = (lab == Lab::Recovery).then(|| {
            view! { <a href="#manual=recovery/examples">{tr!("The manual lists the numbered failure modes.", "各编号的故障模式见手册。")}</a> }
        });
        view! { <section class="topic"><h2>{fixed(lab.name())}</h2>{numbers}{lab.topics().iter().map(question).collect_view()}</section> }
    };
    view! {
        <div class="intro">
            <h2>{tr!("What do you want to know?", "你想弄清什么问题？")}</h2>
            <p>{tr!("Each example opens solved, and you can change anything in it. Importing your own files starts a new study.", "每个示例打开即有结果，可以随意修改。导入你自己的数据会新建一项分析。")}</p>
        </div>
        {Lab::ALL.map(lab)}
    }
}
