"""The background job, when a source is edited during the search or something stands in a repair's way."""

import time
from types import SimpleNamespace

import pytest

from mole.errors import Conflict, PageError
from mole_admin.cli.shared import load_settings, open_storage
from mole_processor.repairs import applying, proposing, review
from tests.support.redesigned_site import CARDS, OLD, RedesignedSite


@pytest.fixture
def site(origin, embedded):
    """It is flagged, and its next review would repair it."""
    site = RedesignedSite(origin, embedded)
    site.subscribe()
    site.poll(2, CARDS)
    site.poll()
    embedded.apply(site.source | {"repair": "auto"})
    return site


@pytest.fixture
def storage(site, embedded, monkeypatch):
    monkeypatch.setenv("MOLE_HOME", str(embedded.folder / "home"))
    load_settings.cache_clear()
    with open_storage() as storage:
        yield storage
    load_settings.cache_clear()


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("edit", [{"repair": "propose"}, {"repair": "auto", "enabled": False}])
def test_nothing_is_saved_if_auto_ends_during_the_search(site, storage, embedded, monkeypatch, edit):
    def propose(storage, source):
        embedded.apply(site.source | edit)
        return proposing.propose(storage, source)

    with monkeypatch.context() as patch:
        patch.setattr(review, "propose", propose)
        assert review.review_sources(storage) == []
    embedded.apply(site.source | {"repair": "auto", "enabled": True})
    assert review.review_sources(storage) == ["town"]


def test_a_fault_with_one_source_holds_up_no_other(origin, embedded, site, storage, monkeypatch, caplog):
    city = site.source | {"name": "city", "url": site.source["url"] + "?of=city"}
    embedded.apply(site.source)
    site.design = OLD
    embedded.apply(city)
    site.poll()
    site.poll(2, CARDS)
    site.poll()
    embedded.apply(city | {"repair": "auto"}, site.source | {"repair": "auto"})
    searched = []

    def propose(storage, source):
        searched.append(source.name)
        if source.name == "city":
            raise KeyError("a bug")
        return proposing.propose(storage, source)

    monkeypatch.setattr(review, "propose", propose)
    assert [review.review_sources(storage) for _ in range(2)] == [["town"], []]
    assert searched.count("city") == 1 and "city: looking for a repair failed" in caplog.text
    assert "failed with KeyError" in str(embedded.status())


@pytest.mark.parametrize(
    ("module", "name", "fake", "shown"),
    [
        (
            applying,
            "save_sources",
            raising(Conflict("it would double items.")),
            "saved: it would double items.",
        ),
        (proposing, "analyze", raising(PageError("its process was killed")), "its process was killed"),
        (review, "why_not_automatic", lambda *_: "it has had 5", "automatically, since it has had 5."),
    ],
    ids=["refused", "killed", "limit"],
)
def test_what_stands_in_the_way_is_shown_and_tried_again_after_an_hour(
    site, storage, monkeypatch, module, name, fake, shown
):
    with monkeypatch.context() as patch:
        patch.setattr(module, name, fake)
        assert review.review_sources(storage) == []
    assert shown in str(site.status())
    assert review.review_sources(storage) == []
    monkeypatch.setattr(review, "time", SimpleNamespace(time=lambda: time.time() + 3601))
    assert review.review_sources(storage) == ["town"]


def test_a_rule_that_has_never_matched_costs_no_search(origin, embedded, monkeypatch):
    origin.pages["/list"] = "<ul><li><a href=/one>The only notice</a></ul>"
    rows = {"each": "li", "fields": {"url": "a::attr(href)", "title": "a", "ward": "span.ward"}}
    embedded.apply({"name": "town", "url": f"{origin.url}/list", "pages": {"list": rows}})
    embedded("run", "--once")
    assert "has never matched" in embedded("status", "--check", code=1).stdout
    monkeypatch.setenv("MOLE_HOME", str(embedded.folder / "home"))
    load_settings.cache_clear()
    with open_storage() as storage, storage.database.transaction(read_only=True) as connection:
        assert not review.scopes_with_a_proposal(connection)
    load_settings.cache_clear()


def test_a_site_that_is_down_costs_no_search(origin, embedded, monkeypatch):
    origin.pages["/list"] = "<ul><li><a href=/one>The only notice</a></ul>"
    rows = {"each": "li", "fields": {"url": "a::attr(href)", "title": "a"}}
    embedded.apply({"name": "town", "url": f"{origin.url}/list", "pages": {"list": rows}})
    embedded("run", "--once")
    del origin.pages["/list"]
    embedded("run", "--once", code=1)
    monkeypatch.setenv("MOLE_HOME", str(embedded.folder / "home"))
    load_settings.cache_clear()
    searched = []
    monkeypatch.setattr(review, "propose", lambda _, source: searched.append(source))
    with open_storage() as storage:
        with storage.database.transaction() as connection:
            review.forget_proposals(connection, {"town"})
        review.review_sources(storage)
        with storage.database.transaction(read_only=True) as connection:
            assert review.scopes_with_a_proposal(connection) == {"town"}
    load_settings.cache_clear()
    assert not searched
