//! What the page shows of a run.

use drillboard_tests::{drillboard, example, example_names};
use serde_json::json;

use crate::{TEN_INSERTS, WORST_RPO};
use drillboard_tests::browser::{Site, field};
use drillboard_tests::driver::Device;

#[tokio::test]
async fn every_example_has_the_command_lines_figures_verdict_and_findings() {
    let site = Site::open("").await;
    for (lang, names) in [("en", example_names()), ("zh", example_names())] {
        for name in names {
            site.follow(&format!("#example={name}")).await;
            let report = drillboard(&["run", "-", "--json", "--lang", lang], &example(&name)).json();
            let shown = site.eval("[...document.querySelectorAll('[data-figure]')].map(e => `\"${e.dataset.figure}\":${e.dataset.value}`).join()").await;
            assert_eq!(
                format!("{{{}}}", shown.as_str().unwrap()).parse::<serde_json::Value>().unwrap(),
                report["summary"],
                "{name}"
            );
            let verdict =
                "[...document.querySelectorAll('#verdict, .answer')].map(e => e.textContent).join(arguments[0])";
            assert_eq!(
                site.eval_with(verdict, json!(if lang == "en" { " " } else { "" })).await,
                report["verdict"],
                "{name}"
            );
            let messages: Vec<_> =
                report["findings"].as_array().unwrap().iter().map(|finding| &finding["message"]).collect();
            assert_eq!(
                site.eval("[...document.querySelectorAll('[data-finding] p')].map(e => e.textContent)").await,
                json!(messages),
                "{name}"
            );
        }
        site.click("#language").await;
    }
}

#[tokio::test]
async fn a_baseline_shows_differences_and_is_drawn() {
    let site = Site::open(TEN_INSERTS).await;
    site.click("#baseline").await;
    site.set("link.bandwidth", "20 Gbit/s").await;
    assert_eq!(site.text("[data-baseline=rpo_max_s].good").await, "▼ from 2 h 12 min");
    assert_eq!(site.text("[data-baseline=sent_bytes]").await, "as baseline");
    let picture = "$('[data-chart=rpo] canvas').toDataURL()";
    let with_baseline = site.eval(picture).await;
    site.click("#baseline").await;
    assert_eq!(site.eval("$('[data-baseline]')").await, json!(null));
    assert_ne!(site.eval(picture).await, with_baseline);
}

#[tokio::test]
async fn apply_makes_the_change_and_cures_the_finding() {
    let site = Site::open(TEN_INSERTS).await;
    site.click("[data-finding=event-amplification] .apply").await;
    assert_eq!((site.figure("sent_bytes").await, site.figure("rpo_max_s").await), (1e12, 21_600.0 + 800.0));
    assert_eq!(site.eval("$('[data-finding=event-amplification]')").await, json!(null));
    assert_eq!(
        site.text(&format!("{} [aria-pressed=true]", field("project.sales.enable_event"))).await,
        "On a schedule"
    );
    site.click("#undo").await;
    assert_eq!(site.figure("rpo_max_s").await, WORST_RPO);
}

#[tokio::test]
async fn the_site_fails_at_any_instant() {
    let site = Site::open(TEN_INSERTS).await;
    site.wait_until("$('#loss')?.dataset.at == 7999").await;
    site.set("failover.decide", "10 min").await;
    site.retype("#failure-time", "01:00").await;
    // Four copies have landed by 3600 s. The fifth write was made at 24 s.
    site.wait_until("$('#loss').dataset.at == 3600").await;
    assert_eq!(
        site.text("#loss").await,
        "A failure at 01:00 loses 6 writes and leaves 1 table or partition (1 TB) out of date on the standby. The oldest lost data was written 59 min 36 s before the failure."
    );
    site.click(".records summary").await;
    assert_eq!(site.text("#records code").await, r#"{"LatestVersion":"V10","Status":{"HZ_A":"V10","HZ_B":"V4"}}"#);
    assert_eq!(site.text("#rto").await, "RTO is 10 min: service returns at 01:10.");
    assert_eq!(site.text(".lane.forward small").await, "To the standby: replication 10 Gbit/s");

    // The middle of a chart is near the middle of the eight hours, long after the last copy.
    site.click("[data-chart=link] .plot").await;
    site.wait_until("$('#loss').dataset.lostWrites == 0 && Math.abs($('#loss').dataset.at - 14400) < 1200").await;
    assert_eq!(site.text(".lane.forward small").await, "To the standby: idle");
}

#[tokio::test]
async fn a_chart_is_sharp_and_offers_its_data() {
    let site = Site::open(TEN_INSERTS).await;
    assert_eq!(
        site.eval("(c => c.width == Math.round(c.getBoundingClientRect().width * devicePixelRatio))($('canvas'))")
            .await,
        true
    );
    site.click("[data-chart=link] figcaption button").await;
    let rows =
        site.eval("[...document.querySelectorAll('[data-chart=link] tbody tr')].map(row => row.innerText)").await;
    assert_eq!(rows, json!(["00:00\t10 Gbit/s\t10 Gbit/s", "02:13:20\t0 bit/s\t10 Gbit/s"]));
}

#[tokio::test]
async fn nothing_scrolls_sideways_on_a_phone_in_either_language() {
    let site = Site::serve(xtask::root().join("dist"), Device::Phone).await;
    site.visit(&format!("{}#example=nightly-batch", site.address)).await;
    for turn in ["#language", "#language", "[data-lab=join]", "#language"] {
        site.click(turn).await;
        site.eval("document.querySelectorAll('details').forEach(fold => fold.open = true)").await;
        assert_eq!(site.eval("innerWidth == 360 && document.documentElement.scrollWidth <= 360").await, true);
    }
}

#[tokio::test]
async fn a_site_failure_shows_each_system_and_the_critical_path() {
    let site = Site::open("#example=bank").await;
    site.wait_until("$('#loss')?.dataset.at == 97800").await;
    // The failover takes 15 min. The ledger then starts in 4 min, and the warehouse in 20 min more.
    assert_eq!(site.text("#rto").await, "RTO is 39 min: service returns at 1d 03:49.");
    let critical =
        "[...$('.schedule').querySelectorAll('li.critical span:first-child')].map(it => it.innerText).slice(-2)";
    assert_eq!(site.eval(critical).await, serde_json::json!(["◆ ledger", "◆ warehouse"]));
    assert_eq!(site.eval("$('.records').open").await, false);

    // With priority, the log arrives at 400 MB/s for two hours and is applied at 320 MB/s, which leaves 30 min of it.
    site.click("[data-finding=rpo-missed] .apply").await;
    site.retype("#failure-time", "1d 03:30").await;
    site.click("#keep-failure").await;
    assert_eq!(site.figure("failure_rto_s").await.round(), 60.0 * (30.0 + 4.0 + 20.0));
    assert_eq!(site.eval("document.querySelectorAll('[data-failure]').length").await, 3);
}
