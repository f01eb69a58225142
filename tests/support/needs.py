"""A fixture for each thing that Python does not bring. A test that uses one is left out of the quick lane."""

import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.confinement import missing


class Certificate(NamedTuple):
    path: Path
    key: Path


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A self-signed one for 127.0.0.1, made by `openssl`."""
    folder = tmp_path_factory.mktemp("certificate")
    path, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", path], check=True, capture_output=True)
    return Certificate(path, key)


@pytest.fixture
def faketime():
    """The library to preload."""
    return next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None) or missing("faketime")


@pytest.fixture
def python_docs():
    """The folder of a real site."""
    folders = sorted(Path("/usr/share/doc").glob("python3.*/html/library")) or missing("Debian's python3-doc")
    return folders[0].parent
