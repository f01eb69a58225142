"""Real PostgreSQL, RabbitMQ, OpenSearch and SeaweedFS on loopback, with their data in a scratch folder."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg2
import urllib3

from tests.support.programs import free_port, install

START_WITHIN = 240


class Server:
    name = ""
    crash_signal = signal.SIGKILL

    def __init__(self, scratch, folder=None):
        self.prefix = install(self.name)
        self.folder = scratch / (folder or self.name)
        self.folder.mkdir()
        self.port = free_port()
        self._processes = []
        # PostgreSQL and OpenSearch refuse to run as root.
        nobody = pwd.getpwnam("nobody") if os.getuid() == 0 else None
        self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if nobody else {}
        self.configure()

    def spawn(self, *command, **environment):
        if self._user:
            for path in [self.folder, *self.folder.rglob("*")]:
                os.chown(path, self._user["user"], self._user["group"])
        environment |= {"PATH": f"{self.prefix}/bin:/usr/bin:/bin", "HOME": self.folder, "LANG": "C.UTF-8"}
        with (self.folder / "output.log").open("ab") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                env={name: str(value) for name, value in environment.items()},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._user,
            )
        self._processes.append(process)
        return process

    @property
    def pid(self):
        return self._processes[-1].pid

    def wait_until_ready(self):
        deadline = time.monotonic() + START_WITHIN
        while not self.answers():
            if time.monotonic() > deadline or self._processes[-1].poll() is not None:
                log = (self.folder / "output.log").read_text(errors="replace")
                raise RuntimeError(f"{self.name} did not start:\n{log[-3000:]}")
            time.sleep(0.2)

    def crash(self):
        """Also how it ends, since its data is scratch. It can be started again."""
        while self._processes:
            process = self._processes.pop()
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, self.crash_signal)
                process.wait()


class PostgreSql(Server):
    name = "postgresql"
    crash_signal = signal.SIGQUIT  # no checkpoint, and it ends its backends, which are in other groups

    @property
    def url(self):
        return f"postgresql://mole@127.0.0.1:{self.port}/postgres"

    def configure(self):
        self.spawn(
            self.prefix / "bin/initdb", "-D", "data", "-U", "mole", "-A", "trust", "-E", "UTF8", "-N"
        ).wait()

    def start(self):
        options = ["-p", self.port, "-h", "127.0.0.1", "-k", "", "-c", "fsync=off"]
        self.spawn(self.prefix / "bin/postgres", "-D", "data", *options)

    def answers(self):
        with suppress(psycopg2.OperationalError):
            psycopg2.connect(self.url).close()
            return True
        return False


class RabbitMq(Server):
    name = "rabbitmq"

    @property
    def url(self):
        return f"amqp://guest:guest@127.0.0.1:{self.port}/"

    def configure(self):
        (self.folder / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{self.port}\ndistribution.listener.interface = 127.0.0.1\n"
        )
        (self.folder / "plugins").write_text("[].\n")

    def start(self):
        # A port mapper of our own, or Erlang would start one that outlives the tests.
        mapper_port = free_port()
        self.spawn(self.prefix / "bin/epmd", "-address", "127.0.0.1", "-port", mapper_port)
        self.spawn(
            self.prefix / "bin/rabbitmq-server",
            ERL_EPMD_PORT=mapper_port,
            ERL_EPMD_ADDRESS="127.0.0.1",
            RABBITMQ_DIST_PORT=free_port(),
            RABBITMQ_NODENAME=f"mole{self.port}@localhost",
            RABBITMQ_CONFIG_FILE=self.folder / "rabbitmq.conf",
            RABBITMQ_ENABLED_PLUGINS_FILE=self.folder / "plugins",
            RABBITMQ_MNESIA_BASE=self.folder / "data",
            RABBITMQ_LOG_BASE=self.folder / "logs",
        )

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 2) as connection:
            connection.sendall(b"AMQP\0\0\x09\x01")
            return bool(connection.recv(1))
        return False


class OpenSearch(Server):
    name = "opensearch"

    def __init__(self, scratch, folder=None, settings=None, heap="1g"):
        self._settings = settings or {"discovery.type": "single-node"}
        self._heap = heap
        super().__init__(scratch, folder)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def configure(self):
        home, config = self.prefix / "libexec/opensearch", self.folder / "config"
        for missing in home / "plugins", home / "extensions", self.folder / "logs":
            missing.mkdir(exist_ok=True)
        shutil.copytree(home / "config", config)
        options = config / "jvm.options"
        options.write_text(options.read_text().replace("logs/", f"{self.folder}/logs/"))
        settings = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        } | self._settings
        (config / "opensearch.yml").write_text(
            "".join(f"{key}: {value}\n" for key, value in settings.items())
        )

    def start(self):
        self.spawn(
            self.prefix / "libexec/opensearch/bin/opensearch",
            OPENSEARCH_JAVA_HOME=self.prefix / "lib/jvm",
            OPENSEARCH_PATH_CONF=self.folder / "config",
            OPENSEARCH_TMPDIR=self.folder,
            # With the quick compiler alone it starts sooner.
            OPENSEARCH_JAVA_OPTS=f"-Xms{self._heap} -Xmx{self._heap} -XX:TieredStopAtLevel=1",
        )

    def answers(self):
        with suppress(urllib3.exceptions.HTTPError):
            url = f"{self.url}/_cluster/health?wait_for_status=yellow&timeout=1s"
            return urllib3.request("GET", url, retries=False, timeout=5).status == 200
        return False


class SeaweedFs(Server):
    """An S3 server."""

    name = "seaweedfs"
    access_key, secret_key = "moletest", "moletest-secret-key"

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def configure(self):
        keys = {"accessKey": self.access_key, "secretKey": self.secret_key}
        identity = {"name": "mole", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = "master", "volume", "filer", "s3"
        self._options = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")} | {
            "dir": self.folder,
            "ip": "127.0.0.1",  # by default, the machine's outer address
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 200,
            "volume.minFreeSpace": "1MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
        }

    def start(self):
        options = (f"-{name}={value}" for name, value in self._options.items())
        self.spawn(self.prefix / "bin/weed", "server", *options, TMPDIR=self.folder)

    def crash(self):
        super().crash()
        for name, port in self._options.items():
            if name.endswith(".port.grpc"):  # no option moves these
                Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def answers(self):
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", f"{self.url}/status", retries=False, timeout=5).status == 200
        return False


@contextmanager
def opensearch_cluster(scratch, **nodes):
    """Takes each node's settings by its name, and gives the nodes. The first one manages the cluster."""
    manager, port = next(iter(nodes)), free_port()
    started = {}
    with ExitStack() as stack:
        for name, settings in nodes.items():
            joining = {
                "cluster.name": f"moletest-{port}",  # so that no node joins another run's cluster
                "node.name": name,
                "node.roles": "[cluster_manager, data]" if name == manager else "[data]",
                "transport.port": port if name == manager else free_port(),
                "discovery.seed_hosts": f"127.0.0.1:{port}",
                "cluster.initial_cluster_manager_nodes": manager,
            }
            started[name] = OpenSearch(scratch, name, joining | settings, heap="256m")
            stack.callback(started[name].crash)
            started[name].start()
        for node in started.values():
            node.wait_until_ready()  # a node has no health to report until it has joined
        yield started
