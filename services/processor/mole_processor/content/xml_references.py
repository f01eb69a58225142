"""Rewriting the characters and references that XML forbids into what their author meant."""

import re
from html.entities import html5

from mole.errors import PageError

# One that is never closed must not take in the next.
CDATA = r"<!\[CDATA\[(?:[^<\]]++|\](?!\]>)|<(?!!\[CDATA\[))*+\]\]>"
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NUMERIC = r"&#(?:[0-9]{1,8}|[xX][0-9a-fA-F]{1,6});"
_TO_REPAIR = re.compile(
    rf"(?P<kept>{CDATA})|(?P<numbers>(?:{_NUMERIC})+)|&(?P<name>[\w.-]+;)?|<(?![^\W\d]|[/!?])",
    re.DOTALL,
)
_SURROGATES = re.compile(r"(?:&#(?:0{0,20}5[5-7][0-9]{3}|x0{0,20}d[89a-f][0-9a-f]{2});)+", re.IGNORECASE)
_DECLARED = re.compile(r"""<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')""")
_MOST_EXPANDED = 1_000_000
_DEEPEST = 8


def repair_references(text: str, prologue: str) -> str:
    """`prologue` may declare entities. Those that stand for a file or a URL stay as they are written."""
    declared = {f"{name};": one or other for name, one, other in _DECLARED.findall(prologue)}
    expanded = 0

    def repair(text: str, depth: int) -> str:
        def replacement(found: re.Match[str]) -> str:
            nonlocal expanded
            if (name := found["name"]) not in declared or name in html5:
                return _meant(found)
            expanded += len(declared[name]) + 10
            if depth == _DEEPEST or expanded > _MOST_EXPANDED:
                raise PageError("its entities multiply without end (an entity bomb)")
            return repair(declared[name], depth + 1)

        return _TO_REPAIR.sub(replacement, text)

    return repair(_allowed(text), 0)


def _allowed(text: str) -> str:
    return _FORBIDDEN.sub(lambda control: " " if control[0].isspace() else "", text)


def _meant(found: re.Match[str]) -> str:
    if found["kept"]:
        # In a broken tag it is no CDATA to the parser, which would then store half a character.
        return _SURROGATES.sub(lambda halves: _as_references(_characters(halves[0])), found["kept"])
    if found[0] == "<":
        return "&lt;"
    if found["numbers"]:
        return _as_references(_characters(found["numbers"]))
    name = found["name"] or ""
    return _as_references(html5[name]) if name in html5 else f"&amp;{name}"


def _characters(references: str) -> str:
    """Programs that count in UTF-16 write an emoji as two references."""
    numbers = references.lower()[2:-1].split(";&#")
    codes = (int(each[1:], 16) if each[0] == "x" else int(each) for each in numbers)
    halves = "".join(chr(code) for code in codes if code <= 0x10FFFF).encode("utf-16", "surrogatepass")
    return _allowed(halves.decode("utf-16", "ignore"))


def _as_references(characters: str) -> str:
    return "".join(f"&#{ord(character)};" for character in characters)
