//! The HTML report.

use drillboard_core::base::{Job, SimTime};
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::Source;
use drillboard_core::lab::Example;
use drillboard_core::study::{Review, ReviewOptions};
use drillboard_core::{Document, Lang};

use crate::options::{one_copy, priced, saved};
use crate::support::changed;

fn html(document: &Document, lang: Lang, is_reopenable: bool) -> String {
    Review::of(document, None, Vec::new(), ReviewOptions { lang, is_reopenable, failure_time: None })
        .finish(drop)
        .unwrap()
        .html
}

#[test]
fn a_joins_report_holds_the_keys_that_it_does_not_show_only_if_asked() {
    // Few keys are listed in the scenario, and many are packed.
    for count in [80, 5000] {
        let rows: String = (0..count).map(|index| format!("user{index}@example.com,{}\n", count - index)).collect();
        let file = Source::new("counts.csv", format!("email,count\n{rows}"));
        let import = Exports::new(vec![file]).unwrap().import(None, &ImportOptions::default());
        let document = import.unwrap().finish(drop).unwrap().0;
        let plain = html(&document, Lang::En, false);
        assert!(!plain.contains("r1:") && !plain.contains(&format!("user{}@", count - 1)));
        assert!(Document::from_bytes(plain.as_bytes()).unwrap_err().to_string().contains("without its imported keys"));
        let whole = html(&document, Lang::En, true);
        assert_eq!(Document::from_bytes(whole.as_bytes()).unwrap().to_file(), document.to_file());
    }
}

#[test]
fn a_report_of_each_lab_keeps_names_as_text_and_reopens_whole() {
    const NAME: &str = r#"<img src=x onerror=alert(1)> data-drillboard-scenario="r1:""#;
    for (example, field, lang) in [
        ("busy-orders", "project.0.table.0.name", Lang::En),
        ("hot-key", "left.name", Lang::Zh),
        ("poison-message", "client.0.name", Lang::En),
    ] {
        let names = [format!("{field}='{NAME}'"), format!("title='{NAME}'")];
        let document = changed(Document::new(Example::named(example).unwrap().file), &[&names[0], &names[1]]);
        let html = html(&document, lang, false);
        assert!(html.matches("&lt;img src=x").count() > 2 && !html.contains("<img") && !html.contains("<script"));
        assert!(html.contains("<polyline") && html.contains(env!("CARGO_PKG_VERSION")));
        assert_eq!(Document::from_bytes(html.as_bytes()).unwrap().to_file(), document.to_file());
        let cut_off = Document::from_bytes(&html.as_bytes()[..html.rfind("r1:").unwrap() + 9]);
        assert!(cut_off.unwrap_err().to_string().contains("cut off"));
    }
}

#[test]
fn a_report_has_the_chosen_failure_time_and_says_that_an_rpo_grows() {
    // A copy of 1,000 s for each write, 100 s apart. By 2,500 s, those of 0 s and 100 s have landed.
    let document = crate::scenario(&["duration=1h", "P.enable_event=true", "T.writes.every=100s"]);
    let options =
        ReviewOptions { lang: Lang::En, is_reopenable: false, failure_time: Some(SimTime(2500 * 1_000_000_000)) };
    let html = Review::of(&document, None, Vec::new(), options).finish(drop).unwrap().html;
    let loss = html.split_once("id=\"loss\"").unwrap().1.split_once("</p>").unwrap().0;
    assert!(loss.contains("00:41:40") && loss.contains("38 min"), "{loss}");
    assert!(html.contains("so far, and growing"));
}

/// The text between two marks of a report.
fn part<'a>(html: &'a str, from: &str, until: &str) -> &'a str {
    html.split_once(&format!("id=\"{from}\"")).unwrap().1.split_once(&format!("id=\"{until}\"")).unwrap().0
}

#[test]
fn a_report_is_about_the_recommended_option_and_reopens_with_all_of_them() {
    // The present design is “rented”, at 20 Gbit/s. “bought” is cheaper, and its one copy takes 800 s.
    let document = changed(priced(), &["failure=[{ at = '600s' }]", "failover.decide=5min", "project.p.start_up=2min"]);
    let document = changed(document, &["option.bought.set.+=failover.decide=10min"]);
    let html = html(&document, Lang::En, false);
    let first = part(&html, "decision", "consequences");
    for words in ["fails at 00:10", "Choose <b>“bought”", "60,000 CNY", "Goal missed", "Link · 10 Gbit/s", "MaxCompute"]
    {
        assert!(first.contains(words), "{words}: {first}");
    }
    // At 20 Gbit/s the write would have landed by 600 s, and RTO would be 7 min.
    let losses = part(&html, "consequences", "configure");
    assert!(
        ["<b>1 write</b>", "RTO is <b>12 min", "critical path"].iter().all(|words| losses.contains(words)),
        "{losses}"
    );
    let settings = part(&html, "configure", "assumptions");
    assert!(settings.contains("EnableEvent=true") && settings.contains("The link is 10 Gbit/s"), "{settings}");
    assert_eq!(Document::from_bytes(html.as_bytes()).unwrap().to_file(), document.to_file());
}

#[test]
fn with_no_saved_option_the_present_design_stands_beside_the_plans_advice() {
    // 8 Tbit in 500 s needs 16 Gbit/s, so the plan orders 20, at 100 a month each.
    let html = html(&one_copy(&["goal.rpo=500s", "prices.link_gbps_month=100"]), Lang::En, false);
    let first = part(&html, "decision", "consequences");
    for words in ["Present design", "Choose <b>“Plan: ", "2,000 per month", "Link · 20 Gbit/s"] {
        assert!(first.contains(words), "{words}: {first}");
    }
}

#[test]
fn a_report_says_that_the_link_is_a_placeholder_and_draws_only_the_systems_that_exist() {
    let blank = Document::new(drillboard_core::catalog::Lab::Replication.blank());
    let document = changed(blank, &["stream=[{ name = 'redo', rate = '1 MB/s' }]"]);
    let guessed = html(&document, Lang::En, false);
    let first = part(&guessed, "decision", "consequences");
    assert!(first.contains("placeholder") && first.contains("No goal is set") && !first.contains("MaxCompute"));
    assert!(!html(&changed(document, &["link.bandwidth=1 Gbit/s"]), Lang::En, false).contains("placeholder"));
}

#[test]
fn an_options_name_and_the_currency_stay_text() {
    let document = saved(one_copy(&["goal.rpo=1h"]), &["prices={ currency = '<i>', one_off = 5 }"], "<img src=x>");
    let html = html(&document, Lang::Zh, false);
    assert!(html.contains("&lt;img src=x&gt;") && html.contains("5 &lt;i&gt;") && !html.contains("<img"));
}

#[test]
fn round_trips_are_tried_although_the_latency_has_its_default() {
    let html = html(&one_copy(&["link.latency=", "assumptions.round_trips=5000"]), Lang::En, false);
    assert!(html.replace(',', "").contains("5000 → 10000"));
}
