import os
import shutil
import ssl
import subprocess
import tempfile
from contextlib import ExitStack

import pytest

from mole_fetcher.app import step_runner
from tests.fetcher.app.phones import Android, processes_with
from tests.support.command import wait_until
from tests.support.confinement import missing
from tests.support.origin import Origin


@pytest.fixture(scope="session")
def user_home(tmp_path_factory):
    """It holds the origins' certificate, and mitmproxy's once that has run."""
    home = tmp_path_factory.mktemp("user")
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    files = ["-keyout", home / "key.pem", "-out", home / "origin.pem"]
    subprocess.run(
        [*command, "-addext", "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True
    )
    return home


@pytest.fixture
def authority(user_home):
    return user_home / ".mitmproxy/mitmproxy-ca-cert.pem"


@pytest.fixture(autouse=True)
def android(tmp_path, user_home, authority, monkeypatch):
    """It is always first on the PATH, so that no test can reach a real device."""
    android, scratch = Android(tmp_path / "android", authority), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("PATH", f"{android.bin}:{os.environ['PATH']}")
    monkeypatch.setenv("MOLE_HOME", str(tmp_path / "fetcher"))
    monkeypatch.delenv("ANDROID_SERIAL", raising=False)
    yield android
    assert not list(android.folder.glob("*/mole-*"))


@pytest.fixture
def scratch(request, tmp_path, user_home, server_url, monkeypatch):
    """The temporary folder of a user who has mitmproxy. No process of theirs may be left."""
    if not shutil.which("mitmdump"):
        missing("mitmproxy")
    if request.node.get_closest_marker("cluster"):  # first, since the servers outlast the test
        server_url("MOLE_DATABASE_URL", "MOLE_BROKER_URL", "MOLE_INDEX_URL")
    folder = tmp_path / "scratch"
    for name, path in {
        "HOME": user_home,
        "TMPDIR": folder,
        "SSL_CERT_FILE": user_home / "origin.pem",
    }.items():
        monkeypatch.setenv(name, str(path))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    wait_until(lambda: not processes_with(f"TMPDIR={folder}"), within=10)
    assert not list(folder.glob("mole-mitmdump-*"))


@pytest.fixture
def new_api(scratch, user_home):
    """Makes HTTPS origins. Ask for it before `mole`, which copies the environment."""

    def start():
        context, origin = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Origin()
        context.load_cert_chain(user_home / "origin.pem", user_home / "key.pem")
        origin.socket = context.wrap_socket(origin.socket, server_side=True, do_handshake_on_connect=False)
        origin.url, origin.handle_error = origin.url.replace("http", "https"), lambda *_: None
        return stack.enter_context(origin)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def api(new_api):
    return new_api()


@pytest.fixture
def impatient(monkeypatch):
    """For tests in which what is awaited never comes."""
    monkeypatch.setattr(step_runner, "APPEARS_WITHIN", 0)
