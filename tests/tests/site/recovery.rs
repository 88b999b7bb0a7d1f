//! The recovery lab's page.

use serde_json::json;

use drillboard_tests::browser::{Site, field};

async fn edit(site: &Site, station: &str, menu: &str, choice: &str) {
    for selector in
        [format!("[data-station='{station}']"), format!("[data-menu={menu}]"), format!("[data-edit='{choice}']")]
    {
        site.click(&selector).await;
    }
}

fn row_of(failure: &str) -> String {
    format!("[data-row]:has([data-failure='{failure}'])")
}

#[tokio::test]
async fn traces_are_confirmed_analysed_and_given_timeouts() {
    let site = Site::open("").await;
    site.pick(xtask::root().join("public/samples/shop.otlp.jsonl.gz").to_str().unwrap()).await;
    site.wait_until("$('#confirm[open] .open')").await;
    site.settle().await;
    assert!(site.text(".verdict").await.to_lowercase().contains("not proven"));
    assert_eq!(site.eval("document.querySelectorAll('#fit tbody tr').length").await, 3);

    let answers = [
        ("storefront:workers", "16"),
        (":workers", "4"),
        (":instances", "1"),
        (":timeout", "3 s"),
        (":replica_lag", "0 s"),
    ];
    for (id, text) in answers {
        site.press(&format!("[data-answer='{id}']"), &format!("{text}\u{e007}")).await;
    }
    site.press("#sampling", "100%\u{e007}").await;
    let values = "['storefront', 'pricing'].map(name => $(`[data-answer='${name}:workers']`).value)";
    assert_eq!(site.eval(&format!("[{values}, $('#confirm .open')]")).await, json!([["16", "4"], null]));
    assert!(!site.text(".verdict").await.to_lowercase().contains("not proven"));

    site.click("#plan-timeouts").await;
    site.wait_until("$('#timeouts td')").await;
    let csv = site.download("#timeouts [data-export=csv]", "timeouts.csv").await;
    assert!(csv.contains("orders (POST /orders),payments (POST /charge),"), "{csv}");

    // Recommendations are optional, and everything else runs as one instance.
    site.click("#fill").await;
    site.wait_until("$('#single-points')").await;
    let single_points = site.text("#single-points").await;
    assert!(single_points.contains("pricing") && !single_points.contains("recommendations"), "{single_points}");
    site.click(&format!("{} .apply", row_of("pricing:crash"))).await;
    assert_eq!(site.eval("$(\"[data-answer='pricing:instances']\").value").await, "2");
}

#[tokio::test]
async fn a_system_is_drawn_broken_protected_and_analysed() {
    let site = Site::open("#example=empty-system").await;
    for role in ["client", "service", "database"] {
        site.click(&format!("[data-add={role}]")).await;
    }
    edit(&site, "users_1", "connect", "service_1").await;
    edit(&site, "service_1", "connect", "database_1").await;
    assert_eq!(site.figure("failed").await, 0.0);

    edit(&site, "service_1", "break", "crash").await;
    site.click("[data-belonging=fault] button").await;
    site.wait_until("document.activeElement.dataset.field?.startsWith('fault.0')").await;
    site.set("fault.0.until", "").await;
    assert_eq!(site.text("[data-figure=recovered]").await, "no");
    assert!(site.text(".station.broken small").await.contains("Crashes"));

    // It is down at the reading at 15 s, and the restart takes 3 s.
    edit(&site, "service_1", "protect", "restart").await;
    assert_eq!((site.text("[data-figure=recovered]").await.as_str(), site.figure("recover_s").await), ("yes", 3.0));

    site.click("[data-request]").await;
    site.wait_until("$('#story')?.textContent.includes('The user is told of a failure')").await;

    site.click("#fill").await;
    site.wait_until("$('[data-row]')").await;
    site.click(&format!("{} option[value=high]", row_of("service_1:crash"))).await;
    let csv = site.download("[data-export=csv]", "worksheet.csv").await;
    assert!(csv.contains(",service_1,Crashes,high,the detector “service_1 down”,0,restart,3,"), "{csv}");

    site.click("[data-failure='database_1:refuse']").await;
    assert_eq!(site.eval("$('.station.broken').dataset.station").await, "database_1");
    site.click("#visit button").await;
    assert_eq!(site.eval("$('.station.broken').dataset.station").await, "service_1");

    site.click("[data-station=database_1]").await;
    site.click("#remove-part").await;
    assert_eq!(site.eval("[$('main').dataset.state, $('[data-export=csv]').disabled]").await, json!(["current", true]));

    // The outdated worksheet does not follow the user to another study.
    site.eval("location.hash = '#example=queue-write'").await;
    site.wait_until("$('[data-station=orders]') && $('#fill') && !$('[data-row]')").await;
}

