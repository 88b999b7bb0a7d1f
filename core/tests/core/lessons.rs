//! Lessons are played through, and broken ones are refused at their line.

use drillboard_core::base::Job;
use drillboard_core::catalog::Lab;
use drillboard_core::catalog::lesson::{Exercise, Handout, Lesson};
use drillboard_core::lab::Example;
use drillboard_core::{Document, Lang, Problem, run};

fn rehearse(file: &str) -> Result<Lesson, Problem> {
    Lesson::rehearse(file).finish(drop)?.flawless()
}

fn built_in() -> Vec<Lesson> {
    Lesson::BUILT_IN
        .iter()
        .map(|(name, file)| rehearse(file).unwrap_or_else(|problem| panic!("{name}: {problem}")))
        .collect()
}

#[test]
fn each_start_misses_each_solution_passes_and_no_tempting_mistake_does() {
    let lessons = built_in();
    let path = lessons.iter().filter(|lesson| !lesson.heading.is_optional);
    assert_eq!(path.map(|lesson| lesson.heading.minutes).sum::<u64>(), 90);
    for lesson in lessons {
        let mut repairs = 0;
        for step in &lesson.steps {
            let Exercise::Fix(repair) = &step.exercise else { continue };
            let (start, mistake) = (Document::new(&step.scenario), &repair.mistake.as_ref().unwrap().0);
            for (changes, passes, is_trap) in
                [(&Vec::new(), false, false), (&repair.solution, true, false), (mistake, false, true)]
            {
                let document = start.changed(changes).unwrap();
                let (report, root) = (run(&document).unwrap(), document.parse().unwrap());
                let ticks = repair.goals.iter().all(|goal| goal.holds(report.overview()));
                let trap = repair.trap(&step.panel.controls, &root).is_some();
                assert_eq!(
                    (report.goals_hold(), ticks, trap),
                    (passes, passes, is_trap),
                    "{:?} {changes:?}",
                    step.title
                );
            }
            repairs += 1;
        }
        assert!(repairs > 0 || lesson.heading.lab.is_none(), "{:?}", lesson.heading.title);
    }
}

#[test]
fn only_removing_the_padding_cures_the_empty_columns() {
    let step = rehearse(Lesson::built_in("empty-columns").unwrap()).unwrap().steps.remove(2);
    let mut combinations: Vec<Vec<String>> = vec![Vec::new()];
    for control in &step.panel.controls {
        // A control with no options is a checkbox.
        let offered: Vec<&str> = control.options.iter().map(|option| option.0.as_str()).collect();
        let values = if offered.is_empty() { vec!["true", "false"] } else { offered };
        combinations = combinations
            .iter()
            .flat_map(|before| values.iter().map(move |value| [before.clone(), vec![value.to_string()]].concat()))
            .collect();
    }
    assert_eq!(combinations.len(), 2 * 2 * 2 * 3);

    let start = Document::new(&step.scenario);
    combinations.retain(|values| {
        let settings = step.panel.controls.iter().zip(values);
        let changes: Vec<_> = settings.map(|(control, value)| control.patch(value)).collect();
        run(&start.changed(&changes).unwrap()).unwrap().goals_hold()
    });
    // The values are string_hash_compatible, skew_option, and the types of branches.code and accounts.branch. Another
    // hash misplaces stored branches, no skew handling overloads a node, and a char of 8 or 10 pads the hot key.
    let cures: Vec<String> = combinations.iter().map(|values| values.join(" ")).collect();
    assert_eq!(cures, ["true normal varchar(6) varchar(8)", "true normal varchar(8) varchar(8)"]);
}

#[test]
fn the_answers_are_what_arithmetic_gives() {
    #[rustfmt::skip]
    let expected = [
        "90 min",   // A write waits 60 min for the next copy, which takes 30.
        "700000",   // 600,000 + 400,000 / 4.
        "500",      // 10 calls per second, with 1 attempt each for 20 s, and 3 each for 10 s.
        "10 TB",    // Ten copies of 1 TB.
        "22.2 h",   // 108 copies of 800 s fit in a day, and the next is of minute 108.
        "60 TB",    // Three scans send 10 TB each way.
        "16 h",     // The write of 02:59 waits for 12 TB at 1.5 Gbit/s, which starts at 01:00 or 01:30.
        "3.69",     // (40 + 64 / 8) / (104 / 8).
        "41000000", // 40 + 64 / 64 million.
        "56000",    // Seven eighths of 64,000.
        "16.7%",    // 15 s of 90.
        "800",      // 100 per second for 3 + 5 s.
        "300",      // 100 per second for 3 s.
        "1500",     // 100 per second from 10 s to 25 s.
        "39 min",   // 15 min of failover steps, 4 to start the ledger, and 20 for the warehouse that needs it.
        "162 min",  // The join's 160 min × (720 + 660 / 16) / (720 + 660 / 8) million rows, and half of the other 20.
        "185",      // 3.97 + 2.19 requests per second need pricing, for 30 s.
    ];
    let steps = built_in().into_iter().flat_map(|lesson| lesson.steps);
    let predictions: Vec<_> =
        steps.filter_map(|step| if let Exercise::Predict(it) = step.exercise { Some(it) } else { None }).collect();
    assert_eq!(predictions.len(), expected.len());
    for (prediction, guess) in predictions.iter().zip(expected) {
        let is_near = |guess: &str| prediction.judge(guess).unwrap().is_right;
        assert!(is_near(guess), "{guess} is not {:?}", prediction.answer());
        assert!(
            prediction.choices.is_empty() || prediction.choices.iter().filter(|choice| is_near(&choice.0)).count() == 1
        );
    }
}

