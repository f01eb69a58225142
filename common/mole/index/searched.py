"""What a query is matched against, besides a document's title and text. A change needs new formats."""

from functools import lru_cache

from mole.documents import Document

LONGEST_KEY = 255


def own_summary(document: Document) -> str:
    """Nothing if it is the text's opening, as it often is. Whatever that matches, the text matches too."""
    text, opening = document.text or "", (document.summary or "").rstrip(" .…[]")
    repeats = text.startswith(opening) and text[len(opening) : len(opening) + 1] in " \n.,"
    return "" if repeats else document.summary or ""


def other_text(document: Document) -> list[str]:
    """The values of its custom fields."""
    values = []
    for value in document.fields.values():
        values += value if isinstance(value, list) else [value]
    return [str(value) for value in values if value is not None and not isinstance(value, bool)]


def keys_of(document: Document) -> list[str]:
    """What `site:`, `source:` and `language:` find. A site is also found by the domains above it."""
    return _keys(document.site or "", document.language or "", *document.sources)


def key(field: str, value: str) -> str:
    """One token, whatever the value holds. That of a value's start is the start of the value's."""
    return field[:2] + value.lower()[:LONGEST_KEY].encode(errors="replace").hex()


@lru_cache(maxsize=1024)
def _keys(site: str, language: str, *sources: str) -> list[str]:
    labels = site.split(".")
    values = {
        "site": {".".join(labels[start:]) for start in range(len(labels))},
        "language": {language, language.partition("-")[0]},
        "source": set(sources),
    }
    return sorted(key(field, value) for field in values for value in values[field] if value)
