//! A first visit: the welcome, the closed sections, and the manual in the reader's language.

use drillboard_tests::browser::Site;
use drillboard_tests::driver::Device;
use serde_json::json;

async fn first_visit(fragment: &str) -> Site {
    let site = Site::serve(xtask::root().join("dist"), Device::Laptop).await.as_first_seen();
    site.visit(&format!("{}{fragment}", site.address)).await;
    site
}

#[tokio::test]
async fn a_first_visit_shows_the_questions_a_verdict_and_the_picture_without_scrolling() {
    let site = first_visit("").await;
    site.client.set_window_size(1366, 860).await.unwrap();
    for (lab, answer) in [("join", "[data-figure=imbalance]"), ("recovery", ".station"), ("replication", "canvas")] {
        site.click(&format!("[data-question={lab}]")).await;
        site.wait_until(&format!("$('{answer}') && $('[data-section={lab}-primer] svg')")).await;
    }
    let is_in_view = "(scrollTo(0, 0), ['#welcome', '#verdict', '.schematic'].map(it => $(it).getBoundingClientRect().bottom < innerHeight))";
    assert_eq!(site.eval(is_in_view).await, json!([true, true, true]));

    site.reload().await;
    site.click("#dismiss-welcome").await;
    site.reload().await;
    assert_eq!(site.eval("[$('#welcome'), !!$('#verdict')]").await, json!([null, true]));
}

#[tokio::test]
async fn a_section_has_no_contents_until_it_is_opened_and_then_stays_open() {
    let site = first_visit("").await;
    assert_eq!(site.eval("[$('#failure'), $('#open-sweep').hidden]").await, json!([null, true]));
    site.click("#more-checks").await;
    assert_eq!(site.eval("$('#open-sweep').hidden").await, false);
    site.click("[data-section=site-failure] > summary").await;
    site.wait_until("$('#loss')").await;
    site.reload().await;
    // A key ends the page's return to its scroll position, as any input does.
    site.keys("\u{e00c}").await;
    site.wait_until("$('#loss')").await;
    site.click("[data-section=site-failure] > summary").await;
    site.wait_until("!$('#failure')").await;
}

#[tokio::test]
async fn the_manual_follows_the_language_and_its_samples_can_be_imported() {
    let site = first_visit("#manual=workshops/writing-a-lesson").await;
    assert_eq!(site.text("#manual-writing-a-lesson").await, "Writing a lesson");
    site.click("#language").await;
    assert!(!site.text("#manual-writing-a-lesson").await.is_ascii());

    site.follow("#manual=guide-traces").await;
    site.wait_until("document.images.length && [...document.images].every(image => image.naturalWidth)").await;
    site.click("[download='shop.otlp.jsonl.gz']").await;
    let (saved, sample) =
        (site.downloaded("shop.otlp.jsonl.gz"), include_bytes!("../../../public/samples/shop.otlp.jsonl.gz"));
    site.download("[download='shop.k8s.yaml']", "shop.k8s.yaml").await;
    assert_eq!(std::fs::read(&saved).unwrap(), sample);
    site.pick(saved.to_str().unwrap()).await;
    site.wait_until("$('#confirm') && !$('#welcome')").await;

    site.follow("#manual=real-systems").await;
    assert_eq!(site.text("article h1").await, "结果有多可信");
}
