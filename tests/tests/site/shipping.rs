//! The site on any host, on none, and in another browser.

use xtask::{release, root};

use crate::{TEN_INSERTS, WORST_RPO};
use drillboard_tests::browser::{Site, copy_of_dist};
use drillboard_tests::driver::Device;

/// Runs each lab, a plan, an import, a lesson and the manual, which between them load every worker.
async fn use_everything(site: &Site) {
    site.follow(TEN_INSERTS).await;
    assert_eq!(site.figure("rpo_max_s").await, WORST_RPO);
    site.set("link.bandwidth", "20 Gbit/s").await;
    assert_eq!(site.figure("rpo_max_s").await, 4000.0 - 54.0);
    site.wait_until("$('#loss') && $('canvas').width > 0").await;
    site.drop_file("log.csv", "time,table,bytes\n0,t,1 TB\n").await;
    assert_eq!(site.figure("sent_bytes").await, 1e12);
    site.follow("#example=padded-key").await;
    assert_eq!(site.figure("lost_matches").await, 64_000.0 * 7.0 / 8.0);
    site.wait_until("$('#landing li')").await;
    // 100 writes a second for a minute.
    site.follow("#example=switchover").await;
    assert_eq!(site.figure("requests").await, 6000.0);
    site.wait_until("$('.station')").await;
    site.follow("#L1").await;
    site.click("[data-guess='1 TB']").await;
    assert_eq!(site.figure("sent_bytes").await, 1e13);
    site.follow("#manual=recovery").await;
    assert_eq!(site.text("article h1").await, "The recovery model");
}

#[tokio::test]
async fn the_site_runs_offline_and_takes_up_a_new_release_whole() {
    let copy = copy_of_dist(|_| true);
    let mut site = Site::serve(copy.path().into(), Device::Laptop).await;
    site.visit(&site.address).await;
    site.wait_until("navigator.serviceWorker.controller").await;

    let old = release::folder(copy.path()).unwrap();
    std::fs::write(copy.path().join(&old).join("manual-join.html"), "<h1>Newer</h1>").unwrap();
    release::seal(copy.path(), &old).unwrap();
    // The old files are gone from the host, and the page that is open still has all of them.
    site.reload().await;
    site.wait_until("!$('#updated').hidden").await;
    site.follow("#manual=join").await;
    assert_eq!(site.text("article h1").await, "The join model");

    site.stop_server();
    site.reload().await;
    assert_eq!(site.text("article h1").await, "Newer");
    use_everything(&site).await;
    site.follow("#workshops").await;
    assert!(site.download("#sample-lesson", "lesson.toml").await.contains("kind = \"lesson\""));
    assert!(site.download("[download]", "drillboard.html").await.len() > 1_000_000);
    let loaded = site.eval("performance.getEntriesByType('resource').map(entry => entry.name)").await.to_string();
    assert!(loaded.contains(&release::folder(copy.path()).unwrap()) && !loaded.contains(&old), "{loaded}");
}

#[tokio::test]
async fn the_single_file_runs_by_itself_from_disk() {
    let copy = copy_of_dist(|name| name == "drillboard.html");
    for device in [Device::Laptop, Device::Firefox] {
        let mut site = Site::serve(root().join("dist"), device).await;
        site.stop_server();
        site.visit(&format!("file://{}", copy.path().join("drillboard.html").display())).await;
        use_everything(&site).await;
        site.follow("#example=hot-key").await;
        site.click("#share").await;
        site.wait_until("$('#link')?.value.startsWith('#s1=')").await;
        if device == Device::Laptop {
            let text = site.text("#link").await;
            site.follow(TEN_INSERTS).await;
            site.paste(&text).await;
            site.wait_until("$('#strategies')").await;
        }
    }
}

#[tokio::test]
async fn each_lab_runs_in_firefox() {
    let site = Site::serve(root().join("dist"), Device::Firefox).await;
    site.visit(&site.address).await;
    use_everything(&site).await;
}

#[tokio::test]
async fn no_request_leaves_the_origin_and_the_policy_would_stop_one() {
    let site = Site::serve(root().join("dist"), Device::Watched).await;
    site.visit(&site.address).await;
    use_everything(&site).await;
    site.wait_until("navigator.serviceWorker.controller").await;
    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let attempt =
        "void (onsecuritypolicyviolation = () => window.wasStopped = true, fetch(arguments[0]).catch(() => {}))";
    site.eval_with(attempt, format!("http://{}/", other.local_addr().unwrap()).into()).await;
    site.wait_until("window.wasStopped").await;

    let address = site.address.clone();
    let requests = site.requests();
    assert!(requests.iter().any(|request| request.ends_with("drillboard-importer_bg.wasm")), "{requests:?}");
    assert_eq!(requests.iter().find(|request| !request.starts_with(&address)), None);
}

#[tokio::test]
async fn the_first_verdict_needs_at_most_850_kb() {
    let copy = copy_of_dist(|name| release::is_needed_for_a_verdict("replication", name));
    let site = Site::serve(copy.path().into(), Device::Laptop).await;
    site.visit(&site.address).await;
    assert!(site.text("#verdict").await.starts_with("A site failure could lose"));
    // The rest could not be loaded, and the page says so.
    assert!(site.text(".details [role=alert]").await.starts_with("This part could not be loaded."));

    let bytes = release::bytes_before_a_verdict("replication", copy.path()).unwrap();
    assert!(bytes <= 850_000, "{bytes}");
}

#[test]
fn only_the_importer_holds_the_database_of_time_zones() {
    const A_ZONE: &[u8] = b"Africa/Abidjan";
    let dist = root().join("dist");
    let files = release::files(&dist.join(release::folder(&dist).unwrap())).unwrap();
    let has_zones = |path| std::fs::read(path).unwrap().windows(A_ZONE.len()).any(|bytes| bytes == A_ZONE);
    let holders: Vec<_> = files
        .iter()
        .filter(|(name, path)| name.ends_with(".wasm") && has_zones(path.clone()))
        .map(|file| &file.0)
        .collect();
    assert!(matches!(holders[..], [name] if name.starts_with("drillboard-importer")), "{holders:?}");
}
