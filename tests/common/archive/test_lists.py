"""Which responses of a list count as news."""

from contextlib import closing
from itertools import count

import pytest

from mole.archive.lists import Matched
from mole.archive.responses import Response
from mole.archive.writing import Delivered
from mole.settings import Settings
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write


@pytest.fixture
def is_news(tmp_path):
    """Each call is a poll, a second after the last."""
    seconds = count(1)
    with closing(Storage.of(Settings(home=tmp_path))) as storage:
        prepare_to_write(storage)

        def is_news(rows, text, keep_for=1000, **quarters):
            lease = next(seconds) * 10**6
            response = Response(0, b"list", lease, lease, 1, True, "town", keep_for, 0, 1, b"", b"", b"")
            shown = {b"%8d" % n: 1 for n in range(rows)}
            matched = Matched({"each": rows} | quarters, lambda: text)
            storage.archive.expire_responses({"town": lease - keep_for * 10**6})
            storage.archive.write([Delivered(response=response, shown=shown, matched=matched)], 0)
            with storage.archive.responses() as responses:
                return responses.leases_of("town")[1] == lease

        yield is_news


def test_other_text_is_no_news_while_a_list_shrinks_bit_by_bit(is_news):
    assert is_news(20, text=1)
    assert not any(is_news(rows, text=rows) for rows in (20, 12, 7, 4, 2, 1))


def test_while_most_rows_are_missing_each_other_text_is_news_and_so_is_their_return(is_news):
    assert is_news(20, text=1)
    assert [is_news(2, text) for text in (1, 1, 2, 2, 3)] == [True, False, True, False, True]
    assert [is_news(20, text) for text in (1, 4)] == [True, False]


def test_the_same_holds_for_a_field_that_most_rows_had(is_news):
    assert is_news(20, 1, price=4, badge=2)
    assert not is_news(20, 2, price=4, badge=0)
    assert [is_news(20, text, price=0, badge=0) for text in (3, 3, 4)] == [True, False, True]


def test_a_broken_list_is_kept_again_once_its_response_has_expired(is_news):
    assert is_news(20, text=1)
    assert [is_news(2, 2, keep_for=2) for _ in range(5)] == [True, False, False, True, False]
