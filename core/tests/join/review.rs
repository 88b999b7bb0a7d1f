//! Which keys a report holds.

use drillboard_core::base::Job;
use drillboard_core::labs::join::KeyOptions;
use drillboard_core::study::{Review, ReviewOptions};
use drillboard_core::{Document, Lang};

use crate::import::import;
use crate::scenario;

fn html(document: &Document, is_reopenable: bool) -> String {
    let options = ReviewOptions { lang: Lang::En, is_reopenable, failure_time: None };
    Review::of(document, None, Vec::new(), options).finish(drop).unwrap().html
}

fn typed(count: u32) -> Document {
    let keys: String = (1..count).map(|key| format!("{{ value = 'user{key}@', rows = 3 }},")).collect();
    scenario(&[&format!("left.keys=[{keys} {{ value = 'hot', rows = 9000 }}]")])
}

#[test]
fn a_report_names_the_hot_key_and_no_ordinary_imported_one() {
    let imported = |count: u32| {
        let text = (1..count).fold("key,count\nhot,9000\n".to_owned(), |text, key| text + &format!("user{key}@,3\n"));
        import(&text, KeyOptions::default()).unwrap().0
    };
    for (document, count) in [(imported(3), 3), (imported(150), 150), (typed(40), 40)] {
        let plain = html(&document, false);
        assert!(plain.contains("'hot'") && plain.contains(&format!("{count} keys, not shown")), "{count}");
        assert!((1..count).all(|key| !plain.contains(&format!("user{key}@"))), "{count}");
        assert!(Document::from_bytes(plain.as_bytes()).is_err());
        assert_eq!(Document::from_bytes(html(&document, true).as_bytes()).unwrap().to_file(), document.to_file());
    }
}

#[test]
fn a_few_typed_keys_are_shown_and_the_report_reopens() {
    let plain = html(&typed(12), false);
    assert!(plain.contains("user11@") && Document::from_bytes(plain.as_bytes()).is_ok());
}

#[test]
fn an_option_shows_no_key_that_the_answers_do_not_name() {
    let options = "option=[{ name = 'hinted', set = ['left.hint=user7@'] }, { name = 'torn', set = ['user8@'] }]";
    let plain = html(&crate::changed(typed(40), &[options]), false);
    assert!(plain.contains("hinted") && plain.contains("cannot be run"));
    assert!(!plain.contains("user7@") && !plain.contains("user8@"));
    let listing = "option=[{ name = 'other', set = ['left.keys=[{ value = \"ann@\", rows = 1 }]'] }]";
    let plain = html(&crate::changed(typed(2), &[listing]), false);
    assert!(!plain.contains("ann@") && Document::from_bytes(plain.as_bytes()).is_err());
}
