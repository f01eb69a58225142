"""Finding replacements for rules that have stopped matching, from kept pages and known items. No I/O."""

from collections.abc import Sequence

from mole.documents import Fields
from mole.messages import Body
from mole.repairs import KeptPage, Repair
from mole.spec.model import Source
from mole_processor.workers.protocol import Limits


def find_repair(
    source: Source,
    kind: str,
    pages: Sequence[KeptPage],
    known: Sequence[Fields],
    limits: Limits,
    before: Sequence[Body] = (),
) -> Repair | None:
    """None if the rules fit the newest page, or if nothing can replace them.

    `pages` are the kind's responses since its rules broke, the newest last. A handful is enough: of a list,
    the oldest few and the newest; of items' pages, those whose documents still have the missing values.
    `known` are the stored items of a list, each as flat fields. For `follow`, their `url` is enough.
    `before` are responses from before the rules broke. What the rules read in them is known too, and is
    better evidence than a document, in which the item's own page may have replaced the row's values.
    """
    return None
