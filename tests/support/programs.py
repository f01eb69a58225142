"""Server programs for tests and benchmarks, installed from conda-forge on first use."""

import fcntl
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

PACKAGES = {
    "postgresql": ["postgresql=18"],
    "rabbitmq": ["rabbitmq-server=4.2"],
    "opensearch": ["opensearch=3.5", "openjdk=21"],
    "seaweedfs": ["seaweedfs=4.18"],
    "nginx": ["nginx"],
    "compose": ["docker-compose=2"],
}


class Unavailable(Exception):
    pass


def install(name):
    """The folder that holds the program's `bin/`."""
    # Not under the home directory: as root the servers run as `nobody`, who cannot read that.
    base = Path("/var/tmp" if Path("/var/tmp").is_dir() else tempfile.gettempdir())
    cache = Path(os.environ.get("MOLE_TEST_PROGRAMS") or base / f"mole-programs-{os.getuid()}")
    cache.mkdir(parents=True, exist_ok=True)
    if cache.stat().st_uid != os.getuid():
        raise Unavailable(f"{cache} belongs to another user; set MOLE_TEST_PROGRAMS")
    prefix = cache / name
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            _create(prefix, PACKAGES[name])
    return prefix


def _create(prefix, packages):
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not tool:
        raise Unavailable("none of micromamba, mamba and conda is installed")
    print(f"Installing {', '.join(packages)} into {prefix} ...", file=sys.stderr, flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    command = [
        tool,
        "create",
        "-q",
        "-y",
        "-p",
        prefix,
        "--override-channels",
        "-c",
        "conda-forge",
        *packages,
    ]
    result = subprocess.run(command, capture_output=True, text=True, umask=0o022)
    if result.returncode:
        raise Unavailable(f"could not install {packages[0]}: {(result.stderr or result.stdout)[-500:]}")
    (prefix / ".complete").touch()


def _own_ports():
    """Below those that the kernel hands out, or a connection could take one while its server is down."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = list(range(12_000 + worker, 32_768, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))))
    random.SystemRandom().shuffle(ports)  # so that two runs on one machine seldom meet
    yield from ports


_unused_ports = _own_ports()


def free_port():
    """Never the same twice, nor one that another worker of this run may get."""
    for port in _unused_ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no port is left")
