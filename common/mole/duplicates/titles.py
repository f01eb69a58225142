"""What their titles say of two documents whose texts are much the same."""

from itertools import pairwise

from mole.duplicates.alignment import Gap, own_words
from mole.duplicates.words import Words, is_unspaced, kind_of_fact, length_in_words

_STEM = 5
_SHORT_TEXT, _LONG_TEXT = 60, 150  # in words; a paywall's message is seldom long


def titles_agree(a: Words, b: Words) -> bool:
    """One may add to the other, as a site adds its name."""
    return set(a.title) <= set(b.title) or set(b.title) <= set(a.title)


def titles_tell_apart(a: Words, b: Words, gaps: list[Gap], edits: int) -> bool:
    if titles_agree(a, b):
        return False
    own_a, own_b = [gap.a for gap in gaps], [gap.b for gap in gaps]
    if edits < 4 and _names_its_own_text(a, own_a, b) and _names_its_own_text(b, own_b, a):
        return True
    blanks = filter(_is_short, gaps)
    if any(_is_in_title(a, gap.a, b, edits) and _is_in_title(b, gap.b, a, edits) for gap in blanks):
        return True
    if edits > 1:
        return False  # boilerplate is not edited
    length = min(length_in_words(a.folded), length_in_words(b.folded))
    is_long = length >= _LONG_TEXT
    is_one_site = a.document.site == b.document.site
    if not gaps and (is_one_site or not is_long) and _differ_in_a_fact(a, b):
        return True
    shared = _terms([word for word in a.folded if word in b.vocabulary])
    if _is_about(a, shared) or _is_about(b, shared):
        return False
    says_much = min(len(_terms(a.title) - _terms(b.title)), len(_terms(b.title) - _terms(a.title))) > 1
    one_only_adds = bool(gaps) and not all(own_words(a, b, gaps))
    return length < _SHORT_TEXT or (says_much and (is_one_site or not is_long or not one_only_adds))


def _terms(words: list[str]) -> set[str]:
    """Rough stems of all but the shortest words, and pairs of characters in a script without spaces."""
    pairs = {one + other for one, other in pairwise(words) if is_unspaced(one)}
    return pairs | {word[:_STEM] for word in words if len(word) > 3}


def _is_about(words: Words, text: set[str]) -> bool:
    terms = _terms(words.title)
    return bool(terms) and len(terms & text) >= max(len(terms) / 2, min(len(terms), 2))


def _is_short(gap: Gap) -> bool:
    return all(0 < len(span) <= 8 for span in gap)


def _is_in_title(words: Words, span: range, other: Words, edits: int) -> bool:
    changed = {words.folded[at] for at in words.without_credits(span)} - words.site_words
    if edits > 3:  # some will fall on a common word of the title
        changed -= other.vocabulary
    return not changed.isdisjoint(set(words.title) - set(other.title))


def _names_its_own_text(words: Words, spans: list[range], other: Words) -> bool:
    own = {words.folded[at] for span in spans for at in words.without_credits(span)}
    return bool(own.intersection(words.title) - other.vocabulary - set(other.title) - words.site_words)


def _differ_in_a_fact(a: Words, b: Words) -> bool:
    """As "Flood warning for Leeds" and "Flood warning for York" do."""
    common = set(a.title) & set(b.title)
    is_one_pattern = 2 * len(common) >= min(len(set(a.title)), len(set(b.title)))
    return is_one_pattern and _has_own_fact(a, common) and _has_own_fact(b, common)


def _has_own_fact(words: Words, common: set[str]) -> bool:
    known = common | words.vocabulary | words.site_words
    return any(
        (kind_of_fact(word) or is_unspaced(word)) and word.lower() not in known
        for word in words.written_title
    )
