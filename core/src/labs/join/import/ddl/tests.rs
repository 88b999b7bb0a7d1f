use super::*;
use crate::base::{Lang, Localize};
use crate::labs::join::observed::ColumnDefinition;

/// Each table as `name(column type!, …) placement keys`, where `!` is NOT NULL. Each note must hold its word.
fn check(text: &str, expected: &[&str], noted: &[&str]) {
    assert!(is_known(text), "{text}");
    let mut notes = Vec::new();
    let column = |ColumnDefinition { name, key_type, is_not_null }: &ColumnDefinition| {
        format!("{name} {}{}", key_type.as_deref().unwrap_or("?"), if *is_not_null { "!" } else { "" })
    };
    let describe = |table: &TableDefinition| {
        let columns: Vec<_> = table.columns.iter().map(column).collect();
        let rest = format!("{:?} {:?}", table.placement, table.unique_keys).replace(['"', '\\'], "");
        format!(
            "{}({}) {}",
            table.name,
            columns.join(", "),
            rest.replace("columns: ", "").replace(", buckets: None", "")
        )
    };
    assert_eq!(read(text, &mut notes).unwrap().iter().map(describe).collect::<Vec<_>>(), expected, "{text}");
    let notes: Vec<_> = notes.iter().map(|note| note.localize(Lang::En)).collect();
    assert!(notes.len() == noted.len() && notes.iter().zip(noted).all(|(note, word)| note.contains(word)), "{notes:?}");
}

#[test]
fn a_definition_reads_the_same_however_it_was_pasted() {
    let sql = "SET search_path = dw;\nCREATE  TABLE \"Pay\" (\n\tid bigint NOT NULL,\n\t机构 character(8) DEFAULT ';)'::bpchar\n)\n\
        WITH (orientation=column, compression=low)\nDISTRIBUTE BY HASH(id, 机构)\nTO GROUP group_version1;\n\
        ALTER TABLE \"Pay\" ADD CONSTRAINT pay_pkey PRIMARY KEY (id, 机构);";
    let each = |change: &dyn Fn(&str) -> String| sql.lines().map(change).collect::<String>();
    let variants = [
        sql.replace('\n', " "),
        each(&|line| format!("   {line} \r\n")),
        format!(
            "db=> SELECT pg_get_tabledef('x');\n pg_get_tabledef\n-----\n{}(1 row)",
            each(&|it| format!(" {it}  +\n"))
        ),
        format!("-[ RECORD 1 ]---\npg_get_tabledef {}", each(&|line| format!("   | {line}  +\n"))),
        format!("\"pg_get_tabledef\"\n\"{}\"\n", sql.replace('"', "\"\"")),
        each(&|line| format!("db(# {line}\n")) + "CREATE TABLE\n",
    ];
    for text in variants {
        check(&text, &["dw.\"Pay\"(id bigint!, 机构 char(8)!) Hash { [id, 机构] } [[id, 机构]]"], &[]);
    }
}

#[test]
fn a_dump_gives_only_its_tables() {
    let dump = r"--
-- openGauss database dump; it's long
--
SET search_path = ods, public;
/* CREATE TABLE commented (a int);
CREATE TABLE commented (a int); */
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $body$
BEGIN PERFORM $$'$$;
CREATE TABLE in_function (a int);
END $body$;
CREATE OR REPLACE PROCEDURE p() AS DECLARE n int;
BEGIN
CREATE TABLE in_procedure (a int);
END;
/
DROP TABLE IF EXISTS t; CREATE UNLOGGED TABLE IF NOT EXISTS T (
    a NUMBER(10) CHECK (a IS NOT NULL), -- the owner's id
    b VARCHAR2(20 CHAR) DEFAULT '\', c NVARCHAR2(5) UNIQUE, d timestamp(0) without time zone, e int[], f float8,
    PARTIAL CLUSTER KEY (a), CONSTRAINT u UNIQUE (a, b) NOT ENFORCED
) DISTRIBUTE BY ROUNDROBIN
PARTITION BY RANGE (d) (PARTITION p1 VALUES LESS THAN ('2025-01-01'), PARTITION p2 VALUES LESS THAN (MAXVALUE));
ALTER TABLE ods.t OWNER TO etl;
COMMENT ON TABLE t IS E'it\'s
CREATE TABLE in_comment (a int);';
COPY t (a, b) FROM stdin;
1	O'Neil
CREATE TABLE in_data (a int);
\.
CREATE TABLE other.r (k serial PRIMARY KEY) DISTRIBUTE BY REPLICATION;
CREATE UNIQUE INDEX i ON t USING btree (d DESC) LOCAL (PARTITION a, PARTITION b) TABLESPACE pg_default;
CREATE UNIQUE INDEX some ON t (a) WHERE a > 0;
CREATE UNIQUE INDEX computed ON t (lower(b));
GRANT ALL ON TABLE t TO reader;";
    let t = "ods.t(a numeric(10,0), b varchar(20), c varchar(5), d timestamp, e ?, f ?) RoundRobin [[c], [a, b], [d]]";
    check(dump, &[t, "other.r(k int!) Replicated [[k]]"], &[]);
}

