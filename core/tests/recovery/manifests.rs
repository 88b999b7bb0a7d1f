//! Kubernetes manifests, imported into a scenario that has their services.

use drillboard_core::Document;
use serde_json::{Value, json};

use crate::traces_support::{SHOP, Study, import, refusal};
use crate::{BASE, scenario};

const MANIFESTS: &str = include_str!("../../../public/samples/shop.k8s.yaml");

fn deployment(name: &str, replicas: u64, container: Value, mut pod: Value) -> Value {
    pod["containers"] = json!([{ "name": "istio-proxy", "readinessProbe": { "periodSeconds": 99 } }, container]);
    let template = json!({ "metadata": { "labels": { "app": "api" } }, "spec": pod });
    json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": name }, "spec": { "replicas": replicas, "template": template } })
}

fn filled(into: &Document, objects: &[Value]) -> Study {
    let list = json!({ "apiVersion": "v1", "items": objects, "kind": "List" });
    import(&[("all.json", format!("{list:#}").as_bytes())], Some(into), None).unwrap()
}

fn fill(objects: &[Value]) -> Study {
    filled(&scenario(&["A.workers="]), objects)
}

#[test]
fn the_shop_is_filled_with_its_traces_or_after_them() {
    let together = import(&[("k8s.yaml", MANIFESTS.as_bytes()), ("shop.gz", SHOP)], None, None).unwrap();
    together.check("service.storefront", &["instances=2", "workers=16", "zones=zone-a, zone-b", "balance=random"]);
    together.check("service.storefront.health", &["preset=kubernetes", "every=5 s", "failures=2", "probe="]);
    together.check(
        "",
        &["service.pricing.zones=zone-a", "service.recommendations.health.probe=connect", "zone.1.latency=0 s"],
    );
    together.check("service.orders.endpoint.0.call.payments", &["timeout=1s", "retry.attempts=3"]);
    together.says("matched 6 of 6 workloads");

    let traced = import(&[("shop.gz", SHOP)], None, None).unwrap().document;
    let windows: Vec<_> =
        format!("\u{feff}{}", MANIFESTS.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let after = import(&[("k8s.yaml", &windows)], Some(&traced), None).unwrap().document;
    assert_eq!(after.to_file(), together.document.to_file());
    let again = import(&[("shop.gz", SHOP), ("k8s.yaml", MANIFESTS.as_bytes())], Some(&after), None).unwrap();
    again.check("", &["zone=zone-a, zone-b", "service.orders.endpoint.0.call.payments.timeout=1s"]);

    let too_few = MANIFESTS.replace("--threads, \"16\"", "--threads, \"2\"");
    let contradicted = import(&[("k8s.yaml", too_few.as_bytes())], Some(&traced), None).unwrap();
    contradicted.check("service.storefront", &["workers="]);
    contradicted.says("Enter the workers of these components yourself: storefront.");
}

#[test]
fn workers_come_from_well_known_settings_and_no_other_value_is_kept() {
    let settings = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "env" }, "data": { "N": "6", "KEY": "secret" } });
    for (command, variable, value, workers) in [
        ("sh -c 'gunicorn -w 4 --threads=8 app'", "PASSWORD", "secret", "32"),
        ("/usr/bin/gunicorn --threads $(N) app", "WEB_CONCURRENCY", "3", "18"),
        ("gunicorn -k gevent -w2 app", "A", "", "2000"),
        ("gunicorn -c secret.py app", "A", "", ""),
        ("", "GUNICORN_CMD_ARGS", "--workers 5", "5"),
        ("uvicorn app --workers 3", "A", "", "3"),
        ("java -jar a.jar", "SERVER_TOMCAT_THREADS_MAX", "50", "50"),
        ("java -jar a.jar", "JAVA_OPTS", "-Xmx1g -Dserver.tomcat.threads.max=40", "40"),
        ("puma", "RAILS_MAX_THREADS", "5", "5"),
        ("node a.js", "WEB_CONCURRENCY", "secret", ""),
    ] {
        let (env, from) =
            (json!([{ "name": variable, "value": value }]), json!([{ "configMapRef": { "name": "env" } }]));
        let study = fill(&[
            deployment("api", 2, json!({ "args": [command], "env": env, "envFrom": from }), json!({})),
            settings.clone(),
        ]);
        study.check("service.api", &[&format!("workers={workers}"), "instances=2", "health=", "balance="]);
        assert!(!format!("{} {:?}", study.document.to_file(), study.imported).contains("secret"));
    }
}

