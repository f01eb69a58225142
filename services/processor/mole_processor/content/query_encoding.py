"""A link's query in its page's encoding, as the URL standard has it. The path and the fragment stay UTF-8."""

import re
from urllib.parse import quote

from mole.decoding import legacy

_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
# The second byte of a character may be any of these.
_UNESCAPED = bytes(code for code in range(0x21, 0x7F) if chr(code) not in "\"#'<>")


def with_encoded_query(href: str, encoding: str) -> str:
    def encode(found: re.Match[str]) -> str:
        written = legacy.write(found[0], encoding)
        return quote(written, _UNESCAPED) if written else "".join(map(encode_one, found[0]))

    def encode_one(character: str) -> str:
        return quote(legacy.write(character, encoding), _UNESCAPED) or f"%26%23{ord(character)}%3B"

    address, hash_mark, fragment = href.partition("#")
    path, question_mark, query = address.partition("?")
    return f"{path}{question_mark}{_NOT_ASCII.sub(encode, query)}{hash_mark}{fragment}"
