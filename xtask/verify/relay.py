"""A link in front of a server: it limits the rate of what the server sends, and can fail."""

import select
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path

import loopback

CHUNK_BYTES = 8192
POLL_S = 0.01
# A thread that wakes late may make up this much time, so that the rate holds on a busy machine.
CREDIT_S = 0.05


class Link(Enum):
    UP = auto()
    # No byte passes, and connections stay open.
    PAUSED = auto()
    # Connections are closed, new ones too.
    CUT = auto()


class Relay:
    def __init__(self, server: Path, bytes_per_s: int) -> None:
        self.link = Link.UP
        self.sent_bytes = 0
        self._server = server
        self._bytes_per_s = bytes_per_s
        self._free_at = 0.0

    @contextmanager
    def listen(self) -> Iterator[int]:
        """Gives the port."""
        with loopback.serve(self._carry) as port:
            try:
                yield port
            finally:
                self.link = Link.CUT

    def _carry(self, client: socket.socket) -> None:
        with socket.socket(socket.AF_UNIX) as server, suppress(ConnectionError):
            server.connect(str(self._server))
            while self.link is not Link.CUT:
                if self.link is Link.PAUSED:
                    time.sleep(POLL_S)
                    continue
                for source in select.select([client, server], [], [], POLL_S)[0]:
                    chunk = source.recv(CHUNK_BYTES)
                    if not chunk:
                        return
                    if source is server:
                        self._take_turn(len(chunk))
                    (client if source is server else server).sendall(chunk)

    def _take_turn(self, size: int) -> None:
        now = time.monotonic()
        self._free_at = max(self._free_at, now - CREDIT_S) + size / self._bytes_per_s
        time.sleep(max(0, self._free_at - now))
        self.sent_bytes += size
