//! The diagram's edits leave a scenario that runs.

use drillboard_core::base::Path;
use drillboard_core::catalog::Lab;
use drillboard_core::lab::{Example, Variant};
use drillboard_core::labs::recovery::{Edit, Edits};
use drillboard_core::scenario::Root;
use drillboard_core::{Document, run};
use serde_json::json;

use crate::{check, fault, scenario};

fn root(document: &Document) -> Root {
    document.parse().unwrap()
}

#[test]
fn every_edit_that_the_shop_offers_runs() {
    let shop = crate::changed(Document::new(Example::named("shop").unwrap().file), &["duration=1s", "recovery="]);
    let root = root(&shop);
    let mut all: Vec<_> = Edits::additions(&root).into_iter().map(|addition| addition.0.changes).collect();
    for name in ["buyers", "checkout", "redis", "sql", "orders", "billing"] {
        let part = Edits::of(&root, name).unwrap();
        let belongings = part.belongings().into_iter().map(|belonging| belonging.0).collect();
        all.extend(
            [part.connections(), part.faults(), part.protections(), belongings]
                .concat()
                .into_iter()
                .map(|edit| edit.changes),
        );
        all.push(part.removal());
    }
    assert!(all.len() > 100);
    for changes in all {
        let mut document = shop.clone();
        document.edit(&changes).unwrap();
        assert_eq!(run(&document).err(), None, "{changes:?}");
    }
}

#[test]
fn edits_reach_endpoints_and_zones() {
    let shop = Document::new(Example::named("traced-shop").unwrap().file);
    let shop =
        crate::changed(shop, &["duration=1s", "recovery=", "zone=[{ name = 'a' }]", "service.storefront.zones=a"]);
    let after = |name: &str, menu: fn(&Edits) -> Vec<Edit>, label: &str| {
        let edits = menu(&Edits::of(&root(&shop), name).unwrap());
        let mut document = shop.clone();
        document
            .edit(&edits.iter().find(|edit| edit.label.get(drillboard_core::Lang::En) == label).unwrap().changes)
            .unwrap();
        run(&document).unwrap();
        root(&document)
    };
    let text = |root: Root, path| root.find(&Path::of(path)).unwrap().scalar().unwrap().to_owned();
    let connected = after("storefront", |it| it.connections(), "GET /cart calls pricing");
    assert_eq!(text(connected, "service.storefront.endpoint.0.call.1.to"), "pricing");
    let called = after("payments", |it| it.connections(), "calls storefront");
    assert_eq!(text(called, "service.payments.call.0.endpoint"), "GET /cart");
    assert_eq!(text(after("storefront", |it| it.faults(), "Zone a is lost"), "fault.1.target"), "a");
}

#[test]
fn references_follow_a_new_name() {
    let mut document =
        scenario(&["C.to=orders", "consumer.billing.queues=orders, orders/dead-letter", &fault("orders", "refuse")]);
    let name = Lab::Recovery.fields().iter().find(|field| field.key == "queue").unwrap().children()[0];
    document.edit(&name.typed(&root(&document), &Path::of("queue.0.name"), "订单 \"1\"")).unwrap();
    assert!(!document.to_file().contains("orders"));
    check(&document, json!({ "failed": 100, "messages_completed": 900 }));
}

#[test]
fn what_has_been_added_is_not_offered_again_and_can_be_removed() {
    let document = scenario(&["duration=1s"]);
    for name in ["users", "api", "sql", "orders", "billing"] {
        let offers = |document: &Document| -> Vec<Edit> {
            let root = root(document);
            let part = Edits::of(&root, name).unwrap();
            [part.connections(), part.faults(), part.protections()].concat()
        };
        let belongings = |document: &Document| Edits::of(&root(document), name).unwrap().belongings();
        for edit in offers(&document) {
            let mut added = document.clone();
            added.edit(&edit.changes).unwrap();
            assert!(offers(&added).iter().all(|other| other.label != edit.label), "{name}: {}", edit.id);
            let before = belongings(&document);
            let (removal, _) = belongings(&added).into_iter().find(|it| !before.contains(it)).unwrap();
            added.edit(&removal.changes).unwrap();
            assert!(offers(&added).contains(&edit), "{name}: {}", edit.id);
        }
    }
}

#[test]
fn a_recovery_that_extends_another_takes_its_place() {
    let mut document = crate::changed(Document::new(Example::named("standby-queue").unwrap().file), &["duration=1s"]);
    let variants =
        |document: &Document| -> Vec<Variant> { run(document).unwrap().variants().unwrap().recoveries.rows.clone() };
    // Active, Passive, Active with no duplicates, Active, and Active again to switch it off.
    for (clicked, on) in [(2, 2), (1, 1), (3, 3), (2, 2), (2, 0)] {
        document.edit(&variants(&document)[clicked].switch).unwrap();
        let ticked: Vec<_> = variants(&document).iter().enumerate().filter(|it| it.1.is_on).map(|it| it.0).collect();
        assert_eq!(ticked, [on]);
    }
}
