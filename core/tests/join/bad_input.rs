//! Refusals, each with its field and its cause.

use drillboard_core::catalog::Lab;
use drillboard_core::{Lang, run};

use crate::scenario;
use crate::support::try_extremes;

#[test]
fn each_refusal_names_the_field_and_the_cause() {
    let cases: [(&[&str], &str); 13] = [
        (&["left.key_type=char(2)"], "left.keys.0.value: “hot” is too long for char(2)."),
        (&["left.key_type=int", "right.key_type=int"], "left.keys.0.value: “hot” is not a number of type int."),
        (&["left.key_type=blob"], "left.key_type: “blob” is not a key type."),
        (&["right.key_type=int"], "cannot be compared"),
        (&["right.key_type=text,text"], "one of text, text"),
        (&["join={ type = 'full', strategy = 'broadcast' }"], "which a full join forbids"),
        (
            &["join={ type = 'left', strategy = 'broadcast', broadcast = 'left' }"],
            "copies t1, which a left join forbids",
        ),
        (&["left.hint=1,2,3,4,5,6,7,8,9,10,11"], "left.hint: A hint holds at most 10 values"),
        (&["cluster.nodes=65537"], "cluster.nodes: This exceeds the limit of 65,536 nodes."),
        (&["left.tail={ rows = 1, distinct = 10000001 }"], "the limit of 10,000,000 distinct keys"),
        (
            &["left.key_type=char(3)", "left.tail={ rows = 1, distinct = 1000 }"],
            "left.tail.distinct: “1000” is too long",
        ),
        (&["left.keys.0.null=true"], "either a value or null"),
        (&["left.imported_from=keys.csv"], "The imported rows are missing or damaged."),
    ];
    for (changes, cause) in cases {
        let refusal = run(&scenario(changes)).err().unwrap().describe(Lang::En);
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn no_value_in_any_field_panics_and_nonsense_is_refused_at_its_field() {
    let of_both = |field| ["left", "right"].map(|side| format!("{side}.{field}"));
    let changes = [
        "tail={ rows = 100, distinct = 10 }",
        "rest={ rows = 100, distinct = 10 }",
        "analyzed=[{ value = 'hot', share = '50%' }]",
    ]
    .map(of_both)
    .concat();
    let changes: Vec<_> = changes.iter().map(String::as_str).chain(["step.type=group-by"]).collect();
    try_extremes(&scenario(&changes), Lab::Join);
}
