"""Images for a machine that can pull none: Debian by debootstrap, and the servers from conda-forge."""

import hashlib
import os
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import docker

from tests.support.programs import PACKAGES, Unavailable, install

_ENTRYPOINT = Path(__file__).with_name("stand_in_entrypoint.py")
_SYSTEM_PATH = "/usr/local/bin:/usr/sbin:/usr/bin"
_USERS = {
    "postgres": (999, "var/lib/postgresql"),
    "rabbitmq": (998, "var/lib/rabbitmq"),
    "elasticsearch": (1000, "usr/share/elasticsearch/data"),
}
_SERVERS = {
    "POSTGRES_IMAGE": ("postgresql", ["ENV PGDATA=/var/lib/postgresql/18/docker"]),
    "RABBITMQ_IMAGE": (
        "rabbitmq",
        [
            "ENV HOME=/var/lib/rabbitmq RABBITMQ_MNESIA_BASE=/var/lib/rabbitmq/mnesia RABBITMQ_LOGS=-",
            "ENV RABBITMQ_CONFIG_FILES=/etc/rabbitmq/conf.d RABBITMQ_LOG_BASE=/tmp",
            "ENV RABBITMQ_ENABLED_PLUGINS_FILE=/tmp/plugins",
        ],
    ),
    "ELASTICSEARCH_IMAGE": ("opensearch", []),
}


def stand_in_images(client):
    """The image for each variable of docker-compose.yml. They are built once, and kept."""
    recipe = Path(__file__).read_bytes() + _ENTRYPOINT.read_bytes() + repr(PACKAGES).encode()
    tag = hashlib.sha256(recipe).hexdigest()[:12]
    names = {"PYTHON_IMAGE": "python"} | {variable: name for variable, (name, _) in _SERVERS.items()}
    images = {variable: f"mole-stand-in-{name}:{tag}" for variable, name in names.items()}
    try:
        for image in images.values():
            client.images.get(image)
    except docker.errors.ImageNotFound:
        _build(images)
    return images


def _build(images):
    if os.getuid() or not shutil.which("debootstrap"):
        raise Unavailable("building the stand-in images needs root and debootstrap")
    with tempfile.TemporaryDirectory(prefix="mole-stand-in-") as folder:
        _make_system(root := Path(folder))
        _import(images["PYTHON_IMAGE"], ["-C", root, "."], [f"ENV PATH={_SYSTEM_PATH}", 'CMD ["python"]'])
        for variable, (name, changes) in _SERVERS.items():
            prefix = install(name)  # a conda environment works only at the path that it was made for
            if name == "opensearch":  # the package lacks these, and the server's user cannot make them
                for needed in "plugins", "extensions":
                    (prefix / "libexec/opensearch" / needed).mkdir(exist_ok=True)
            start = f'CMD ["/usr/bin/python3", "/{_ENTRYPOINT.name}", "{prefix}"]'
            changes = [*changes, f"ENV PATH={prefix}/bin:{_SYSTEM_PATH} LANG=C.UTF-8", start]
            _import(images[variable], ["-C", root, ".", "-C", "/", prefix.relative_to("/")], changes)


def _make_system(root):
    root.chmod(0o755)
    packages = "ca-certificates,curl,python3-venv,python-is-python3"
    subprocess.run(["debootstrap", "--variant=minbase", f"--include={packages}", "trixie", root], check=True)
    shutil.rmtree(root / "var/cache/apt/archives")
    (root / _ENTRYPOINT.name).write_text(_ENTRYPOINT.read_text())
    for name, (number, home) in _USERS.items():
        subprocess.run(
            ["chroot", root, "useradd", "-lr", "-u", str(number), "-d", f"/{home}", name], check=True
        )
        (root / home).mkdir(parents=True)
        os.chown(root / home, number, 0)
    # Such a machine often reaches PyPI through a mirror, so pip is set up as it is here.
    if authorities := ssl.get_default_verify_paths().cafile:
        shutil.copy(authorities, root / "etc/ssl/certs/ca-certificates.crt")
    index = os.environ.get("PIP_INDEX_URL")
    (root / "etc/pip.conf").write_text(
        "[global]\ncert = /etc/ssl/certs/ca-certificates.crt\n" + (f"index-url = {index}\n" if index else "")
    )


def _import(image, files, changes):
    with subprocess.Popen(["tar", "-c", "--numeric-owner", *files], stdout=subprocess.PIPE) as tar:
        options = [f"--change={change}" for change in changes]
        subprocess.run(["docker", "import", *options, "-", image], stdin=tar.stdout, check=True)
    assert tar.returncode == 0
