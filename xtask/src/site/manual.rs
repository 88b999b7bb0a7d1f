//! `docs/` as pieces of HTML for the page, in both languages. Its contents are the READMEs' tables.
//!
//! A Chinese heading has the anchor of its English twin, so one address serves both languages.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};
use xshell::Shell;
use xtask::{release, root};

/// These are for developers, and in English only.
const NOT_IN_THE_MANUAL: [&str; 2] = ["architecture", "development"];

struct Edition {
    folder: &'static str,
    readme: &'static str,
    title: &'static str,
    ending: &'static str,
}

const EDITIONS: [Edition; 2] = [
    Edition { folder: "docs", readme: "README.md", title: "Manual", ending: "html" },
    Edition { folder: "docs/zh", readme: "README.zh.md", title: "手册", ending: "zh.html" },
];

impl Edition {
    /// Each page's name and text.
    fn pages(&self) -> Result<Vec<(String, String)>> {
        let readme = std::fs::read_to_string(root().join(self.readme))?;
        let contents = readme.split_once(&format!("## {}\n", self.title)).context("a README has no contents")?.1;
        let contents = contents.split("\n## ").next().unwrap_or_default().replace("### ", "## ");
        let mut pages = vec![("contents".to_owned(), format!("# {}\n{contents}", self.title))];
        for (name, path) in release::files(&root().join(self.folder))? {
            if let Some(name) = name.strip_suffix(".md").filter(|name| !NOT_IN_THE_MANUAL.contains(name)) {
                pages.push((name.into(), std::fs::read_to_string(path)?));
            }
        }
        Ok(pages)
    }
}

pub fn write(shell: &Shell, assets: &Path) -> Result<()> {
    for (name, path) in release::files(&root().join("public/samples"))? {
        shell.copy_file(path, assets.join(name))?;
    }
    rendered()?.into_iter().try_for_each(|(name, page)| Ok(shell.write_file(assets.join(name), page)?))
}

/// Each file's name and HTML. A broken link is an error.
fn rendered() -> Result<Vec<(String, String)>> {
    let english: HashMap<_, _> = EDITIONS[0].pages()?.into_iter().map(|(name, text)| (name, headings(&text))).collect();
    let mut files = Vec::new();
    for edition in &EDITIONS {
        let (pages, mut places) = (edition.pages()?, HashMap::new());
        for (name, text) in &pages {
            places.insert(name.clone(), name.clone());
            let twins = english.get(name).with_context(|| format!("{name} has no English page"))?;
            for ((_, own), (_, twin)) in headings(text).iter().zip(twins) {
                places.entry(format!("{name}/{own}")).or_insert_with(|| format!("{name}/{twin}"));
            }
        }
        for (name, text) in &pages {
            let page = Page { edition, name, anchors: &english[name], places: &places };
            let html = page.render(text).with_context(|| format!("in {}/{name}.md", edition.folder))?;
            files.push((format!("manual-{name}.{}", edition.ending), html));
        }
    }
    Ok(files)
}

struct Page<'a> {
    edition: &'a Edition,
    name: &'a str,
    anchors: &'a [(HeadingLevel, String)],
    /// From `PAGE` or `PAGE/HEADING` in this edition, to the same in English.
    places: &'a HashMap<String, String>,
}