#[test]
fn the_built_in_lessons_are_whole_in_both_languages() {
    for step in built_in().iter().flat_map(|lesson| &lesson.steps) {
        for words in [&step.title, &step.text].into_iter().chain(&step.reason).chain(&step.hints).chain(&step.notes) {
            assert!(words.get(Lang::Zh).contains(|c| ('一'..='龥').contains(&c)), "{words:?}");
            assert!(!words.get(Lang::En).contains(['{', '。']) && !words.get(Lang::Zh).contains('{'), "{words:?}");
        }
    }
}

const OWN: &str = r#"format = 1
kind = "lesson"
title = "Mine"
scenario = '''
format = 1
kind = "replication"
link.bandwidth = "1 GB/s"
goal.rpo = "10 min"
project = [{ name = "p", enable_event = true, table = [{ name = "t", size = "1 TB", writes.at = 0 }] }]
'''

[[step]]
title = "Faster"
text = "It is **{rpo_max_s}**."
reason = "Now {solution.rpo_max_s}."
control = [{ path = "link.bandwidth" }]
show = ["rpo"]
fix.solution = ["link.bandwidth=2 GB/s"]
fix.mistake = ["link.bandwidth=1.5 GB/s"]
"#;

#[test]
fn figures_come_from_the_runs_however_the_file_is_saved() {
    for file in [OWN.into(), format!("\u{feff}{}", OWN.replace('\n', "\r\n"))] {
        let step = rehearse(&Document::from_bytes(file.as_bytes()).unwrap().to_file()).unwrap().steps.remove(0);
        // 1 TB takes 1000 s, and then 500.
        assert_eq!(
            step.text.runs(Lang::En).collect::<Vec<_>>(),
            [("It is ", false), ("16 min 40 s", true), (".", false)]
        );
        assert_eq!(step.reason.unwrap().get(Lang::En), "Now 8 min 20 s.");
    }
}

#[test]
fn a_broken_lesson_gets_its_line_and_a_hint() {
    let causes = "cause = [{ text = 'a', reply = 'b' }]";
    let fix = &OWN[OWN.find("fix.solution").unwrap()..];
    for (good, bad, line, words) in [
        ("title = \"Faster\"", "title = \"Faster", 13, "straight quotes"),
        ("format = 1\nkind = \"lesson\"", "format = 2\nkind = \"lesson\"", 1, "newer Drillboard"),
        ("kind = \"lesson\"", "kind = \"lessons\"", 2, "kind = \"lesson\""),
        ("reason =", "reasons =", 15, "Did you mean “reason”?"),
        ("title = \"Faster\"", "title.cn = \"快\"", 13, "Choose from: en, zh"),
        ("\"1 GB/s\"", "\"1 GB\"", 7, "scenario.link.bandwidth"),
        ("goal.rpo = ", "goal.rpo ", 8, "not valid TOML"),
        ("{rpo_max_s}", "{rpo_max}", 14, "Did you mean “rpo_max_s”?"),
        ("{solution.", "{solved.", 15, "{solution.FIGURE}"),
        ("path = \"link.bandwidth", "path = \"link.bandwith", 16, "Did you mean “bandwidth”?"),
        ("path = \"link.bandwidth", "path = \"link", 16, "not one value"),
        ("[\"rpo\"]", "[\"backlogs\"]", 17, "Did you mean “backlog”?"),
        ("=2 GB/s", "=1.2 GB/s", 18, "The solution misses the goal."),
        ("bandwidth=2 GB/s", "cap=2 GB/s", 18, "Its controls are: link.bandwidth."),
        ("=1.5 GB/s", "=3 GB/s", 19, "The mistake meets the goal."),
        ("10 min", "1 h", 18, "before anything is changed"),
        ("goal.rpo = \"10 min\"", "", 18, "Give the scenario a [goal]"),
        ("\n'''\n\n", "\n\n", 4, "never closed"),
        ("path = \"link.bandwidth", "path = \"goal.rpo", 16, "cannot be a control"),
        ("[\"link.bandwidth=1.5 GB/s\"]", "[]", 19, "no changes"),
        (fix, "predict = { figure = 'rpo_max_s', choices = ['1s', '1d'] }", 18, "The answer is 16 min 40 s."),
        (fix, "", 12, "exactly one exercise"),
        (fix, causes, 18, "right = true"),
    ] {
        let file = OWN.replacen(good, bad, 1);
        // A prediction has no solution for its text to quote.
        let file = if bad.starts_with("predict") { file.replace("{solution.", "{") } else { file };
        let problem = rehearse(&file).unwrap_err();
        assert!(
            problem.line() == Some(line) && problem.hint.is_some() && problem.to_string().contains(words),
            "{bad}: {problem}"
        );
    }
}

