"""The files in `examples/`, pointed at a local site."""

import re
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def apply_example(mole, origin, name, edits=()):
    """As it is written, but for its hosts and generous limits. `edits` are pairs of old and new text."""
    text = re.sub(r"https://\w+\.example\.com", origin.url, (EXAMPLES / f"{name}.yaml").read_text())
    text = re.sub(r"(?m)^name: .*", r"\g<0>\nrate: 500\nburst: 50", text)
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return mole.in_process("apply", "-", stdin=text)


def poll(mole, origin, **settings):
    """Gives the requests of one run, robots.txt aside."""
    origin.take_requests()
    mole("run", "--once", **settings)
    return [seen for seen in origin.take_requests() if seen.path != "/robots.txt"]


def paths(requests):
    return sorted(seen.path for seen in requests)


def by_title(mole):
    documents = mole.documents()
    found = {each["title"]: each for each in documents}
    assert len(found) == len(documents), "an item is stored twice"
    return found


def page_of(items, number, size):
    """Counts from 1. The items are given oldest first, and shown newest first."""
    return items[::-1][(number - 1) * size : number * size]
