"""Splitting a list of URLs between machines, with `mole submit --shard`."""

import signal
from collections import Counter
from contextlib import ExitStack, closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.requests.page_request import PageRequest
from mole.spec.model import AUTO_ARTICLE, Source
from mole_admin.tasks.exported_pages import ExportedPages
from mole_admin.tasks.shards import Shard
from tests.support.command import Mole, wait_until
from tests.support.origin import redirect
from tests.support.pages import article


def test_four_shards_fetch_every_url_once_also_with_a_new_salt_half_way(tmp_path, origin):
    paths = [f"/page/{n}" for n in range(200)]
    origin.pages |= {path: article(f"word{n}") for n, path in enumerate(paths)}
    origin.pages |= {path: redirect(f"/moved{path}") for path in paths[::10]}
    origin.pages |= {f"/moved{path}": article(f"moved{n}") for n, path in enumerate(paths[::10])}
    (tmp_path / "list").write_text("".join(f"{origin.url}{path}\n" for path in paths))
    with ExitStack() as stack:
        machines = [stack.enter_context(Mole(tmp_path, MOLE_HOME=tmp_path / str(n))) for n in range(4)]
        for number, mole in enumerate(machines):
            mole.environment["MOLE_ALLOW_NETWORKS"] = origin.url.removeprefix("http://")
            # Each stops after its burst, and the later ones get further.
            mole.apply(
                {"name": "s", "rate": 0.001, "burst": 10 * (number + 1), "concurrency": 1, "robots": False}
            )
            assert "in other shards" in mole("submit", "s", "--file", "list", "--shard", f"{number}/4").stdout
            service = mole.start("run")
            wait_until(lambda total=5 * (number + 1) * (number + 2): len(origin.requests) == total)
            service.stop(signal.SIGINT)
            with (tmp_path / f"{number}.export").open("w") as export:
                mole("export", "--format", ("jsonl", "csv")[number % 2], stdout=export)
        skips = [part for number in range(4) for part in ("--skip", f"{number}.export")]
        for number, mole in enumerate(machines, 1):
            result = mole(
                "submit", "s", "--file", "list", "--shard", f"{number}/4", "--salt", "2", "--replace", *skips
            )
            assert "Dropped" in result.stdout and "skipped" in result.stdout
            mole.apply({"name": "s", "robots": False})
            mole("run", "--once")
        stored = Counter(each["url"] for mole in machines for each in mole.documents())
    assert len(stored) == 200 and set(stored.values()) == {1}
    # A redirect that a stop has cut in two is asked for again.
    assert {count for path, count in Counter(origin.paths()).items() if path not in paths[::10]} == {1}


@given(st.integers(1, 9), st.text(max_size=5), st.integers())
def test_a_url_falls_to_one_shard_however_it_is_written_and_however_they_are_counted(count, salt, number):
    url = f"https://a.test/?page={number}"
    for first in 0, 1:
        shards = [Shard.parse(f"{n}/{count}", salt) for n in range(first, first + count)]
        [own] = [shard for shard in shards if shard.has(url)]
        assert own.has(f"{url}&utm_source=x#top")


def test_the_split_is_even_is_fixed_for_ever_and_changes_with_the_salt():
    def split(salt):
        return [
            next(n for n in range(4) if Shard(n, 4, salt).has(f"https://a.test/{page}"))
            for page in range(4000)
        ]

    assert split("")[:12] == [2, 2, 0, 3, 1, 1, 0, 0, 3, 3, 2, 0]
    assert all(190 < count < 310 for count in Counter(zip(split(""), split("2"), strict=True)).values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shard", "5/4"], "must be I/N"),
        (["--salt", "x"], "--salt needs --shard"),
        (["--skip", "missing"], "missing: No such file"),
        (["--skip", "cut"], "--skip cut:2: this is not a whole document"),
        (["--file", "missing"], "missing: No such file"),
        (["--file", "cut"], "no good URL"),
    ],
)
def test_bad_options_drop_nothing(embedded, tmp_path, arguments, message):
    (tmp_path / "cut").write_text('{"url": "https://a.test/"}\n{"url": "https://a.te')
    embedded.apply({"name": "s"})
    embedded("submit", "s", "https://a.test/")
    assert message in embedded("submit", "s", "--replace", *arguments, code=2).stderr
    assert embedded.status()["sources"][0]["pending"] == 1


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff\n{{"id": "{id}", "url": "https://a.test/new"}}\r\n\r\n{{"id": "0", "url": null}}\n',
        'id,source,url,text\n{id},s,https://a.test/new,"two\nlines"\n0,s,,no URL\n',
        "sep=;\nMy export\n\nURL; Title; ID\nhttps://a.test/new; A; {id}\n",
        "# done\nhttps://a.test/old\nhttps://a.test/new#top\n",
    ],
)
def test_an_export_is_read_however_it_was_saved_and_finds_a_page_by_id_or_url(tmp_path, text):
    request = PageRequest(Source("s"), AUTO_ARTICLE)
    (tmp_path / "export").write_text(text.format(id=request.key("https://a.test/old").hex()))
    with closing(ExportedPages(request)) as finished:
        finished.read(tmp_path / "export")
        assert [finished.has(f"https://a.test/{page}") for page in ("old", "new", "other")] == [
            True,
            True,
            False,
        ]
