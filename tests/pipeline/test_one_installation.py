"""Invariant 15: parts that are not one Mole's are refused by name, before any work is taken."""

import shutil

import pytest

from tests.support.command import wait_until
from tests.support.namespaces import scratch_database, scratch_indices
from tests.support.pages import story_site
from tests.support.recipes import poll


@pytest.mark.parametrize("part", ["archive", "index"])
def test_another_moles_file_is_refused_and_left_as_it_is(embedded, origin, tmp_path, part):
    for home in "other", "home":
        embedded.environment["MOLE_HOME"] = str(tmp_path / home)
        embedded.apply({"name": home, "url": story_site(origin, 2)})
        poll(embedded, origin)
    file = shutil.copy(tmp_path / f"other/{part}.db", tmp_path / "home")
    for command in ["run"], ["verify", "--repair"], ["search", "story"], ["delete", "--source", "home"]:
        assert f"the {part} {file} belongs to another database" in embedded(*command, code=2).stderr
    assert "belongs to another database" in embedded.status()[f"{part}_problem"]
    assert origin.requests == []
    assert (tmp_path / f"other/{part}.db").read_bytes() == (tmp_path / f"home/{part}.db").read_bytes()


def test_a_home_can_be_moved(embedded, origin, tmp_path):
    embedded.apply({"name": "s", "url": story_site(origin, 2)})
    poll(embedded, origin)
    embedded.environment["MOLE_HOME"] = str((tmp_path / "home").rename(tmp_path / "moved"))
    (tmp_path / "moved/index.db").unlink()
    poll(embedded, origin)
    assert len(embedded.lines("search", "--json", "story")) == 2


@pytest.mark.parametrize("unset", ["MOLE_DATABASE_URL", "MOLE_INDEX_URL"])
def test_a_processor_that_would_keep_documents_to_itself_does_not_start(embedded, origin, unset):
    urls = {"BROKER": "amqp", "DATABASE": "postgresql", "INDEX": "http"}
    settings = {f"MOLE_{name}_URL": origin.url.replace("http", scheme) for name, scheme in urls.items()}
    assert f"needs {unset}," in embedded("processor", code=2, **settings | {unset: ""}).stderr


@pytest.fixture
def other_database(server_url):
    with scratch_database(server_url("MOLE_DATABASE_URL")) as url:
        yield {"MOLE_DATABASE_URL": url}


@pytest.mark.cluster
def test_a_second_database_gets_neither_the_index_nor_the_queues(cluster, origin, other_database):
    cluster.start_cluster(fetchers=1, processors=1)
    name = cluster.environment["MOLE_NAMESPACE"]
    for command in ["processor"], ["run"], ["verify", "--repair"], ["delete", "--before", "0s"]:
        message = cluster(*command, code=2, **other_database).stderr
        assert f"the index {name}-documents" in message and "belongs to another database" in message
    for command in ["scheduler"], ["run", "--once"]:
        message = cluster(*command, code=2, **other_database).stderr
        assert f"the queues {name}.*" in message and "another database" in message
    assert "Set MOLE_INDEX_URL" in cluster("run", code=2, MOLE_INDEX_URL="").stderr
    shutil.rmtree(cluster.folder / "home", ignore_errors=True)
    cluster.apply({"name": "s", "url": story_site(origin, 3)})
    wait_until(lambda: len(cluster.lines("search", "--json", "story")) == 3)


@pytest.mark.cluster
def test_a_processor_of_another_database_that_came_first_leaves_the_pages_to_the_right_one(
    cluster, origin, other_database
):
    stranger = cluster.start("processor", **other_database)
    wait_until(lambda: cluster.status()["index_problem"])
    cluster.apply({"name": "s", "url": story_site(origin, 3)})
    cluster.start("scheduler"), cluster.start("fetcher")
    assert stranger.process.wait(60) == 2 and "the queues" in stranger.log
    assert cluster("export", **other_database).stdout == ""
    with scratch_indices(cluster.environment["MOLE_INDEX_URL"], cluster.environment["MOLE_NAMESPACE"]):
        pass  # which deletes the index that the stranger has made
    cluster.start("processor")
    wait_until(lambda: len(cluster.documents()) == 3)
    assert origin.paths().count("/feed") == 1
