//! The built command.

mod cases;
mod everywhere;
mod explore;
mod help;
mod manual;
mod promises;
mod workbooks;

use drillboard_tests::{drillboard, example, example_names};

#[test]
fn examples_are_the_files_in_public() {
    for name in example_names() {
        assert_eq!(
            example(&name),
            std::fs::read_to_string(xtask::root().join(format!("core/data/examples/{name}.toml"))).unwrap()
        );
    }
    let unknown = drillboard(&["examples", "ten-insert"], "");
    assert_eq!((unknown.status, unknown.err.contains("Did you mean “ten-inserts”?")), (2, true));
}

#[test]
fn the_status_follows_goals_and_not_findings() {
    let run = |change| drillboard(&["run", "-", "--set", change, "--lang", "zh"], &example("ten-inserts"));
    assert_eq!([run("goal.rpo=3h").status, run("goal.rpo=2h").status, run("goal.rpo=soon").status], [0, 1, 2]);
    assert!(run("goal.rpo=2h").out.starts_with("[未达标] 机房故障可能丢失 2 小时 12 分钟的数据"));
}

#[test]
fn a_mistake_is_placed_in_the_file_as_written_or_in_the_flag() {
    let file = example("ten-inserts").replace("\"1 TB\"", "\"1 TV\"");
    let line = 1 + file.lines().position(|line| line.contains("1 TV")).unwrap();
    let in_file = drillboard(&["run", "-", "--set", "link.cap=1 Gbps"], &file);
    assert!(
        in_file
            .err
            .starts_with(&format!("error: stdin: Line {line}, project.sales.table.orders.size: “1 TV” is not a size.")),
        "{}",
        in_file.err
    );
    let in_flag = drillboard(&["run", "-", "--set", "project.0.instance_count=0"], &file.replace("TV", "TB"));
    assert_eq!(in_flag.err, "error: --set: project.sales.instance_count: It must be at least 1.\n");
    assert_eq!((in_flag.status, in_flag.out.as_str()), (2, ""));
    assert!(drillboard(&["run", "no-such-file.toml"], "").err.starts_with("error: Cannot read no-such-file.toml"));
}

#[test]
fn a_printed_fix_can_be_pasted_into_a_shell() {
    let file = example("ten-inserts").replace("\"sales\"", "\"it's $(x) a.b\"");
    let printed = drillboard(&["run", "-"], &file).out;
    let flags = printed.split("To scan every 6 h: ").nth(1).unwrap().lines().next().unwrap();
    let arguments = shlex::split(&format!("run - --json {flags}")).unwrap();
    assert_eq!(
        drillboard(&arguments.iter().map(String::as_str).collect::<Vec<_>>(), &file).json()["summary"]["copies"],
        1
    );
}

#[test]
fn a_log_alone_becomes_a_scenario_that_runs() {
    let imported =
        drillboard(&["import", "-", "--set", "project.0.enable_event=true"], "time,table,bytes\n0,t,1 TB\n,,\n");
    assert!(
        imported.err.starts_with("Used 1 row and skipped 1.") && imported.err.contains("placeholder"),
        "{}",
        imported.err
    );
    let report = drillboard(&["run", "-", "--json", "--fail-at", "00:10"], &imported.out).json();
    assert_eq!((&report["summary"]["rpo_max_s"], &report["failure"]["rpo_s"]), (&800.0.into(), &600.0.into()));
}

#[test]
fn the_worksheet_comes_in_three_formats_and_a_story_by_number() {
    let file = example("app-crash");
    let fma = |format| drillboard(&["fma", "-", "--format", format], &file);
    let ranks = fma("json").json()["rows"].as_array().unwrap().last().unwrap()["rank"].as_u64().unwrap() as usize;
    assert_eq!(fma("csv").out.lines().count(), ranks + 1);
    let markdown = fma("markdown").out;
    assert_eq!(markdown.split("## Every failure").nth(1).unwrap().matches("\n| ").count(), ranks + 2);
    assert_eq!(drillboard(&["fma", "-", "--threads", "3"], &file).out, markdown);
    assert_eq!(drillboard(&["fma", "-"], &example("hot-key")).status, 2);

    let failed = drillboard(&["run", "-", "--json"], &file).json()["example_requests"]["failed"][0].to_string();
    assert!(drillboard(&["run", "-", "--request", &failed], &file).out.contains("The user is told of a failure"));
    assert!(drillboard(&["run", "-", "--request", "0"], &file).err.contains("numbered from 1"));
}

#[test]
fn outages_are_listed_in_the_text_and_in_the_report() {
    let file = example("cache-read");
    let text = drillboard(&["run", "-"], &file).out;
    let rows = text.lines().skip_while(|line| *line != "Outages").skip(2).take(2);
    let rows: Vec<_> = rows.map(|row| row.split_whitespace().take(7).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows, ["users 10 s 20 s 10 s", "users 30 s 40 s 10 s"]);
    assert!(drillboard(&["report", "-"], &file).out.contains("<h3>Outages</h3>"));
}

#[test]
fn a_closed_pipe_and_an_output_that_cannot_be_written_are_no_panic() {
    let file = xtask::root().join("core/data/examples/ten-inserts.toml");
    let attempt = |arguments: &[&str], output: std::process::Stdio| {
        let mut command = std::process::Command::new(xtask::drillboard("debug"));
        let output = command.args(arguments).arg(&file).stdout(output).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    for command in [&["run", "--json"][..], &["report"], &["sweep", "--vary=seed=1,2"]] {
        assert_eq!(attempt(command, std::io::pipe().unwrap().1.into()), (Some(0), String::new()));
        // Rust ignores writes to a descriptor that is open for reading, so the refusal comes from a full device.
        let Ok(full) = std::fs::OpenOptions::new().write(true).open("/dev/full") else { continue };
        let (status, said) = attempt(command, full.into());
        assert!(status == Some(2) && said.starts_with("error: Cannot write the output"), "{said}");
    }
    let (status, said) = attempt(&["report", "-o", "."], std::process::Stdio::null());
    assert!(status == Some(2) && said.starts_with("error: Cannot write ."), "{said}");
}
