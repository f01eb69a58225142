"""The protocol's own client drives `mole mcp`."""

import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support.pages import sitemap, story_site

pytestmark = pytest.mark.slow
READING = {"search", "read_document", "list_changes", "show_diff", "list_sources"}


@contextmanager
def assistant(mole, *options):
    server = StdioServerParameters(command=str(mole.program), args=["mcp", *options], env=mole.environment)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def call(tool, /, *, fails=False, **arguments):
            result = portal.call(client.call_tool, tool, arguments)
            [content] = result.content
            assert result.is_error == fails, content.text
            return content.text

        call.tools = {each.name: each for each in portal.call(client.list_tools).tools}
        yield call


def pages(call, tool, **arguments):
    found = [call(tool, **arguments)]
    while more := re.search(r"call again with offset=(\d+)\.]?$", found[-1]):
        found.append(call(tool, **arguments, offset=int(more[1])))
    return found


def timetable(time):
    rules = "".join(
        f"<p>Rule {n}: passengers keep their tickets until they have landed.</p>" for n in range(300)
    )
    return f"<title>Ferry</title><main><h2>Sailings</h2><p>The last ferry leaves at {time}.</p>{rules}</main>"


def test_an_assistant_searches_reads_and_sees_what_has_changed(mole, origin):
    origin.pages["/ferry"] = timetable("nine")
    ferry = f"{origin.url}/ferry"
    mole.apply(
        {"name": "news", "url": story_site(origin, 5)}, {"name": "ferry", "url": ferry, "read_as": "page"}
    )
    mole("run", "--once")
    origin.pages["/ferry"] = timetable("eleven")
    mole("run", "--once")
    mole.apply({"name": "resting", "url": f"{origin.url}/other?token=url-secret-1", "enabled": False})
    origin.take_requests()

    with assistant(mole) as call:
        assert set(call.tools) == READING and all(
            each.annotations.read_only_hint for each in call.tools.values()
        )
        answer = call("search", query="When does the last ferry depart on Sundays?")
        assert f"- Ferry\n  {ferry}\n" in answer and "leaves at eleven" in answer and len(answer) < 700
        assert "with some of the words" in call("search", query="ferry zeppelin")
        assert call("search", query="zeppelin").startswith("No document matches")
        hits = [re.findall(r"- (Story \d)", each) for each in pages(call, "search", query="story", limit=2)]
        assert list(map(len, hits)) == [2, 2, 1] and len({each for page in hits for each in page}) == 5
        assert 'Did you mean "news"' in call("search", sources=["newz"], fails=True)
        assert 'unknown argument "site"' in call("search", query="story", site="news", fails=True)
        assert "since:" in call("search", since="soon", fails=True)

        parts = pages(call, "read_document", id=re.search(r"id: (\w+)", answer)[1])
        assert "## Sailings" in parts[0] and all(ferry in each and len(each) < 8300 for each in parts)
        assert re.findall(r"Rule\s+(\d+):", "".join(parts)) == list(map(str, range(300)))
        assert "leaves at nine" in call("read_document", id=ferry, version=1)
        assert "no document" in call("read_document", id="0" * 32, fails=True)

        first, *others = pages(call, "list_changes", limit=4)
        assert ferry in first and "[-nine-]{+eleven+}" in first and "1 changed, and 6 new" in first
        assert sorted(re.findall(r"- Story (\d)", "".join([first, *others]))) == list("01234")
        assert ferry not in call("list_changes", sources=["news"])
        assert "[-nine-]{+eleven+}" in call("show_diff", id=ferry)

        listed = "".join(pages(call, "list_sources", limit=2))
        assert re.findall(r"- (\w+): (\w+)", listed) == [
            ("ferry", "ok"),
            ("news", "ok"),
            ("resting", "paused"),
        ]
        assert "5 documents" in listed and ferry in listed and "url-secret-1" not in listed
        call("add_source", url=ferry, fails=True)
    assert not origin.requests


def test_with_writes_it_tries_and_adds_but_edits_nothing_and_uses_no_secret(embedded, origin):
    url, hook = story_site(origin, 12), f"{origin.url}/hook"
    embedded.environment["MOLE_SECRET_KEY"] = "hunter2x"
    with assistant(embedded, "--allow-writes") as call:
        assert set(call.tools) == READING | {"try_source", "add_source", "add_alert"}
        tried = call("try_source", url=url)
        assert (
            "gives 12 items" in tried
            and tried.count("- Story") == 10
            and not embedded.lines("sources", "--json")
        )
        origin.pages["/map.xml"] = sitemap({f"{origin.url}/listed": None})
        assert f"- {origin.url}/listed" in call("try_source", url=f"{origin.url}/map.xml")
        assert "404" in call("try_source", url=f"{origin.url}/missing", fails=True)

        assert call("add_source", url=url, name="news", every="1h").startswith(f"Added news: {url}")
        assert "Already subscribed as news" in call("add_source", url=url, every="1m")
        assert "is taken" in call("add_source", url=f"{url}2", name="news", fails=True)
        assert [(each["name"], each["every"]) for each in embedded.lines("sources", "--json")] == [
            ("news", "1h")
        ]

        added = call(
            "add_alert", name="stories", query="story", sources=["news"], to=[hook], digest_every="1d"
        )
        assert "already an alert" in call("add_alert", name="stories", query="other", fails=True)
        [alert] = embedded.lines("alerts", "--json")
        assert (alert["query"], alert["to"]) == ("story", [hook]) and alert["feed"] not in added

        origin.take_requests()
        for secret in "${MOLE_SECRET_KEY}", "$%7BMOLE_SECRET_KEY%7D", "$\t{MOLE_SECRET_KEY}":
            for tool in "try_source", "add_source":
                assert "secrets" in call(tool, url=f"{url}?k={secret}", fails=True)
            assert "secrets" in call("add_alert", name="leak", to=[f"{hook}?k={secret}"], fails=True)
    assert not origin.requests


def test_without_the_extra_it_says_how_to_install_it(embedded):
    code = "import sys; sys.modules['mcp'] = None; from mole_admin.cli.main import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", code, "mcp"], env=embedded.environment, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (
        1,
        "",
    ) and "pip install 'mole-crawler[mcp]'" in result.stderr