#[test]
fn an_error_counts_steps_from_one() {
    let second = OWN[OWN.find("[[step]]").unwrap()..].replace("link.bandwidth\" }", "link.bandwith\" }");
    let problem = rehearse(&format!("{OWN}{second}")).unwrap_err().to_string();
    assert!(problem.starts_with("Line 24: In step 2, control 1, path: "), "{problem}");
}

#[test]
fn a_step_keeps_its_paragraphs_and_lists() {
    let text = "text = '''\nOne\nline.\n\nTwo:\n- **a**\n  and more\n- b\n\n1. 第一\n   条\n'''";
    let lessons = [(rehearse(&OWN.replace("text = \"It is **{rpo_max_s}**.\"", text)).unwrap(), None)];
    let expected =
        "<p>One line.</p><p>Two:</p><ul><li><b>a</b> and more</li><li>b</li></ul><ol start=\"1\"><li>第一条</li></ol>";
    let sheet = Handout::Sheet.html(&lessons, Lang::En);
    assert!(sheet.contains(expected), "{sheet}");
}

#[test]
fn a_number_that_ends_a_sentence_starts_no_list() {
    let text = "text = '''\n{writes}. The link is\n8. That is all.\n'''";
    let lessons = [(rehearse(&OWN.replace("text = \"It is **{rpo_max_s}**.\"", text)).unwrap(), None)];
    assert!(Handout::Sheet.html(&lessons, Lang::En).contains("1. The link is 8. That is all.</p>"));
}

#[test]
fn a_lesson_still_opens_when_its_runs_contradict_a_step() {
    // 1 TB takes 13 min 53 s at 1.2 GB/s and 5 min 33 s at 3 GB/s, against a goal of 10 min.
    for (good, bad, words) in [("=2 GB/s", "=1.2 GB/s", "misses"), ("=1.5 GB/s", "=3 GB/s", "mistake meets")] {
        let step = Lesson::rehearse(&OWN.replacen(good, bad, 1)).finish(drop).unwrap().steps.remove(0);
        assert!(step.flaw.unwrap().to_string().contains(words));
        let Exercise::Fix(repair) = step.exercise else { panic!("the step is a fix") };
        assert_eq!(repair.mistake.is_some(), words == "misses", "a mistake that passes is no trap");
    }
}

#[test]
fn a_handout_holds_text_as_text_and_the_sheet_has_no_answers() {
    let file = OWN.replace("Mine", "<script>x</script>").replace("It is", "<img src=x> {a b}");
    let lessons = [(rehearse(&file).unwrap(), None)];
    let [guide, sheet] = [Handout::Guide, Handout::Sheet].map(|handout| handout.html(&lessons, Lang::En));
    assert!(guide.contains("&lt;img src=x&gt; {a b}") && !guide.contains("<script") && !sheet.contains("<img"));
    assert!(guide.contains("2 GB/s") && !sheet.contains("2 GB/s") && !sheet.contains("8 min 20 s"));
}

#[test]
fn the_gallery_has_each_example_once() {
    let questions = Lab::ALL.into_iter().flat_map(Lab::topics);
    let mut shown: Vec<_> = questions.flat_map(|question| question.examples()).map(|example| example.name).collect();
    let mut all: Vec<_> = Example::all().map(|example| example.name).collect();
    shown.sort_unstable();
    all.sort_unstable();
    assert_eq!(shown, all);
}

#[test]
fn a_guess_may_have_full_width_digits_and_say_what_it_counts() {
    let file = Lesson::built_in("switchover").unwrap();
    let Exercise::Predict(prediction) = rehearse(file).unwrap().steps.remove(0).exercise else { unreachable!() };
    for guess in ["800条", "８００", "８００ 条", "800 writes"] {
        assert_eq!(prediction.judge(guess), prediction.judge("800"), "{guess}");
    }
}
