"""nginx's passive ejection and retries, beside the `nginx` presets."""

import subprocess
from collections.abc import Iterator

import proxy
from measurement import Measurement
from product import Drillboard
from proxy import Case, Proxy, Site

RETRY = "client.users.call.0.retry"
EJECT = "service.app.eject"
PRESETS = [f"{RETRY}.preset=nginx", f"{EJECT}.preset=nginx"]

CASES = [
    Case("Kill, GET", "crash"),
    Case("Kill, POST", "crash", method="POST"),
    Case(
        "Kill, no retry",
        "crash",
        ["proxy_next_upstream off;"],
        changes=[f"{RETRY}.attempts=1"],
    ),
    Case("Kill all for 2 s", "crash", breaks_all=True, fault_until_s=7),
    Case("Kill the only server", "crash", backends=1),
    Case("Freeze, GET", "stall"),
    Case("Freeze, POST", "stall", method="POST"),
    Case(
        "Freeze, POST, non_idempotent",
        "stall",
        ["proxy_next_upstream error timeout non_idempotent;"],
        changes=[f"{RETRY}.sent_writes=true"],
        method="POST",
    ),
    Case(
        "Freeze, POST, 10 failures in 5 s",
        "stall",
        server_options="max_fails=10 fail_timeout=5s",
        changes=[f"{EJECT}.failures=10", f"{EJECT}.out_for=5s"],
        method="POST",
    ),
    Case(
        "Freeze, GET, no ejection",
        "stall",
        server_options="max_fails=0",
        changes=[f"{EJECT}.most_out=0%"],
    ),
    Case("Errors", "error"),
]


def failures(product: Drillboard) -> Iterator[Measurement]:
    subprocess.run([proxy.program("nginx"), "-v"], check=True)
    yield from proxy.compare(product, Proxy(_configure, _retries_in, PRESETS), CASES)


def _configure(case: Case, site: Site) -> list[str]:
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    lines = [
        # One process, because each worker would count failures on its own.
        "daemon off; master_process off; pid nginx.pid; events {}",
        "http {",
        *(f"{kind}_temp_path {kind};" for kind in kinds),
        "log_format tried $upstream_addr; access_log /dev/stdout tried;",
        "upstream app {",
        *(
            f"server 127.0.0.1:{port} {case.server_options};"
            for port in site.backend_ports
        ),
        "}",
        f"server {{ listen 127.0.0.1:{site.port}; location / {{",
        f"proxy_pass http://app; proxy_read_timeout {proxy.TIMEOUT_S}s;",
        *case.directives,
        "}}}",
    ]
    (site.folder / "nginx.conf").write_text("\n".join(lines) + "\n")
    flags = ["-p", str(site.folder), "-c", "nginx.conf", "-e", "errors.log"]
    return [proxy.program("nginx"), *flags]


def _retries_in(line: str) -> int:
    """A line lists the servers that one request was sent to."""
    return line.count(",")
