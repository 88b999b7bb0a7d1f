//! Every command, argument and flag has help in English and in Chinese.

use drillboard_tests::drillboard;

fn has_chinese(text: &str) -> bool {
    text.chars().any(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
}

fn help(command: &[&str], flags: &[&str]) -> String {
    let output = drillboard(&[command, flags].concat(), "");
    assert_eq!(output.status, 0, "{command:?} {flags:?}: {}", output.err);
    output.out
}

/// Each command, argument or flag in a short help, with its description but not the notes on its values.
fn entries(help: &str) -> Vec<(&str, &str)> {
    let lines = help.lines().filter(|line| line.starts_with("  ")).map(str::trim);
    let entries = lines.map(|line| line.split_once("  ").unwrap_or((line, "")));
    entries.map(|(name, words)| (name, words.split('[').next().unwrap().trim())).collect()
}

fn check_both_languages(command: &[&str]) {
    let (english, chinese) = (help(command, &["-h"]), help(command, &["-h", "--lang", "zh"]));
    assert_eq!(entries(&english).len(), entries(&chinese).len(), "{english}\n{chinese}");
    for ((name, en), (name_zh, zh)) in entries(&english).into_iter().zip(entries(&chinese)) {
        assert_eq!(name, name_zh, "{command:?}");
        assert!(!en.is_empty(), "{command:?} {name} has no help in English");
        assert!(has_chinese(zh), "{command:?} {name} has no help in Chinese");
    }

    let (english, chinese) = (help(command, &["--help"]), help(command, &["--help", "--lang", "zh"]));
    assert!(!has_chinese(&english), "{english}");
    assert!(!chinese.contains("[default") && !chinese.contains("[possible values"), "{chinese}");
    // In a long help, an argument or a flag is named on a line of its own.
    for line in chinese.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['-', '<', '['])) {
        assert!(has_chinese(line), "{command:?} has this only in English: {line}");
    }
}

#[test]
fn every_command_and_flag_has_help_in_both_languages() {
    check_both_languages(&[]);
    let top = help(&[], &["-h"]);
    let names = entries(&top).into_iter().map(|(name, _)| name);
    let commands: Vec<&str> = names.filter(|name| !name.starts_with('-') && *name != "help").collect();
    assert!(commands.contains(&"run") && commands.contains(&"link"), "{top}");
    for command in commands {
        check_both_languages(&[command]);
    }
}

#[test]
fn the_language_of_help_may_be_given_anywhere() {
    let chinese = help(&["plan"], &["--help", "--lang", "zh"]);
    assert!(chinese.contains("用法: drillboard plan"), "{chinese}");
    assert_eq!(help(&["plan"], &["--lang=zh", "--help"]), chinese);
    assert_eq!(help(&[], &["--lang", "zh", "plan", "--help"]), chinese);
    assert_eq!(help(&[], &["--lang", "zh", "help", "plan"]), chinese);
}
