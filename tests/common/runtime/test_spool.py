import tempfile
from contextlib import ExitStack, closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import PageError
from mole.runtime.spool import LARGE_BODY, Budget, Spool

SMALL = 256 * 1024


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2 * SMALL)), max_size=12))
def test_spools_give_back_what_they_took_and_keep_to_their_budget(additions):
    budget, added = Budget(2 * SMALL), [b""] * 3
    with ExitStack() as stack:
        spools = [stack.enter_context(closing(Spool(budget))) for _ in added]
        for number, (which, size) in enumerate(additions):
            spools[which].add(chunk := bytes([number]) * size)
            added[which] += chunk
            assert budget.left >= -len(spools) * SMALL
        assert [spool.read() for spool in spools] == added
    assert budget.left == 2 * SMALL


def test_only_a_large_body_needs_the_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with closing(Spool(Budget(0))) as spool:
        spool.add(bytes(SMALL))
        with pytest.raises(PageError, match=r"\(TMPDIR\): No such file") as failure:
            spool.add(b"x")
    assert failure.value.retry


def test_large_bodies_leave_most_of_the_budget_to_ordinary_ones():
    budget = Budget(16 * LARGE_BODY)
    with ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(closing(Spool(budget))).add(bytes(2 * LARGE_BODY))
        assert budget.left == 12 * LARGE_BODY
