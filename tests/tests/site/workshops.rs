//! Lessons, as a participant and a trainer meet them.

use drillboard_tests::drillboard;
use serde_json::json;

use crate::{TEN_INSERTS, WORST_RPO};
use drillboard_tests::browser::{Site, field};

const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";
const LEFT: &str = "\u{e012}";
const RIGHT: &str = "\u{e014}";

/// Presses Tab until the focus is on the element, and then these keys.
async fn tab_to(site: &Site, selector: &str, keys: &str) {
    for _ in 0..100 {
        if site.eval_with("document.activeElement.matches(arguments[0])", selector.into()).await == true {
            return site.keys(keys).await;
        }
        site.keys(TAB).await;
    }
    panic!("Tab never reaches {selector}");
}

#[tokio::test]
async fn a_lesson_is_played_by_keyboard_alone() {
    let site = Site::open("").await;
    tab_to(&site, "[href='#workshops']", ENTER).await;
    tab_to(&site, "[href='#L3']", ENTER).await;

    assert_eq!(site.eval("$('[data-figure], canvas')").await, json!(null));
    tab_to(&site, "#guess", &format!("30 min{ENTER}")).await;
    assert!(site.text("#outcome").await.starts_with("Your guess30 minSimulated16 h"));
    tab_to(&site, "#next", ENTER).await;

    tab_to(&site, "[data-cause='1']", ENTER).await;
    assert_eq!(site.text(".reply").await, "It can: the backlog at midnight is 0 B.");
    assert_eq!(site.eval("$('[data-done]')").await, json!(null));
    tab_to(&site, ".evidence summary", ENTER).await;
    site.wait_until("$('[data-chart=backlog]')").await;
    tab_to(&site, "[data-cause='2']", ENTER).await;
    tab_to(&site, "[data-done] #next", ENTER).await;

    tab_to(&site, "#hint", ENTER).await;
    assert!(site.text(".hint").await.starts_with("Hint: By when"));
    // The slider's stops are 1.5, 2, 2.5, 3, 4, 5, 6, 7 and 8 Gbit/s.
    tab_to(&site, "[data-slider='link.bandwidth']", RIGHT).await;
    site.wait_until("$('#trap')?.textContent.includes('sized for the mean')").await;
    assert_eq!(site.eval("$('[data-done]')").await, json!(null));
    site.keys(&RIGHT.repeat(7)).await;
    site.wait_until("document.querySelectorAll('[data-done] [data-met]').length == 2").await;

    site.reload().await;
    assert_eq!(site.text(&field("link.bandwidth")).await, "8 Gbit/s");
    tab_to(&site, "[href='#workshops']", ENTER).await;
    assert_eq!(site.text("[href='#L3'] .badge").await, "✓ Done");
}

#[tokio::test]
async fn a_presenter_goes_through_every_step_and_the_users_work_is_untouched() {
    let site = Site::open(TEN_INSERTS).await;
    site.set("link.bandwidth", "20 Gbit/s").await;
    site.follow("#l1").await;
    site.click("#present").await;
    site.keys("n").await;
    assert!(site.text("#speaker-notes").await.starts_with("Take a show of hands"));
    site.keys("a").await;
    assert_eq!(site.figure("sent_bytes").await, 1e13);
    site.keys("v").await;
    assert_eq!(site.eval("[!!$('canvas'), !!$('.sites')]").await, json!([false, true]));
    site.keys("r").await;
    assert_eq!(site.eval("$('#reason')").await, json!(null));
    site.keys(&format!("{RIGHT}{LEFT}")).await;

    let mut steps = 0;
    while site.eval("location.hash").await != "#workshops" {
        site.keys("a").await;
        site.wait_until(
            "$('.presenting') && (location.hash.startsWith('#L12') || $('#reason') && $('.result > :not(.tiles)')) && !$('#goals li:not([data-met]), .error')",
        )
        .await;
        site.keys(RIGHT).await;
        steps += 1;
    }
    // Lessons 1, 4, 5 and 6, and the recap.
    assert_eq!(steps, 4 * 3 + 5);
    site.click("[data-lab=replication]").await;
    assert_eq!(site.text(&field("link.bandwidth")).await, "20 Gbit/s");
    assert_eq!(site.eval("Object.keys(localStorage).filter(key => key.includes('draft')).length").await, 1);
}

#[tokio::test]
async fn each_picture_plays_and_is_scrubbed() {
    let site = Site::open("").await;
    for (example, picture) in [("ten-inserts", ".sites"), ("hot-key", "#landing"), ("retry-storm", ".diagram")] {
        site.follow(&format!("#example={example}")).await;
        site.press("#moment", "\u{e011}").await;
        let start = site.text(picture).await;
        site.click("#play").await;
        site.wait_until("$('#moment').value > 60").await;
        site.click("#play").await;
        assert_ne!(site.text(picture).await, start, "{example}");
        assert_eq!(site.eval("$('#play').innerText").await, "▶ Play");
        site.press("#moment", "\u{e011}").await;
        assert_eq!(site.text(picture).await, start, "{example}");
    }
}

