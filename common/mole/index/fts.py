"""Documents and queries as FTS5 takes them, for the embedded index and for matching alerts."""

from collections.abc import Iterable

from mole.documents import Document
from mole.index.query import EVERYTHING, KEY_FIELDS, And, Not, Or, Query, Term, any_of
from mole.index.searched import key, keys_of, other_text, own_summary
from mole.index.tokens import RESERVED, to_fts_phrase, to_tokens

COLUMNS = "title, text, summary, other, author, tag, keys"
# `other` has the author and the tags too, so they count once.
RANK = "bm25(3.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0)"
CREATE_WORDS = f"""CREATE VIRTUAL TABLE words USING fts5({COLUMNS}, content='',
    tokenize="unicode61 remove_diacritics 2 categories 'L* N* Mc Mn' tokenchars '{RESERVED}'")"""
INSERT_WORDS = f"INSERT INTO words (rowid, {COLUMNS}) VALUES (?,?,?,?,?,?,?,?)"

# FTS5 can only exclude from something, so every document has this token.
_EVERY_DOCUMENT = f'"{RESERVED}"'


def columns_of(document: Document) -> tuple[str, ...]:
    texts = document.title, document.text, own_summary(document)
    other = [document.author, *document.tags, *other_text(document)]
    lists = _apart(other), _apart([document.author]), _apart(document.tags)
    keys = f" {RESERVED}".join([RESERVED, *keys_of(document)])
    return *(to_tokens(text or "") for text in texts), *lists, keys


def _apart(values: Iterable[str | None]) -> str:
    """With a token between them, so that no phrase runs from one value into the next."""
    return f" {RESERVED} ".join(to_tokens(value) for value in values if value)


def to_fts_query(query: Query) -> str:
    """One that stands as an operand."""
    match query:
        case Term(field=field):
            phrases = f"({' OR '.join(fts_phrases(query))})"
            return f"{field}:{phrases}" if field and field not in KEY_FIELDS else phrases
        case Not():
            return to_fts_query(And((query,)))
        case Or(parts):
            return f"({' OR '.join(map(to_fts_query, parts))})" if parts else to_fts_query(Not(EVERYTHING))
        case And(parts):
            wanted = " AND ".join(to_fts_query(part) for part in parts if not isinstance(part, Not))
            excluded = [part.part for part in parts if isinstance(part, Not)]
            unless = f" NOT {to_fts_query(any_of(excluded))}" if excluded else ""
            return f"(({wanted or _EVERY_DOCUMENT}){unless})"


def fts_phrases(term: Term) -> list[str]:
    """A document needs one of them."""
    if term.field in KEY_FIELDS:
        return [f'"{RESERVED}{key(term.field, term.text)}"' + "*" * (term.match == "prefix")]
    return [to_fts_phrase(form, is_prefix=term.match == "prefix") for form in term.forms]
