"""Seeded redesigns of a list page, which change its markup and keep what it says."""

import re
from collections.abc import Callable, Sequence
from html import escape
from random import Random

from turbohtml import Document, Element, Text

from mole.documents import Fields
from mole_processor.content.html_tree import markup_of, parent_of, parse_html

Change = Callable[[Document, Sequence[Element], Random], None]  # takes the page and its rows

_WORDS = ("box", "unit", "tile", "pane", "cell", "line", "part", "slot", "wrap", "body", "main", "info")
_MENU = ("Home", "About us", "Services", "Events", "Contact", "Press office", "Careers", "Help", "Site map")
_NEW_TAG = "data-new-tag"
_OTHER_TAGS = {
    **dict.fromkeys(("ul", "ol", "dl", "table", "tbody", "thead", "tfoot", "tr", "td", "th"), ("div",)),
    **dict.fromkeys(("li", "dt", "dd", "p", "article", "section"), ("div",)),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5"), ("h6", "div")),
    **dict.fromkeys(("b", "strong", "em", "i", "small", "font"), ("span",)),
    "div": ("section", "article"),
    "span": ("small", "em"),
}
_IN_A_TABLE = frozenset({"table", "tbody", "thead", "tfoot", "tr"})


def rename_classes(tree: Document, _: Sequence[Element], random: Random) -> None:
    """And ids. Half of the sites get words, and half generated names."""
    names: dict[str, str] = {}
    is_generated = random.random() < 0.5

    def new_name() -> str:
        if is_generated:
            return f"css-{random.getrandbits(24):06x}"
        return "-".join(random.sample(_WORDS, 3))

    for element in tree.select("[class], [id]"):
        for attribute in "class", "id":
            if old := (element.attr(attribute) or "").split():
                element.attrs[attribute] = " ".join(names.setdefault(name, new_name()) for name in old)


def change_tags(tree: Document, _: Sequence[Element], random: Random) -> None:
    tags = {tag: random.choice(others) for tag, others in _OTHER_TAGS.items()}
    for element in tree.select("body *"):
        if element.tag in tags:
            element.attrs[_NEW_TAG] = tags[element.tag]


def add_wrappers(_: Document, rows: Sequence[Element], random: Random) -> None:
    around_row, around_link = random.sample(_WORDS, 2)
    for row in rows:
        for link in row.select("a"):
            link.wrap(Element("span", {"class": f"{around_link}-inner"}))
        for holder in _children(row) if row.tag == "tr" else [row]:
            holder.wrap_children(
                Element("span" if holder.tag in ("p", "a") else "div", {"class": f"{around_row}-inner"})
            )
        if row.tag not in ("tr", "td", "li", "dt", "dd") and _stands_alone(row, rows):
            row.wrap(Element("div", {"class": f"{around_row}-outer"}))


def move_blocks(tree: Document, rows: Sequence[Element], _: Random) -> None:
    """The list leaves its containers, and a table's first column becomes its last."""
    block = rows[0]
    while not all(block in row.ancestors for row in (rows[0], rows[-1])) or block.tag in _IN_A_TABLE - {
        "table"
    }:
        block = parent_of(block) or block
    if (body := tree.select_one("body")) is not None and block.tag not in ("body", "html", "td"):
        holder = Element("div", {"class": "stage"})
        body.insert(0, holder)
        holder.append(block.extract())
    for row in rows:
        if row.tag == "tr" and len(cells := _children(row)) > 1:
            row.append(cells[0].extract())


def add_menu(tree: Document, rows: Sequence[Element], random: Random) -> None:
    """A menu that has the tags and the classes that the rows have until now."""
    row, link = rows[0], rows[0].select_one("a")
    holder = parent_of(row) or row
    opening = '<a class="{}" href="/{}">{}</a>'
    classes = escape("" if link is None else link.attr("class") or "")
    links = [
        opening.format(classes, text.lower().replace(" ", "-"), text) for text in random.sample(_MENU, 8)
    ]
    cells = [f"<td>{each}</td>" if row.tag == "tr" else each for each in links]
    markup = _like(holder, "".join(_like(row, cell) for cell in cells))
    _prepend(tree, f"<table>{markup}</table>" if holder.tag in _IN_A_TABLE else markup, decoy="menu")


def add_box(tree: Document, items: Sequence[Fields], random: Random) -> None:
    """A box that lists these items with their titles. Only some such boxes say what they are."""
    links = (f'<li><a href="{escape(it["url"])}">{escape(it.get("title", "Read"))}</a></li>' for it in items)
    heading = random.choice(("<h3>Most read</h3>", "<h3>Do not miss</h3>", ""))
    _prepend(tree, f"{heading}<ol>{''.join(links)}</ol>", decoy="box")


def earlier_link(href: str) -> str:
    return re.sub(r"(\w)((?:\.\w{2,4})?\W*(?:#.*)?)$", r"\g<1>0\2", href, count=1)


def make_earlier(row: Element) -> None:
    """Turns a row into that of another item."""
    for link in (row, *row.select("a")):
        if href := link.attr("href"):
            link.attrs["href"] = earlier_link(href)
    for text in [node for node in row.descendants if isinstance(node, Text)]:
        if len(text.data.strip()) > 3 and not re.search(r"\d\d", text.data):
            text.data = f"Earlier {text.data}"


def serialized(tree: Document) -> str:
    for element in tree.select(f"[{_NEW_TAG}]"):
        attributes = {
            name: element.attr(name) or "" for name in element.attrs if re.fullmatch(r"[\w-]+", name)
        }
        new = Element(attributes.pop(_NEW_TAG), attributes)
        new.extend([child.extract() for child in list(element)])
        element.replace_with(new)
    return markup_of(tree)


def _rename_all_but_decoys(tree: Document, rows: Sequence[Element], random: Random) -> None:
    add_menu(tree, rows, random)
    menu = tree.select("[data-decoy=menu]")[0].extract()
    rename_classes(tree, rows, random)
    tree.select("body")[0].insert(0, menu)


def _prepend(tree: Document, markup: str, decoy: str) -> None:
    box = parse_html(f'<div data-decoy="{decoy}">{markup}</div>').select("div")[0]
    tree.select("body")[0].insert(0, box.extract())


def _like(element: Element, content: str) -> str:
    tag = "div" if element.tag in ("a", "body", "td", "p") else element.tag
    return f'<{tag} class="{escape(element.attr("class") or "")}">{content}</{tag}>'


def _children(element: Element) -> list[Element]:
    return [child for child in element if isinstance(child, Element)]


def _stands_alone(row: Element, rows: Sequence[Element]) -> bool:
    """Its item has nothing in its siblings."""
    return row.tag in ("div", "article") and len(_children(parent_of(row) or row)) <= len(rows) + 2


REDESIGNS: dict[str, tuple[Change, ...]] = {
    "renamed classes": (rename_classes,),
    "other tags": (change_tags,),
    "more wrappers": (add_wrappers,),
    "moved blocks": (move_blocks,),
    "a decoy menu": (_rename_all_but_decoys,),
    "classes and tags": (rename_classes, change_tags),
    "all at once": (move_blocks, add_wrappers, change_tags, _rename_all_but_decoys),
}
