"""A link's query in its page's encoding, as the URL standard has it. The path and the fragment stay UTF-8."""

import re
from urllib.parse import quote

_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
# The second byte of a character may be any of these.
_UNESCAPED = bytes(code for code in range(0x21, 0x7F) if chr(code) not in "\"#'<>")


def with_encoded_query(href: str, encoding: str) -> str:
    def encode(found: re.Match[str]) -> str:
        try:
            return quote(found[0].encode(encoding), _UNESCAPED)
        except UnicodeEncodeError:
            return "".join(
                quote(character.encode(encoding, "ignore"), _UNESCAPED) or f"%26%23{ord(character)}%3B"
                for character in found[0]
            )

    address, hash_mark, fragment = href.partition("#")
    path, question_mark, query = address.partition("?")
    return f"{path}{question_mark}{_NOT_ASCII.sub(encode, query)}{hash_mark}{fragment}"
