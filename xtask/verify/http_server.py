"""A small HTTP server, run as a process of its own so that it can be killed or frozen.

Takes its port. It listens from the first line on its input, and ends with that input.
Each line is the status with which it answers from then on.
"""

import socket
import sys
import time
from contextlib import suppress

import loopback

WORK_S = 0.05
HEALTH_PATH = "/health"


def main(port: int) -> None:
    print("loaded", flush=True)
    status = int(input())

    def answer(connection: socket.socket) -> None:
        # A proxy resets the connections of its checks, and those that it gives up on.
        with suppress(ConnectionError), connection.makefile("rb") as lines:
            request = lines.readline()
            while lines.readline().strip():
                pass
            if request:
                time.sleep(0 if HEALTH_PATH.encode() in request else WORK_S)
                head = f"HTTP/1.0 {status} -\r\nContent-Length: 0\r\n\r\n"
                connection.sendall(head.encode())

    with loopback.serve(answer, port):
        print("listening", flush=True)
        for line in sys.stdin:
            status = int(line)


if __name__ == "__main__":
    main(int(sys.argv[1]))
