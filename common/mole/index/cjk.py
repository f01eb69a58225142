"""Chinese, Japanese, Korean and other scripts without spaces for FTS5, whose tokenizer needs spaces.

A run of such characters is indexed as its overlapping pairs and then its last character:
`北京市` becomes `北京 京市 市`. So every character starts a token, and any substring can be found.

The text index holds no text, and deletes a document by being told the same tokens again.
A change to `to_tokens` therefore needs a migration that rebuilds it.
"""

import re
import unicodedata

from mole.text import UNSPACED

_RUN = re.compile(f"[{UNSPACED}]+")
_ENDS_IN_RUN = re.compile(rf"([{UNSPACED}]+)[\W_]*$")
# Full-width letters and digits, and half-width katakana.
_OTHER_WIDTH = re.compile("[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]+")


def to_tokens(text: str) -> str:
    if text.isascii():
        return text
    return _RUN.sub(_pairs, _usual_width(text))


def _usual_width(text: str) -> str:
    return _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return " " + " ".join([run[at : at + 2] for at in range(len(run))]) + " "


def to_fts_phrase(phrase: str) -> str:
    """The phrase as one quoted FTS5 string, in which nothing is an operator."""
    tokens, prefix = to_tokens(phrase), ""
    # In the document the last run may go on, and then its last character starts a pair.
    if last_run := _ENDS_IN_RUN.search(_usual_width(phrase)):
        if len(last_run[1]) == 1:
            prefix = "*"
        else:
            tokens = tokens[: tokens.rindex(last_run[1][-1])]
    return '"' + tokens.replace('"', " ") + '"' + prefix