#[tokio::test]
async fn a_step_has_a_short_address_a_code_that_scans_and_handouts() {
    let site = Site::open("#L5.2").await;
    site.click("#link-step").await;
    let address = format!("{}#L5.2", site.address);
    assert_eq!(site.text("#step-address").await, address);
    let modules = "(n => Array.from({ length: n }, (_, y) => Array.from({ length: n }, (_, x) => \
                   $('#qr path').isPointInFill(new DOMPoint(x + 0.5, y + 0.5)))))($('#qr').viewBox.baseVal.width)";
    let modules: Vec<Vec<bool>> = serde_json::from_value(site.eval(modules).await).unwrap();
    let side = modules.len() * 4;
    let mut image = rqrr::PreparedImage::prepare_from_bitmap(side, side, |x, y| modules[y / 4][x / 4]);
    assert_eq!(image.detect_grids()[0].decode().unwrap().1, address);

    site.follow("#workshops").await;
    let guide = site.download("#guide", "guide.html").await;
    assert_eq!(guide.replace(&site.address, ""), drillboard(&["guide"], "").out);
    assert!(!site.download("#sheet", "sheet.html").await.contains("Answer"));
}

#[tokio::test]
async fn a_trainers_lesson_opens_as_text_and_a_broken_one_gets_its_line() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let site = Site::open(TEN_INSERTS).await;
    let file =
        drillboard(&["lessons", "ten-rows"], "").out.replace("Ten rows,", MARKUP).replace("The orders table", MARKUP);
    site.drop_file("mine.toml", &file.replace("[\"link\", ", "[\"lnk\", ")).await;
    let line = file.lines().position(|line| line.starts_with("show")).unwrap() + 1;
    assert!(site.text("#lesson-problem p").await.starts_with(&format!("Line {line}: In step 1, show")));
    assert!(site.text("#lesson-problem p").await.ends_with("Did you mean “link”?"));

    site.paste(&file.replace("\"1 kB\", \"1 TB\", \"10 TB\"", "\"1 kB\"")).await;
    assert!(site.text("#step-flaw").await.contains("No choice is near the answer."));

    site.paste(&file).await;
    assert!(site.text("#step-text").await.starts_with(MARKUP));
    site.click("[data-guess='1 TB']").await;
    assert_eq!([site.text(".choices .bad").await, site.text(".choices .good").await], ["✕ 1 TB", "✓ 10 TB"]);
    site.click("#next").await;
    site.visit(site.eval("location.href").await.as_str().unwrap()).await;
    assert_eq!(site.text(".dots .missed").await, "1 ✕");
    site.paste(&format!("{file}# With the same title.\n")).await;
    site.follow("#workshops").await;
    assert!(site.text("#own-lessons b").await.starts_with(MARKUP));
    assert_eq!(site.eval("[$('img'), $('#own-lessons').children.length]").await, json!([null, 3]));
}

#[tokio::test]
async fn a_newcomer_finds_the_gallery_the_manual_and_what_a_term_means() {
    let site = Site::open("").await;
    tab_to(&site, ".term[tabindex]", "").await;
    assert_eq!(site.eval("$('#tip').innerText == document.activeElement.dataset.meaning").await, true);
    site.keys(ESCAPE).await;
    site.click(".tile .term").await;
    assert!(site.text("#tip").await.starts_with("Recovery point objective."));

    site.click("[href='#examples']").await;
    site.click(&format!("[href='{TEN_INSERTS}']")).await;
    assert_eq!(site.figure("rpo_max_s").await, WORST_RPO);
    site.client.back().await.unwrap();
    site.wait_until("$('.cards')").await;
    site.click("[href='#manual']").await;
    site.click("[href='#manual=join']").await;
    assert_eq!(site.text("article h1").await, "The join model");
}

#[tokio::test]
async fn a_value_that_is_only_typed_through_passes_no_step() {
    let site = Site::open("#L1.3").await;
    site.click("[data-field='project.sales.enable_event'] [value=false]").await;
    let interval = field("project.sales.scan_meta_interval");
    site.press(&interval, "\u{e009}a\u{e000}1h").await;
    assert_eq!(site.eval("[$('#goals li:not([data-met])'), $('[data-done]')]").await, json!([null, null]));
    site.keys(&format!(" 50m{ENTER}")).await;
    assert_eq!(site.eval("$('[data-done]')").await, json!(null));
    site.retype(&interval, "1h").await;
    site.wait_until("$('[data-done]')").await;
}

#[tokio::test]
async fn progress_outlasts_a_second_tab_and_a_full_storage_is_told() {
    let site = Site::open("#L3").await;
    let (first, second) = (site.client.window().await.unwrap(), site.client.new_window(true).await.unwrap().handle);
    site.client.switch_to_window(second).await.unwrap();
    site.visit(&format!("{}#L3.2", site.address)).await;
    site.click("[data-cause='2']").await;
    site.client.switch_to_window(first).await.unwrap();
    site.click("#next").await;
    site.reload().await;
    assert_eq!(site.text(".dots .done").await, "2 ✓");

    site.follow("#L3").await;
    site.eval("void (Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') })").await;
    site.click("#present").await;
    site.retype("#guess", "1 h").await;
    assert!(site.text("#progress-unsaved").await.contains("progress will be lost"));
    site.keys(RIGHT).await;
    assert_eq!(site.eval("location.hash").await, "#L3.2");
}

#[tokio::test]
async fn each_change_in_a_fix_step_is_simulated() {
    let site = Site::open("#L5.3").await;
    for (key_type, wrong_rows) in [("varchar(8)", 0.0), ("char(8)", 56_000.0)].repeat(2) {
        site.choose(&field("left.key_type"), key_type).await;
        site.wait_until(&format!("$('[data-figure=false_null_rows]').dataset.value == {wrong_rows}")).await;
    }
}
