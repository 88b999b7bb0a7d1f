//! The built site, served under a sub-path, in a browser of its own.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::{Client, Locator};
use serde_json::{Value, json};
use tempfile::TempDir;
use xtask::release;
use xtask::server::{Running, Server};

use crate::driver::{Device, Driver, NET_LOG};

/// How long anything may take before a test gives up. No test measures speed.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Site {
    pub client: Client,
    pub address: String,
    server: Option<Running>,
    pub driver: Driver,
    downloads: TempDir,
    /// The welcome is dismissed and every section is opened, so that a test can read all of the page.
    shows_all: bool,
}

/// The built site, with only the files that are wanted.
pub fn copy_of_dist(is_wanted: impl Fn(&str) -> bool) -> TempDir {
    let (dist, copy) = (xtask::root().join("dist"), tempfile::tempdir().unwrap());
    for folder in [String::new(), release::folder(&dist).unwrap(), "examples".into(), "lessons".into()] {
        std::fs::create_dir_all(copy.path().join(&folder)).unwrap();
        for (name, path) in release::files(&dist.join(&folder)).unwrap() {
            if path.is_file() && is_wanted(&name) {
                std::fs::copy(path, copy.path().join(&folder).join(name)).unwrap();
            }
        }
    }
    copy
}

impl Site {
    pub async fn open(fragment: &str) -> Self {
        let site = Self::serve(xtask::root().join("dist"), Device::Laptop).await;
        site.visit(&format!("{}{fragment}", site.address)).await;
        site
    }

    pub async fn serve(folder: PathBuf, device: Device) -> Self {
        assert!(folder.join("index.html").exists(), "the site is not built: run `cargo xtask test`");
        let (server, downloads) = (Server::bind(0, "/tools/drillboard/").unwrap(), tempfile::tempdir().unwrap());
        let (driver, client) = Driver::start(device, downloads.path()).await;
        Self {
            client,
            address: server.address().unwrap(),
            server: Some(server.start(folder)),
            driver,
            downloads,
            shows_all: true,
        }
    }

    /// Leaves the welcome and the sections as the page has them.
    pub fn as_first_seen(self) -> Self {
        Self { shows_all: false, ..self }
    }

    pub fn stop_server(&mut self) {
        self.server = None;
    }

    /// Closes a watched browser, and gives the address of each request that the site or its workers made.
    pub fn requests(self) -> Vec<String> {
        drop(self.driver);
        let log = std::fs::read_to_string(self.downloads.path().join(NET_LOG)).unwrap();
        let events =
            log.lines().filter_map(|line| serde_json::from_str::<Value>(line.trim_end_matches([',', ']'])).ok());
        let is_ours = |event: &Value| {
            event["params"]["initiator"].as_str().is_some_and(|origin| self.address.starts_with(origin))
        };
        events.filter(is_ours).filter_map(|event| Some(event["params"]["url"].as_str()?.into())).collect()
    }

    /// As a link within the page does.
    pub async fn follow(&self, fragment: &str) {
        let follow = "location.hash == arguments[0] || new Promise(done => { addEventListener('hashchange', () => done()); location.hash = arguments[0] })";
        self.eval_with(follow, fragment.into()).await;
        self.settle().await;
    }

    /// Presses keys, wherever the focus is.
    pub async fn keys(&self, keys: &str) {
        for value in keys.chars() {
            let press =
                KeyActions::new("keyboard".into()).then(KeyAction::Down { value }).then(KeyAction::Up { value });
            self.client.perform_actions(press).await.unwrap();
            self.settle().await;
        }
    }

    /// As a link from elsewhere does.
    pub async fn visit(&self, address: &str) {
        self.client.goto("about:blank").await.unwrap();
        self.client.goto(address).await.unwrap();
        self.settle().await;
    }

    pub async fn reload(&self) {
        self.client.refresh().await.unwrap();
        self.settle().await;
    }

    /// The value of an expression, in which `$` is `document.querySelector` and `arguments[0]` is `argument`.
    pub async fn eval_with(&self, expression: &str, argument: Value) -> Value {
        self.client
            .execute(&format!("const $ = s => document.querySelector(s); return {expression}"), vec![argument])
            .await
            .unwrap()
    }

    pub async fn eval(&self, expression: &str) -> Value {
        self.eval_with(expression, Value::Null).await
    }

