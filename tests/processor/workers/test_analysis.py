import asyncio
from pathlib import Path

import pytest

from mole.errors import PageError
from mole.messages import Body
from mole.settings import Settings
from mole_processor.workers.analysis import analyze
from tests.support.analyses import FindAll

PAGES = Body("https://example.com/a", b"a" * 64), Body("https://example.com/c", b"c")


@pytest.fixture(autouse=True)
def _child_finds_the_tests(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))


def test_an_analysis_of_several_pages_gives_its_own_type():
    assert asyncio.run(analyze(FindAll("c", PAGES), Settings())) == [PAGES[1]]


@pytest.mark.parametrize(
    ("analysis", "reason"),
    [
        (FindAll("(a+)+b", PAGES), "longer than 0.3s .MOLE_EXTRACT_TIMEOUT"),
        (FindAll("a", ()), "there is no page"),
    ],
)
def test_an_analysis_that_fails_or_overruns_says_why(analysis, reason):
    with pytest.raises(PageError, match=reason):
        asyncio.run(analyze(analysis, Settings(extract_timeout=0.3)))
