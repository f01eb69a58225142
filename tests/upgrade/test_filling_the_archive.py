"""The upgrade copies each document from the index to the archive, whatever gets in its way."""

import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest

from mole.archive.archive import Archive
from mole.settings import Settings
from tests.support.command import wait_until
from tests.support.namespaces import unique_name
from tests.upgrade import dumps, interrupted
from tests.upgrade.release import by_id


def assert_upgraded(mole, release):
    documents = by_id(mole.documents())
    assert documents.keys() == release.documents.keys()
    release.assert_kept(documents)
    for each in documents.values():
        assert (each["version"], each["changed_at"]) == (1, each["fetched_at"] or each["first_seen"])
    assert f"matches the archive: {len(documents)} documents" in mole("verify").stdout
    status = mole.status()
    assert (status["archive_problem"], status["index_problem"]) == (None, None)


def run_interrupted(mole, how, writes, *arguments):
    """Says whether it came to its end."""
    command = [sys.executable, "-P", interrupted.__file__, how, str(writes), *arguments]
    result = subprocess.run(command, env=mole.environment, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in result.stderr, result.stderr
    if result.returncode:
        assert result.returncode == -signal.SIGKILL or interrupted.FAILURE in result.stderr, result.stderr
        assert not result.stdout
    return not result.returncode


def archived(mole):
    settings = Settings(home=mole.folder / "home", database_url=mole.environment.get("MOLE_DATABASE_URL"))
    with closing(Archive(settings)) as archive:
        return archive.state().documents


def test_one_that_is_interrupted_again_and_again_goes_on_and_ends_the_same(mole, release):
    export = mole("export").stdout
    assert_upgraded(mole, release)
    dumps.wipe(mole)
    dumps.restore(mole, release.folder)

    copied = [0]
    for how in "killed", "fails", "killed":
        assert not run_interrupted(mole, how, 1, "export")
        copied.append(archived(mole))
    assert 0 < copied[1] < copied[2] < copied[3] == len(release.documents)

    # The index is then made anew from the archive, which by now has the only copies.
    assert not run_interrupted(mole, "killed", 1, "export")
    assert mole.status()["index_problem"]
    for writes in count(2, 3):
        if run_interrupted(mole, "killed" if writes % 2 else "fails", writes, "search", "shop3"):
            break
    assert writes > 2 and mole("export").stdout == export
    assert_upgraded(mole, release)


def test_processes_that_start_together_each_find_it_whole(mole, size, release):
    others = [mole.start(role) for role in (["processor"] * 2 if size == "cluster" else [])]
    exports = [mole.start("export") for _ in range(3)]
    for export in exports:
        assert export.process.wait(120) == 0, export.log
        documents = by_id(map(json.loads, re.findall(r"(?m)^\{.*", export.log)))
        assert documents == by_id(mole.documents())
    wait_until(lambda: not mole.status()["index_problem"])
    assert_upgraded(mole, release)
    assert [other.process.poll() for other in others] == [None] * len(others)


def test_one_with_the_wrong_index_is_refused_and_loses_nothing(mole, size, release):
    def assert_refused(**settings):
        for command in ["export"], ["run", "--once"], *([["processor"]] if size == "cluster" else []):
            assert "MOLE_INDEX_URL" in mole(*command, code=2, **settings).stderr

    if size == "cluster":
        assert_refused(MOLE_INDEX_URL="")
        assert_refused(MOLE_NAMESPACE=unique_name())
    else:
        index = mole.folder / "home/index.db"
        away = index.rename(mole.folder / "away.db")
        assert_refused()
        away.rename(index)
    assert_upgraded(mole, release)


@pytest.mark.parametrize("size", [pytest.param("cluster", marks=pytest.mark.cluster)])
def test_one_that_was_told_to_go_on_without_its_index_still_takes_it_later(mole, release):
    assert "going on without the documents" in mole("verify", "--repair", MOLE_INDEX_URL="").stderr
    shutil.rmtree(mole.folder / "home")
    mole("verify", "--repair")
    assert_upgraded(mole, release)
