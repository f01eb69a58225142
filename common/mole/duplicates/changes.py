"""Telling an editor's changes from the filled-in blanks of a template.

An edit falls on any word, once. A blank holds a name or a number in both texts, or several words, or recurs.
"""

from collections import Counter
from typing import NamedTuple

from mole.duplicates.alignment import Gap
from mole.duplicates.words import Fact, Words, is_unspaced, kind_of_fact

# How many edits it takes for such a change to be likely among them by chance.
_CERTAIN, _NEW_NUMBER, _NEW_FULL_NAME, _NEW_NAME, _PHRASE, _SLIGHT = 40, 15, 15, 2, 2, 1
_LONGEST_BLANK = 8
_LONGEST_WORD = 30
_FEWEST_PAIRS, _FEWEST_PAIRS_IF_REFRAMED = 4, 2
_AFTER_A_PLACE = frozenset("省市县縣県区區镇鎮町村路街")


class Changes(NamedTuple):
    edits: int
    respellings: int  # among the edits
    blanks: int  # their weight, in edits
    is_reframed: bool  # trimmed or wrapped, as most copies are, where notices begin and end alike


def weigh_changes(a: Words, b: Words, gaps: list[Gap]) -> Changes:
    edits = respellings = blanks = pairs = 0
    replaced: Counter[tuple[str, str]] = Counter()
    for gap in filter(None, (_within_the_story(a, b, each) for each in gaps)):
        old, new = [a.folded[at] for at in gap.a], [b.folded[at] for at in gap.b]
        if _letters(old) == _letters(new) or _names_the_site(a, old) or _names_the_site(b, new):
            continue
        if not (old and new):
            words, span = (a, gap.a) if old else (b, gap.b)
            if _is_cut(words, span):
                continue
            if _facts(words, span):
                blanks += _SLIGHT
            elif len(span) == 1:
                edits += 1
            continue
        if weight := _weight_of_facts(a, b, gap):
            blanks += weight
        elif min(len(old), len(new)) == 1:
            edits += 1
            respellings += _is_respelled(" ".join(old), " ".join(new))
        elif len(old) == len(new) == 2 and is_unspaced(old[0]) and not _is_a_place(a, gap.a):
            pairs += 1
        else:
            blanks += _PHRASE
        if not b.vocabulary.issuperset(old) and not a.vocabulary.issuperset(new):
            replaced[" ".join(old), " ".join(new)] += 1
    is_reframed = any(is_an_end(a, b, gap) and abs(len(gap.a) - len(gap.b)) > 3 for gap in gaps)
    # In Chinese, two characters are a word as often as a name.
    if pairs >= (_FEWEST_PAIRS_IF_REFRAMED if is_reframed else _FEWEST_PAIRS):
        edits += pairs
    else:
        blanks += pairs * _SLIGHT
    recurring = sum(count > 1 and not _is_respelled(*pair) for pair, count in replaced.items())
    return Changes(edits, respellings, blanks + _CERTAIN * recurring, is_reframed)


def is_an_end(a: Words, b: Words, gap: Gap) -> bool:
    return gap.a.start == gap.b.start == 0 or (gap.a.stop, gap.b.stop) == (len(a.folded), len(b.folded))


def _is_a_place(words: Words, span: range) -> bool:
    return not _AFTER_A_PLACE.isdisjoint(words.folded[span.stop : span.stop + 1])


def _within_the_story(a: Words, b: Words, gap: Gap) -> Gap | None:
    """At either end, only the rest of a sentence that both texts have."""
    if gap.a.start == gap.b.start == 0:
        gap = Gap(_last_sentence(a, gap.a), _last_sentence(b, gap.b))
    elif gap.a.stop == len(a.folded) and gap.b.stop == len(b.folded):
        gap = Gap(_first_sentence(a, gap.a), _first_sentence(b, gap.b))
    else:
        return gap if _has_story(a, gap.a) and _has_story(b, gap.b) else None
    is_blank = all(0 < len(span) <= _LONGEST_BLANK for span in gap)
    return gap if is_blank and _has_story(a, gap.a) and _has_story(b, gap.b) else None


def _is_cut(words: Words, span: range) -> bool:
    """Whole sentences, or a long rest of one."""
    starts = words.sentence_starts
    return span.stop in starts and (span.start in starts or len(span) > _LONGEST_BLANK)


def _has_story(words: Words, span: range) -> bool:
    return not span or not words.credits.issuperset(span)


def _last_sentence(words: Words, span: range) -> range:
    return range(max(at for at in words.sentence_starts if at <= span.stop), span.stop)


def _first_sentence(words: Words, span: range) -> range:
    return range(span.start, min(at for at in words.sentence_starts if at >= span.start))


def _letters(words: list[str]) -> str:
    """So that "e-mail" is "email", and "1,200" is "1200", though "1.5" is not "15"."""
    return "".join(
        word.replace(",", "") if word[0].isdigit() else "".join(filter(str.isalnum, word)) or word
        for word in words
    )


def _names_the_site(words: Words, changed: list[str]) -> bool:
    name = "".join(changed)
    return len(changed) > 1 and name.isalpha() and name in words.site_words


def _is_respelled(old: str, new: str) -> bool:
    """As "color" is in "colour": by one more letter, or with an "s" for a "z"."""
    shorter, longer = sorted((old, new), key=len)
    if len(longer) > _LONGEST_WORD or not longer.isascii():
        return False
    shortened = (longer[:at] + longer[at + 1 :] for at in range(1, len(longer)) if longer[at].isalpha())
    return shorter in shortened or old.replace("z", "s") == new.replace("z", "s")


def _facts(words: Words, span: range) -> dict[Fact, set[str]]:
    found: dict[Fact, set[str]] = {}
    for at in span:
        if kind := kind_of_fact(words.written[at]):
            found.setdefault(kind, set()).add(words.folded[at])
    return found


def _weight_of_facts(a: Words, b: Words, gap: Gap) -> int:
    in_a, in_b, weight = _facts(a, gap.a), _facts(b, gap.b), 0
    for kind in in_a.keys() & in_b.keys():
        new = min(len(in_a[kind] - b.vocabulary), len(in_b[kind] - a.vocabulary))
        if _is_respelled(" ".join(sorted(in_a[kind])), " ".join(sorted(in_b[kind]))):
            weight += _SLIGHT
        elif kind != "name":
            weight += _NEW_NUMBER if new else _NEW_NAME
        else:
            weight += (_SLIGHT, _NEW_NAME, _NEW_FULL_NAME)[min(new, 2)]
    return weight
