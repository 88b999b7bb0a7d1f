//! Takes the manual's screenshots of the built site. `cargo xtask screenshots` runs this.

use base64::prelude::{BASE64_STANDARD, Engine};
use drillboard_tests::browser::Site;
use drillboard_tests::driver::Device;
use serde_json::json;

const WIDTH: u32 = 1366;
const HEIGHT: u32 = 800;
/// A longer part of the page is cut off here.
const TALLEST: u32 = 900;

/// Crops a PNG to an element, or else not at all, and encodes it as WebP.
const ENCODE: &str = "(async ([png, selector, tallest]) => {
    const whole = await createImageBitmap(new Blob([Uint8Array.from(atob(png), byte => byte.charCodeAt(0))]));
    const { x, y, width, height } = selector ? $(selector).getBoundingClientRect() : { x: 0, y: 0, width: whole.width, height: whole.height };
    const canvas = Object.assign(document.createElement('canvas'), { width, height: Math.min(height, tallest) });
    canvas.getContext('2d').drawImage(whole, -Math.round(x), -Math.round(y));
    return canvas.toDataURL('image/webp', 0.8).split(',')[1];
})(arguments[0])";

struct Camera {
    site: Site,
    language: &'static str,
}

impl Camera {
    /// A first visit, in a browser of its own.
    async fn new(language: &'static str, fragment: &str) -> Self {
        let site = Site::serve(xtask::root().join("dist"), Device::Laptop).await.as_first_seen();
        site.visit(&format!("{}{fragment}", site.address)).await;
        if language == "zh" {
            site.click("#language").await;
        }
        Self { site, language }
    }

    /// A later visit, with the introductions closed.
    async fn later(language: &'static str, fragment: &str) -> Self {
        let camera = Self::new(language, fragment).await;
        camera.site.click("#dismiss-welcome").await;
        camera.site.click("[data-section$=primer] > summary").await;
        camera
    }

    async fn resize(&self, height: u32) {
        let frame = self.site.eval("outerHeight - innerHeight").await.as_u64().unwrap() as u32;
        self.site.client.set_window_size(WIDTH, height + frame).await.unwrap();
        self.site.eval("new Promise(done => requestAnimationFrame(() => setTimeout(done, 300)))").await;
    }

    async fn take(&self, name: &str, part: Option<&str>) {
        self.resize(if part.is_some() { TALLEST + 80 } else { HEIGHT }).await;
        let scroll =
            "void (document.activeElement.blur(), arguments[0] ? $(arguments[0]).scrollIntoView() : scrollTo(0, 0))";
        self.site.eval_with(scroll, json!(part)).await;
        let png = BASE64_STANDARD.encode(self.site.client.screenshot().await.unwrap());
        let webp = self.site.eval_with(ENCODE, json!([png, part, TALLEST])).await;
        let folder = xtask::root().join("docs/images").join(self.language);
        std::fs::create_dir_all(&folder).unwrap();
        let bytes = BASE64_STANDARD.decode(webp.as_str().unwrap()).unwrap();
        std::fs::write(folder.join(format!("{name}.webp")), bytes).unwrap();
    }

    async fn import(&self, samples: &[&str]) {
        let paths = samples.iter().map(|name| xtask::root().join("public/samples").join(name).display().to_string());
        let before = self.site.eval("location.hash").await;
        self.site.pick(&paths.collect::<Vec<_>>().join("\n")).await;
        self.site.wait_until(&format!("location.hash != {before}")).await;
        self.site.settle().await;
    }
}

async fn start(language: &'static str) {
    let camera = Camera::new(language, "").await;
    camera.take("first-visit", None).await;
    camera.site.follow("#L0").await;
    camera.take("lesson", None).await;
    let camera = Camera::later(language, "").await;
    camera.site.ask("#open-plan", "policies").await;
    camera.take("start-plan", None).await;
}

async fn replication(language: &'static str) {
    let camera = Camera::later(language, "").await;
    camera.import(&["sites.toml", "tables.csv", "partitions.csv", "tasks_history.csv", "tunnels_history.csv"]).await;
    camera.take("replication-import", None).await;
    camera.import(&["settings.txt"]).await;
    for (path, value) in [
        ("goal.rpo", "2h"),
        ("project.logs.source_location", "HZ_A"),
        ("project.finance.scan_meta_interval", "1h"),
        ("project.logs.scan_meta_interval", "1h"),
        ("link.cap", "2Gbps"),
    ] {
        camera.site.enter(path, value).await;
    }
    camera.site.ask("#open-plan", "policies").await;
    camera.take("replication-plan", Some("#decide")).await;
}

async fn whole_site(language: &'static str) {
    let camera = Camera::later(language, "#example=bank").await;
    let site = &camera.site;
    site.wait_until("$('#options .badge.good') && !$('#options [aria-busy=true], #options progress')").await;
    camera.take("site-verdict", None).await;
    camera.take("options", Some("#options")).await;
    site.click("[data-section=site-failure] > summary").await;
    site.wait_until("$('#loss')").await;
    camera.take("site-failure", Some("#failure")).await;
    site.download("#report", "a-bank-s-whole-site.html").await;
    site.client.goto(&format!("file://{}", site.downloaded("a-bank-s-whole-site.html").display())).await.unwrap();
    camera.take("report", None).await;
}

async fn slow_query(language: &'static str) {
    let camera = Camera::later(language, "#example=hot-key").await;
    camera.import(&["nightly_plan.txt", "nightly_ddl.sql"]).await;
    camera.take("query-stages", None).await;
    camera.take("query-fixes", Some("#strategies")).await;
}

async fn traces(language: &'static str) {
    let camera = Camera::later(language, "#example=traced-shop").await;
    let site = &camera.site;
    camera.import(&["shop.otlp.jsonl.gz"]).await;
    camera.take("traces-confirm", Some("#confirm")).await;
    site.follow("#example=traced-shop").await;
    site.click("#fill").await;
    site.wait_until("$('[data-row]')").await;
    camera.take("traces-worksheet", Some("#worksheet")).await;
    site.click("#plan-timeouts").await;
    site.wait_until("$('#timeouts table')").await;
    camera.take("traces-timeouts", Some("#timeouts")).await;
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    for language in ["en", "zh"] {
        start(language).await;
        replication(language).await;
        whole_site(language).await;
        slow_query(language).await;
        traces(language).await;
    }
}
