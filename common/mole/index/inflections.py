"""The forms of an English word: its plural, and those of a verb.

A query asks for all of them, so the indices hold words as they were written, and quotes can be exact.
With no dictionary some forms are no words, which does no harm, since no document has them.
"""

import re
from functools import lru_cache

from mole.index.english import IRREGULAR, NOT_INFLECTED, STOP_WORDS
from mole.index.tokens import without_accents

_IRREGULAR_FORMS = {base: forms for base, *forms in IRREGULAR}
_IRREGULAR_BASES = {form: base for base, *forms in IRREGULAR for form in forms}
# The last part of `start-up` takes the ending. A URL or a file's name takes none.
_WORD = re.compile(r"\W*+((?:[a-z0-9]++-)*+)([a-z]{2,30})\W*+")
_SHORT_SYLLABLE = r"(?:qu|[^aeiou]|^)[aeiou][^aeiouwxy]"


@lru_cache(maxsize=4096)
def inflections(text: str) -> tuple[str, ...]:
    """With the word itself, which comes first."""
    if not (found := _WORD.fullmatch(without_accents(text).lower())):
        return (text,)
    start, word = found.groups()
    if start and word in STOP_WORDS | {"up", "ups", "ins", "ons"}:
        others = {word.removesuffix("s"), word.removesuffix("s") + "s"}
    else:
        others = {form for base in _bases(word) for form in _forms(base)}
    return text, *(start + form for form in sorted(others - {word}))


def _bases(word: str) -> set[str]:
    """The words that it may be a form of, or else the word itself."""
    stems = {word[:-length] + ending for length in range(1, 5) for ending in ("", "e", "y")}
    bases = {stem for stem in stems | {_IRREGULAR_BASES.get(word, word)} if word in _forms(stem)}
    return bases | {word}


def _forms(base: str) -> set[str]:
    if base in STOP_WORDS or len(base) < 2:
        return {base}
    regular = {*_plurals(base), *_verb_forms(base)} - STOP_WORDS - NOT_INFLECTED
    return {base, *regular, *_IRREGULAR_FORMS.get(base, ())}


def _plurals(base: str) -> list[str]:
    if re.search("(?:[sxz]|[cs]h)$", base):
        # `uses` is not more than one `us`, but there are `epochs`.
        return [base + "es"] * (len(base) > 3 or base[-1] == "x") + [base + "s"] * base.endswith("ch")
    if re.search("(?:[^aeiou]|qu)y$", base):
        return [base[:-1] + "ies"]
    return [base + "s"] + [base + "es"] * bool(re.search(".[^aeiou]o$", base) and len(base) > 3)


def _verb_forms(base: str) -> list[str]:
    if len(base) < 3 or not re.search("[aeiouy]", base.removesuffix("e")):
        return []
    if base.endswith("ee"):
        return [base + "ing"]  # `seed` and `feed` are words of their own
    if base.endswith("e"):
        keeps_its_e = re.search("(?:[oy]|^ag|u)e$", base)
        return [base + "d", base[:-1] + "ing"] + [base + "ing"] * bool(keeps_its_e)
    if re.search("[^aeiou]y$", base):
        return [base[:-1] + "ied", base + "ing"]
    stems = [base]
    if re.search(f"{_SHORT_SYLLABLE}$", base):
        # `hop` must double its last letter, or it would be `hope`. In longer words the stress decides.
        is_one_syllable = re.fullmatch(f"[^aeiouy]*{_SHORT_SYLLABLE}", base)
        stems = [base + base[-1]] + [base] * (not is_one_syllable)
    return [stem + ending for stem in stems for ending in ("ed", "ing")]
