"""The real docker-compose.yml and Dockerfile, run from a copy of the project as a user would run them."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import yaml

from tests.compose.sites import Sites
from tests.support.namespaces import unique_name
from tests.support.programs import free_port

PROJECT = Path(__file__).parents[2]
_PORTS = "POSTGRES_PORT", "RABBITMQ_PORT", "ELASTICSEARCH_PORT", "KIBANA_PORT", "CONSOLE_PORT"
_NEED_KIBANA = "kibana", "kibana-import", "kibana-imported"
_SERVICES = yaml.safe_load((PROJECT / "docker-compose.yml").read_text())["services"]
# A tag for each worker, or one's build would make Compose replace another's containers.
_IMAGES = {
    name: f"mole-test-{service['build']['target']}:{os.environ.get('PYTEST_XDIST_WORKER', 'latest')}"
    for name, service in _SERVICES.items()
    if "build" in service
}


def project_variables():
    """A name and ports, which the stacks of one run use in turn."""
    return {"COMPOSE_PROJECT_NAME": unique_name()} | {name: str(free_port()) for name in _PORTS}


class Stack:
    def __init__(self, client, folder, environment, *, with_kibana):
        self.client, self.folder, self.name = client, folder, environment["COMPOSE_PROJECT_NAME"]
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("MOLE_")}
        self.environment |= environment | {"COMPOSE_FILE": "docker-compose.yml"}
        self.environment |= {"MOLE_NAMESPACE": unique_name(), "MOLE_REFRESH_INTERVAL": "1s"}
        self._cleanup = ExitStack()
        shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".venv*", ".git", ".env*", ".*_cache"))
        # Compose would build an image for each service and project.
        self.override(**{name: {"image": image} for name, image in _IMAGES.items()})
        # The JVM starts in less CPU time without its second compiler.
        self.override(elasticsearch={"environment": {"JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1"}})
        if not with_kibana:
            self.override(**{name: {"profiles": ["absent"]} for name in _NEED_KIBANA})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._cleanup:
            self._cleanup.callback(self._remove_all_but_the_search_server)
            services = "scheduler fetcher previewer processor notifier console"
            logs = self.shell(f"docker compose logs --no-color {services}")
            print(logs[-20_000:], self.shell("docker compose logs --tail 20 postgres rabbitmq elasticsearch"))
        assert "Traceback" not in logs

    def _remove_all_but_the_search_server(self):
        """It takes the longest to start, and the next stack has another namespace."""
        own = {"label": f"com.docker.compose.project={self.name}"}
        for container in self.client.containers.list(all=True, filters=own):
            if container.labels["com.docker.compose.service"] not in ("elasticsearch", "kibana"):
                container.remove(force=True, v=True)
        for volume in self.client.volumes.list(filters=own):
            if volume.name != f"{self.name}_elasticsearch":
                volume.remove()

    def override(self, **services):
        """Adds to the services, as a user's own file would."""
        (self.folder / (file := f"{unique_name()}.yml")).write_text(json.dumps({"services": services}))
        self.environment["COMPOSE_FILE"] += os.pathsep + file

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

    def network_of(self, container):
        [name] = container.attrs["NetworkSettings"]["Networks"]
        return self.client.networks.get(name)

    def addresses_of(self, container):
        return {network["IPAddress"] for network in container.attrs["NetworkSettings"]["Networks"].values()}

    @cached_property
    def host_address(self):
        """One that every container can reach and that outlasts `down`: the gateway of an empty network."""
        network = self.client.networks.create(f"{self.name}_host")
        self._cleanup.callback(network.remove)
        return network.attrs["IPAM"]["Config"][0]["Gateway"]

    def start_sites(self, count, stories, **limits):
        return self._cleanup.enter_context(Sites(self, count, stories, limits))
