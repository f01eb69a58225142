"""What `mole status`, `mole export` and the archive show of a crawl's end, however Mole was run."""

from collections import Counter
from contextlib import closing

from mole.archive.archive import Archive
from mole.settings import Settings


def has_work_left(status):
    return any(source["pending"] or source["retrying"] for source in status["sources"])


def assert_each_stored_once(documents, words):
    """`words` maps each item's URL to a word that only its whole text has."""
    assert Counter(each["url"] for each in documents) == Counter(words.keys())
    assert all(words[each["url"]] in each["text"] for each in documents)


def assert_versions(mole, served, other_responses):
    """`served` maps each item's URL to a word for each of its versions, which the response has too.

    Each response is kept once, and only `other_responses`, a list of URLs, are behind no version.
    """
    home, url = mole.folder / "home", mole.environment.get("MOLE_DATABASE_URL")
    behind = set()
    with closing(Archive(Settings(home=home, database_url=url))) as archive:
        for item, words in served.items():
            [document] = archive.with_url(item)
            versions = list(archive.history(key := bytes.fromhex(document.id)))
            assert [each.document.version for each in versions] == list(range(1, len(words) + 1)), item
            for word, (version, reading) in zip(words, versions, strict=True):
                with archive.responses() as responses:
                    pages = responses.behind(key, reading)
                assert word in version.text and len(pages) == 1, (item, version.version, reading)
                assert word.encode() in pages[0].body.decompressed().content
                behind.add(pages[0].number)
        with archive.responses() as responses:
            rest = {each.number for each in responses.numbers_after(0, 10**6)} - behind
            assert sorted(responses.with_number(number).body.url for number in rest) == sorted(
                other_responses
            )
