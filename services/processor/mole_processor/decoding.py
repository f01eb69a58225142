"""Bytes to text: the byte order mark, the source's `encoding`, the header, the page's own label, a guess."""

import codecs
import re

import webencodings

_MARKS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE | re.ASCII)
_IN_PAGE = re.compile(
    rb"""(?:<\?xml[^>]*?encoding|<meta[^>]*?charset)\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE
)
_LABEL_WITHIN = 4096
_GUESS_FROM = 200_000
_BINARY = re.compile(rb"%PDF-|PK\x03\x04|\x89PNG|\xff\xd8\xff|GIF8|\x1f\x8b|ID3|OggS|RIFF")


def is_binary(content: bytes) -> bool:
    if content.startswith(tuple(mark for mark, _ in _MARKS)):
        return False
    return bool(_BINARY.match(content)) or content.count(b"\0", 0, 1024) > 8


def decode(content: bytes, content_type: str = "", override: str | None = None) -> str:
    for mark, codec in _MARKS:
        if content.startswith(mark):
            return content.decode(codec, "replace")
    in_header = _IN_HEADER.search(content_type)
    if named := _codec(override) or _codec(in_header and in_header[1]):
        return named.decode(content, "replace")[0]
    in_page = _IN_PAGE.search(content, 0, _LABEL_WITHIN)
    # A label that could be read as ASCII is not in UTF-16, whatever it says.
    if (named := _codec(in_page and in_page[1].decode())) and not named.name.startswith("utf-16"):
        return named.decode(content, "replace")[0]
    try:
        return content.decode()
    except UnicodeDecodeError:
        return _guess(content)


def _codec(label: str | None) -> codecs.CodecInfo | None:
    if not label or not (encoding := webencodings.lookup(label)) or encoding.name == "replacement":
        return None
    # Browsers read the labels GB2312 and GBK as their superset.
    found: codecs.CodecInfo = codecs.lookup("gb18030") if encoding.name == "gbk" else encoding.codec_info
    return found


def _guess(content: bytes) -> str:
    as_utf8 = content.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) > 5 * damaged:
        return as_utf8

    import charset_normalizer

    likely = ["cp1252", "gb18030", "big5", "cp932", "euc_jp", "cp949", "cp1251", "koi8_r"]
    sample = content if len(content) <= _GUESS_FROM else content[: content.rfind(b" ", 0, _GUESS_FROM)]
    best = charset_normalizer.from_bytes(sample, cp_isolation=likely).best()
    return content.decode(best.encoding if best else "cp1252", "replace")
