//! The scenarios in `tests/cases`, whose comments state their right answers: a line `# run ARGUMENTS`, and under it
//! `#   FIGURE = VALUE [+- N%]`, `[no] finding CODE`, `exit N` or `says TEXT`.

use drillboard_tests::{Output, drillboard, swim_log};
use serde_json::Value;

fn holds(check: &str, output: &Output) -> bool {
    let has_finding =
        |code| output.json()["findings"].as_array().unwrap().iter().any(|finding| finding["code"] == code);
    match check.split(' ').collect::<Vec<_>>()[..] {
        ["exit", status] => output.status.to_string() == status,
        ["says", text] => output.err.contains(text),
        ["finding", code] => has_finding(code),
        ["no", "finding", code] => !has_finding(code),
        [figure, "=", want, ref slack @ ..] => {
            let (got, want) = (&output.json()["summary"][figure], want.parse::<Value>().unwrap());
            let percent: f64 = slack.last().map_or(0.01, |slack| slack.strip_suffix('%').unwrap().parse().unwrap());
            got.as_f64()
                .zip(want.as_f64())
                .map_or(*got == want, |(got, want)| (got - want).abs() <= want * percent / 100.0)
        }
        _ => panic!("unknown check: {check}"),
    }
}

#[test]
fn every_case_gives_its_stated_answers() {
    let mut runs = 0;
    for entry in std::fs::read_dir(xtask::root().join("tests/cases/replication")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let mut scenario = text.clone();
        if text.contains("\n# import ") {
            let (Some(log), file) = (swim_log(), tempfile::NamedTempFile::new().unwrap()) else { continue };
            std::fs::write(&file, log).unwrap();
            scenario = drillboard(&["import", file.path().to_str().unwrap(), "--into", "-"], &text).out;
        }
        for step in text.split("\n# run").skip(1) {
            let mut lines = step.lines();
            let arguments = shlex::split(&format!("run - --json {}", lines.next().unwrap())).unwrap();
            let output = drillboard(&arguments.iter().map(String::as_str).collect::<Vec<_>>(), &scenario);
            let mut checks: Vec<_> = lines.map_while(|line| line.strip_prefix("#   ")).collect();
            checks.extend(checks.iter().all(|check| !check.starts_with("exit ")).then_some("exit 0"));
            for check in checks {
                assert!(
                    holds(check, &output),
                    "{}\n{arguments:?}: {check}\n{}{}",
                    text.lines().next().unwrap(),
                    output.err,
                    output.out
                );
            }
            runs += 1;
        }
    }
    assert!(runs >= 25, "only {runs} runs were found");
}
