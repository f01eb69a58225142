import json
import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

import docker
import pytest

from tests.compose.stack import PROJECT, Stack, project_variables
from tests.compose.stand_ins import stand_in_images
from tests.support.programs import install


@pytest.fixture(scope="session")
def client():
    with closing(docker.from_env(timeout=300)) as client:
        yield client


@pytest.fixture(scope="session")
def compose_plugin(tmp_path_factory):
    """Variables that make `docker compose` work, with conda-forge's build if none is installed."""
    if not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
        return {}
    plugin = next(path for path in install("compose").rglob("docker-compose") if path.is_file())
    config = tmp_path_factory.mktemp("docker")
    Path(config, "config.json").write_text(json.dumps({"cliPluginsExtraDirs": [str(plugin.parent)]}))
    return {"DOCKER_CONFIG": str(config)}


@pytest.fixture(scope="session")
def stand_ins(request, client):
    """Variables that name stand-in images, or none if the official ones can be had."""
    recipes = (PROJECT / "docker-compose.yml").read_text() + (PROJECT / "Dockerfile").read_text()
    if not request.config.getoption("--stand-ins"):
        try:
            for variable, image in re.findall(r"(\w+_IMAGE)(?::-|=)([\w:.-]+)", recipes):
                client.images.pull(os.environ.get(variable) or image)
            return {}
        except docker.errors.APIError as error:
            print(f"Using stand-in images: {error}")
    return stand_in_images(client)


@pytest.fixture(scope="session")
def new_stack(client, compose_plugin, stand_ins, tmp_path_factory):
    variables = compose_plugin | stand_ins | project_variables()

    def new_stack():
        return Stack(client, tmp_path_factory.mktemp("stack") / "mole", variables, with_kibana=not stand_ins)

    (first := new_stack()).shell("docker compose build scheduler fetcher")  # one for each image
    yield new_stack
    first.shell("docker compose down --volumes --timeout 1")


@pytest.fixture
def stack(new_stack):
    with new_stack() as stack:
        yield stack
