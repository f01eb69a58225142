"""Options, lanes and the fixtures that all tests share."""

import gc
import os
import shutil
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from mole.settings import Settings
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write
from tests.support.buckets import scratch_bucket
from tests.support.command import Mole
from tests.support.exclusive import machine_lock
from tests.support.namespaces import scratch_database, scratch_indices, scratch_queues, unique_name
from tests.support.needs import certificate, faketime, python_docs  # noqa: F401 (fixtures)
from tests.support.origin import Origin
from tests.support.plans import rows, steps  # noqa: F401 (fixtures)
from tests.support.programs import Unavailable
from tests.support.servers import OpenSearch, PostgreSql, RabbitMq, SeaweedFs
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SERVERS = {"MOLE_DATABASE_URL": PostgreSql, "MOLE_BROKER_URL": RabbitMq, "MOLE_INDEX_URL": OpenSearch}
# Not by AWS_ENDPOINT_URL, which may well name a server that is in real use.
ALL_SERVERS = SERVERS | {"s3": SeaweedFs}
left_out = {}

# A test is `slow` if it needs more than Python, as these show, or if it is marked so for its length.
SLOW_FIXTURES = {"server_url", "certificate", "faketime", "python_docs"}
SLOW_PATHS = (
    "faults",
    "fetcher/browser",
    "fetcher/app",
    "admin/console/chromium",
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that are marked slow")
    parser.addoption(
        "--articles",
        type=Path,
        help="run the main job on captured pages: a folder of ID.html.gz with truth.json",
    )
    parser.addoption(
        "--lists", type=Path, help="pick in captured list pages: a folder like that of --articles"
    )
    parser.addoption(
        "--full-faults", action="store_true", help="run tests/faults with Mole's default leases and timeouts"
    )
    parser.addoption("--fault-seed", default="0", help="chooses the moments at which faults strike")
    parser.addoption("--screenshots", type=Path, help="save a picture of each console page in this folder")
    parser.addoption("--stand-ins", action="store_true", help="do not try to pull the official images")


@pytest.hookimpl(tryfirst=True)  # before -m selects by marker
def pytest_collection_modifyitems(config, items):
    slow_paths = tuple(f"tests/{path}" for path in SLOW_PATHS)
    for item in items:
        if (
            item.get_closest_marker("cluster")
            or SLOW_FIXTURES.intersection(item.fixturenames)
            or item.nodeid.startswith(slow_paths)
        ):
            item.add_marker("slow")
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_collection_finish():
    gc.freeze()  # or each full collection scans every test and module


@pytest.hookimpl(wrapper=True, tryfirst=True)  # so that the wait is not part of a test's time limit
def pytest_runtest_protocol(item):
    if not hasattr(item.config, "workerinput"):
        return (yield)
    with machine_lock(Path(item.config.option.basetemp).parent, exclusive=item.get_closest_marker("alone")):
        return (yield)


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("--quick"):
        terminalreporter.write_line("This lane leaves out the slow tests. `make test-all` runs them too.")
    for name, reason in left_out.items():
        terminalreporter.write_line(f"LEFT OUT: the tests that need {name}, because {reason}.", yellow=True)


@pytest.fixture(scope="session")
def started_servers():
    return {}


@pytest.fixture(scope="session")
def server_url(started_servers):
    """Gives the URL for a setting: the one in the environment, or that of a server started on first use."""
    started = started_servers

    def find(*variables):
        for variable in variables:
            kind = ALL_SERVERS[variable]
            if not (os.environ.get(variable) or variable in started or kind.name in left_out):
                try:
                    started[variable] = kind(Path(scratch))
                except Unavailable as error:
                    if os.environ.get("CI"):
                        raise
                    left_out[kind.name] = str(error)
                    continue
                stack.callback(started[variable].crash)
                started[variable].start()
        if missing := [
            ALL_SERVERS[variable].name for variable in variables if ALL_SERVERS[variable].name in left_out
        ]:
            pytest.skip(f"needs {', '.join(missing)}")
        for variable in started.keys() & variables:
            started[variable].wait_until_ready()
        return os.environ.get(variables[0]) or started[variables[0]].url

    with tempfile.TemporaryDirectory(prefix="mole-servers-") as scratch, ExitStack() as stack:
        Path(scratch).chmod(0o755)
        yield find


@pytest.fixture
def namespace():
    return unique_name()


@pytest.fixture
def database_url(server_url):
    with scratch_database(server_url("MOLE_DATABASE_URL")) as url:
        yield url


@pytest.fixture
def broker_url(server_url, namespace):
    with scratch_queues(server_url("MOLE_BROKER_URL"), namespace) as url:
        yield url


@pytest.fixture
def index_url(server_url, namespace):
    with scratch_indices(server_url("MOLE_INDEX_URL"), namespace) as url:
        yield url


@pytest.fixture
def bucket(server_url, monkeypatch):
    """It also points this process's AWS settings at the test server."""
    with scratch_bucket(server_url("s3"), monkeypatch) as bucket:
        yield bucket


@pytest.fixture(params=["embedded", pytest.param("cluster", marks=pytest.mark.cluster)])
def size(request):
    return request.param


@pytest.fixture
def embedded(request, tmp_path):
    tests_the_command = request.node.nodeid.startswith("tests/admin/cli/")
    with Mole(tmp_path, shortcuts=not tests_the_command, MOLE_HOME=tmp_path / "home") as mole:
        yield mole


@pytest.fixture
def cluster(request, server_url, tmp_path, namespace):
    server_url(*SERVERS)  # together, which is quicker than one by one
    urls = {variable: request.getfixturevalue(variable.removeprefix("MOLE_").lower()) for variable in SERVERS}
    own = {"MOLE_HOME": tmp_path / "home", "MOLE_NAMESPACE": namespace, "MOLE_REFRESH_INTERVAL": "1s"}
    with Mole(tmp_path, **own, **urls) as mole:
        yield mole
    kept = {file.stem for file in tmp_path.glob("home/*")}
    assert kept <= {"heard"}, "a cluster keeps nothing on the local disk but responses captured from apps"


@pytest.fixture
def mole(request, size):
    """The `mole` command, in each size."""
    return request.getfixturevalue(size)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying it is quicker than migrating a new one."""
    with closing(Storage.of(Settings(home=tmp_path_factory.mktemp("empty")))) as storage:
        prepare_to_write(storage)
    return storage.settings.home


@pytest.fixture
def world(request, size, tmp_path, empty_database):
    url = request.getfixturevalue("database_url") if size == "cluster" else None
    if not url:
        shutil.copytree(empty_database, tmp_path, dirs_exist_ok=True)
    with closing(World(Settings(home=tmp_path, database_url=url))) as world:
        yield world


@pytest.fixture
def new_origin():
    with ExitStack() as stack:
        yield lambda: stack.enter_context(Origin())


@pytest.fixture
def origin(new_origin):
    return new_origin()
