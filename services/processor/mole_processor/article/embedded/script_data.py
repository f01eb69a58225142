"""The data that frameworks put in a page for their scripts, as plain values. No script is run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from turbohtml import Document

_SHORTEST_SCRIPT, _LONGEST_SCRIPT = 20, 3_000_000
_OPENING = 150
_WORDS = re.compile(r"\w[\w ]{4,28}\w")
# It opens with a value, or hands one to a name or a call. Other scripts are programs.
_DATA = re.compile(
    r"""\s*[\[{]|(?s:.{0,300}?)(?:[=(,]\s*(?:\[\s*)?\{\s*["'\w$]+\s*:|JSON\.parse\(|__\s*=|__next_f"""
    r"""|=\s*["'`](?:<|\\u003[cC]))"""
)
_IN_ATTRIBUTES = ("data-page", "data-props", "data-state", "data-react-props")
_TOKEN = re.compile(
    r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`|[\w$]++(?=\s*:)|[][{},:;]"""
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_CONTROLS = {"n": "\n", "t": "\t", "r": ""}
_FLIGHT_ROW = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]+),)?")
_decode = json.JSONDecoder(strict=False).raw_decode


def scripts_of(tree: Document) -> list[str]:
    """The texts that may hold data."""
    scripts = [each.text for each in tree.select("script:not([src], [type*='ld+json' i])")]
    holders = tree.select(", ".join(f"[{name}]" for name in _IN_ATTRIBUTES))
    scripts += [each.attr(name) or "" for each in holders for name in _IN_ATTRIBUTES]
    return [
        script
        for script in scripts
        if _SHORTEST_SCRIPT <= len(script) <= _LONGEST_SCRIPT and _DATA.match(script)
    ]


def scripts_with(scripts: list[str], texts: list[str]) -> list[str]:
    """Those with the opening words of any of these. React's stream is one value in many scripts."""
    # Short runs with no punctuation, which every way of escaping leaves alone or writes as JSON does.
    runs = [run for text in texts for run in sorted(_WORDS.findall(text[:_OPENING]), key=len)[-2:]]
    forms = {form for run in runs for form in (run, json.dumps(run)[1:-1])}
    found = [script for script in scripts if any(form in script for form in forms)]
    return scripts if any(map(_is_flight, found)) else found


def _is_flight(script: str) -> bool:
    return "__next_f" in script[:40]


def values_in(scripts: list[str], most_tokens: int = _LONGEST_SCRIPT) -> Iterator[Any]:
    """What is not JSON is read token by token, which is slow, and so only that far into each script."""
    flight: list[str] = []
    for script in scripts:
        if script.startswith("{&q;"):  # Angular's escapes
            script = re.sub("&([qslga]);", lambda each: "\"'<>&"["qslga".index(each[1])], script)
        for value in _literals(script, most_tokens):
            if _is_flight(script):
                flight += value[1:] if isinstance(value, list) and value[:1] == [1] else ()
            else:
                yield _from_flat_list(value) if _is_a_flat_list(value) else value
    yield from _flight_rows("".join(map(str, flight)).encode(errors="replace"))


def _literals(script: str, most_tokens: int) -> list[Any]:
    """JavaScript's objects, arrays and strings, in any code. Other values are left out."""
    found: list[Any] = []
    around: list[Any] = [found]
    key, position = "", 0
    while (most_tokens := most_tokens - 1) and (token := _TOKEN.search(script, position)):
        text, position, holder = token[0], token.end(), around[-1]
        value: Any = None
        if text in "]}":
            del around[max(1, len(around) - 1) :]
        elif text in ",;":
            key = ""
        elif text in "[{":
            value = [] if text == "[" else {}
            if len(around) == 1 and script[position : position + 1] in '"[{1 \n':
                with suppress(ValueError):  # most are JSON, which is a hundred times as fast
                    value, position = _decode(script, token.start())
            around += [value] if position == token.end() else []
        elif isinstance(holder, dict) and script[position : position + 3].lstrip().startswith(":"):
            key = text.strip("\"'")
        elif text[0] in "\"'`":
            value = _unquoted(text)
        if value is not None:
            holder.append(value) if isinstance(holder, list) else holder.update({key or len(holder): value})
    return found


def _unquoted(literal: str) -> Any:
    text = _ESCAPE.sub(
        lambda each: _CONTROLS.get(each[3], each[3]) if each[3] else chr(int(each[1] or each[2], 16)),
        literal[1:-1],
    )
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return as_data(text)


def as_data(text: str) -> Any:
    """A string may hold JSON in its turn, as in JSON.parse("...")."""
    if text.startswith(('{"', "[{", "%7B%22")):
        with suppress(ValueError):
            return _decode(unquote(text) if text[0] == "%" else text)[0]
    return text


def _is_a_flat_list(value: Any) -> bool:
    """Nuxt lists every value once, and its objects and arrays hold places in that list."""
    first = (
        next((each for each in value[:3] if isinstance(each, dict)), None) if type(value) is list else None
    )
    return bool(first and all(type(each) is int and each < len(value) for each in first.values()))


def _from_flat_list(flat: list[Any]) -> Any:
    opened: set[int] = set()

    def at(place: Any) -> Any:
        if type(place) is not int or not 0 <= place < len(flat) or place in opened:
            return None
        if not isinstance(value := flat[place], dict | list):
            return value
        opened.add(place)
        if isinstance(value, dict):
            return {key: at(each) for key, each in value.items()}
        return at(value[1]) if len(value) == 2 and isinstance(value[0], str) else list(map(at, value))

    return at(0)


def _flight_rows(stream: bytes) -> Iterator[Any]:
    """React's stream has a value on each line. A long text is a row of its own, which `$ID` stands for."""
    texts, rows, position = {}, [], 0
    while row := _FLIGHT_ROW.match(stream, position):
        end = row.end() + int(row[2], 16) if row[2] else stream.find(b"\n", row.end()) % (len(stream) + 1)
        content, position = stream[row.end() : end].decode(errors="replace"), end + (not row[2])
        if row[2]:
            texts[f"${row[1].decode()}"] = content
        else:
            rows.append(content)
    for line in rows:
        with suppress(ValueError):  # each text once, or a small page could grow without limit
            yield json.loads(
                re.sub(r'"(\$[0-9a-f]+)"', lambda name: json.dumps(texts.pop(name[1], "")), line),
                strict=False,
            )
    yield from texts.values()