    pub async fn wait_until(&self, condition: &str) {
        let start = Instant::now();
        while self.eval(&format!("Boolean({condition})")).await != true {
            assert!(
                start.elapsed() < PATIENCE,
                "never true: {condition}\n{}",
                self.eval("document.body.innerText").await
            );
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    pub async fn settle(&self) {
        // A link that was just followed tells the page in a task of its own.
        self.eval("new Promise(done => setTimeout(done))").await;
        let is_idle = "$('main') && !$('[data-state=running], [data-loading], .findings[aria-busy=true], .notice progress, \
                       .section[open] > summary:only-child')";
        let closed = "#dismiss-welcome, #more-checks[aria-expanded=false], .section:not([open]) > summary";
        match self.shows_all {
            true => {
                self.wait_until(&format!(
                    "{is_idle} && ![...document.querySelectorAll('{closed}')].map(it => it.click()).length"
                ))
                .await
            }
            false => self.wait_until(is_idle).await,
        }
        assert_eq!(self.eval("$('#crashed').hidden").await, true, "the page panicked");
    }

    pub async fn text(&self, selector: &str) -> String {
        let text = self
            .eval_with(
                "(e => e?.matches('input, textarea, select') ? e.value : e?.textContent)($(arguments[0]))",
                selector.into(),
            )
            .await;
        text.as_str().unwrap_or_else(|| panic!("nothing matches {selector}")).into()
    }

    pub async fn figure(&self, name: &str) -> f64 {
        self.eval(&format!("JSON.parse($('[data-figure={name}]').dataset.value)")).await.as_f64().unwrap()
    }

    /// Opens the folds around the element first, as a user would have to.
    async fn reach(&self, selector: &str) -> fantoccini::elements::Element {
        let element =
            self.client.find(Locator::Css(selector)).await.unwrap_or_else(|_| panic!("nothing matches {selector}"));
        let reveal = "(e => { for (let up = e.closest('summary')?.parentElement ?? e; up = up.parentElement?.closest('details');) up.open = true; e.scrollIntoView({ block: 'center' }) })($(arguments[0]))";
        self.eval_with(reveal, selector.into()).await;
        element
    }

    pub async fn click(&self, selector: &str) {
        self.reach(selector).await.click().await.unwrap();
        self.settle().await;
    }

    pub async fn press(&self, selector: &str, keys: &str) {
        self.reach(selector).await.send_keys(keys).await.unwrap();
        self.settle().await;
    }

    /// Selects all that a box holds, types over it, and presses Enter.
    pub async fn retype(&self, selector: &str, text: &str) {
        let field = self.reach(selector).await;
        self.eval_with("(e => (e.focus(), e.select()))($(arguments[0]))", selector.into()).await;
        field.send_keys(&format!("\u{e003}{text}\u{e007}")).await.unwrap();
        self.settle().await;
    }

    /// Clicks, and waits for the analysts' answer.
    pub async fn ask(&self, button: &str, exhibit: &str) {
        self.click(button).await;
        self.wait_until(&format!("$('[data-exhibit={exhibit}]') && !$('#decide progress')")).await;
    }

    pub async fn choose(&self, select: &str, value: &str) {
        self.click(&format!("{select} option[value='{value}']")).await;
    }

    /// Sets a field in one edit, as a paste does.
    pub async fn enter(&self, path: &str, text: &str) {
        let enter = "(([box, value]) => Object.assign($(box), { value }).dispatchEvent(new Event('input', { bubbles: true })))(arguments[0])";
        self.eval_with(enter, json!([field(path), text])).await;
        self.settle().await;
    }

    pub async fn set(&self, path: &str, text: &str) {
        self.retype(&field(path), text).await;
    }

    /// Chooses files from the disk, with a line for each path.
    pub async fn pick(&self, paths: &str) {
        self.client.find(Locator::Css("header [type=file]")).await.unwrap().send_keys(paths).await.unwrap();
    }

    pub async fn drop_file(&self, name: &str, content: &str) {
        let drop = "(dataTransfer => { dataTransfer.items.add(new File(...arguments[0])); \
                    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true })) })(new DataTransfer())";
        self.eval_with(drop, json!([[content], name])).await;
        self.settle().await;
    }

    pub async fn paste(&self, text: &str) {
        let paste = "(clipboardData => { clipboardData.setData('text/plain', arguments[0]); \
                     document.body.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true })) })(new DataTransfer())";
        self.eval_with(paste, text.into()).await;
        self.settle().await;
    }

    /// Clicks Save, and reads the file.
    pub async fn save(&self, name: &str) -> String {
        self.download("#save", name).await
    }

    pub fn downloaded(&self, name: &str) -> PathBuf {
        self.downloads.path().join(name)
    }

    pub async fn download(&self, button: &str, name: &str) -> String {
        self.click(button).await;
        let (path, start) = (self.downloaded(name), Instant::now());
        loop {
            match std::fs::read_to_string(&path) {
                Ok(text) if !text.is_empty() => return text,
                _ => assert!(start.elapsed() < PATIENCE, "{name} was not saved"),
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }
}

pub fn field(path: &str) -> String {
    format!("[data-field='{path}']")
}
