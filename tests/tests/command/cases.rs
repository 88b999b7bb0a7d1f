//! The scenarios in `tests/cases`, whose comments state their right answers: a line `# run ARGUMENTS` (or `plan`), and
//! under it `#   FIGURE = VALUE [+- N[%]]`, `FIGURE <|> VALUE`, `[no] finding CODE`, `mentions TEXT`, `no mention TEXT`,
//! `exit N` or `says TEXT`. A line `# import FILES ARGUMENTS` imports into the scenario, or makes one if there is none.

use std::path::{Path, PathBuf};

use drillboard_tests::{Output, drillboard};
use serde_json::Value;

fn is_close(got: &Value, want: &Value, slack: &str) -> bool {
    if let Some((got, want)) = got.as_array().zip(want.as_array()) {
        return got.len() == want.len() && got.iter().zip(want).all(|(got, want)| is_close(got, want, slack));
    }
    let amount: f64 = slack.trim_end_matches('%').parse().unwrap();
    got.as_f64().zip(want.as_f64()).map_or(got == want, |(got, want)| {
        (got - want).abs() <= if slack.ends_with('%') { want * amount / 100.0 } else { amount }
    })
}

fn holds(check: &str, output: &Output) -> bool {
    let has_finding =
        |code| output.json()["findings"].as_array().unwrap().iter().any(|finding| finding["code"] == code);
    let figure = |name| output.json()["summary"].get(name).or(output.json().get(name)).unwrap().clone();
    match check.split(' ').collect::<Vec<_>>()[..] {
        ["exit", status] => output.status.to_string() == status,
        ["says", ref words @ ..] => output.err.contains(&words.join(" ")),
        ["mentions", ref words @ ..] => output.out.contains(&words.join(" ")),
        ["no", "mention", ref words @ ..] => !output.out.contains(&words.join(" ")),
        ["finding", code] => has_finding(code),
        ["no", "finding", code] => !has_finding(code),
        [name, "<", most] => figure(name).as_f64().unwrap() < most.parse().unwrap(),
        [name, ">", least] => figure(name).as_f64().unwrap() > least.parse().unwrap(),
        [name, "=", ref rest @ ..] => {
            let rest = rest.join(" ");
            let (want, slack) = rest.split_once(" +- ").unwrap_or((&rest, "0.01%"));
            is_close(&figure(name), &want.parse().unwrap(), slack)
        }
        _ => panic!("unknown check: {check}"),
    }
}

/// The scenario after the import.
fn import(case: &Path, words: &[String], scenario: &str) -> String {
    let mut arguments = Vec::new();
    for word in words {
        let file = if word.contains("swim") { xtask::swim_log() } else { case.parent().unwrap().join(word) };
        arguments.push(if file.is_file() { file.to_str().unwrap().to_owned() } else { word.clone() });
    }
    let into = ["--into", "-"].into_iter().filter(|_| scenario.contains("format = "));
    let output = drillboard(&arguments.iter().map(String::as_str).chain(into).collect::<Vec<_>>(), scenario);
    assert_eq!(output.status, 0, "{case:?}: {}", output.err);
    output.out
}

/// Checks one case, and counts its runs.
fn check_case(case: &Path) -> usize {
    let text = std::fs::read_to_string(case).unwrap();
    let (mut scenario, mut lines, mut runs) = (text.clone(), text.lines(), 0);
    while let Some(line) = lines.next() {
        let Some(words) = line.strip_prefix("# ").and_then(shlex::split) else { continue };
        match words.first().map(String::as_str) {
            Some("import") => scenario = import(case, &words, &scenario),
            Some("run" | "plan") => {
                let arguments: Vec<_> = words.iter().map(String::as_str).chain(["-", "--json"]).collect();
                let output = drillboard(&arguments, &scenario);
                let mut checks: Vec<_> = lines.clone().map_while(|line| line.strip_prefix("#   ")).collect();
                checks.extend(checks.iter().all(|check| !check.starts_with("exit ")).then_some("exit 0"));
                for check in checks {
                    assert!(holds(check, &output), "{case:?}\n{line}: {check}\n{}{}", output.err, output.out);
                }
                runs += 1;
            }
            _ => {}
        }
    }
    runs
}

/// Counts the runs of the cases that need the SWIM trace, or of the others.
fn check_cases(needs_swim: bool) -> usize {
    let folders = ["replication", "site", "join", "recovery", "faults", "system"]
        .map(|name| xtask::root().join("tests/cases").join(name));
    let paths = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let is_wanted =
        |path: &PathBuf| path.is_file() && std::fs::read_to_string(path).unwrap().contains("swim") == needs_swim;
    paths.filter(is_wanted).map(|path| check_case(&path)).sum()
}

#[test]
fn every_case_gives_its_stated_answers() {
    let runs = check_cases(false);
    assert!(runs >= 120, "only {runs} runs were found");
}

#[test]
#[ignore = "needs the SWIM trace"]
fn the_cases_on_a_real_trace_give_their_stated_answers() {
    assert!(check_cases(true) > 0);
}
