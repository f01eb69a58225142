"""From what a person typed to a query. Any text is one: what does not parse is read as words."""

import re
from collections.abc import Iterator, Sequence

from mole.index.english import STOP_WORDS
from mole.index.query import (
    EVERYTHING,
    KEY_FIELDS,
    NOTHING,
    WORD_FIELDS,
    And,
    Not,
    Query,
    Term,
    all_of,
    any_of,
    depth,
    negated,
    signed_terms,
)
from mole.index.tokens import has_word
from mole.text import one_line, visible

_DEEPEST = 16  # FTS5's parser has room for about 30 levels
_FIELDS = {name: name for name in WORD_FIELDS + KEY_FIELDS} | {"tags": "tag", "lang": "language"}
_PLAIN = r'[^\s"“”„()]'
_TOKEN = re.compile(
    rf"""(?P<minus>(?<![^\s(])-(?=[^\s)-]))
    | (?P<field>(?ai:{"|".join(_FIELDS)})):(?=[^\s)])
    | (?P<operator>(?:OR|AND|NOT)(?!{_PLAIN})|[()])
    | ["“”„](?P<phrase>[^"“”„]*+)["“”](?P<star>\*)?
    | (?P<word>{_PLAIN}++(?:\({_PLAIN}*+\){_PLAIN}*+)*+)  # with the parentheses of 401(k) or of a URL
    """,
    re.VERBOSE,
)

# What stands between a pair of parentheses: queries, and operators as they were typed.
_Item = Query | str


def parse_query(text: str) -> Query:
    """Blank text matches every document, and other text with no word in it matches none."""
    if not text.strip():
        return EVERYTHING
    groups: list[tuple[list[_Item], str | None]] = [([], None)]  # those that are open, each with its field
    field = None
    for token in _tokens(text):
        items, outer_field = groups[-1]
        if token["field"]:
            field = _FIELDS[token["field"].lower()]
            continue
        if token[0] == "(":
            groups.append(([], field or outer_field))
        elif token[0] == ")":
            groups.pop()
            groups[-1][0].append(_group(items, outer_field))
        elif token["minus"] or (token["operator"] and not field):
            items.append(token[0])
        else:
            items.append(_term(token, field or outer_field))
        field = None
    return _group(*groups[0])


def _tokens(text: str) -> Iterator[re.Match[str]]:
    """Without the parentheses that have no partner."""
    tokens = list(_TOKEN.finditer(one_line(visible(text))))
    opened, unopened = [], []
    for token in tokens:
        if token[0] == "(":
            opened.append(token)
        elif token[0] == ")" and opened:
            opened.pop()
        elif token[0] == ")":
            unopened.append(token)
    unpaired = {*opened, *unopened}
    return (token for token in tokens if token not in unpaired)


def _term(token: re.Match[str], field: str | None) -> Query:
    if token["phrase"] is not None:
        term = Term(token["phrase"].strip(), "prefix" if token["star"] else "exact", field)
    elif token[0].endswith("*"):
        term = Term(token[0].rstrip("*"), "prefix", field)
    else:
        term = Term(token[0], "exact" if field in KEY_FIELDS else "inflected", field)
    return term if has_word(term.text) else NOTHING


def _group(items: Sequence[_Item], field: str | None) -> Query:
    alternatives: list[list[Query]] = []
    operands = _with_exclusions(items, field)
    joins = None
    for place, item in enumerate(operands):
        if isinstance(item, str):
            if alternatives and not joins and place < len(operands) - 1:
                joins = item
                continue
            item = Term(item, "inflected", field)
        if joins == "OR":
            alternatives[-1].append(item)
        else:
            alternatives.append([item])
        joins = None
    query = all_of(map(any_of, alternatives)) if alternatives else NOTHING
    if depth(query) > _DEEPEST:
        return all_of(term if is_wanted else Not(term) for term, is_wanted in signed_terms(query))
    return query


def _with_exclusions(items: Sequence[_Item], field: str | None) -> list[_Item]:
    """Applies each `-` and `NOT` to what follows it, and drops what has no word."""
    done: list[_Item] = []
    following: _Item = NOTHING
    for item in reversed(items):
        if item == "-" and following == NOTHING:
            continue
        if item in ("-", "NOT") and done and not isinstance(done[-1], str):
            done[-1] = negated(done[-1])
        elif item == "-":
            done[-1] = Not(Term(str(done[-1]), "inflected", field))
        elif item != NOTHING:
            done.append(Term("NOT", "inflected", field) if item == "NOT" else item)
        following = item
    return done[::-1]


def with_any_word(query: Query) -> Query:
    """A document then needs only one of the words. Exclusions, sites, sources and languages still hold."""
    parts = query.parts if isinstance(query, And) else (query,)
    words = [part for part in parts if _is_words(part)]
    telling = [word for word in words if not _is_stop_word(word)] or words
    return all_of([*([any_of(telling)] if words else []), *(part for part in parts if not _is_words(part))])


def _is_words(query: Query) -> bool:
    return any(is_wanted and term.field not in KEY_FIELDS for term, is_wanted in signed_terms(query))


def _is_stop_word(query: Query) -> bool:
    if not isinstance(query, Term) or query.match != "inflected" or query.field:
        return False
    is_acronym = len(query.text) > 1 and query.text.isupper()  # WHO, IT
    return not is_acronym and STOP_WORDS.issuperset(re.findall(r"\w+", query.text.lower()))
