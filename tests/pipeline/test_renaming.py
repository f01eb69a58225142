"""Renaming a source in the `sources` table."""

from collections import Counter

from sqlalchemy import text

from mole.database.engine import Database
from mole.settings import Settings
from tests.support.command import wait_until
from tests.support.pages import story_site


def test_a_source_and_its_kinds_are_renamed_in_mid_crawl(mole, origin):
    pages = {"feed": {"detail": "story"}, "story": {"format": "article"}}
    mole.apply({"name": "old", "url": story_site(origin, 40), "rate": 8, "burst": 1, "pages": pages})
    running = mole.start("run")
    wait_until(lambda: len(origin.requests) > 8)
    with Database(Settings.from_environment(mole.environment)).transaction() as connection:
        spec = connection.scalar(text("SELECT CAST(spec AS text) FROM sources")).replace("story", "post")
        connection.execute(text("UPDATE sources SET name = 'new', spec = :spec"), {"spec": spec})
    wait_until(lambda: sum(bool(each["fetched_at"]) for each in mole.documents("--source", "new")) == 40)
    running.stop()
    assert len(mole.documents()) == 40 == mole.status()["sources"][0]["documents"]
    assert Counter(path for path in origin.paths() if "story" in path).most_common(1)[0][1] == 1
