//! Runs the guides and the README. In a console block, each line after `$ ` is a command, and the lines under it must appear in
//! what it prints, in order. `…` stands for anything.

use std::process::Command;

#[test]
fn the_guides_print_what_the_manual_says() {
    let pages = xtask::release::files(&xtask::root().join("docs")).unwrap();
    let guides = pages.iter().filter(|(name, _)| name.starts_with("guide-") || name == "start.md");
    let paths = guides.map(|(_, path)| path.clone()).chain([xtask::root().join("README.md")]);
    let manual: String = paths.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let folder = tempfile::tempdir().unwrap();
    for sample in xtask::root().join("public/samples").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(sample.path(), folder.path().join(sample.file_name())).unwrap();
    }
    let path = format!("{}:{}", xtask::drillboard("debug").parent().unwrap().display(), std::env::var("PATH").unwrap());
    let blocks = manual.split("```console").skip(1).map(|block| block.split("```").next().unwrap().replace("\\\n", ""));
    let steps: Vec<String> =
        blocks.flat_map(|block| block.split("\n$ ").skip(1).map(Into::into).collect::<Vec<_>>()).collect();
    assert!(steps.len() >= 12);
    for step in steps {
        let (command, expected) = step.split_once('\n').unwrap_or((&step, ""));
        let output = Command::new("sh").args(["-c", command]).current_dir(&folder).env("PATH", &path).output().unwrap();
        let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{command}\n{printed}");
        expected.split(['\n', '…']).map(str::trim).fold(printed.as_str(), |rest, words| {
            rest.split_once(words).unwrap_or_else(|| panic!("{command}\ndid not print: {words}\n{printed}")).1
        });
    }
}
