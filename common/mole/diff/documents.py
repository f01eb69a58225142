"""Two versions of a document compared, and the result as plain text."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from mole.diff.words import Piece, compare_texts, passages
from mole.documents import STANDARD_FIELDS, Document
from mole.text import printable

_CONTEXT = 60
_LONGEST_IN_A_LINE = 100
_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}  # as in `git diff --word-diff`

Style = Callable[[str, str], str]  # takes a text and its piece's kind


class FieldChange(Struct, frozen=True):
    name: str
    old: Any
    new: Any


class Diff(Struct, frozen=True):
    id: str
    old_version: int | None = field(name="from")
    new_version: int | None = field(name="to")
    fields: list[FieldChange]
    passages: list[list[Piece]]  # of the text


def compare_documents(old: Document, new: Document, context: int = _CONTEXT) -> Diff:
    changed = passages(compare_texts(old.text or "", new.text or ""), context)
    return Diff(new.id, old.version, new.version, changed_fields(old, new), changed)


def changed_fields(old: Document, new: Document) -> list[FieldChange]:
    """All that was read, but for the text."""
    before, after = _values(old), _values(new)
    pairs = (FieldChange(name, before.get(name), after.get(name)) for name in after | before)
    return [pair for pair in pairs if pair.old != pair.new]


def format_diff(diff: Diff, style: Style = lambda text, _kind: text) -> str:
    """The fields, and then each passage. It is empty if nothing differs."""
    blocks = ["\n".join(format_field_change(change, style) for change in diff.fields)]
    blocks += ["".join(_format_piece(piece, style) for piece in passage) for passage in diff.passages]
    return "\n\n".join(filter(None, blocks))


def format_diff_briefly(diff: Diff) -> str:
    """For a message. Of a long field, only the passages that have changed, unless the text has them too."""
    fields, of_fields = [], []
    for change in diff.fields:
        old, new = change.old, change.new
        if not (isinstance(old, str) and isinstance(new, str) and len(old + new) > _LONGEST_IN_A_LINE):
            fields.append(change)
            continue
        own = (each for each in passages(compare_texts(old, new), _CONTEXT) if each not in diff.passages)
        of_fields += [[Piece("same", f"{change.name}: "), *each] for each in own]
    return format_diff(replace(diff, fields=fields, passages=of_fields + diff.passages))


def format_field_change(change: FieldChange, style: Style = lambda text, _kind: text) -> str:
    name, old, new = printable(change.name), _format_value(change.old), _format_value(change.new)
    form = "{}: {} → {}" if len(old + new) <= _LONGEST_IN_A_LINE else "{}:\n  {}\n→ {}"
    return form.format(name, style(old, "removed"), style(new, "added"))


def _format_piece(piece: Piece, style: Style) -> str:
    """The marks stay on the lines that they are about."""
    text = printable(piece.text)
    lines = text.strip("\n") or text
    return text.replace(lines, style(_MARKS[piece.kind].format(lines), piece.kind), 1)


def _format_value(value: Any) -> str:
    return "(none)" if value is None else printable(msgspec.json.encode(value).decode())


def _values(document: Document) -> dict[str, Any]:
    standard = {name: getattr(document, name) or None for name in STANDARD_FIELDS if name != "text"}
    return standard | document.fields
