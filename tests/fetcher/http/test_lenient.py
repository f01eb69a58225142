import asyncio
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import PageError
from mole.runtime.spool import Budget
from mole.settings import Settings
from mole_fetcher.http.exchange import HttpResponse
from mole_fetcher.http.lenient import read_response

OK = b"HTTP/1.1 200 OK\r\n"
junk_lines = st.lists(st.binary(min_size=1).map(lambda line: b"x" + line.replace(b"\n", b"") + b"\r\n"))
pieces = st.lists(st.binary(min_size=1), min_size=1)


def read(data):
    async def scenario():
        reader, response = asyncio.StreamReader(), HttpResponse(Settings(), Budget(2**20))
        reader.feed_data(data)
        reader.feed_eof()
        with closing(response.body):
            await read_response(reader, response)
            return response.body.read()

    return asyncio.run(scenario())


def framed(pieces, chunked):
    if not chunked:
        return b"Content-Length: %d\r\n\r\n%s" % (len(body := b"".join(pieces)), body)
    chunks = b"".join(b"%X\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    return b"Transfer-Encoding: chunked\r\n\r\n" + chunks + b"0\r\n"


@given(junk_lines, pieces, st.booleans(), st.binary())
def test_a_body_is_read_exactly_whatever_stands_among_the_headers_or_after_it(junk, pieces, chunked, after):
    assert read(OK + b"".join(junk) + framed(pieces, chunked) + after) == b"".join(pieces)


def test_chunks_may_end_in_bare_line_feeds():
    assert read(OK + b"Transfer-Encoding: chunked\n\n1\na\n10\n" + b"b" * 16 + b"\n0\n") == b"a" + b"b" * 16


@given(pieces, st.booleans(), st.data())
def test_a_response_that_is_cut_anywhere_fails_and_is_tried_again(pieces, chunked, data):
    whole = OK + framed(pieces, chunked)
    with pytest.raises(PageError) as failure:
        read(whole[: data.draw(st.integers(0, len(whole) - 1))])
    assert failure.value.retry


@given(st.sampled_from([b"", OK, OK + b"Transfer-Encoding: chunked\n\n"]), st.binary())
def test_any_bytes_give_part_of_themselves_or_a_page_error(start, rest):
    try:
        assert len(read(start + rest)) <= len(rest)
    except PageError as error:
        assert error.retry


@given(pieces, st.booleans(), st.integers(1, 9))
def test_a_body_may_arrive_in_parts_of_any_size_on_a_connection_that_stays_open(pieces, chunked, size):
    async def scenario():
        reader, response = asyncio.StreamReader(), HttpResponse(Settings(), Budget(2**20))
        reader.feed_data(OK + framed(pieces, chunked))
        reader.read = lambda _most, read=reader.read: read(size)
        with closing(response.body):
            await read_response(reader, response)
            return response.body.read()

    assert asyncio.run(scenario()) == b"".join(pieces)
