"""The bulk writer, on an index that refuses what the test tells it to."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from mole.documents import Document
from mole.errors import Outage
from mole.index import Refusal
from mole.messages import Job
from mole.runtime.concurrency import until_first_ends
from mole.runtime.outage_retry import OutageRetry
from mole.settings import Settings
from mole.spec.model import Source
from mole.storage.storage import Storage
from mole_processor.documents.bulk_writer import BulkWriter
from mole_processor.documents.storing import Work
from mole_processor.workers.protocol import Extracted

BUSY, BAD = Refusal("busy", lasting=False), Refusal("bad date", lasting=True)


class ScriptedIndex:
    """`script` gives, for a document's number, the refusals of its first attempts."""

    def __init__(self, script=()):
        self._script = {number: iter(refusals) for number, refusals in dict(script).items()}
        self.bulks = []

    def close(self):
        pass

    def write(self, writes):
        self.bulks.append([int(write.address.id, 16) for write in writes])
        return [next(self._script.get(number, iter(())), None) for number in self.bulks[-1]]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses that were asked for. None is really made."""
    asked, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: asked.append(seconds) or sleep(0))
    return asked


def write_all(index, contents, outage_retry=None):
    """Submits a document for each of the contents, all at once, and gives their outcomes."""
    outcomes = {}

    async def run():
        storage = replace(Storage.of(Settings(home=Path(home))), index=index)
        writer, finished = BulkWriter(storage, outage_retry or OutageRetry()), asyncio.Event()

        def done(number, outcome):
            assert number not in outcomes
            outcomes[number] = outcome
            if len(outcomes) == len(contents):
                finished.set()

        for number, content in enumerate(contents):
            job = Job(
                number,
                1,
                number.to_bytes(2),
                Source("s").pack(),
                "page",
                "https://a.example/",
                None,
                ("s",),
                (),
                0,
            )
            writer.submit(Work(job, Extracted(Document(id=job.key.hex(), **content))), partial(done, number))
        try:
            await until_first_ends(writer.run(), finished.wait())
        finally:
            await writer.close()

    with TemporaryDirectory() as home:
        asyncio.run(run())
    return [outcomes[number] for number in range(len(contents))]


def test_a_bulk_is_bounded_by_count_and_the_last_does_not_wait_to_be_full():
    write_all(index := ScriptedIndex(), [{}] * 401)
    assert list(map(len, index.bulks)) == [200, 200, 1]


@pytest.mark.parametrize("content", [{"text": "桥" * 700_000}, {"fields": {"table": ["x" * 1000] * 2100}}])
def test_a_bulk_is_bounded_by_the_bytes_of_whole_documents(content):
    write_all(index := ScriptedIndex(), [content] * 5)
    assert index.bulks == [[0, 1], [2, 3], [4]]


def test_a_document_that_is_larger_than_a_bulk_goes_alone():
    write_all(index := ScriptedIndex(), [{}, {"text": "x" * 6_000_000}, {}])
    assert index.bulks == [[0], [1], [2]]


def test_only_the_refused_go_again_and_one_that_can_never_be_stored_is_set_aside(pauses):
    outcomes = write_all(index := ScriptedIndex({1: [BUSY], 2: [BAD], 3: [BUSY, BUSY, BAD]}), [{}] * 4)
    assert index.bulks == [[0, 1, 2, 3], [1, 3], [3]]
    assert [getattr(outcome.result, "reason", None) for outcome in outcomes] == [
        None,
        None,
        "bad date",
        "bad date",
    ]
    assert len(pauses) == 2 and min(pauses) >= 0.1


def test_pauses_have_jitter_grow_to_a_limit_and_start_afresh_after_progress(pauses):
    write_all(ScriptedIndex({0: [BUSY] * 7, 1: [BUSY] * 9}), [{}] * 2)
    longest = [0.2, 0.4, 0.8, 1.6, 2, 2, 2, 0.2, 0.2]
    assert all(limit / 2 <= pause <= limit for pause, limit in zip(pauses, longest, strict=True))
    assert len(set(pauses)) == len(pauses)


def test_patience_runs_out_only_when_nothing_gets_through():
    write_all(ScriptedIndex({1: [BUSY], 2: [BUSY] * 2}), [{}] * 3, OutageRetry(0))
    with pytest.raises(Outage, match="busy"):
        write_all(ScriptedIndex({1: [BUSY] * 2}), [{}] * 2, OutageRetry(0))
