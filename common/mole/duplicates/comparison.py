"""Whether two documents are copies. In doubt they are not, since to hide a notice is the worse error."""

from mole.duplicates.alignment import Gap, find_gaps, own_words
from mole.duplicates.changes import Changes, is_an_end, weigh_changes
from mole.duplicates.keys import FEWEST_WORDS
from mole.duplicates.titles import titles_agree, titles_tell_apart
from mole.duplicates.words import Words, kind_of_fact, length_in_words

_LEAST_SHARED = 0.55  # of each text
_FEWEST_EDITED, _MOST_EDITED, _MANY_EDITS = 0.015, 0.12, 6
# In words.
_TOO_SHORT_TO_EDIT, _SHORT = 20, 50
_HEADLINE, _SENTENCE, _PARAGRAPH, _LONGEST_WRAPPING = 5, 8, 25, 80


def are_copies(a: Words, b: Words) -> bool:
    return distance(a, b) is not None


def distance(a: Words, b: Words) -> int | None:
    """None unless they are copies. Otherwise 0, or more if they also differ in a name or a number."""
    shorter = min(a.folded, b.folded, key=len)
    if len(shorter) < FEWEST_WORDS or 3 * len(a.vocabulary & b.vocabulary) < len(a.vocabulary):
        return None
    length = length_in_words(shorter[: 2 * _SHORT])
    if _records_differ(a, b, is_short=length < _SHORT):
        return None
    if length < _TOO_SHORT_TO_EDIT:
        return 0 if (a.folded, a.title) == (b.folded, b.title) else None
    gaps = find_gaps(a.folded, b.folded)
    shared = len(a.folded) - sum(len(gap.a) for gap in gaps)
    own_a = sum(len(a.without_credits(gap.a)) for gap in gaps)
    own_b = sum(len(b.without_credits(gap.b)) for gap in gaps)
    if shared < _LEAST_SHARED * (shared + max(own_a, own_b)) or 3 * shared < len(shorter):
        return None
    changes = weigh_changes(a, b, gaps)
    edits = changes.edits
    if edits > _MOST_EDITED * shared + 1 or _share_a_template(a, b, changes):
        return None
    if edits <= 1 and _fill_in_one_passage(*own_words(a, b, gaps)):
        return None
    if any(_each_says_its_own(a, b, gaps, gap, edits) for gap in gaps):
        return None
    return None if titles_tell_apart(a, b, gaps, edits) else changes.blanks


def _records_differ(a: Words, b: Words, *, is_short: bool) -> bool:
    """Rows with one description may differ in a price, and a site may give the same notice each day."""
    one, other = a.document, b.document
    is_one_site = one.site == other.site
    if (
        is_short
        and is_one_site
        and (one.published_at, one.enclosures) != (other.published_at, other.enclosures)
    ):
        return True
    fields = one.fields.keys() & other.fields.keys() if is_short or is_one_site else ()
    return any(one.fields[name] != other.fields[name] for name in fields)


def _share_a_template(a: Words, b: Words, changes: Changes) -> bool:
    edits, respellings, blanks, is_reframed = changes
    if is_reframed:
        return blanks > 1.5 * edits
    # A site seldom publishes a story again to change a word, but "granted" may become "refused".
    if a.document.site == b.document.site and respellings < edits < min(4, _FEWEST_EDITED * len(a.folded)):
        return True
    return blanks > (edits if edits >= _MANY_EDITS else edits / 2)


def _fill_in_one_passage(one: set[str], other: set[str]) -> bool:
    """Each in its own place and with its own values."""
    return bool(one - other and other - one) and 2 * len(one & other) >= max(len(one), len(other))


def _each_says_its_own(a: Words, b: Words, gaps: list[Gap], gap: Gap, edits: int) -> bool:
    """Whether both have a passage of their own here, which is more than a site puts around a story."""
    sides = [
        [words.written[at] for at in words.without_credits(span)] for words, span in ((a, gap.a), (b, gap.b))
    ]
    shorter, longer = sorted(map(length_in_words, sides))
    if not is_an_end(a, b, gap):
        return shorter >= (_PARAGRAPH if edits > 1 else _SENTENCE)
    if edits > 1:
        return shorter >= _LONGEST_WRAPPING
    is_start = gap.a.start == 0
    one_breaks_off = (gap.a.start in a.sentence_starts) != (gap.b.start in b.sentence_starts)
    one_is_trimmed = one_breaks_off or longer > max(2 * shorter, _PARAGRAPH)
    if one_is_trimmed and (not is_start or titles_agree(a, b)):
        return shorter >= 2 * _PARAGRAPH
    one_has_a_header = range(0) in gaps[0] and gaps[0].a.start == 0
    if a.document.site == b.document.site and not one_has_a_header:
        return shorter >= _SENTENCE or all(any(map(kind_of_fact, side)) for side in sides)
    have_numbers = all("number" in map(kind_of_fact, side) for side in sides)
    have_one_headline = titles_agree(a, b) and min(len(a.title), len(b.title)) >= _HEADLINE
    return shorter >= (_SENTENCE if have_numbers or (is_start and not have_one_headline) else _PARAGRAPH)
