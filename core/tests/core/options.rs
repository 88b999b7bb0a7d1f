//! Named options and their costs. A copy of the 1 TB table takes 8,000 s at 1 Gbit/s.

use drillboard_core::catalog::Lab;
use drillboard_core::lab::Example;
use drillboard_core::scenario::{Parameter, Patch};
use drillboard_core::{Document, Lang, run};
use serde_json::{Value, json};

use crate::support::{changed, report};
use crate::views::{PARTITIONS, TABLES, TUNNELS, eager, import};

/// One write, copied at once, so the worst RPO is the time of one copy.
pub fn one_copy(changes: &[&str]) -> Document {
    let base = ["link={ bandwidth = '10 Gbit/s', latency = '0s' }", "P.enable_event=true", "T.writes.at=0"];
    crate::scenario(&[&base, changes].concat())
}

#[track_caller]
pub fn saved(document: Document, changes: &[&str], name: &str) -> Document {
    let mut document = edited(&document, changes);
    document.save_option(name).unwrap();
    document
}

#[track_caller]
fn edited(document: &Document, changes: &[&str]) -> Document {
    let mut document = document.clone();
    document.edit(&changes.iter().map(|change| Patch::parse(change).unwrap()).collect::<Vec<_>>()).unwrap();
    document
}

#[track_caller]
fn loaded(document: &Document, name: &str) -> Document {
    let mut document = document.clone();
    document.load_option(name).unwrap();
    document
}

fn column(document: &Document, pointer: &str) -> Value {
    let report = report(document);
    report["options"].as_array().unwrap().iter().map(|row| row.pointer(pointer).cloned().unwrap_or_default()).collect()
}

fn rpo(document: &Document) -> Value {
    column(document, "/summary/rpo_max_s")
}

fn recommendation(document: &Document) -> String {
    run(document).unwrap().variants().unwrap().options.recommendation.as_ref().unwrap().sentence.get(Lang::En)
}

fn ten_and_twenty() -> Document {
    saved(saved(one_copy(&[]), &[], "A"), &["link.bandwidth=20 Gbit/s"], "B")
}

fn example(name: &str, changes: &[&str]) -> Document {
    changed(Document::new(Example::named(name).unwrap().file), changes)
}

#[test]
fn an_option_keeps_its_design_whatever_is_edited_later() {
    let document = ten_and_twenty();
    assert_eq!((rpo(&document), column(&document, "/on")), (json!([800.0, 400.0]), json!([false, true])));
    // The cap and the event were absent when both were saved.
    let later =
        ["link.cap=2 Gbit/s", "project.p.enable_event=", "event.+={ at = '0s', action = 'set-cap', cap = '1 Gbit/s' }"];
    let document = edited(&document, &later);
    assert_eq!((rpo(&document), column(&document, "/on")), (json!([800.0, 400.0]), json!([false, false])));
    assert_eq!(report(&loaded(&document, "A"))["summary"]["rpo_max_s"], 800.0);
}

#[test]
fn all_options_share_the_goal_the_workload_and_the_outages() {
    let document = edited(&ten_and_twenty(), &["project.p.table.t.size=2 TB", "goal.rpo=1000s"]);
    assert_eq!((rpo(&document), column(&document, "/status")), (json!([1600.0, 800.0]), json!(["missed", "met"])));
    let outage = ["event.+={ at = '100s', action = 'link-down' }", "event.+={ at = '400s', action = 'link-up' }"];
    let document = edited(&document, &outage);
    assert_eq!(rpo(&document), json!([1900.0, 1100.0]));
    assert!(loaded(&document, "A").to_file().contains("link-down"));
}

#[test]
fn a_further_import_reaches_every_option() {
    let document = saved(import(&[TABLES], eager()).unwrap().0, &[], "A");
    let (document, _) = import(&[PARTITIONS, TUNNELS], Some(document)).unwrap();
    // The two uploads copy their partition at 40 and at 50 bytes.
    assert_eq!(column(&document, "/summary/sent_bytes"), json!([40 + 50]));
}

