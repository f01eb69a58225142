import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import BadInput
from mole.units import format_duration, parse_duration, parse_moment


@given(st.integers(0, 10**9))
def test_a_duration_reads_back(tenths):
    assert parse_duration(format_duration(tenths / 10)) == pytest.approx(tenths / 10)


def test_a_moment_is_a_duration_ago_or_a_date():
    assert parse_moment("1d", now=86_400 * 2) == "1970-01-02T00:00:00Z"
    assert parse_moment("2024-03-05", now=0) == "2024-03-05T00:00:00Z"
    assert parse_moment("2024-03-05T08:00+08:00", now=0) == "2024-03-05T00:00:00Z"
    with pytest.raises(BadInput):
        parse_moment("yesterday", now=0)
