"""Text as FTS5's tokenizer must get it, to find the same words as the search server's does.

Chinese, Japanese, Korean and other scripts have no spaces, and the tokenizer needs them.
A run of such characters is indexed as its overlapping pairs and then its last character:
`北京市` becomes `北京 京市 市`. So every character starts a token, and any substring can be found.

The text index holds no text, and deletes a document by being told the same tokens again.
A change to `to_tokens` therefore needs a migration that rebuilds it.
"""

import re
import unicodedata
from functools import cache

from mole.text import UNSPACED

RESERVED = "\ue000"  # starts the tokens that are no words, and is taken out of text
# Letters that are not another with an accent, and so are left alone by SQLite.
_FOLDED = "ßss ẞss æae Æae œoe Œoe øo Øo đd Đd ðd Ðd łl Łl þth Þth ıi ĳij Ĳij ﬀff ﬁfi ﬂfl ﬃffi ﬄffl ςσ µμ"
FOLDED = {pair[0]: pair[1:] for pair in _FOLDED.split()}
MARKS = "\u0300-\u036f\ufe00-\ufe0f"  # accents that stand apart, and variation selectors

_RUN = re.compile(f"[{UNSPACED}]+")
_ENDS_IN_RUN = re.compile(rf"(?<![{UNSPACED}])([{UNSPACED}]++)[\W_]*+$")
_SERVER_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
# Full-width letters and digits, and half-width katakana.
_OTHER_WIDTH = "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f"
# SQLite takes for a letter any character that is newer than its tables, such as many emoji.
_SYMBOLS = "\u2066-\u2069\u20ba-\u20cf\u23f4-\u23ff\u2b4d-\u2bff\u2e3c-\u2e7f\U0001f10d-\U0001fbef"
_UNUSUAL = re.compile(f"[{''.join(FOLDED)}{MARKS}{_OTHER_WIDTH}{_SYMBOLS}{RESERVED}]")
_MARK, _SYMBOL = re.compile(f"[{MARKS}]"), re.compile(f"[{_SYMBOLS}{RESERVED}]")
_VOICED = re.compile(".[\u3099\u309a]")


def to_tokens(text: str) -> str:
    if text.isascii():
        return text
    return _RUN.sub(_pairs, _folded(text))


def _folded(text: str) -> str:
    text = _UNUSUAL.sub(lambda found: _usual(found[0]), text)
    if "\u3099" in text or "\u309a" in text:
        return _VOICED.sub(lambda pair: unicodedata.normalize("NFC", pair[0]), text)
    return text


@cache
def _usual(character: str) -> str:
    if _MARK.match(character):
        return ""
    if _SYMBOL.match(character):
        return " "
    return FOLDED.get(character) or unicodedata.normalize("NFKC", character)


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return " " + " ".join([run[at : at + 2] for at in range(len(run))]) + " "


def to_fts_phrase(phrase: str, *, is_prefix: bool = False) -> str:
    """The phrase as one quoted FTS5 string, in which nothing is an operator."""
    tokens, prefix = to_tokens(phrase), "*" * is_prefix
    # In the document the last run may go on, and then its last character starts a pair.
    if last_run := _ENDS_IN_RUN.search(_folded(phrase)):
        if len(last_run[1]) == 1:
            prefix = "*"
        else:
            tokens = tokens[: tokens.rindex(last_run[1][-1])]
    return '"' + tokens.replace('"', " ") + '"' + prefix


def has_word(text: str) -> bool:
    return re.search(r"[^\W_]", _folded(text)) is not None


def server_tokens(text: str) -> list[str]:
    """With each character of a run apart. The marks within a word are left out."""
    letters = (each for each in _folded(text) if _RUN.match(each) or unicodedata.category(each)[0] != "M")
    return _SERVER_TOKEN.findall("".join(letters))


def without_accents(text: str) -> str:
    return text if text.isascii() else _folded(unicodedata.normalize("NFD", text))
