"""An origin that costs little itself."""

import grp
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import install


@contextmanager
def nginx(root: Path, servers: str, last_place: str) -> Iterator[None]:
    """`servers` is the rest of its `http` block. It is ready once the last `HOST:PORT` of those listens."""
    # As root, nginx looks up a group named "nobody", which Debian lacks.
    user = f"user root {grp.getgrgid(0).gr_name};" if os.getuid() == 0 else ""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {root}/{kind};" for kind in kinds)
    configuration = root / "nginx.conf"
    configuration.write_text(f"""{user} daemon off; master_process off; pid {root}/nginx.pid;
        events {{ worker_connections 1000; }}
        http {{ access_log off; sendfile on; keepalive_requests 1000000; {temporary}
                types {{ text/html html; text/plain txt; application/rss+xml rss; }} charset utf-8;
                {servers} }}""")
    process = subprocess.Popen(
        [install("nginx") / "bin/nginx", "-e", "stderr", "-p", root, "-c", configuration]
    )
    try:
        while not _listens(last_place):
            if process.poll() is not None:
                raise SystemExit("nginx did not start")
            time.sleep(0.05)
        yield
    finally:
        process.terminate()
        process.wait()


def _listens(place: str) -> bool:
    host, _, port = place.partition(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0
