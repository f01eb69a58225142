"""Answers to a bulk that a real server cannot be made to give at a chosen moment."""

import json
from contextlib import closing

import pytest

from mole.errors import Outage
from mole.index.bulk import BulkSender
from mole.index.search_server import SearchServer
from tests.support.origin import Reply

PRESSURE = "rejected execution [all_bytes=990, coordinating_operation_bytes=20, max_coordinating_bytes=1000]"


def ids(seen):
    return [line["index"]["_id"] for line in map(json.loads, seen.body.splitlines()[::2])]


def answer(status, **body):
    return Reply(json.dumps(body), status, {"Content-Type": "application/json"})


def accept(seen):
    return answer(200, items=[{"index": {"status": 201}} for _ in ids(seen)])


def lines(count, text=""):
    return [line for n in range(count) for line in ({"index": {"_id": n}}, {"text": text})]


def sent(origin):
    return list(map(ids, origin.take_requests()))


@pytest.fixture
def sender(origin):
    with closing(SearchServer(origin.url)) as server:
        yield BulkSender(server)


def test_a_request_is_bounded_in_bytes_whatever_it_is_handed(sender, origin):
    origin.pages["/_bulk"] = accept
    assert sender.send(lines(3, "x" * 2_000_000)) == [None] * 3
    assert sent(origin) == [[0, 1], [2]]


def test_a_busy_server_is_not_asked_again_at_once_and_then_gets_smaller_requests_for_a_while(sender, origin):
    origin.pages["/_bulk"] = answer(
        429, error={"type": "es_rejected_execution_exception", "reason": PRESSURE}
    )
    assert [refusal.lasting for refusal in sender.send(lines(4))] == [False] * 4
    assert sent(origin) == [[0, 1, 2, 3]] and not sender.lost_contact
    origin.pages["/_bulk"] = accept
    assert sender.send(lines(4)) == sender.send(lines(4)) == [None] * 4
    assert sent(origin) == [[0, 1], [2, 3], [0, 1, 2, 3]]


def test_the_limit_of_a_proxy_is_learnt_once(sender, origin):
    origin.pages["/_bulk"] = lambda seen: accept(seen) if len(ids(seen)) < 3 else Reply("<html>", 413)
    assert sender.send(lines(4)) == sender.send(lines(4)) == [None] * 4
    assert sent(origin) == [[0, 1, 2, 3], [0, 1], [2, 3], [0, 1], [2, 3]]


def test_what_was_stored_before_an_outage_is_not_refused(sender, origin):
    origin.pages["/_bulk"] = lambda seen: accept(seen) if 0 in ids(seen) else Reply(raw=b"")
    *stored, refusal = sender.send(lines(3, "x" * 2_000_000))
    assert stored == [None, None] and not refusal.lasting and sender.lost_contact
    with pytest.raises(Outage, match="cannot reach"):
        sender.send(lines(2)[2:])


def test_a_document_over_elasticsearchs_limit_does_not_take_its_neighbours_with_it(sender, origin):
    reason = "an operation of size [2000] bytes, which exceeds the maximum allowed limit of [1000] bytes"
    refused = {"index": {"status": 429, "error": {"reason": reason}}}
    origin.pages["/_bulk"] = lambda seen: (
        answer(200, items=[refused] * len(ids(seen))) if 2 in ids(seen) else accept(seen)
    )
    assert [result and result.lasting for result in sender.send(lines(4))] == [None, None, True, None]
