"""Finding a secret where a server has echoed it, and putting its placeholder there."""

import re
from collections.abc import Mapping
from functools import partial
from urllib.parse import unquote

from mole.secrets.url_credentials import PASSWORD, PROXY_USER, USER, parameter_of

_SHORTEST_MASKED = 6  # a shorter value would match ordinary text
_OWN_ESCAPES = {
    **{"&": ["&amp;"], "<": ["&lt;"], ">": ["&gt;"], "'": ["&apos;"], '"': ["&quot;", '\\"']},
    **{"/": ["\\/"], "\\": ["\\\\"], " ": ["+"]},
}
# Not a word, a name, a year or a price, which a text may hold by chance.
_IS_DISTINCTIVE = re.compile(r"(?=.*\d)(?=.*[^\W\d]).{8}|\d{12}|(?=.*\S[^\w\s.,']\S).{10}|\S{20}").match
_IS_A_TOKEN = re.compile(r"(?=.*\d)[\w-]{16,}").fullmatch  # in the place of a user's name
_AFTER_A_SCHEME = rb"(//|\\/\\/|%2[Ff]%2[Ff])"
_NAME_STARTS = rb"(?:(?<![A-Za-z0-9_-])|(?<=%3[Ff])|(?<=%26)|(?<=\\u0026))"
_VALUE_ENDS = rb"(?![A-Za-z0-9_~+-]|\.[A-Za-z0-9]|%(?!2[36]))"


class SecretMasker:
    def __init__(
        self, secrets: Mapping[str, str], credentials: Mapping[str, str], parameters: Mapping[str, str]
    ) -> None:
        """All by name. `credentials` are as they stand in a source's URLs.

        A short secret, or a credential that could be a word, is masked only after its parameter.
        """
        plain = {name: unquote(value) for name, value in credentials.items()}
        anywhere = {name: value for name, value in secrets.items() if len(value) >= _SHORTEST_MASKED} | {
            name: value
            for name, value in plain.items()
            if (_IS_A_TOKEN if name in (USER, PROXY_USER) else _IS_DISTINCTIVE)(value)
        }
        # Each with a secret's name, and whether its placeholder follows the first group, which stays.
        self._patterns: list[tuple[str, re.Pattern[bytes], bool]] = []
        if login := [name for name in (USER, PASSWORD) if name in plain]:
            written = f"{plain.get(USER, '')}:{plain[PASSWORD]}@" if PASSWORD in plain else f"{plain[USER]}@"
            self._patterns.append((login[-1], re.compile(_AFTER_A_SCHEME + _spellings(written)), False))
        for name, value in sorted(anywhere.items(), key=lambda pair: -len(pair[1])):
            self._patterns.append((name, re.compile(b"()" + _spellings(value)), True))
        for name, value in {**secrets, **plain}.items():
            parameter = parameter_of(name) if name in plain else parameters.get(name)
            if value and parameter and name not in anywhere:
                before = b"(?i:%s)%s" % (re.sub(r"[_.-]", "[_.-]", parameter).encode(), _spellings("="))
                pattern = b"%s(%s)%s%s" % (_NAME_STARTS, before, _spellings(value), _VALUE_ENDS)
                self._patterns.append((name, re.compile(pattern), True))

    def mask(self, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        """The data with placeholders where it echoed a secret, and those secrets' names."""
        echoed = []
        for name, pattern, is_named in self._patterns:
            data, count = pattern.subn(partial(_placeholder, name) if is_named else rb"\1", data)
            echoed += [name] if count else []
        return data, tuple(echoed)

    def __bool__(self) -> bool:
        return bool(self._patterns)


def _spellings(value: str) -> bytes:
    """The value with any of its characters escaped for a URL, HTML or JSON, or in UTF-16."""
    spellings = []
    for character in value:
        raw, code = character.encode(errors="surrogateescape"), ord(character)
        escapes = [
            "".join(f"%{byte:02x}" for byte in raw),
            f"&#0*{code};",
            f"&#x0*{code:x};",
            rf"\\u{code:04x}",
        ]
        escapes += [re.escape(form) for form in _OWN_ESCAPES.get(character, ())]
        spellings.append(b"(?:(?i:%s)|%s)" % ("|".join(escapes).encode(), re.escape(raw)))
    return b"\\x00?".join(spellings)


def _placeholder(name: str, echo: re.Match[bytes]) -> bytes:
    # In UTF-16 of either order, the echo starts and ends on the low byte of a character.
    return echo[1] + ("\0" if b"\0" in echo[0] else "").join(f"${{{name}}}").encode()
