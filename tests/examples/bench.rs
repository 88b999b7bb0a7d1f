//! The page's speed in Chromium. `cargo xtask bench` runs this with the files to time, and reads its JSON.

use std::path::Path;
use std::time::{Duration, Instant};

use drillboard_tests::browser::Site;
use drillboard_tests::driver::Device;
use drillboard_tests::example_names;
use serde_json::{Value, json};

const RUNS: usize = 15;
const EDITS: usize = 10;
const SLIDER: &str = "[data-slider]:not([data-slider^=goal])";
const NUDGE: &str = r#"edit('[data-field=seed], [data-field="cluster.nodes"]', input => input.value ^ 1)"#;

/// `edit(selector, change)` gives the milliseconds from an input to the frame that shows its verdict and figures, and to
/// the one that shows the whole result.
const TOOLS: &str = "
    window.longest = 0;
    new PerformanceObserver(tasks => longest = Math.max(longest, ...tasks.getEntries().map(task => task.duration))).observe({ type: 'longtask' });
    const redrawn = (part, start) => new Promise(done => {
        const watcher = new MutationObserver(() => {
            if (part.dataset.state != 'running') {
                watcher.disconnect();
                requestAnimationFrame(() => scheduler.postTask(() => done(performance.now() - start), { priority: 'user-blocking' }));
            }
        });
        watcher.observe(part, { attributeFilter: ['data-state'] });
    });
    window.edit = (selector, change) => {
        const [input, start] = [document.querySelector(selector), performance.now()];
        const times = ['.headline', 'main'].map(part => redrawn(document.querySelector(part), start));
        input.value = change(input);
        input.dispatchEvent(new Event('input', { bubbles: true }));
        return Promise.all(times);
    }";

async fn open() -> Site {
    let site = Site::serve(xtask::root().join("dist"), Device::Laptop).await.as_first_seen();
    site.visit(&site.address).await;
    site.wait_until("navigator.serviceWorker.controller").await;
    site.client.execute(TOOLS, Vec::new()).await.unwrap();
    site
}

/// Gives the seconds until the file is read, and until its result is shown.
async fn pick(site: &Site, file: &str) -> [f64; 2] {
    let start = Instant::now();
    site.pick(file).await;
    site.wait_until("Object.keys(localStorage).some(key => key.includes('draft'))").await;
    let read = start.elapsed();
    site.settle().await;
    [read, start.elapsed()].map(|time| time.as_secs_f64())
}

/// Reruns a scenario with its seed or its nodes changed by one, or for an export, only imports it.
async fn time(file: &str) -> Value {
    let site = open().await;
    let [read, ran] = pick(&site, file).await;
    let mut best = f64::INFINITY;
    for _ in 0..if Path::new(file).extension().is_some_and(|ending| ending == "toml") { RUNS } else { 0 } {
        best = best.min(site.eval(NUDGE).await[0].as_f64().unwrap());
    }
    json!({ "read_s": read, "ran_s": ran, "seconds": best / 1000.0, "megabytes": site.driver.peak_megabytes(), "longest_ms": site.eval("longest").await })
}

/// Moves the first slider of each example to and fro, or changes its seed if it has none.
async fn edits() -> Value {
    let (site, mut times) = (open().await, serde_json::Map::new());
    for name in example_names() {
        site.follow(&format!("#example={name}")).await;
        let mut each = Vec::new();
        for turn in 0..EDITS {
            let step = if turn % 2 == 0 { "input.value > 0 ? -1 : 1" } else { "+input.value < input.max ? 1 : -1" };
            let slide = format!("edit(arguments[0], input => +input.value + ({step}))");
            each.push(site.eval_with(&format!("$(arguments[0]) ? {slide} : {NUDGE}"), SLIDER.into()).await);
        }
        times.insert(name, each.into());
    }
    times.into()
}

/// Opens a file at or past a limit, and waits for a verdict, a refusal or a crash.
async fn outcome(file: &str) -> Value {
    let (site, refusal) = (open().await, "$('#trouble, #mistake, #notice.bad')");
    // A text that is too long for the browser's storage gives a notice in place of a draft.
    let has_verdict = "(Object.keys(localStorage).some(key => key.includes('draft')) || $('.notice.bad')) \
                       && $('main').dataset.state == 'current'";
    let start = Instant::now();
    site.pick(file).await;
    while site.eval(&format!("Boolean({refusal} || {has_verdict})")).await != true {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let (seconds, refusal) = (start.elapsed().as_secs_f64(), site.eval(&format!("{refusal}?.innerText")).await);
    json!({ "seconds": seconds, "refusal": refusal, "megabytes": site.driver.peak_megabytes() })
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let result = match &std::env::args().collect::<Vec<_>>()[1..] {
        [work, file] if work == "time" => time(file).await,
        [work, file] if work == "outcome" => outcome(file).await,
        _ => edits().await,
    };
    println!("{result}");
}