#[test]
fn options_follow_a_projects_name_and_outlast_its_removal() {
    let second =
        "project.+={ name = 'q', enable_event = true, table = [{ name = 'u', size = '1 TB', writes.at = 0 }] }";
    let event = "event.+={ at = '9h', action = 'sync-now', project = 'q' }";
    let by_hand = "option.+={ name = 'B', set = ['link.bandwidth=20 Gbit/s', 'project.q.instance_count=9000'] }";
    let document = edited(&saved(one_copy(&[second, event]), &[], "A"), &[by_hand]);
    // Two copies share the link.
    let renamed = edited(&document, &["project.q.name=库存 \"2\""]);
    assert_eq!(rpo(&renamed), json!([1600.0, 800.0]));
    assert_eq!(column(&renamed, "/on"), json!([true, false]));
    assert_eq!(rpo(&edited(&renamed, &["project.1="])), json!([800.0, 400.0]));
}

#[test]
fn an_option_keeps_a_component_that_is_removed_and_follows_one_that_is_renamed() {
    let cached = ["cache.+={ name = 'memo' }", "client.users.call.+={ to = 'memo' }"];
    let document = saved(saved(example("retry-storm", &["duration=2s"]), &[], "bare"), &cached, "cached");
    let rows = column(&document, "/summary");
    assert_ne!(rows[0], rows[1]);
    let without = edited(&document, &["cache.memo="]);
    assert_eq!((column(&without, "/summary"), column(&without, "/on")), (rows, json!([true, false])));
    let renamed = edited(&without, &["database.db.name=sql", "client.users.name=people"]);
    assert_eq!((column(&renamed, "/error"), column(&renamed, "/on")), (json!([null, null]), json!([true, false])));
}

/// Saves the example, then each change of one of its fields, and compares each row with the run of its loaded design.
#[test]
fn a_row_is_exactly_the_run_that_loading_it_gives() {
    let shortened = Lab::Recovery.examples().iter().map(|it| example(it.name, &["duration=1s", "recovery="]));
    for mut document in shortened
        .chain(["link-outage", "name-storm", "busy-orders", "padded-key", "hot-key"].map(|name| example(name, &[])))
    {
        let first = report(&document)["summary"].clone();
        document.save_option("first").unwrap();
        assert_eq!(loaded(&document, "first").to_file(), document.to_file());
        let root = document.parse().unwrap();
        let mut is_question_kept = true;
        for (index, parameter) in Parameter::all(&root).iter().enumerate().step_by(7).take(3) {
            let value = parameter.suggestion(&root).split(", ").next().unwrap().to_owned();
            let next = saved(document.clone(), &[&format!("{}={value}", parameter.path)], &index.to_string());
            if let Ok(after) = run(&next) {
                let rows = &after.variants().unwrap().options.rows;
                is_question_kept &= rows.iter().filter(|row| row.is_on).count() == 1;
                document = next;
            }
        }
        let rows = report(&document)["options"].as_array().unwrap().clone();
        assert!(!is_question_kept || rows[0]["summary"] == first, "{}", document.to_file());
        for row in rows {
            let run = report(&loaded(&document, row["name"].as_str().unwrap()));
            assert_eq!((&row["goal_met"], &row["summary"]), (&run["goal_met"], &run["summary"]));
            assert!(run["options"].as_array().unwrap().iter().any(|it| it["name"] == row["name"] && it["on"] == true));
        }
    }
}

#[test]
fn loading_keeps_comments_and_the_other_options_that_were_written_by_hand() {
    let options = "[[option]]\nname = 'fast'\nset = ['link.bandwidth=20 Gbit/s']\n[[option]]\nname = 'capped'\nset = 'link.cap=16 Gbit/s'\n";
    let document =
        Document::new(&(one_copy(&[]).to_file().replace("size = \"1 TB\"", "size = \"1 TB\" # audited") + options));
    assert_eq!(rpo(&document), json!([400.0, 800.0]));
    let document = loaded(&document, "fast");
    assert_eq!(rpo(&document), json!([400.0, 800.0]));
    assert!(document.to_file().contains("# audited"));
}