#[tokio::test]
async fn a_recovery_is_switched_on_and_a_renamed_part_keeps_its_callers() {
    let site = Site::open("#example=queue-write").await;
    site.click("[data-recovery='2']").await;
    assert_eq!(site.figure("failed").await, 0.0);
    site.click("[data-station=orders]").await;
    site.click("#edit-part").await;
    site.wait_until("document.activeElement.dataset.field?.startsWith('queue.orders')").await;
    site.retype(&field("queue.orders.name"), "<b>spare").await;
    assert_eq!(
        site.eval("[$('main').dataset.state, $('.station.broken b').textContent]").await,
        json!(["current", "<b>spare"])
    );
}

#[tokio::test]
async fn a_long_run_can_be_cancelled() {
    let site = Site::open("#example=app-crash").await;
    let lengthen =
        "(e => { e.value = '30d'; e.dispatchEvent(new Event('input', { bubbles: true })) })($(arguments[0]))";
    site.eval_with(lengthen, field("duration").into()).await;
    site.wait_until("getComputedStyle($('#cancel-run')).visibility == 'visible'").await;
    site.click("#cancel-run").await;
    assert!(site.text("#trouble").await.contains("cancelled"));
    site.click("#undo").await;
    assert_eq!(site.eval("$('main').dataset.state").await, "current");
}

#[tokio::test]
async fn the_selection_and_the_recoveries_follow_a_new_name() {
    let site = Site::open("#example=retry-storm").await;
    let rows = "[...document.querySelectorAll('#recoveries tbody td')].map(cell => cell.textContent)";
    let before = site.eval(rows).await;
    site.click("[data-recovery='4']").await;
    site.click("[data-station=users]").await;
    let rename = async |path: &str, name: &str| {
        site.eval("void document.querySelectorAll('aside details').forEach(fold => fold.open = true)").await;
        site.wait_until(&format!("$(\"{}\")", field(&format!("{path}.name")))).await;
        site.set(&format!("{path}.name"), name).await;
    };
    rename("client.users", "people").await;
    rename("database.db", "sql").await;
    assert_eq!(site.text(".inspector h3").await, "people");
    // Random streams go by name, so the figures move a little. Unprotected, the storm still never ends.
    let renamed = site.eval(rows).await;
    assert_eq!((renamed.as_array().unwrap().len(), &renamed[2]), (15, &json!("–")));
    assert_eq!(site.eval("$('[data-recovery]:disabled')").await, json!(null));
    rename("client.people", "users").await;
    rename("database.sql", "db").await;
    assert_eq!(site.eval(rows).await, before);

    site.click("[data-station=db]").await;
    site.click("[data-menu=protect]").await;
    site.keys("\u{e00c}").await;
    assert_eq!(site.eval("[$('.menu'), document.activeElement.dataset.menu]").await, json!([null, "protect"]));
    site.click("[data-belonging=cancel] button:last-child").await;
    assert_eq!(site.eval("$('[data-recovery]:checked').dataset.recovery").await, "0");
}

#[tokio::test]
async fn ratings_stay_on_their_rows_and_a_change_in_a_rows_run_is_the_scenarios() {
    let site = Site::open("#example=retry-storm").await;
    site.click("#fill").await;
    site.wait_until("$('[data-row]')").await;
    for row in ["db:refuse", "db:stall"] {
        site.press(&format!("{} select", row_of(row)), "\u{e015}").await;
    }
    let rating = |id| format!("$(\"{} select\").value", row_of(id));
    let ratings = format!("[{}]", ["db:refuse", "db:stall", "db:lost-ack"].map(rating).join(", "));
    assert_eq!(site.eval(&ratings).await, json!(["high", "high", ""]));

    site.click("[data-failure='db:refuse']").await;
    edit(&site, "db", "protect", "cancel").await;
    site.click("#visit button").await;
    assert!(site.text("[data-belonging=fault]").await.contains("Freezes"));
    assert_eq!(site.eval("$('[data-recovery]:checked').dataset.recovery").await, "4");
    site.follow("#work").await;
    assert_eq!(site.eval("document.querySelectorAll('[data-draft]').length").await, 1);
}
