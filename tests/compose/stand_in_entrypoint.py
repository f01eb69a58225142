"""Runs inside a stand-in image. It takes the variables and paths that the official image documents."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def postgresql(prefix):
    data = Path(os.environ["PGDATA"])
    if not (data / "PG_VERSION").exists():
        user, password = os.environ["POSTGRES_USER"], Path("/tmp/password")
        password.write_text(os.environ["POSTGRES_PASSWORD"])
        access = "--auth-local=trust", "--auth-host=scram-sha-256", f"--pwfile={password}"
        subprocess.run(["initdb", "-U", user, "-E", "UTF8", *access], check=True)
        with (data / "pg_hba.conf").open("a") as rules:
            rules.write("host all all all scram-sha-256\n")
        create = f"CREATE DATABASE {os.environ.get('POSTGRES_DB', user)}"
        subprocess.run(["postgres", "--single", "postgres"], input=create.encode(), check=True)
    os.execv(prefix / "bin/postgres", ["postgres", "-h", "*"])


def rabbitmq(prefix):
    os.execv(prefix / "bin/rabbitmq-server", ["rabbitmq-server"])


def opensearch(prefix):
    home, config = prefix / "libexec/opensearch", Path("/tmp/config")
    shutil.copytree(home / "config", config, dirs_exist_ok=True)
    options = config / "jvm.options"
    options.write_text(options.read_text().replace("logs/", "/tmp/"))
    settings = {
        "network.host": "0.0.0.0",
        "path.data": "/usr/share/elasticsearch/data",
        "path.logs": "/tmp",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    settings |= {name: value for name, value in os.environ.items() if "." in name and "xpack" not in name}
    (config / "opensearch.yml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
    os.environ |= {
        "OPENSEARCH_JAVA_HOME": f"{prefix}/lib/jvm",
        "OPENSEARCH_PATH_CONF": str(config),
        "OPENSEARCH_JAVA_OPTS": os.environ["ES_JAVA_OPTS"],
    }
    os.execv(home / "bin/opensearch", ["opensearch"])


if __name__ == "__main__":
    prefix = Path(sys.argv[1])
    globals()[prefix.name](prefix)
