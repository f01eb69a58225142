"""Whether a group of links can be a list at all. A menu cannot, however little else the page has."""

from mole_processor.lists.boxes import Link
from mole_processor.lists.groups import ROW_TAGS
from mole_processor.lists.outline import Outline
from mole_processor.lists.regions import Region
from mole_processor.lists.scoring import Candidate, RatedRow, most

_FEWEST_IN_A_NAMED_MENU = 5
_FEWEST_BARE_NAMES = 10
_MOST_STRAY_LINKS = 4


def may_be_a_list(group: Candidate, outline: Outline) -> bool:
    rows = group.rows
    if group.region is Region.NAMED_MENU:  # no menu has dates
        is_long = len(rows) >= _FEWEST_IN_A_NAMED_MENU
        return is_long and group.is_dated and group.is_titled and _is_under_the_headline(rows[0], outline)
    if most([row.link.is_in_a_sentence and not row.link.target.is_a_document for row in rows]):
        return len(rows) > 2 and group.is_dated and most([row.box.tag in ROW_TAGS for row in rows])
    if group.is_of_listings:
        return len(rows) > 2 and most([row.is_titled and row.has_text for row in rows])
    if len(rows) == 1:
        return _may_be_the_only_item(rows[0], outline)
    if group.is_dated or sum(row.link.target.is_a_document for row in rows) * 2 > len(rows):
        return True
    if _is_a_menu(group, outline) or _are_stray_links(group, outline):
        return False
    return (
        group.is_titled
        or most([_is_a_plain_item(row, outline) for row in rows])
        or _fills_the_page(rows, outline)
    )


def _is_a_menu(group: Candidate, outline: Outline) -> bool:
    rows = group.rows
    if most([row.has_text or row.link.is_a_heading for row in rows]):
        return False
    labels = {row.link.label or row.link for row in rows}
    if rows[0].link.box.path in outline.paths_to_itself or len(labels) * 4 <= len(rows):
        return True
    if most([row.link.page in outline.in_menus for row in rows]):
        return True
    has_a_sites_usual_pages = sum(row.is_navigation for row in rows) * 4 >= len(rows)
    return has_a_sites_usual_pages and not most(
        [row.link.target.names_one_thing for row in rows if not row.is_navigation]
    )


def _are_stray_links(group: Candidate, outline: Outline) -> bool:
    """Undated links such as any page has. They are all that is left where a list is empty."""
    rows = group.rows
    if sum(row.end - row.box.start for row in rows) * 2 >= outline.content_size:
        return False
    if not _is_under_the_headline(rows[-1], outline):
        return not most([row.has_text or row.link.is_a_heading for row in rows])
    if len(rows) > _MOST_STRAY_LINKS or sum(_is_an_item_by_itself(row, outline) for row in rows) * 2 > len(
        rows
    ):
        return False
    if any(row.box.tag not in ROW_TAGS for row in rows):
        return True
    # A site's sections are at its root or beside this page. Items have a folder of their own.
    folders = {row.link.target.folder for row in rows}
    have_a_folder = len(folders) == 1 and folders.isdisjoint(("", outline.target.folder))
    return not have_a_folder and len(rows) < len(outline.in_the_content)


def _is_an_item_by_itself(row: RatedRow, outline: Outline) -> bool:
    link, target = row.link, row.link.target
    if row.is_navigation:
        return False
    if row.box.is_a_record or link.is_a_heading or (row.has_text and link.is_a_card):
        return True
    is_set_off = row.box.tag in ("li", "article") or row.has_text or link.is_a_card
    if target.names_one_thing:
        return is_set_off or row.box.tag == "tr" or target.folder == outline.target.path.rstrip("/")
    return is_set_off and _is_below_the_page(link, outline)


def _may_be_the_only_item(row: RatedRow, outline: Outline) -> bool:
    link, target = row.link, row.link.target
    is_a_row = row.box.tag in ROW_TAGS
    if row.is_dated and (is_a_row or row.is_titled or target.is_a_document or target.names_one_thing):
        return True
    if row.box.is_a_record:
        return True
    if link.box.path in outline.paths_to_itself or link.page in outline.in_menus:
        return False
    if outline.headline and outline.headline.holds(link):  # it names this page
        return False
    if link.is_a_heading and row.is_titled:
        return row.has_text or target.names_one_thing or len(outline.in_the_content) == 1
    if target.is_a_document:
        return (is_a_row and bool(link.label)) or row.has_text or len(outline.in_the_content) == 1
    if len(outline.in_the_content) == 1 and (is_a_row or target.names_one_thing):
        return _is_a_plain_item(row, outline)
    is_an_item = is_a_row or (row.has_text and outline.in_the_content[link.page] > 1)  # a picture and a title
    return is_an_item and row.is_titled and target.names_one_thing and target.host == outline.target.host


def _is_a_plain_item(row: RatedRow, outline: Outline) -> bool:
    link = row.link
    if row.has_text and row.box.tag != "a":
        return True
    if not (link.label or row.has_text) or link.target.host != outline.target.host:
        return False
    return link.target.names_one_thing or _is_below_the_page(link, outline)


def _is_below_the_page(link: Link, outline: Outline) -> bool:
    page, target = outline.target, link.target
    folder = page.folder if "." in page.path.rpartition("/")[2] else page.path.rstrip("/")
    return target.host == page.host and bool(folder) and target.path.startswith(f"{folder}/")


def _is_under_the_headline(row: RatedRow, outline: Outline) -> bool:
    return not outline.headline or outline.headline.start <= row.box.start


def _fills_the_page(rows: list[RatedRow], outline: Outline) -> bool:
    """As an index of names does."""
    if len(rows) < _FEWEST_BARE_NAMES or not _is_under_the_headline(rows[0], outline):
        return False
    is_one_folder = len({row.link.target.folder for row in rows}) == 1 and bool(rows[0].link.target.folder)
    return is_one_folder and sum(row.box.size for row in rows) * 2 >= outline.content_size
