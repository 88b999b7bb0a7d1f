//! Every screen under axe-core, and at 360 px.

use serde_json::json;

use drillboard_tests::browser::Site;
use drillboard_tests::driver::Device;

/// An address, and what to press there.
const SCREENS: &[(&str, &[&str])] = &[
    ("#example=nightly-batch", &["#baseline", "#share"]),
    ("#example=busy-orders", &["#baseline", "#open-plan"]),
    ("#example=ten-inserts", &["#toml-tab"]),
    ("#example=nightly-batch", &["#form-tab", "[data-grid=project]"]),
    ("#example=padded-key", &[]),
    ("#example=shop", &["[data-menu=protect]"]),
    ("#s1=cut-off", &[]),
    ("#new=join", &[]),
    ("#work", &[]),
    ("#examples", &[]),
    ("#workshops", &[]),
    ("#manual", &[]),
    ("#manual=command-line", &[]),
    ("#manual=start", &[]),
    ("#L0", &[]),
    ("#L3", &["#link-step"]),
    ("#L2", &["[data-cause='0']", "#hint"]),
    ("#L4", &["[data-guess='1']"]),
    ("#L5.2", &["[data-cause='2']"]),
    ("#L8.3", &[]),
    ("#L7.3", &["#present", "#notes"]),
    ("#L99", &[]),
];

async fn check_every_screen(site: &Site) {
    let axe = std::fs::read_to_string(std::env::var("AXE").expect("run `cargo xtask test`")).unwrap();
    site.client.execute(&axe, Vec::new()).await.unwrap();
    let audit = "axe.run({ resultTypes: ['violations'] }).then(({ violations }) => violations\
                 .filter(it => ['serious', 'critical'].includes(it.impact)).map(it => [it.id, it.nodes.slice(0, 3).map(node => node.html + node.failureSummary)]))";
    let mut faults = Vec::new();
    for (address, buttons) in SCREENS {
        site.follow(address).await;
        for button in *buttons {
            site.click(button).await;
        }
        // The form's folds hold the same few controls many times over, and are slow to audit.
        site.eval("document.querySelectorAll('details:not(aside details details)').forEach(fold => fold.open = true)")
            .await;
        site.wait_until("!$('.working') && !document.getAnimations().length").await;
        site.settle().await;
        let found = json!([
            site.eval(audit).await,
            site.eval("(it => it.scrollWidth - it.clientWidth)(document.documentElement) > 0").await
        ]);
        faults.extend((found != json!([[], false])).then(|| format!("{address}: {found:#}")));
        site.eval("$('dialog[open]')?.close()").await;
    }
    assert!(faults.is_empty(), "violations, and whether it scrolls sideways:\n{}", faults.join("\n"));
}

#[tokio::test]
async fn every_screen_is_accessible_on_a_laptop_in_chinese_and_the_dark_theme() {
    let site = Site::open("").await;
    site.click("#language").await;
    site.click("#theme").await;
    check_every_screen(&site).await;
}

#[tokio::test]
async fn every_screen_is_accessible_and_fits_a_phone() {
    let site = Site::serve(xtask::root().join("dist"), Device::Phone).await;
    site.visit(&site.address).await;
    assert_eq!(site.eval("innerWidth").await, 360);
    check_every_screen(&site).await;
}
