"""What `mole status` and `mole export` show of a crawl's end, however Mole was run."""

from collections import Counter


def has_work_left(status):
    return any(source["pending"] or source["retrying"] for source in status["sources"])


def assert_each_stored_once(documents, words):
    """`words` maps each item's URL to a word that only its whole text has."""
    assert Counter(each["url"] for each in documents) == Counter(words.keys())
    assert all(words[each["url"]] in each["text"] for each in documents)
