"""`--source` more than once, in each command and route that takes it."""

from tests.support.console import Client
from tests.support.pages import article, entry, rss
from tests.support.programs import free_port

BOTH = "--source", "north", "--source", "south"


def titles(documents):
    return sorted(each["title"] for each in documents)


def test_each_takes_the_documents_of_any_source_that_is_named(mole, origin):
    stories = {"north": ["fjord", "strait"], "south": ["lagoon", "strait"], "east": ["steppe"]}
    for name, words in stories.items():
        origin.pages[f"/{name}"] = rss(*(entry(word, f"/{word}") for word in words))
        origin.pages |= {f"/{word}": article(word, word) for word in words}
    mole.apply(*({"name": name, "url": f"{origin.url}/{name}"} for name in stories))
    mole("run", "--once")
    wanted = ["fjord", "lagoon", "strait"]

    assert titles(mole.lines("search", "story", "--json", *BOTH)) == titles(mole.documents(*BOTH)) == wanted
    assert titles(mole.documents("--cursor", "c", *BOTH)) == wanted
    assert mole.documents("--cursor", "c", "--source", "south", *BOTH) == []
    refusal = mole("export", "--cursor", "c", "--source", "south", code=2).stderr
    assert "was made with --source north and --source south" in refusal
    for command in ["search", "story"], ["export"], ["delete"]:
        result = mole(*command, "--source", "nroth", "--source", "south", code=2)
        assert 'no source named "nroth"' in result.stderr and not result.stdout

    client = Client.of(mole.start("console", "--port", str(free_port())))
    for route in "/api/search", "/api/documents":
        first = client.json(route, source=["north", "south"], limit=2)
        assert titles(first["documents"] + client.json(first["next"])["documents"]) == wanted
        assert "nroth" in client.json(route, 404, source=["nroth", "south"])["error"]
    page = client.html("/search", source=["north", "south"])
    assert "fjord" in page and "lagoon" in page and "steppe" not in page
    assert 'name="source" value="north"' in page and 'name="source" value="south"' in page

    assert "Deleted 3 documents" in mole("delete", *BOTH).stdout
    assert titles(mole.documents()) == ["steppe"]