#[test]
fn only_versions_of_one_program_add_up() {
    let of = |name, replicas, image| deployment(name, replicas, json!({ "image": image }), json!({}));
    fill(&[of("api-v1", 3, "r/api:1"), of("api-v2", 1, "r/api:2")]).check("service.api", &["instances=4"]);
    fill(&[of("api", 1, "r/api:1"), of("api-db", 2, "postgres")]).check("service.api", &["instances=1"]);
    let unclear = fill(&[of("web", 1, "r/api:1"), of("store", 2, "postgres")]);
    unclear.check("service.api", &["instances="]);
    unclear.says("so it was not changed: api.");

    let env = json!([{ "name": "OTEL_RESOURCE_ATTRIBUTES", "value": "team=a,service.name=billing" }]);
    let renamed =
        fill(&[deployment("api", 5, json!({ "env": env, "args": ["celery", "worker", "-c", "8"] }), json!({}))]);
    renamed.check("", &["consumer.billing.instances=5", "consumer.billing.workers=8", "service.api.instances="]);
    renamed.says("app label or name: api.");
}

#[test]
fn a_worker_with_the_same_image_is_no_instance_of_the_service() {
    let of = |name, replicas, variable, value: &str| {
        let mut object = deployment(
            name,
            replicas,
            json!({ "image": "api:1", "env": [{ "name": variable, "value": value }] }),
            json!({}),
        );
        object["spec"]["template"]["metadata"]["labels"]["part"] = value.into();
        object
    };
    let service = |selector: Value| json!({ "apiVersion": "v1", "kind": "Service", "metadata": { "name": "api" }, "spec": { "selector": selector } });
    let instances = |objects: &[Value]| fill(objects).get("service.api.instances");
    let (web, other) = (of("api", 1, "PROFILE", "a"), of("api-b", 3, "PROFILE", "b"));
    assert_eq!(instances(&[web.clone(), other.clone(), service(json!({ "part": "a" }))]), "1");
    assert_eq!(instances(&[web.clone(), other.clone(), service(json!({ "app": "api" }))]), "4");
    assert_eq!(instances(&[web.clone(), other]), "1");
    assert_eq!(instances(&[web, of("api-worker", 3, "PROFILE", "a"), service(json!({ "app": "api" }))]), "1");
    assert_eq!(instances(&[of("api", 3, "APP_VERSION", "1"), of("api-canary", 1, "APP_VERSION", "2")]), "4");
}

#[test]
fn zones_are_set_only_where_the_scheduler_must_obey() {
    let key = "topology.kubernetes.io/zone";
    let terms = json!({ "nodeSelectorTerms": [{ "matchExpressions": [{ "key": key, "operator": "In", "values": ["a", "b"] }] }] });
    let affinity = json!({ "nodeAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": terms } });
    let spread = |when| json!([{ "maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": when, "labelSelector": { "matchLabels": { "app": "api" } } }]);
    for (replicas, pod, zones) in [
        (2, json!({ "affinity": affinity, "topologySpreadConstraints": spread("DoNotSchedule") }), "a, b"),
        (1, json!({ "affinity": affinity, "topologySpreadConstraints": spread("DoNotSchedule") }), ""),
        (2, json!({ "affinity": affinity, "topologySpreadConstraints": spread("ScheduleAnyway") }), ""),
        (2, json!({ "topologySpreadConstraints": spread("DoNotSchedule") }), ""),
        (2, json!({ "affinity": affinity }), ""),
    ] {
        fill(&[deployment("api", replicas, json!({}), pod)]).check("service.api", &[&format!("zones={zones}")]);
    }
    let pinned = |name, replicas, zone| deployment(name, replicas, json!({}), json!({ "nodeSelector": { key: zone } }));
    fill(&[pinned("api-a", 2, "a"), pinned("api-b", 1, "b")]).check("service.api", &["instances=3", "zones=a, a, b"]);
}

