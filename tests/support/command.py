"""Runs the `mole` command and its services for a test."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from mole_admin.cli import main
from mole_admin.cli.shared import load_settings
from tests.support.fork_server import TIMEOUT, can_fork, run_forked

PROGRAM = Path(sys.executable).with_name("mole")


def wait_until(condition, within=60, every=0.1):
    deadline = time.monotonic() + within
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(every)
    return result


class Service:
    def __init__(self, command, environment, log):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, env=environment, stdout=output, stderr=output, start_new_session=True
            )

    @property
    def log(self):
        return self._log.read_text()

    def stop(self, how=signal.SIGTERM):
        """Signals its whole group, as a terminal does, and expects a clean exit within ten seconds."""
        os.killpg(self.process.pid, how)
        assert self.process.wait(10) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()


class Mole:
    """The command, with one set of settings. A service is always a new interpreter.

    With `shortcuts`, a call is forked with its imports done, and the helpers that only set up or look
    run the command's code in this process.
    """

    def __init__(self, folder, *, shortcuts=True, **settings):
        self.folder = folder
        self._shortcuts = shortcuts
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("MOLE_")}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command compiles Mole again
        self.environment |= {name: str(value) for name, value in settings.items()}
        self.program = PROGRAM
        self.launcher = []  # a command that services are started through
        self._services = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill_services()
        for service in self._services:
            print(service.process.args, service.log, sep="\n")
        assert not any("Traceback" in service.log for service in self._services)

    @property
    def _takes_shortcuts(self):
        return self._shortcuts and self.program == PROGRAM  # another release has other code

    def __call__(self, *arguments, code=0, stdin=None, stdout=subprocess.PIPE, **settings):
        command, environment = [self.program, *map(str, arguments)], self.environment | settings
        if self._takes_shortcuts and stdin is None and stdout == subprocess.PIPE and can_fork(environment):
            result = run_forked(command, environment, self.folder)
        else:
            streams = {"input": stdin, "stdout": stdout, "stderr": subprocess.PIPE, "text": True}
            result = subprocess.run(command, env=environment, cwd=self.folder, timeout=TIMEOUT, **streams)
        assert result.returncode == code and "Traceback" not in result.stderr, result.stderr
        return result

    def in_process(self, *arguments, stdin=None):
        if not self._takes_shortcuts:
            return self(*arguments, stdin=stdin)
        names = [name for name in os.environ | self.environment if name.startswith("MOLE_")]
        runner = CliRunner(env={name: self.environment.get(name) for name in names}, catch_exceptions=False)
        load_settings.cache_clear()
        result = runner.invoke(main.mole, list(map(str, arguments)), stdin)
        assert result.exit_code == 0, result.stderr
        return result

    def start(self, *arguments, **settings):
        log = self.folder / f"service-{len(self._services)}.log"
        self._services.append(
            Service([*self.launcher, self.program, *arguments], self.environment | settings, log)
        )
        return self._services[-1]

    def kill_services(self):
        for service in self._services:
            service.kill()

    def lines(self, *arguments):
        return _json_lines(self(*arguments))

    def apply(self, *sources):
        """The sources get generous limits, unless they state their own."""
        path = self.folder / "sources.json"
        path.write_text(json.dumps([{"rate": 500, "burst": 50} | source for source in sources]))
        return self.in_process("apply", path)

    def documents(self, *options):
        run = self if "--cursor" in options else self.in_process  # a cursor syncs a real stdout
        return _json_lines(run("export", *options))

    def status(self):
        return json.loads(self.in_process("status", "--json").stdout)

    def stage(self, name):
        return next(stage for stage in self.status()["stages"] if stage["name"] == name)

    def flagged(self):
        return [stage["name"] for stage in self.status()["stages"] if stage["problem"]]

    def start_cluster(self, fetchers, processors):
        roles = ["scheduler", *["fetcher"] * fetchers, *["processor"] * processors]
        services = [self.start(role) for role in roles]
        self.wait_for_workers(fetchers, processors)
        return services

    def wait_for_workers(self, fetchers, processors):
        wait_until(
            lambda: [stage["workers"] for stage in self.status()["stages"]] == [1, fetchers, processors]
        )


def _json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
