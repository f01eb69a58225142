"""PostgreSQL, RabbitMQ and the search server, started as the tests start them."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from sqlalchemy import create_engine, make_url, text

from benchmarks.support.measure import clean_environment, cpu_so_far
from tests.support.servers import OpenSearch, PostgreSql, RabbitMq


class Servers:
    def __init__(self, folder: Path) -> None:
        self.by_name = {kind.__name__: kind(folder) for kind in (PostgreSql, RabbitMq, OpenSearch)}

    def cpu_seconds(self) -> dict[str, float]:
        return {name: cpu_so_far(psutil.Process(server.pid)) for name, server in self.by_name.items()}

    @contextmanager
    def fresh_environment(self, home: Path) -> Iterator[dict[str, str]]:
        """With a database, queues and indices that are empty."""
        database, broker, index = self.by_name.values()
        with scratch_database(database.url) as url:
            yield clean_environment(
                MOLE_HOME=home,
                MOLE_DATABASE_URL=url,
                MOLE_BROKER_URL=broker.url,
                MOLE_INDEX_URL=index.url,
                MOLE_NAMESPACE=make_url(url).database,
            )


@contextmanager
def started_servers() -> Iterator[Servers]:
    with TemporaryDirectory(prefix="mole-servers-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)  # under root, they run as another user
        servers = Servers(Path(folder))
        for server in servers.by_name.values():
            stack.callback(server.crash)
            server.start()
        for server in servers.by_name.values():
            server.wait_until_ready()
        yield servers


@contextmanager
def scratch_database(server: str) -> Iterator[str]:
    url, name = make_url(server), f"molebench_{uuid.uuid4().hex[:8]}"
    engine = create_engine(url.set(drivername="postgresql+psycopg2"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
