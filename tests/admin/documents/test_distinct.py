import csv
import io
from contextlib import closing

import pytest

from mole.index import Filter
from mole.index.conditions import parse_conditions
from mole.index.query_parser import parse_query
from mole.settings import Settings
from mole.storage.storage import Storage
from mole_admin.documents.distinct import copies_of, new_stories, search_stories
from tests.support.console import Client
from tests.support.indexing import keep, write
from tests.support.pages import entry, rss
from tests.support.stories import BRIDGE, CHINESE, TERMS, prose


def ids(story):
    return [story.id, *(copy.id for copy in story.copies)]


@pytest.fixture
def storage(request, size, tmp_path):
    more = {name: request.getfixturevalue(name) for name in ("index_url", "namespace") if size == "cluster"}
    with closing(Storage.of(Settings(home=tmp_path, **more))) as storage:
        yield storage


def store(storage, texts, **fields):
    """Each is published before the one that was stored before it."""
    writes = [
        write(
            f"{at:032x}", text=text, site=f"{at}.test", published_at=f"{2024 - at}-01-01T00:00:00Z", **fields
        )
        for at, text in enumerate(texts)
    ]
    keep(storage.settings, *writes)
    return storage.archive.read([bytes.fromhex(each.address.id) for each in writes])


def stories_far_apart(storage):
    """More than a search groups at first. Gives the documents, and the ids of each story."""
    texts = [f"News. {prose(at % 70, 60)}" for at in range(150)]
    documents = store(storage, texts, title="News")
    return documents, sorted([each.id for each in documents[at::70]][::-1] for at in range(70))


@pytest.mark.parametrize("sort", ["relevance", "newest"])
def test_pages_of_a_search_hold_each_document_once(storage, sort):
    _, expected = stories_far_apart(storage)
    where = Filter(query=parse_query("news"))
    pages = [search_stories(storage, where, 25, offset, sort) for offset in (0, 25, 50)]
    assert sorted(ids(story) for page in pages for story in page) == expected


def test_pages_of_changes_hold_each_document_once(storage):
    documents, expected = stories_far_apart(storage)
    pages = [new_stories(storage, documents[start : start + 40], Filter()) for start in range(0, 150, 40)]
    assert sorted(ids(story) for page in pages for story in page) == expected


def test_a_copy_outside_the_selection_hides_nothing(storage):
    _, second = store(storage, [BRIDGE, BRIDGE])
    where = Filter(conditions=parse_conditions(["site=1.test"]))
    assert list(new_stories(storage, [second], Filter())) == []
    assert [ids(story) for story in new_stories(storage, [second], where)] == [[second.id]]


def test_a_story_comes_again_when_its_earliest_changes(storage):
    first, earliest = store(storage, [BRIDGE, BRIDGE])
    earliest.version = 2
    assert [ids(story) for story in new_stories(storage, [earliest], Filter())] == [[earliest.id, first.id]]


@pytest.mark.parametrize(
    "text",
    [BRIDGE, CHINESE, "The ferry is not running today because of high winds."],
    ids=["English", "Chinese", "short"],
)
def test_the_copies_of_a_document_come_earliest_first(storage, text):
    documents = store(storage, [text, text, TERMS, text])
    assert copies_of(storage, documents[1]) == [documents[3], documents[0]]
    assert copies_of(storage, documents[2]) == []


def test_the_search_for_copies_can_be_bounded(storage):
    documents = store(storage, [BRIDGE] * 50)
    assert len(copies_of(storage, documents[0])) == 49
    assert len(copies_of(storage, documents[0], most=35)) in (34, 35)


def test_a_story_is_given_once_by_the_commands_and_the_api(mole, origin, tmp_path):
    def publish(name, day, title, text):
        origin.pages[f"/{name}"] = f"<title>{title}</title><article><h1>{title}</h1><p>{text}</p></article>"
        entries.append(entry(title, f"/{name}", date=f"{day} Mar 2024 10:00:00 GMT"))
        origin.pages["/feed"], origin.pages["/more"] = rss(*entries[:4]), rss(*entries[4:])

    def names(stories):
        return sorted([each["url"].split("/")[-1] for each in (one, *one["copies"])] for one in stories)

    entries, cursor = [], ("export", "--distinct", "--cursor", tmp_path / "cursor")
    publish("trimmed", 6, "Swing bridge reopens", BRIDGE[: BRIDGE.index("Boat owners")])
    publish("wire", 5, "Swing bridge reopens", BRIDGE)
    for lot in 4, 5:
        publish(f"lot{lot}", 5, "Tender", f"Lot {lot} of the bridge is open for offers. {TERMS}")
    mole.apply({"name": "news", "url": origin.url + "/feed", "rate": 100})
    mole("run", "--once")
    expected = [["lot4"], ["lot5"], ["wire", "trimmed"]]
    assert names(mole.lines("export", "--distinct")) == names(mole.lines(*cursor)) == expected
    assert names(mole.lines("search", "bridge", "--distinct", "--json")) == expected
    assert "and 1 copy" in mole("search", "bridge", "--distinct").stdout
    marked = mole.in_process("search", "bridge", "--distinct", "--markdown").stdout
    assert marked.count("# Swing bridge reopens") == marked.count(f"- copy: <{origin.url}/trimmed>") == 1
    rows = csv.DictReader(io.StringIO(mole("export", "--distinct", "--format", "csv").stdout))
    assert sorted("/trimmed" in row["copies"] for row in rows) == [False, False, True]

    publish("late", 4, "Swing bridge reopens", BRIDGE)
    publish("other", 7, "Another bridge", prose(1))
    mole.apply({"name": "more", "url": origin.url + "/more", "rate": 100})
    mole("run", "--once")
    assert names(mole.lines(*cursor)) == [["other"]]

    client = Client.of(mole.start("console"))
    for path in "/api/search?q=bridge&distinct=true&limit=1", "/api/documents?distinct=true&limit=1":
        stories = []
        while path:
            answer = client.json(path)
            stories, path = stories + answer["documents"], answer.get("next")
        assert names(stories) == [["late", "wire", "trimmed"], ["lot4"], ["lot5"], ["other"]]
    client.service.stop()


@pytest.mark.parametrize("command", ["search x --count", "export --format warc"])
def test_what_cannot_list_copies_is_refused(embedded, command):
    assert "copies" in embedded(*command.split(), "--distinct", code=2).stderr
