"""A list's further blocks: pinned and featured rows, the columns of a grid, the sections of a front page."""

from collections.abc import Sequence

from mole_processor.lists.groups import ROW_TAGS
from mole_processor.lists.outline import Outline
from mole_processor.lists.scoring import Candidate, RatedRow

# Shares of what the main block has.
_LIKE_QUALITY, _LIKE_NAMING, _SAME_NAMING = 0.5, 0.4, 0.75


class Blocks:
    def __init__(self, main: Candidate, rows: Sequence[RatedRow], outline: Outline) -> None:
        """`rows` are the main block's items."""
        self._main, self._headline = main, outline.headline
        self._shapes = {row.link.target.shape for row in rows}
        self._hosts = {row.link.target.host for row in rows}
        self._templates = {_template(row) for row in rows}
        self._places = {(row.box.parent, row.box.tag) for row in rows if row.box.tag in ROW_TAGS}
        self._within = outline.main if outline.main and outline.main.holds(rows[0].link) else outline.boxes[0]
        # A table, or a list that goes on over pages, is one block. What stands beside it is something else.
        self._is_one_block = rows[0].box.tag in ("tr", "tbody") or outline.has_a_pager

    def is_beside(self, row: RatedRow, group: Candidate) -> bool:
        """Whether a row that stands outside the list's rows is an item too."""
        main, target = self._main, row.link.target
        if not self._may_be_an_item(row, group):
            return False
        has_the_shape, is_named_alike = (
            target.shape in self._shapes,
            group.naming >= main.naming * _LIKE_NAMING,
        )
        is_alike = is_named_alike and group.quality >= main.quality * _LIKE_QUALITY
        is_alike &= group.is_dated or not main.is_dated
        if (row.box.parent, row.box.tag) in self._places:
            return (has_the_shape and is_named_alike) or (target.is_a_document and row.is_dated)
        is_a_story = row.is_titled and target.names_one_thing
        if any(template := _template(row)) and template in self._templates and (has_the_shape or is_a_story):
            return is_alike or not self._is_one_block
        if self._is_one_block:
            return is_alike and has_the_shape and (row.is_dated or row.link.is_a_heading)
        if has_the_shape and (is_a_story or (is_alike and (row.is_titled or row.is_dated))):
            return is_alike or main.is_titled
        is_set_off = row.link.is_a_heading or row.link.is_a_card
        return is_a_story and is_set_off and main.is_titled and target.host in self._hosts

    def is_within(self, row: RatedRow, group: Candidate) -> bool:
        """Whether a link in one of the list's rows is an item too, so that the row is really a block."""
        main = self._main
        if not (row.is_named and self._may_be_an_item(row, group) and row.link.target.shape in self._shapes):
            return False
        cell = row.link.box.parent
        has_its_own_date = cell is not None and cell is not row.box and cell.end_date > cell.first_date
        is_in_the_same_row = row.box.tag in ROW_TAGS and row.box.tag == main.rows[0].box.tag
        if is_in_the_same_row and main.is_dated and not has_its_own_date:
            return False
        if (group.is_titled or (has_its_own_date and row.box.tag == "tr")) and main.is_titled:
            return not row.link.target.is_a_document
        is_alike = _SAME_NAMING <= group.naming / (main.naming or 1) <= 1 / _SAME_NAMING
        return is_alike and len(group.rows) > 1 and not main.is_dated and _template(row) in self._templates

    def _may_be_an_item(self, row: RatedRow, group: Candidate) -> bool:
        if self._headline and self._headline.holds(row.link) and not row.is_dated:  # it names this page
            return False
        is_there = group.region is self._main.region and self._within.holds(row.link)
        return is_there and not (row.is_navigation or row.link.is_in_a_sentence)


def _template(row: RatedRow) -> tuple[str | None, str | None]:
    """The classes of a link and its parent."""
    anchor = row.link.box
    return anchor.element.attr("class"), anchor.parent.element.attr("class") if anchor.parent else None
