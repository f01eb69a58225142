"""The list of sources: its order, pages and filter."""

import re

from sqlalchemy import insert

from mole.database.engine import Database
from mole.database.tables import source_stats
from mole.settings import Settings
from mole_admin.console.markup import message
from tests.support.console import Client


def test_flagged_sources_come_first_and_the_filter_sees_only_what_is_shown(embedded):
    many = [{"name": f"s{n:03}", "url": f"https://a.example/{n}", "enabled": n != 7} for n in range(120)]
    special = {
        "name": "Новости",
        "url": "https://ann:hunter2@b.example/",
        "tags": ["Économie"],
        "keep": "90d",
    }
    embedded.apply(*many, special)
    counts = dict.fromkeys(("documents", "pending", "retrying", "failed"), 0) | {"may_be_flagged": True}
    stats = [
        counts | {"name": f"s{n:03}", "poll_error": "HTTP 500" if n >= 60 else None} for n in range(5, 120)
    ]
    with Database(Settings(embedded.folder / "home")).transaction() as connection:
        connection.execute(insert(source_stats), stats[:3] + stats[55:])
    client = Client.of(embedded.start("console"))

    def listed(**query):
        pages = (client.html("/sources", offset=offset, **query) for offset in (0, 50, 100))
        return [name for page in pages for name in re.findall("data-item[^>]*><b>(.*?)<", page)]

    names = [each["name"] for each in many]
    everything = listed()
    assert sorted(everything) == [*names, "Новости"]
    assert everything.index("s119") < everything.index("s000")
    assert listed(state="flagged") == names[60:]
    assert listed(state="paused") == ["s007"]
    assert sorted(listed(state="ok")) == [*names[:7], *names[8:60], "Новости"]
    for words in "новости", "éCONO", "B.example":
        assert listed(q=words) == ["Новости"]
    for words in "hunter2", "keep", "%":
        assert not listed(q=words)


def test_a_message_stays_text_and_its_times_are_marked():
    assert message("<b> until 2024-03-05 09:10 UTC, at /2024-03-05T09:10:00Z") == (
        '&lt;b&gt; until <time datetime="2024-03-05T09:10Z" data-form="minute">2024-03-05 09:10 UTC</time>,'
        " at /2024-03-05T09:10:00Z"
    )
