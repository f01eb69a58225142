"""Rewriting the characters and references that XML forbids into what their author meant."""

import re
from html.entities import html5

from mole.errors import PageError

# One that is never closed must not take in the next.
CDATA = r"<!\[CDATA\[(?:[^<\]]++|\](?!\]>)|<(?!!\[CDATA\[))*+\]\]>"
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NUMERIC = r"&#(?:[0-9]{1,8}|[xX][0-9a-fA-F]{1,6});"
_TO_MEND = re.compile(
    rf"(?P<kept>{CDATA})|(?P<numbers>(?:{_NUMERIC})+)|&(?P<name>[\w.-]+;)?|<(?![^\W\d]|[/!?])",
    re.DOTALL,
)
_DECLARED = re.compile(r"""<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')""")
_MOST_EXPANDED = 1_000_000
_DEEPEST = 8


def mend_references(text: str, prologue: str) -> str:
    """`prologue` may declare entities. Those that stand for a file or a URL stay as they are written."""
    declared = {f"{name};": one or other for name, one, other in _DECLARED.findall(prologue)}
    expanded = 0

    def mend(text: str, depth: int) -> str:
        def replacement(found: re.Match[str]) -> str:
            nonlocal expanded
            if (name := found["name"]) not in declared or name in html5:
                return _meant(found)
            expanded += len(declared[name]) + 10
            if depth == _DEEPEST or expanded > _MOST_EXPANDED:
                raise PageError("its entities multiply without end (an entity bomb)")
            return mend(declared[name], depth + 1)

        return _TO_MEND.sub(replacement, text)

    return mend(_allowed(text), 0)


def _allowed(text: str) -> str:
    return _FORBIDDEN.sub(lambda control: " " if control[0].isspace() else "", text)


def _meant(found: re.Match[str]) -> str:
    if found["kept"]:
        return found["kept"]
    if found[0] == "<":
        return "&lt;"
    if found["numbers"]:
        numbers = found["numbers"].lower()[2:-1].split(";&#")
        codes = (int(each[1:], 16) if each[0] == "x" else int(each) for each in numbers)
        # Programs that count in UTF-16 write an emoji as two references.
        halves = "".join(chr(code) for code in codes if code <= 0x10FFFF).encode("utf-16", "surrogatepass")
        characters = _allowed(halves.decode("utf-16", "ignore"))
    elif not (characters := html5.get(found["name"] or "", "")):
        return f"&amp;{found['name'] or ''}"
    return "".join(f"&#{ord(character)};" for character in characters)
