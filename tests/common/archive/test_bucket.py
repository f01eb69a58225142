"""Responses whose content is in a bucket."""

from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import pytest
from msgspec import structs

from mole.archive.archive import Archive
from mole.archive.s3 import S3
from mole.errors import BadInput, Conflict, Outage
from mole.index import Filter
from mole.settings import BucketUrl, Settings
from mole_admin.documents.delete import delete_matching
from mole_admin.sources.edit import unsubscribe
from tests.support.shops import LIST, SHOP, listing, product, values, with_pages
from tests.support.world import World

DAY = 86_400
HAT, CAP = f"{SHOP}/p/hat", f"{SHOP}/p/cap"


@pytest.fixture
def shop(world, bucket):
    """It has a list and two products' pages in the bucket."""
    with closing(with_bucket(world, bucket)) as shop:
        shop.web |= {LIST: listing({"hat": 1, "cap": 1}), HAT: product("hat"), CAP: product("cap")}
        with_pages(shop, {"stock": ".stock"})
        shop.run()
        assert len(bucket.objects()) == 3
        yield shop


def with_bucket(world, bucket):
    other = World(replace(world.settings, archive_url=BucketUrl(bucket.name, "a/b")))
    other.now, other.web = world.now, world.web
    return other


def test_only_news_is_uploaded_and_never_under_the_lock(shop, bucket, monkeypatch):
    uploads, locks = [], []
    put_all, writing = S3.put_all, shop.archive.database.writing

    @contextmanager
    def noting_the_lock():
        locks.append(True)
        try:
            with writing() as connection:
                yield connection
        finally:
            locks.pop()

    monkeypatch.setattr(shop.archive.database, "writing", noting_the_lock)
    monkeypatch.setattr(S3, "put_all", lambda s3, new: (uploads.append(bool(locks)), put_all(s3, new)))
    shop.web[LIST] += "<!-- 1 -->"
    shop.web[HAT] += "<!-- 1 -->"
    shop.refetch("shop")
    assert {LIST, HAT} <= set(shop.poll_again()) and uploads == []

    shop.web |= {LIST: listing({"hat": 1, "cap": 1, "bag": 1}), f"{SHOP}/p/bag": product("bag")}
    shop.web[HAT] = product("hat", 2)
    shop.refetch("shop"), shop.poll_again()
    assert uploads == [False] * 3 and len(bucket.objects()) == len(shop.kept()) == 6
    assert set(shop.web.items()) <= set(shop.kept())


def test_responses_from_before_the_bucket_are_read_and_expire_where_they_are(world, bucket):
    world.web |= {LIST: listing({"hat": 1}), HAT: product("hat"), CAP: product("cap")}
    with_pages(world, {"stock": ".stock"})
    world.run()
    world.now += 2 * DAY
    with closing(with_bucket(world, bucket)) as shop:
        shop.web[LIST] = listing({"hat": 1, "cap": 1})
        shop.poll_again()
        with_pages(shop, {"about": ".about"}, keep_pages="3d")
        shop.run(), shop.reread("shop"), shop.run()
        assert values(shop, "about") == {"cap": "All about cap.", "hat": "All about hat."}
        shop.set_enabled("shop", False)
        for is_kept in {HAT, CAP}, {CAP}, set():
            shop.expire()
            assert {url for url, _ in shop.kept()} - {LIST} == is_kept
            assert bool(bucket.objects()) == (CAP in is_kept)
            for _ in range(2):
                shop.now += DAY
                shop.turn()


@pytest.mark.parametrize("by", ["delete", "purge", "keep", "a command that crashed"])
def test_deleting_leaves_no_object(shop, bucket, by, monkeypatch):
    if by == "delete":
        shop.delete(shop.documents()[1].id)
        assert len(bucket.objects()) == 1 and shop.kept() == [(CAP, product("cap"))]
        delete_matching(shop.storage, Filter.of_source("shop"))
    elif by == "purge":
        unsubscribe(shop.storage, "shop", purge=True)
    elif by == "keep":
        with_pages(shop, {"stock": ".stock"}, keep="1d")
        shop.run()
        shop.now += 2 * DAY
        shop.run(), shop.expire()
    else:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(S3, "delete_all", lambda *_: 1 / 0)
            delete_matching(shop.storage, Filter.of_source("shop"))
        shop.archive.delete_discarded_objects()
    assert bucket.objects() == set()


