from urllib.parse import urlsplit

import pytest

from tests.support.namespaces import run_sql, unique_name

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf8_is_refused_before_anything_is_written(embedded, server_url, encoding):
    server, name = server_url("MOLE_DATABASE_URL"), unique_name()
    run_sql(server, f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    try:
        url = urlsplit(server)._replace(path=f"/{name}").geturl()
        for command in "sources", "run":
            [line] = embedded(command, code=1, MOLE_DATABASE_URL=url).stderr.splitlines()[-1:]
            assert f'"{name}"' in line and f"has the encoding {encoding}" in line and "createdb" in line
        assert run_sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
    finally:
        run_sql(server, f"DROP DATABASE {name} WITH (FORCE)")


def test_the_clients_own_encoding_does_not_matter(embedded, database_url):
    settings = {"MOLE_DATABASE_URL": database_url, "PGCLIENTENCODING": "LATIN1"}
    embedded("apply", "-", stdin='{"name": "河湾"}', **settings)
    assert run_sql(database_url, "SELECT name FROM sources") == [("河湾",)]
