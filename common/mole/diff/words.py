"""Two texts compared word by word, and in scripts that have no spaces character by character."""

from collections.abc import Iterator
from itertools import accumulate, takewhile
from typing import Literal

import regex
from msgspec import Struct

from mole.diff.matching import Run, common_runs
from mole.text import UNSPACED

_HANGUL = "\uac00-\ud7a3"  # which search cuts up, though Korean has spaces
_LETTER = rf"[[\w--[{UNSPACED}]]{_HANGUL}]"
# "1,299.00" and "don't" are one word each.
_WORD = regex.compile(rf"({_LETTER}+(?:[.,:'’]{_LETTER}+)*|(?=\S)\X)", regex.V1)
_LONGEST_CHANCE_RUN = 3
_MOST_TO_END_A_WORD = 20


class Piece(Struct, frozen=True):
    kind: Literal["same", "removed", "added"]
    text: str


def compare_texts(old: str, new: str) -> list[Piece]:
    """Without what was added, the pieces make up `old`. Without what was removed, `new`."""
    pieces, same_from = [], 0
    for start, removed, added in _replacements(old, new) if old != new else ():
        pieces += [Piece("same", old[same_from:start]), Piece("removed", removed), Piece("added", added)]
        same_from = start + len(removed)
    return [piece for piece in [*pieces, Piece("same", old[same_from:])] if piece.text]


def passages(pieces: list[Piece], context: int) -> list[list[Piece]]:
    """The changes, with about so many characters around them. Those that stand close share a passage."""
    found: list[list[Piece]] = [[]]
    for place, piece in enumerate(pieces):
        follows, precedes = place > 0, place < len(pieces) - 1
        if piece.kind != "same" or len(piece.text) <= (follows + precedes) * (context + _MOST_TO_END_A_WORD):
            found[-1].append(piece)
            continue
        if follows:
            found[-1].append(Piece("same", f"{_opening(piece.text, context)} …"))
        if precedes:
            found.append([Piece("same", f"… {_opening(piece.text[::-1], context)[::-1]}")])
    return [passage for passage in found if passage]


def _opening(text: str, length: int) -> str:
    rest = regex.match(rf"\S{{0,{_MOST_TO_END_A_WORD - 1}}}(?=\s)", text, pos=length)
    return text[: rest.end() if rest else length].rstrip()


def _replacements(old: str, new: str) -> Iterator[tuple[int, str, str]]:
    """Each with its place in `old`."""
    # Spaces and words take turns. Only the words are matched, since any space would match any other.
    old_parts, new_parts = _WORD.split(old), _WORD.split(new)
    old_ends, new_ends = (list(accumulate(map(len, parts), initial=0)) for parts in (old_parts, new_parts))
    old_words, new_words = old_parts[1::2], new_parts[1::2]
    runs = _without_chance_runs(common_runs(old_words, new_words), len(old_words), len(new_words))
    x = y = 0
    for run in [*runs, Run(len(old_words), len(new_words), 0)]:
        gaps = [(2 * x, 2 * run.old + 1, 2 * y, 2 * run.new + 1)]
        x, y = run.old + run.size, run.new + run.size
        if old_parts[2 * run.old + 2 : 2 * x : 2] != new_parts[2 * run.new + 2 : 2 * y : 2]:
            spaces = zip(range(2 * run.old + 2, 2 * x, 2), range(2 * run.new + 2, 2 * y, 2), strict=True)
            gaps += [(a, a + 1, b, b + 1) for a, b in spaces if old_parts[a] != new_parts[b]]
        for old_start, old_end, new_start, new_end in gaps:
            removed, added = (
                old[old_ends[old_start] : old_ends[old_end]],
                new[new_ends[new_start] : new_ends[new_end]],
            )
            if removed != added:
                head = _common_space(removed, added)
                tail = _common_space(removed[head:][::-1], added[head:][::-1])
                yield (
                    old_ends[old_start] + head,
                    removed[head : len(removed) - tail],
                    added[head : len(added) - tail],
                )


def _common_space(one: str, other: str) -> int:
    return sum(takewhile(bool, (a == b and a.isspace() for a, b in zip(one, other, strict=False))))


def _without_chance_runs(runs: list[Run], old_size: int, new_size: int) -> Iterator[Run]:
    """A "the" that two different sentences share would cut them into pieces that are hard to read."""
    bounds = [Run(0, 0, 0), *runs, Run(old_size, new_size, 0)]
    for before, run, after in zip(bounds, runs, bounds[2:], strict=False):
        if run.size > _LONGEST_CHANCE_RUN or min(_gap(before, run), _gap(run, after)) <= 2 * run.size:
            yield run


def _gap(run: Run, following: Run) -> int:
    return max(following.old - run.old, following.new - run.new) - run.size
