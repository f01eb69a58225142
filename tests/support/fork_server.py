"""Runs each `mole` command in a fork of one process, since imports take most of a short command's time."""

import atexit
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

TIMEOUT = 150
_PRELOADED = (
    "mole.index.sqlite",
    "mole_admin.cli.main",
    "mole_admin.run.pipeline",
    "mole_fetcher.service",
    "mole_processor.service",
    "mole_scheduler.service",
    "sqlalchemy.dialects.sqlite",
    "sqlalchemy.dialects.postgresql",
)


def _for_start_up(environment):
    """The variables that an interpreter or a library may read before the fork."""
    later = "MOLE_", "PYTEST_", "PYTHONDONTWRITEBYTECODE"
    return {name: value for name, value in environment.items() if not name.startswith(later)}


_ENVIRONMENT = _for_start_up(os.environ)


def can_fork(environment):
    return _for_start_up(environment) == _ENVIRONMENT


def run_forked(command, environment, folder):
    server = _server()
    with tempfile.TemporaryDirectory() as scratch:
        outputs = Path(scratch, "stdout"), Path(scratch, "stderr")
        print(json.dumps([command, environment, folder, outputs], default=str), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        return subprocess.CompletedProcess(command, code, *(path.read_text() for path in outputs))


@cache
def _server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    server = subprocess.Popen([sys.executable, "-P", __file__], env=_ENVIRONMENT, **pipes)
    atexit.register(server.communicate)
    return server


def _serve():
    """Returns a request in each child, which then exits as any Python program does."""
    for line in sys.stdin:
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


if __name__ == "__main__":
    for module in _PRELOADED:
        importlib.import_module(module)
    gc.freeze()
    sys.argv, environment, folder, outputs = _serve()
    os.environ.update(environment)
    os.chdir(folder)
    for number, path in enumerate([os.devnull, *outputs]):
        os.dup2(opened := os.open(path, os.O_RDWR | os.O_CREAT), number)
        os.close(opened)
    signal.alarm(TIMEOUT)
    sys.modules["mole_admin.cli.main"].main()