impl Page<'_> {
    fn render(&self, text: &str) -> Result<String> {
        let (mut events, mut anchors) = (parse(text), self.anchors.iter());
        for event in &mut events {
            match event {
                Event::Start(Tag::Heading { id, .. }) => {
                    *id = anchors.next().map(|(_, anchor)| format!("manual-{anchor}").into());
                }
                Event::Start(Tag::Link { dest_url, .. }) if !dest_url.contains("://") => {
                    *event = Event::InlineHtml(self.link(dest_url)?.into());
                }
                Event::Start(Tag::Image { dest_url, .. }) => {
                    let path = root().join(self.edition.folder).join(&**dest_url);
                    // A new screenshot is taken of the built site, so the build must not need it.
                    let image = std::fs::read(path).unwrap_or_default();
                    *dest_url = format!("data:image/webp;base64,{}", BASE64_STANDARD.encode(image)).into();
                }
                Event::Html(text) | Event::InlineHtml(text) => *event = Event::Text(text.clone()),
                _ => {}
            }
        }
        let mut page = String::new();
        html::push_html(&mut page, events.into_iter());
        // What scrolls sideways must be within the keyboard's reach.
        Ok(page.replace("<table>", "<table tabindex=\"0\">").replace("<pre>", "<pre tabindex=\"0\">"))
    }

    /// The opening tag of a link to a sample, or to a place in the manual.
    fn link(&self, address: &str) -> Result<String> {
        if let Some((_, sample)) = address.split_once("public/samples/") {
            ensure!(root().join("public/samples").join(sample).is_file(), "there is no sample {sample}");
            return Ok(format!("<a href=\"#manual={}\" download=\"{sample}\" data-asset>", self.name));
        }
        let place = address.trim_start_matches(&format!("{}/", self.edition.folder));
        let place = place.replace(".md", "").replace('#', "/");
        let place = if place.starts_with('/') { format!("{}{place}", self.name) } else { place };
        let place = self.places.get(&place).with_context(|| format!("the link to {address} is broken"))?;
        Ok(format!("<a href=\"#manual={place}\">"))
    }
}

fn parse(text: &str) -> Vec<Event<'_>> {
    Parser::new_ext(text, Options::ENABLE_TABLES).collect()
}

/// Each heading's level, and its anchor as GitHub makes it.
fn headings(text: &str) -> Vec<(HeadingLevel, String)> {
    let events = parse(text);
    let heading = |index: usize| {
        let Event::Start(Tag::Heading { level, .. }) = &events[index] else { return None };
        let inside = events[index..].iter().take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
        let words = inside
            .filter_map(|event| if let Event::Text(text) | Event::Code(text) = event { Some(&**text) } else { None });
        let anchor = words.collect::<String>().to_lowercase().replace(' ', "-");
        Some((*level, anchor.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")))
    };
    (0..events.len()).filter_map(heading).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What both editions of a page have in common: the levels of its headings, its commands, and its images.
    fn outline(text: &str) -> Vec<String> {
        let events = parse(text);
        let part = |pair: &[Event]| match pair {
            [Event::Start(Tag::Heading { level, .. }), _] => Some(level.to_string()),
            [Event::Start(Tag::CodeBlock(_)), Event::Text(code)] => Some(code.to_string()),
            [Event::Start(Tag::Image { dest_url, .. }), _] => dest_url.rsplit('/').next().map(Into::into),
            _ => None,
        };
        events.windows(2).filter_map(part).collect()
    }

    #[test]
    fn every_page_heading_and_command_is_in_both_languages() {
        let [english, chinese] = EDITIONS.each_ref().map(|edition| {
            let readme = std::fs::read_to_string(root().join(edition.readme)).unwrap();
            [edition.pages().unwrap(), vec![("README".into(), readme)]].concat()
        });
        let names = |pages: &[(String, String)]| pages.iter().map(|page| page.0.clone()).collect::<Vec<_>>();
        assert_eq!(names(&english), names(&chinese));
        for ((name, english), (_, chinese)) in english.iter().zip(&chinese) {
            assert_eq!(outline(english), outline(chinese), "{name}");
            assert!(!headings(chinese)[..].iter().all(|(_, anchor)| anchor.is_ascii()), "{name} is not translated");
        }
    }

    #[test]
    fn every_screenshot_has_been_taken() {
        for (name, page) in rendered().unwrap() {
            assert!(!page.contains("base64,\""), "{name} lacks an image: run `cargo xtask screenshots`");
        }
    }

    #[test]
    fn the_contents_lead_to_every_page() {
        let files = rendered().unwrap();
        for edition in &EDITIONS {
            let contents = files.iter().find(|file| file.0 == format!("manual-contents.{}", edition.ending)).unwrap();
            for (name, _) in edition.pages().unwrap().iter().skip(1) {
                assert!(contents.1.contains(&format!("\"#manual={name}\"")), "{} lacks {name}", edition.readme);
            }
        }
    }
}