#[test]
fn routes_set_the_calls_that_they_govern() {
    let into = scenario(&[
        "service.+={ name = 'pay', endpoint = [{ name = 'POST /charge' }, { name = 'GET /fee' }] }",
        "A.call=[{ to = 'pay', endpoint = 'POST /charge' }, { to = 'pay', endpoint = 'GET /fee' }]",
    ]);
    let yaml = "apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: { name: pay }
spec:
  http:
    - &base { match: [{ headers: { canary: { exact: 'yes' } } }], route: [{ destination: { host: pay.shop.svc.cluster.local } }], timeout: 9s }
    - { <<: *base, match: [{ uri: { prefix: /charge } }], timeout: 2s }
    - { <<: *base, match: [], retries: { attempts: 2, perTryTimeout: 0.5s, retryOn: '5xx' } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: edge }
spec:
  parentRefs: [{ name: gateway }]
  rules: [{ backendRefs: [{ name: api }, { name: pay }], timeouts: { request: 10s } }]
";
    let study = import(&[("routes.yaml", yaml.as_bytes())], Some(&into), None).unwrap();
    study.check(
        "service.api.call",
        &["0.timeout=2s", "0.retry=", "1.timeout=0.5s", "1.deadline=9s", "1.retry.attempts=3"],
    );
    study.check("", &["client.users.call.0.timeout=10s"]);
}

#[test]
fn what_cannot_be_used_is_refused() {
    assert!(refusal(&[("k8s.yaml", MANIFESTS.as_bytes())], None).contains("Import them together with traces"));
    let refused = |text: &str| refusal(&[("k8s.yaml", text.as_bytes())], Some(&Document::new(BASE)));
    for template in [
        MANIFESTS.replace("replicas: 1", "replicas: {{ .Values.replicas }}"),
        MANIFESTS.replace("replicas: 1", "replicas: ${REPLICAS}"),
        MANIFESTS.replace("  name: orders\n", "  name: shop-{{ .Release.Name }}\n"),
        format!("{{{{- if .Values.enabled }}}}\n{MANIFESTS}{{{{- end }}}}\n"),
    ] {
        assert!(refused(&template).starts_with("k8s.yaml is a template"), "{}", refused(&template));
    }
    assert!(refused(&MANIFESTS[..MANIFESTS.find("      containers").unwrap()]).contains("has no containers"));
    assert!(refused("apiVersion: v1\nkind: List\nitems: [a,\n").starts_with("Line 4 of k8s.yaml is not valid YAML"));
    assert!(refused(r#"{"apiVersion": "v1", "kind": "List", "items": ["#).starts_with("k8s.yaml is cut off"));

    let head = "apiVersion: v1\nkind: ConfigMap\n";
    let bomb = String::from_iter(
        (1..30).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9))),
    );
    assert!(refused(&format!("{head}a0: &a0 x\n{bomb}")).contains("with aliases expanded"));
    let chain = String::from_iter((1..500).map(|level| format!("a{level}: &a{level} [*a{}]\n", level - 1)));
    for deep in [format!("a0: &a0 x\n{chain}"), format!("a:\n{}x", "- ".repeat(100_000))] {
        assert!(refused(&format!("{head}{deep}")).contains("levels of nesting"));
    }
    assert!(refused(&format!("{head}a: {}", "[".repeat(100_000))).contains("k8s.yaml"));
}
