"""HAProxy's health checks and retries, beside the `haproxy` presets."""

import subprocess
from collections.abc import Iterator

import proxy
from http_server import HEALTH_PATH
from measurement import Measurement
from product import Drillboard
from proxy import Case, Proxy, Site

RETRY = "client.users.call.0.retry"
HEALTH = "service.app.health"
PRESETS = [f"{RETRY}.preset=haproxy", f"{HEALTH}.preset=haproxy"]
HTTP_CHECK, AS_HTTP_CHECK = (
    f"option httpchk GET {HEALTH_PATH}",
    f"{HEALTH}.probe=request",
)
REDISPATCH, AS_REDISPATCH = "option redispatch", f"{RETRY}.instance=another"

CASES = [
    Case("Kill", "crash"),
    Case("Kill for 2 s", "crash", fault_until_s=7),
    Case("Kill, redispatch", "crash", [REDISPATCH], changes=[AS_REDISPATCH]),
    Case("Kill the only server", "crash", backends=1),
    Case(
        "Kill the only server, rise 5",
        "crash",
        server_options="rise 5",
        changes=[f"{HEALTH}.successes=5"],
        backends=1,
    ),
    Case("Freeze", "stall"),
    Case("Freeze, HTTP check", "stall", [HTTP_CHECK], changes=[AS_HTTP_CHECK]),
    Case(
        "Freeze, HTTP check of 1 s",
        "stall",
        [HTTP_CHECK, "timeout check 1s"],
        changes=[AS_HTTP_CHECK, f"{HEALTH}.timeout=1s"],
    ),
    Case("Errors", "error"),
    Case("Errors, HTTP check", "error", [HTTP_CHECK], changes=[AS_HTTP_CHECK]),
    Case(
        "Errors, retried elsewhere",
        "error",
        [REDISPATCH, "retry-on all-retryable-errors"],
        changes=[AS_REDISPATCH, f"{RETRY}.on=transient"],
    ),
]


def failures(product: Drillboard) -> Iterator[Measurement]:
    banner = subprocess.check_output([proxy.program("haproxy"), "-v"], encoding="utf-8")
    print(" ".join(banner.split()[:3]), flush=True)
    yield from proxy.compare(product, Proxy(_configure, _retries_in, PRESETS), CASES)


def _configure(case: Case, site: Site) -> list[str]:
    lines = [
        "global",
        "nbthread 1",
        "maxconn 400",
        "listen app",
        f"bind 127.0.0.1:{site.port}",
        "mode http",
        "balance roundrobin",
        "log stdout format raw local0",
        'log-format "retries %rc"',
        "timeout client 10s",
        f"timeout connect {proxy.TIMEOUT_S}s",
        f"timeout server {proxy.TIMEOUT_S}s",
        *case.directives,
        *(
            f"server app{index} 127.0.0.1:{port} check {case.server_options}"
            for index, port in enumerate(site.backend_ports)
        ),
    ]
    config = site.folder / "haproxy.cfg"
    config.write_text("\n".join(lines) + "\n")
    return [proxy.program("haproxy"), "-db", "-f", str(config)]


def _retries_in(line: str) -> int:
    """The log also says when a server goes down or comes up."""
    return int(line.split()[1]) if line.startswith("retries ") else 0
