//! Rows per node, imported into a cluster of 8.

use drillboard_core::Document;
use drillboard_core::labs::join::{KeyOptions, Side};
use serde_json::json;

use crate::import::{import, import_into, keys};
use crate::{check, report, scenario};

fn observed(document: &Document, side: &str) -> Vec<i64> {
    let file: toml_edit::DocumentMut = document.to_file().parse().unwrap();
    let rows: Vec<_> =
        file[side]["observed_rows"].as_array().unwrap().iter().flat_map(|rows| rows.as_integer()).collect();
    assert_eq!(file["cluster"]["nodes"].as_integer(), Some(rows.len() as i64));
    rows
}

#[test]
fn a_node_that_group_by_leaves_out_is_empty() {
    let cases: [(&str, &[i64]); 10] = [
        ("gp_segment_id,count\n5,30\n1,10\n", &[0, 10, 0, 0, 0, 30, 0, 0]),
        ("gp_segment_id,count\n5,30\n1,10\n,40\n", &[0, 10, 0, 0, 0, 30, 0, 0]),
        ("gp_segment_id,count\n,40\n5,30\n1,10\n", &[0, 10, 0, 0, 0, 30, 0, 0]),
        ("SPARK_PARTITION_ID(),count(1)\n9,30\n0,10\n", &[10, 0, 0, 0, 0, 0, 0, 0, 0, 30]),
        ("xc_node_id,count\n-1072999043,30\n-564789568,10\n", &[10, 30, 0, 0, 0, 0, 0, 0]),
        ("count,node_name\n30,dn_2\n10,dn_1\n40,Total\n", &[10, 30, 0, 0, 0, 0, 0, 0]),
        ("seqnum,num,ratio\n2,30,75.000%\n0,10,25.000%\n", &[10, 0, 30, 0, 0, 0, 0, 0]),
        (
            " table_skewness\n----------------\n (2,30,75.000%)\n (0,10,25.000%)\n(2 rows)\n",
            &[10, 0, 30, 0, 0, 0, 0, 0],
        ),
        // This form lists every node.
        ("dnname,num,ratio\ndn_2,30,75.000%\ndn_1,10,25.000%\ndn_3,0,0.000%\n", &[10, 30, 0]),
        ("10\n30\n", &[10, 30]),
    ];
    for (text, rows) in cases {
        let (document, _) = import(text, KeyOptions::default()).unwrap();
        assert_eq!((&observed(&document, "left")[..], &*keys(&document)), (rows, "hot×8000"), "{text}");
        let range = 30 - rows.iter().min().unwrap();
        check(&document, json!({ "left_storage_skew": range as f64 / (40.0 / rows.len() as f64) }));
    }
}

#[test]
fn a_cluster_that_grows_gives_the_other_table_empty_nodes() {
    let (left, _) = import_into(None, "gp_segment_id,count\n0,5\n1,5\n", KeyOptions::default()).unwrap();
    let right = KeyOptions { side: Some(Side::Right), ..KeyOptions::default() };
    let (both, _) = import_into(Some(left), "gp_segment_id,count\n3,7\n", right).unwrap();
    assert_eq!([observed(&both, "left"), observed(&both, "right")], [[5, 5, 0, 0], [0, 0, 0, 7]]);
}

#[test]
fn spark_is_told_to_repartition_since_it_has_no_table_to_rebuild() {
    let into = scenario(&["cluster.engine=spark"]);
    let (document, _) = import_into(Some(into), "spark_partition_id(),count\n0,90\n", KeyOptions::default()).unwrap();
    let findings = report(&document)["findings"].to_string();
    assert!(findings.contains("Repartition") && !findings.contains("rebuild"), "{findings}");
}

#[test]
fn the_joins_own_column_holds_keys_whatever_it_is_called() {
    let into = scenario(&["left.column=node_id"]);
    assert_eq!(keys(&import_into(Some(into), "node_id,count\n7,90\n", KeyOptions::default()).unwrap().0), "7×90");
}

#[test]
fn a_list_that_cannot_be_the_whole_of_one_table_is_refused() {
    let cut = "+------------+-----+\n|partition_id|count|\n+------------+-----+\n|           0|    9|\n+------------+-----+\nonly showing top 1 row\n";
    let cases = [
        (cut, "left rows off"),
        ("gp_segment_id,count\n1,5\n1,6\n", "Node “1” is listed twice"),
        ("dnname,num\ndn_1,5\ndn_2,6\ndnname,num\ndn_1,7\ndn_2,8\n", "Node “dn_1” is listed twice"),
        (
            " table_skewness\n----------------\n (dn_1,3,75.0%)\n (dn_1,1,25.0%)\n(2 rows)\n",
            "Node “dn_1” is listed twice",
        ),
        ("gp_segment_id,count\n99999999999,5\n", "65,536"),
    ];
    for (text, cause) in cases {
        let refusal = import(text, KeyOptions::default()).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn the_partitions_of_a_table_leave_sparks_shuffle_partitions_alone() {
    let skew = |ids: &[u32], tasks: &str| {
        let text = ids.iter().fold("SPARK_PARTITION_ID(),count\n".to_owned(), |text, id| text + &format!("{id},10\n"));
        let into = scenario(&["cluster.engine=spark", &format!("left.map_tasks={tasks}")]);
        let report = report(&import_into(Some(into), &text, KeyOptions::default()).unwrap().0);
        assert_eq!(report["summary"]["left_rows_per_node"].as_array().unwrap().len(), 8);
        report["summary"]["left_storage_skew"].as_f64().unwrap()
    };
    assert_eq!([skew(&[0, 1], "2"), skew(&Vec::from_iter(0..32), "")], [0.0; 2]);
    // Two full partitions of n have a skew of n / 2.
    assert_eq!([skew(&[0, 1], ""), skew(&[0, 1], "6")], [4.0, 3.0]);
}

#[test]
fn a_new_study_with_only_a_name_takes_its_size_from_the_export() {
    let named = crate::changed(Document::new(drillboard_core::catalog::Lab::Join.blank()), &["title=Nightly"]);
    let (document, _) = import_into(Some(named), "gp_segment_id,count\n0,10\n1,10\n", KeyOptions::default()).unwrap();
    assert_eq!(observed(&document, "left"), [10, 10]);
}
