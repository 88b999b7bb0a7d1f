"""TCP on 127.0.0.1: free ports, and a server with a thread for each connection."""

import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def reserve() -> Iterator[int]:
    """Keeps a free port for a server that may stop and start again. Meanwhile it refuses."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def serve(handle: Callable[[socket.socket], None], port: int = 0) -> Iterator[int]:
    """Gives the port. On leaving, it waits until every connection is handled."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            handle(self.request)

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = True
        # As with a real server, the kernel goes on accepting while the process is frozen.
        request_queue_size = 1024

    with Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
