"""The `mole` command, run as a user would run it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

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
    def __init__(self, folder, **settings):
        self.folder = folder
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

    def __call__(self, *arguments, code=0, stdin=None, stdout=subprocess.PIPE, **settings):
        result = subprocess.run(
            [self.program, *map(str, arguments)],
            env=self.environment | settings,
            cwd=self.folder,
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            timeout=150,
        )
        assert result.returncode == code and "Traceback" not in result.stderr, result.stderr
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
        return [json.loads(line) for line in self(*arguments).stdout.splitlines()]

    def apply(self, *sources):
        """The sources get generous limits, unless they state their own."""
        path = self.folder / "sources.json"
        path.write_text(json.dumps([{"rate": 500, "burst": 50} | source for source in sources]))
        return self("apply", path)

    def documents(self, *options):
        return self.lines("export", *options)

    def status(self):
        return self.lines("status", "--json")[0]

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
