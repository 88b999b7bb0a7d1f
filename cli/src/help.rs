//! `--help` in both languages.

use std::sync::LazyLock;

use clap::{Arg, Command, Parser};
use drillboard_core::Lang;
use drillboard_core::base::Text;

/// Help is written before the arguments are parsed, and clap stops at `--help`, so `--lang` is looked up first.
static LANG: LazyLock<Lang> = LazyLock::new(|| {
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let words: Vec<String> = words.take_while(|word| word.as_str() != "--").collect();
    let is_chinese = words.windows(2).any(|pair| (pair[0] == "--lang" && pair[1] == "zh") || pair[1] == "--lang=zh");
    if is_chinese { Lang::Zh } else { Lang::En }
});

/// A help text, in the language that was asked for.
pub fn tr(en: &'static str, zh: &'static str) -> &'static str {
    Text(en, zh).get(*LANG)
}

/// Reads the arguments, or prints help or an error and exits.
pub fn parse<A: Parser>() -> A {
    let mut command = A::command().mut_subcommands(lead_with_summary);
    if *LANG == Lang::Zh {
        // Building adds clap's own `help`, `--help` and `--version`, so that they can be translated too.
        command.build();
        command = command_in_chinese(command);
    }
    A::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

/// A command's `long_about` is declared without its `about`, and is shown after it.
fn lead_with_summary(command: Command) -> Command {
    let both = command.get_about().zip(command.get_long_about());
    let Some(whole) = both.map(|(summary, details)| format!("{summary}\n\n{details}")) else { return command };
    command.long_about(whole)
}

/// Replaces the words that clap supplies, which it has only in English.
fn command_in_chinese(mut command: Command) -> Command {
    if command.get_name() == "help" {
        command = command.about("显示本帮助，或指定命令的帮助");
    }
    let style = *command.get_styles().get_usage();
    let template = format!("{{about-with-newline}}\n{style}用法:{style:#} {{usage}}\n\n{{all-args}}{{after-help}}");
    command
        .help_template(template)
        .subcommand_help_heading("命令")
        .mut_args(argument_in_chinese)
        .mut_subcommands(command_in_chinese)
}

fn argument_in_chinese(mut argument: Arg) -> Arg {
    if argument.get_help_heading().is_none() {
        let heading = if argument.is_positional() { "参数" } else { "选项" };
        argument = argument.help_heading(heading);
    }
    let id = argument.get_id().to_string();
    match id.as_str() {
        "help" if argument.get_long_help().is_some() => {
            argument.help("显示帮助（用 --help 查看详细说明）").long_help("显示帮助（用 -h 查看摘要）")
        }
        "help" => argument.help("显示帮助"),
        "version" => argument.help("显示版本"),
        _ if argument.get_action().takes_values() => values_in_chinese(argument),
        _ => argument,
    }
}

/// Writes the default and the possible values into the help, in place of clap's notes about them.
fn values_in_chinese(argument: Arg) -> Arg {
    let mut help = argument.get_help().map(|help| help.to_string()).unwrap_or_default();
    if let Some(default) = argument.get_default_values().first() {
        help = format!("{help} [默认值：{}]", default.to_string_lossy());
    }
    let choices: Vec<String> = argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    if !choices.is_empty() {
        help = format!("{help} [可选值：{}]", choices.join("、"));
    }
    argument.help(help).hide_default_value(true).hide_possible_values(true)
}
