"""Each store's contents as text. No code of Mole's reads or writes them here, so they outlast any of it."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import urllib3

from tests.support.namespaces import run_sql
from tests.support.programs import install

_NAMESPACE = "NAMESPACE"
_SERVERS_OWN = ("creation_date", "provided_name", "uuid", "version", "replication")


def dump(mole, folder):
    settings = mole.environment
    if "MOLE_DATABASE_URL" in settings:
        (folder / "postgresql.sql").write_text(_dump_postgresql(settings["MOLE_DATABASE_URL"]))
        (folder / "opensearch.jsonl").write_text(_dump_indices(settings))
    else:
        for name in "state", "index":
            (folder / f"{name}.sql").write_text(_dump_sqlite(mole.folder / "home" / f"{name}.db"))


def restore(mole, folder):
    settings = mole.environment
    if "MOLE_DATABASE_URL" in settings:
        run_sql(settings["MOLE_DATABASE_URL"], (folder / "postgresql.sql").read_text())
        requests = (folder / "opensearch.jsonl").read_text().replace(_NAMESPACE, settings["MOLE_NAMESPACE"])
        for path, body in map(json.loads, requests.splitlines()):
            _request(settings, "PUT", path, body)
        _request(settings, "POST", f"/{settings['MOLE_NAMESPACE']}-*/_refresh")
    else:
        (mole.folder / "home").mkdir()
        for name in "state", "index":
            with closing(sqlite3.connect(mole.folder / "home" / f"{name}.db")) as db:
                db.executescript((folder / f"{name}.sql").read_text())


def wipe(mole):
    settings = mole.environment
    if "MOLE_DATABASE_URL" in settings:
        run_sql(settings["MOLE_DATABASE_URL"], "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        for name in _request(settings, "GET", f"/{settings['MOLE_NAMESPACE']}-*/_alias"):
            _request(settings, "DELETE", f"/{name}")
    else:
        shutil.rmtree(mole.folder / "home")


def _dump_sqlite(path):
    with closing(sqlite3.connect(path)) as db:
        pragmas = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("auto_vacuum", "journal_mode", "user_version")
        ]
        virtual = db.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'").fetchall()
        # A virtual table's rows are in the dump already, as those of the tables behind it.
        repeated = tuple(f'INSERT INTO "{name}" ' for (name,) in virtual)
        return (
            "\n".join([*pragmas, *(line for line in db.iterdump() if not line.startswith(repeated))]) + "\n"
        )


def _dump_postgresql(url):
    command = [install("postgresql") / "bin/pg_dump", "--inserts", "--no-owner", url]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    # Without comments, psql's own commands, and settings that older servers lack.
    return re.sub(r"^(?:--.*|\\(?:un)?restrict .*|SET \w+_timeout .*|)\n", "", text, flags=re.MULTILINE)


def _dump_indices(settings):
    """As the PUT requests that make them again."""
    namespace, requests = settings["MOLE_NAMESPACE"], []
    for each in _request(settings, "GET", f"/_index_template/{namespace}-*")["index_templates"]:
        requests.append((f"/_index_template/{each['name']}", each["index_template"]))
    for name, index in _request(settings, "GET", f"/{namespace}-*").items():
        for key in _SERVERS_OWN:
            index["settings"]["index"].pop(key, None)
        requests.append((f"/{name}", index))
        _request(settings, "POST", f"/{name}/_refresh")
        found = _request(settings, "GET", f"/{name}/_search?size=1000&version=true&sort=_seq_no")
        for hit in found["hits"]["hits"]:
            path = f"/{name}/_doc/{hit['_id']}?version_type=external&version={hit['_version']}"
            requests.append((path, hit["_source"]))
    return "".join(f"{json.dumps(each)}\n" for each in requests).replace(namespace, _NAMESPACE)


def _request(settings, method, path, body=None):
    url = urllib3.util.parse_url(settings["MOLE_INDEX_URL"].rstrip("/") + path)
    headers = urllib3.make_headers(basic_auth=url.auth)
    answer = urllib3.request(method, url.url, json=body, headers=headers, timeout=60)
    assert answer.status < 300, answer.data
    return answer.json()