#[test]
fn sparks_tables_have_buckets_and_no_semicolon() {
    let sql = "CREATE TABLE spark_catalog.db.`Log` (\n  Uid BIGINT COMMENT 'the user\\'s, id',\n  tags MAP<STRING, \
        ARRAY<STRUCT<a: INT, b: DECIMAL(5,2)>>>,\n  `url` STRING)\nUSING parquet\nPARTITIONED BY (day DATE)\n\
        CLUSTERED BY (uid)\nSORTED BY (url)\nINTO 64 BUCKETS\nTBLPROPERTIES ('a' = 'b')";
    let table = "spark_catalog.db.log(uid bigint, tags ?, url text, day date) Hash { [uid], buckets: Some(64) } []";
    check(&format!("{sql}\nCREATE TABLE u (a INT)\nUSING orc"), &[table, "u(a int) Unknown []"], &[]);
    check(&format!("+---+\n|createtab_stmt|\n+---+\n|{}\\n|\n+---+", sql.replace('\n', "\\n")), &[table], &[]);
}

#[test]
fn what_is_not_read_is_named() {
    let (good, table) =
        ("CREATE TABLE g (a int) DISTRIBUTE BY RANGE (a) (SLICE s VALUES LESS THAN (9));\n", "g(a int) Unknown []");
    let cases = [
        ("CREATE TABLE bad (a int, b", "of bad"),
        ("CREATE TABLE bad (a int DEFAULT 'x", "of bad"),
        ("CREATE TABLE bad (a int) DISTRIBUTE BY HASH (a", "of bad"),
        ("CREATE TABLE bad (LIKE g INCLUDING ALL);", "table bad"),
        ("CREATE TABLE bad DISTRIBUTE BY HASH (a) AS SELECT 1 a;", "table bad"),
        ("ALTER TABLE g ALTER COLUMN a TYPE text;", "ALTER TABLE of g"),
        ("COMMENT ON TABLE g IS 'x;\nCREATE TABLE lost (a int);", "not closed"),
    ];
    for (statement, note) in cases {
        check(&format!("{good}{statement}"), &[table], &[note]);
        assert!(read(statement, &mut Vec::new()).is_err());
    }
    let deep = format!("{good}CREATE TABLE deep (a int DEFAULT {}", "(".repeat(100_000));
    check(&deep, &[table], &["of deep"]);
}

#[test]
fn a_text_may_hold_both_ddl_and_a_plan() {
    let file = |name: &str| {
        std::fs::read_to_string(format!("{}/../public/samples/nightly_{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let (plan, ddl) = (file("plan.txt"), file("ddl.sql"));
    let tables = read(&ddl, &mut Vec::new()).unwrap();
    assert_eq!((tables.len(), &*tables[2].name), (4, "dw.dim_customer"));
    assert_eq!(tables[2].unique_keys, [["customer_id"]]);
    for text in [format!("{plan}{ddl}"), format!("{ddl}{plan}")] {
        assert_eq!(read(&text, &mut Vec::new()).unwrap(), tables);
        assert_eq!(explain::read(&text, &mut Vec::new()), explain::read(&plan, &mut Vec::new()));
    }
    check(&format!("EXPLAIN PERFORMANCE\nCREATE TABLE made AS SELECT 1;\n{plan}"), &[], &["table made"]);
    let counts = "key,count\nCREATE TABLE,7\n\"CREATE TABLE t (a int, b int)\",2\nCreate table of contents,1\n";
    assert!(![&*plan, &*file("counts.csv"), counts].into_iter().any(is_known));
}
