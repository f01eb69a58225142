"""What a release stored, and what it said of that."""

import json
from pathlib import Path
from urllib.parse import urlsplit

HERE = Path(__file__).parent
WITH_A_LOGIN = {"members", "ledger", "vault", "balance"}  # which their documents' URLs must lose
READ_BETTER_NOW = {"odd", "calendar", "events"}  # whose values may change, while they stay the same items


class Release:
    def __init__(self, folder):
        self.folder = folder
        self.documents = by_id(map(json.loads, (folder / "export.jsonl").read_text().splitlines()))
        self.sources = folder / "sources.jsonl"
        answers = json.loads((folder / "answers.json").read_text())
        self.counts, self.cursors = answers["counts"], answers["cursors"]

    def assert_kept(self, documents, but=()):
        """A later version may add fields."""
        for id, old in self.documents.items():
            may_change = old["source"] in READ_BETTER_NOW or path_of(old) in but
            keys = {"source", "sources", "first_seen"} if may_change else old.keys()
            if old["source"] in WITH_A_LOGIN:
                keys = keys - {"url"}
            assert id in documents, f"lost: {old}"
            assert may_change or path_of(documents[id]) == path_of(old)
            assert {key: documents[id][key] for key in keys} == {key: old[key] for key in keys}


def by_id(documents):
    documents = list(documents)
    found = {each["id"]: each for each in documents}
    assert len(found) == len(documents), "an id is in the index twice"
    return found


def path_of(document):
    return urlsplit(document["url"] or "").path
