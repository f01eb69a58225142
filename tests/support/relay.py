"""A TCP relay to a server, which a test can cut without root."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    """While it is cut nothing passes, not even the close of a connection."""

    def __init__(self, server_url):
        parts = urlsplit(server_url)
        self._server = parts.hostname, parts.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self._connected = threading.Event()
        credentials = "".join(parts.netloc.rpartition("@")[:2])
        self.url = parts._replace(netloc=f"{credentials}127.0.0.1:{self._listener.getsockname()[1]}").geturl()

    def __enter__(self):
        self.restore()
        _in_background(self._accept)
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            with suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)
        self.restore()

    def cut(self):
        self._connected.clear()

    def restore(self):
        self._connected.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._sockets.append(client := self._listener.accept()[0])
                self._connected.wait()
                if self._listener.fileno() < 0:  # it has ended meanwhile
                    return client.close()
                self._sockets.append(server := socket.create_connection(self._server))
                for ends in (client, server), (server, client):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    _in_background(self._forward, *ends)

    def _forward(self, source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                self._connected.wait()
                target.sendall(data)
        self._connected.wait()
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


def relay_to(cluster, server):
    return Relay(cluster.environment[f"MOLE_{server}_URL"])


def _in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()
