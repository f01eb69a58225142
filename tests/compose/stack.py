"""The real docker-compose.yml and Dockerfile, run from a copy of the project as a user would run them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.compose.sites import FIRST_PORT, REPORT_PORT
from tests.support.command import wait_until
from tests.support.namespaces import unique_name
from tests.support.outcome import assert_each_stored_once, has_work_left
from tests.support.programs import free_port

PROJECT = Path(__file__).parents[2]
_PORTS = "POSTGRES_PORT", "RABBITMQ_PORT", "ELASTICSEARCH_PORT", "KIBANA_PORT", "CONSOLE_PORT"
_NEED_KIBANA = "kibana", "kibana-import", "kibana-imported"


class Stack:
    def __init__(self, client, folder, environment, *, with_kibana):
        self.client, self.folder, self.name = client, folder, unique_name()
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("MOLE_")}
        self.environment |= environment | {name: str(free_port()) for name in _PORTS}
        self.environment["COMPOSE_PROJECT_NAME"] = self.name
        self.environment["MOLE_REFRESH_INTERVAL"] = "1s"
        self._sites = None
        shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".venv*", ".git", ".env", ".*_cache"))
        if not with_kibana:
            absent = {name: {"profiles": ["absent"]} for name in _NEED_KIBANA}
            (folder / "docker-compose.override.yml").write_text(json.dumps({"services": absent}))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        logs = self.shell("docker compose logs --no-color scheduler fetcher processor notifier console")
        print(logs[-20_000:], self.shell("docker compose logs --tail 20 postgres rabbitmq elasticsearch"))
        self.remove_sites()
        self.shell("docker compose down --volumes --rmi local --timeout 1")
        assert "Traceback" not in logs

    def shell(self, command, stdin=""):
        result = subprocess.run(
            ["sh", "-ec", command],
            cwd=self.folder,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
        return result.stdout

    def up(self, **scales):
        options = "".join(f" --scale {service}={count}" for service, count in scales.items())
        self.shell(f"docker compose up --detach --wait{options}")

    def mole(self, arguments, stdin=""):
        return self.shell(f"docker compose exec -T scheduler mole {arguments}", stdin)

    def status(self):
        return json.loads(self.mole("status --json"))

    def documents(self):
        return [json.loads(line) for line in self.mole("export").splitlines()]

    def containers(self, service=None):
        labels = [f"com.docker.compose.project={self.name}"]
        labels += [f"com.docker.compose.service={service}"] if service else []
        return sorted(self.client.containers.list(filters={"label": labels}), key=lambda each: each.name)

    @property
    def network(self):
        return self.client.networks.get(f"{self.name}_default")

    def address_of(self, container):
        return container.attrs["NetworkSettings"]["Networks"][self.network.name]["IPAddress"]

    def start_sites(self, count, stories, **limits):
        self._sites = Sites(self, count, stories, limits)
        return self._sites

    def remove_sites(self):
        if self._sites:
            self._sites.container.remove(force=True)
            self._sites = None


class Sites:
    """Sites in a container of their own, on the stack's network."""

    def __init__(self, stack, count, stories, limits):
        self._stack, self._stories, self._limits = stack, stories, limits
        self.container = stack.client.containers.run(
            stack.containers("scheduler")[0].image,
            ["python", "-m", "tests.compose.sites", *map(str, (count, stories, limits["rate"]))],
            detach=True,
            init=True,
            user="root",  # to read the project whatever its file modes are
            labels={"com.docker.compose.project": "", "com.docker.compose.service": ""},
            network=stack.network.name,
            volumes=[f"{PROJECT}/tests:/project/tests:ro"],
            working_dir="/project",
        )
        self.container.reload()
        # An address, which a source may name without MOLE_ALLOW_NETWORKS.
        address = stack.address_of(self.container)
        self.urls = [f"http://{address}:{FIRST_PORT + site}" for site in range(count)]
        self.sources = [{"name": f"s{n}", "url": f"{url}/feed", **limits} for n, url in enumerate(self.urls)]
        self.pages = count * stories
        wait_until(self.reports)

    def reports(self):
        script = (
            f"import urllib.request as r; print(r.urlopen('http://127.0.0.1:{REPORT_PORT}').read().decode())"
        )
        failed, output = self.container.exec_run(["python", "-Sc", script])
        return None if failed else json.loads(output)

    @property
    def requests(self):
        return sum(report["requests"] for report in self.reports())

    def go_on(self, requests):
        goal = self.requests + requests
        wait_until(lambda: self.requests >= goal, within=300, every=1)
        assert self.requests < self.pages, "the crawl is no longer under way"

    def assert_crawled_well(self):
        wait_until(lambda: self.requests >= self.pages, within=600, every=2)
        wait_until(lambda: not has_work_left(self._stack.status()), within=300, every=2)
        words = {
            f"{url}/story/{n}": f"site{site}word{n}."
            for site, url in enumerate(self.urls)
            for n in range(self._stories)
        }
        documents = self._stack.documents()
        assert_each_stored_once(documents, words)
        assert not any(source["failed"] for source in self._stack.status()["sources"])
        for report in self.reports():
            assert report["most_in_flight"] <= self._limits["concurrency"]
            assert report["most_over_rate"] <= self._limits["burst"] + self._limits["concurrency"]
        print(f"{len(documents)} items from {self.requests} requests")