#[test]
fn an_option_that_cannot_be_run_says_why_and_stops_nothing_else() {
    for (change, cause) in [
        ("link.bandwidth=fast", "link.bandwidth: “fast”"),
        ("link.bandwith=1 Gbit/s", "Did you mean “bandwidth”?"),
        ("link={ bandwidth = '1 Gbit/s', capp = 1 }", "Did you mean “cap”?"),
        ("project.x.enable_event=true", "no item “x”"),
        ("bandwidth", "is not PATH=VALUE"),
        ("goal.rpo=9h", "goal: All options share this"),
        ("project.p.table.t.size=1 B", "project.p.table: All options share this"),
        ("project.p=", "project: All options share this"),
        ("event.+={ at = '1h', action = 'link-up' }", "event: All options share this"),
    ] {
        let options = format!("option=[{{ name = 'bad', set = [\"{change}\"] }}, {{ name = 'good' }}]");
        let document = one_copy(&["goal.rpo=1h", &options]);
        let error = column(&document, "/error")[0].clone();
        assert!(error.as_str().is_some_and(|error| error.contains(cause)), "{change}: {error}");
        assert_eq!(column(&document, "/status"), json!([null, "met"]));
    }
}

#[test]
fn options_are_updated_renamed_and_deleted_by_name() {
    let mut document = edited(&ten_and_twenty(), &["link.bandwidth=40 Gbit/s"]);
    document.update_option("A").unwrap();
    document.rename_option("A", " 1 ").unwrap();
    assert_eq!((column(&document, "/name"), rpo(&document)), (json!(["1", "B"]), json!([200.0, 400.0])));
    assert!(document.rename_option("1", "B").unwrap_err().to_string().contains("already named “B”"));
    assert!(document.save_option(" ").unwrap_err().to_string().contains("needs a name"));
    document.delete_option("1").unwrap();
    assert_eq!(column(&document, "/name"), json!(["B"]));
    (2..=20).for_each(|number| document.save_option(&number.to_string()).unwrap());
    assert!(document.save_option("21").unwrap_err().to_string().contains("limit of 20 options"));
}

/// At 100 a month per Gbit/s, and with a goal that 5 Gbit/s misses.
pub fn priced() -> Document {
    let document = one_copy(&["goal.rpo=1000s", "prices={ currency = 'CNY', link_gbps_month = 100 }"]);
    let document = saved(document, &["link.bandwidth=5 Gbit/s"], "slow");
    let document = saved(document, &["link.bandwidth=10 Gbit/s", "prices.one_off=24000"], "bought");
    saved(document, &["link.bandwidth=20 Gbit/s", "prices.one_off=", "prices.fixed_month=200"], "rented")
}

#[test]
fn the_cheapest_option_that_meets_the_goal_is_recommended() {
    let document = priced();
    assert_eq!(column(&document, "/summary/monthly_cost"), json!([500.0, 1000.0, 2200.0]));
    assert_eq!(column(&document, "/summary/one_off_cost"), json!([null, 24000.0, null]));
    // Over 36 months, 24,000 + 36,000 is less than 79,200. Over 12, 24,000 + 12,000 is more than 26,400.
    assert_eq!(column(&document, "/recommended"), json!([false, true, false]));
    assert!(["60,000 CNY over 36 months", "79,200 CNY"].iter().all(|words| recommendation(&document).contains(words)));
    assert_eq!(column(&edited(&document, &["prices.months=12"]), "/recommended"), json!([false, false, true]));
}

#[test]
fn nothing_is_recommended_without_a_goal_a_proof_or_costs() {
    for (change, cause) in [
        ("goal.rpo=", "No goal is set"),
        ("goal.rpo=1s", "No option meets the goal"),
        ("project.p.confirmed=false", "No option is shown to meet the goal"),
    ] {
        let document = edited(&priced(), &[change]);
        assert_eq!(column(&document, "/recommended"), json!([false, false, false]));
        assert!(recommendation(&document).starts_with(cause), "{}", recommendation(&document));
    }
    let unpriced = edited(&ten_and_twenty(), &["goal.rpo=1h", "prices.one_off=5"]);
    assert!(recommendation(&unpriced).contains("no cost is given for “A”, “B”"));
}

#[test]
fn every_lab_has_costs_in_the_users_currency() {
    for name in ["ten-inserts", "hot-key", "app-crash"] {
        let document = example(
            name,
            &["prices={ currency = '元', fixed_month = 1500, one_off = 9000 }", "goal.at_most.one_off_cost=8000"],
        );
        let report = report(&document);
        assert_eq!([&report["summary"]["monthly_cost"], &report["summary"]["one_off_cost"]], [1500.0, 9000.0]);
        assert!(report["findings"].to_string().contains("is 9,000 元, against a goal of at most 8,000 元"), "{name}");
    }
}
