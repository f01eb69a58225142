"""A file's title and author. What its properties state is often a leftover of the program that made it."""

import re
from urllib.parse import unquote

from mole.text import one_line

_JUNK_TITLE = re.compile(
    r"(?i)^microsoft (?:word|excel|powerpoint|office)\b.* - |^[a-z]:\\|^(?:/|\\\\|\w+://)|^\S*_\S*$|^[\W\d_]*$"
    r"|\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|html?|indd|qx[dp]|p65|pmd|ai|cdr|dvi|tex|ps|wpd|tmp"
    r"|jpe?g|png|tiff?)$"
    r"|^\(?(?:untitled(?: document| presentation| spreadsheet)?|no title|unknown|unspecified|anonymous|title"
    r"|(?:word |pdf |scanned )?do[ck]ument[oe]?|(?:powerpoint[ -])?pr[eéä]sentation(?: powerpoint)?"
    r"|slide|folie|book|sheet|layout|print|scan|normal|template|sans titre|unbenannt|sin título"
    r"|(?:powerpoint )?演示文稿|幻灯片|无标题|未命名|無題)[\s\d-]*\)?$"
)
_JUNK_AUTHOR = re.compile(
    r"(?i)\b(?:user|admin\w*|owner|author|unknown|anonymous|microsoft|windows|benutzer|usuario|utilisateur)\b"
    r"|用户|[\d@_\\]|^[!-~]*$"  # or a name to log in with
)
_LONGEST_TITLE = 200
_FIRST_LINE = re.compile(r"(?:#+ )?(.{1,200})\n(?:[=-]+\n)?\n")
_FORMAT, _SIZE = r"(?:pdf|docx?|xlsx?|pptx?|od[tsp]|txt)", r"\d[\d.,]* ?[km]i?[bo]"
_FORMAT_AND_SIZE = re.compile(
    rf"(?i)(?:\.{_FORMAT})?(?: ?[(\[（](?:{_FORMAT}|{_SIZE})\b[^()\[\]（）]*[)\]）])*$"
)
_FILE_NAME = re.compile(r"(?i)([^/=]+)\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|txt|rtf)(?=$|[&?/;])")


def choose_title(stated: str, heading: str, url: str) -> str:
    stated, is_a_sentence = one_line(stated), heading.endswith((".", "。", ",")) and len(heading) > 60
    if not _JUNK_TITLE.search(stated):
        return stated
    is_a_heading = len(heading) <= _LONGEST_TITLE and "\t" not in heading and not is_a_sentence
    return one_line(heading) if is_a_heading and any(map(str.isalpha, heading)) else name_in(url)


def title_of_plain_text(text: str, url: str) -> dict[str, str]:
    """Its first line, if that stands apart."""
    first = _FIRST_LINE.match(text)
    return {"title": title} if (title := choose_title("", first[1] if first else "", url)) else {}


def title_from_link(label: str) -> str:
    """Without the format and the size that follow it. A bare file name or URL is no title."""
    title = _FORMAT_AND_SIZE.sub("", label)
    return "" if _JUNK_TITLE.search(title) else title


def name_in(url: str) -> str:
    """The file's name, in its path or its query, without the extension."""
    names = _FILE_NAME.findall(unquote(url.partition("#")[0].split("/", 3)[-1]))
    return one_line(names[-1].replace("_", " ")) if names else ""


def believable_author(stated: str) -> str:
    return "" if _JUNK_AUTHOR.search(name := one_line(stated)) else name
