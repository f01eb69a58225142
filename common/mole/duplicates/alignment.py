"""Where two texts differ. A patience diff, since `difflib` alone can take quadratic time."""

from bisect import bisect_left
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from mole.duplicates.words import Words, shingles

_ANCHOR = 3
_SHORTEST_LONE_MATCH = 8  # unrelated passages share shorter runs by chance
_LONGEST_FOR_DIFFLIB = 400


class Gap(NamedTuple):
    """The positions of the words that each text has where the other has not."""

    a: range
    b: range


class _Match(NamedTuple):
    a: int
    b: int
    size: int

    def gap_to(self, other: "_Match") -> Gap:
        return Gap(range(self.a + self.size, other.a), range(self.b + self.size, other.b))


def find_gaps(a: list[str], b: list[str]) -> list[Gap]:
    if a == b:
        return []
    matches = [_Match(0, 0, 0), *_matches(a, b), _Match(len(a), len(b), 0)]
    kept = [matches[0]]
    for before, match, after in zip(matches, matches[1:], matches[2:], strict=False):
        distance = min(max(map(len, before.gap_to(match))), max(map(len, match.gap_to(after))))
        if match.size >= _SHORTEST_LONE_MATCH or distance < _SHORTEST_LONE_MATCH:
            kept.append(match)
    gaps = (one.gap_to(following) for one, following in pairwise([*kept, matches[-1]]))
    return [part for gap in gaps if gap.a or gap.b for part in _refined(a, b, gap)]


def own_words(a: Words, b: Words, gaps: list[Gap]) -> tuple[set[str], set[str]]:
    """What each has in the gaps, apart from credits."""
    return (
        {a.folded[at] for gap in gaps for at in a.without_credits(gap.a)},
        {b.folded[at] for gap in gaps for at in b.without_credits(gap.b)},
    )


def _matches(a: list[str], b: list[str]) -> list[_Match]:
    in_a, in_b = _first_positions(a), _first_positions(b)
    anchors = _longest_rising(sorted((at, in_b[key]) for key, at in in_a.items() if key in in_b))
    matches, end_a, end_b = [], 0, 0
    for at_a, at_b in anchors:
        if at_a < end_a or at_b < end_b:
            continue
        while at_a > end_a and at_b > end_b and a[at_a - 1] == b[at_b - 1]:
            at_a, at_b = at_a - 1, at_b - 1
        end_a, end_b = at_a, at_b
        while end_a < len(a) and end_b < len(b) and a[end_a] == b[end_b]:
            end_a, end_b = end_a + 1, end_b + 1
        matches.append(_Match(at_a, at_b, end_a - at_a))
    return matches


def _first_positions(words: list[str]) -> dict[tuple[str, ...], int]:
    found = list(shingles(words, _ANCHOR))
    return dict(zip(reversed(found), reversed(range(len(found))), strict=True))


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose second values rise."""
    tails: list[int] = []
    lengths = []
    for _, value in pairs:
        length = bisect_left(tails, value)
        tails[length : length + 1] = [value]
        lengths.append(length)
    chosen: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - 1 - len(chosen):
            chosen.append(pair)
    return chosen[::-1]


def _refined(a: list[str], b: list[str], gap: Gap) -> list[Gap]:
    """Changes that are close together leave no anchor between them."""
    shorter, longer = sorted(map(len, gap))
    if shorter < 2 or longer > min(_LONGEST_FOR_DIFFLIB, 4 * shorter):
        return [gap]
    matcher = SequenceMatcher(None, a[gap.a.start : gap.a.stop], b[gap.b.start : gap.b.stop], autojunk=False)
    least = 1 / 3 if longer < _SHORTEST_LONE_MATCH else 1 / 2
    if matcher.quick_ratio() < least or matcher.ratio() < least:
        return [gap]
    return [
        Gap(gap.a[start_a:end_a], gap.b[start_b:end_b])
        for change, start_a, end_a, start_b, end_b in matcher.get_opcodes()
        if change != "equal"
    ]
