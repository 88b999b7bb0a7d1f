//! What a release offered to programs. A line may be added to `tests/promised/names.txt`, and none may go.

use std::collections::BTreeSet;
use std::path::Path;

use drillboard_core::catalog::Lab;
use drillboard_core::scenario::Field;
use drillboard_tests::drillboard;

fn fields(table: &str, declared: &[Field]) -> Vec<String> {
    let each = |field: &Field| {
        let path = format!("{table}{}", field.key);
        [fields(&format!("{path}."), field.children()), vec![path]].concat()
    };
    declared.iter().flat_map(each).collect()
}

fn sources(folder: &Path) -> String {
    let read = |(_, path): (String, std::path::PathBuf)| {
        if path.is_dir() { sources(&path) } else { std::fs::read_to_string(path).unwrap() }
    };
    xtask::release::files(folder).unwrap().into_iter().map(read).collect()
}

fn offered() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let help = drillboard(&["--help"], "").out;
    let commands = help.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|command| *command != "help") {
        let help = drillboard(&[command, "--help"], "").out;
        let options =
            help.lines().filter(|line| line.trim_start().starts_with('-')).flat_map(|line| line.split([' ', ',']));
        names.extend(
            options
                .filter(|word| word.starts_with('-') && word.len() > 1)
                .map(|flag| format!("command {command} {flag}")),
        );
    }
    for lab in Lab::ALL {
        let figures = lab
            .figures()
            .iter()
            .chain(lab.planned_figures())
            .map(|figure| format!("figure {} {}", lab.kind(), figure.name));
        names.extend(figures.chain(fields(&format!("field {} ", lab.kind()), lab.fields())));
        // A code is promised by the manual's tables, for as long as the lab's source has it.
        let manual = std::fs::read_to_string(xtask::root().join(format!("docs/{}.md", lab.kind()))).unwrap()
            + "\n"
            + include_str!("../../../docs/slow-queries.md");
        let source = sources(&xtask::root().join("core/src/labs").join(lab.kind()))
            + include_str!("../../../core/src/report/goal.rs");
        let tables = manual.split("\n\n").filter(|block| block.starts_with("| Code |"));
        let rows = tables.flat_map(str::lines).filter_map(|row| row.split('|').nth(1));
        let codes = rows
            .flat_map(|cell| cell.split('`').skip(1).step_by(2))
            .filter(|code| source.contains(&format!("\"{code}\"")));
        names.extend(codes.map(|code| format!("finding {} {code}", lab.kind())));
    }
    let mut owner = "";
    for line in include_str!("../../../js/package/index.d.ts").lines().filter(|line| line.ends_with([';', '{'])) {
        owner = line.strip_prefix("export ").map_or(owner, |rest| rest.split([' ', '(']).nth(1).unwrap());
        names.insert(format!("javascript {owner}: {}", line.trim()));
    }
    names
}

#[test]
fn commands_flags_fields_figures_findings_and_the_javascript_api_stay() {
    let (path, offered) = (xtask::root().join("tests/promised/names.txt"), offered());
    let promised: BTreeSet<_> = std::fs::read_to_string(&path).unwrap().lines().map(String::from).collect();
    assert_eq!(promised.difference(&offered).collect::<Vec<_>>(), [""; 0], "these were promised, and are gone");
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        return std::fs::write(path, offered.iter().map(|name| format!("{name}\n")).collect::<String>()).unwrap();
    }
    assert_eq!(
        offered.difference(&promised).collect::<Vec<_>>(),
        [""; 0],
        "UPDATE_EXPECT=1 adds these to the promises"
    );
}