def test_uploads_that_were_rolled_back_are_swept_and_nothing_else(shop, bucket):
    bucket.client.put_object(Bucket=bucket.name, Key="a/b/responses/notes.txt", Body=b"mine")
    before, kept = bucket.objects(), shop.kept()
    shop.expire()
    with suppress(ZeroDivisionError), shop.archive.database.writing() as connection:
        responses = shop.archive.responses_on(connection)
        responses.insert([structs.replace(responses.with_number(1), page=n) for n in range(20)])
        raise ZeroDivisionError
    assert len(bucket.objects() - before) == 20
    shop.now += DAY
    shop.expire()
    assert bucket.objects() == before and shop.kept() == kept


def test_an_upload_that_is_swept_before_its_row_is_written_is_made_again(shop, bucket, monkeypatch):
    put_all = S3.put_all

    def put_and_sweep(s3, new):
        monkeypatch.setattr(S3, "put_all", put_all)
        put_all(s3, new)
        with closing(Archive(shop.settings)) as other:
            other.tidy(shop.now, 0)
        assert len(bucket.objects()) == 3

    monkeypatch.setattr(S3, "put_all", put_and_sweep)
    shop.web[LIST] = listing({"hat": 2, "cap": 1})
    shop.poll_again()
    assert shop.kept()[-1] == (LIST, shop.web[LIST]) and len(bucket.objects()) == 4


def test_an_object_that_is_gone_is_no_longer_kept_unless_the_whole_prefix_is(shop, bucket):
    for key in bucket.objects():
        bucket.delete(key)
    with shop.archive.responses() as responses:
        assert [responses.with_number(row.number) for row in responses.numbers_after(0, 9)] == [None] * 3
    bucket.delete("a/b/installation")
    with pytest.raises(Conflict, match="Check AWS_ENDPOINT_URL"):
        shop.kept()


def test_a_writer_that_began_without_the_bucket_does_not_split_the_responses(world, shop):
    world.now, world.web[LIST] = shop.now, listing({"hat": 2})
    world.restart()
    with pytest.raises(Conflict, match="Set MOLE_ARCHIVE_URL=s3://"):
        world.poll_again()


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "refuses the secret key"),
        ({"AWS_ACCESS_KEY_ID": "nobody"}, "does not know the access key"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "there are no credentials"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "AWS_SECRET_ACCESS_KEY"),
        ({}, "there is no such bucket"),
    ],
)
def test_a_refusal_is_an_outage_in_one_line(bucket, monkeypatch, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    url = BucketUrl(bucket.name if variables else "absent")
    message = f"^cannot use the bucket {url}.*{cause}.*$"
    with pytest.raises(Outage, match=message) as raised, closing(S3(url)) as s3:
        s3.get("installation")
    assert "-secret" not in str(raised.value)


@pytest.mark.parametrize(
    "url",
    ["crawls", "s3://", "http://host/b", "s3://Crawls", "s3://k:hush@crawls", "s3://abc//a", "s3://abc/.."],
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(BadInput, match="MOLE_ARCHIVE_URL: it must be like s3://bucket/prefix") as raised:
        Settings.from_environment({"MOLE_ARCHIVE_URL": url})
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "prefix"), [("s3://abc", ""), ("s3://abc/", ""), ("s3://abc/x/y.z/", "x/y.z")]
)
def test_a_last_slash_makes_no_other_prefix(url, prefix):
    assert Settings.from_environment({"MOLE_ARCHIVE_URL": url}).archive_url == ("abc", prefix)
