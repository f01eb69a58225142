"""The real docker-compose.yml and Dockerfile, run from a copy of the project as a user would run them."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tests.compose.sites import Sites
from tests.support.namespaces import unique_name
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
        self._cleanup = ExitStack()
        shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".venv*", ".git", ".env", ".*_cache"))
        self._overrides = {}
        if not with_kibana:
            self.override(**{name: {"profiles": ["absent"]} for name in _NEED_KIBANA})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._cleanup:
            services = "scheduler fetcher previewer processor notifier console"
            logs = self.shell(f"docker compose logs --no-color {services}")
            print(logs[-20_000:], self.shell("docker compose logs --tail 20 postgres rabbitmq elasticsearch"))
            self.shell("docker compose down --volumes --rmi local --timeout 1")
        assert "Traceback" not in logs

    def override(self, **services):
        """Adds to the services, as a user's own file would."""
        self._overrides |= services
        (self.folder / "docker-compose.override.yml").write_text(json.dumps({"services": self._overrides}))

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
