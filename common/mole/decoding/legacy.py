"""Choosing among the encodings that are older than UTF-8, and reading them."""

import re
from collections.abc import Sequence
from itertools import islice

import webencodings

from mole.decoding.labels import UTF8, WESTERN

# With the nearest of Python's codecs, which can also encode.
_MULTI_BYTE = {
    "gb18030": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc-jp": "euc_jp",
    "euc-kr": "cp949",
}
_SAMPLE_WORDS = 1000
_WORD = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][^\0-/<>]*")  # no trail byte is below "0"
_NOT_TEXT = re.compile("[\x80-\x9f\ue000-\uf8ff\ufffd]")
_DENSE = re.compile(rb"[\xa1-\xff]{4,}|(?:[\x81-\xff][@-~\x80-\xff]){4,}")
_ASCII = bytes(range(128))


def read(content: bytes, encoding: str) -> str:
    if encoding == UTF8:
        return content.decode(errors="replace")
    # Python's codecs lack vendors' characters that browsers have. This import registers the browsers' own.
    import turbohtml.detect  # noqa: F401

    return content.decode(f"whatwg-{encoding}")


def write(text: str, encoding: str) -> bytes:
    """Nothing if the encoding lacks one of the characters."""
    known = webencodings.lookup(encoding)
    try:
        return text.encode(_MULTI_BYTE.get(encoding) or (known.codec_info.name if known else encoding))
    except UnicodeEncodeError:
        return b""


def choose(content: bytes, labels: Sequence[str]) -> str:
    """The first label that the bytes bear out, or else a guess."""
    if _is_utf8(content, labels):
        return UTF8
    words = islice(_WORD.finditer(content), _SAMPLE_WORDS)
    sample = b" ".join(word[0] for word in words) + b" "
    match list(dict.fromkeys(label for label in labels if label != UTF8 and _fits(sample, label))):
        case [label] if label != WESTERN or not _is_dense(sample):
            return label
        case [in_header, in_page]:
            # Either would do. A guess of Western says little, since the detector falls back on it.
            guess = _guess(sample)
            return in_page if guess != WESTERN and read(sample, guess) == read(sample, in_page) else in_header
    return _guess(sample)


def _is_utf8(content: bytes, labels: Sequence[str]) -> bool:
    text = content.decode(errors="replace")
    damaged = text.count("\ufffd") and text.count("\ufffd") - content.count("\ufffd".encode())
    if not damaged and (not labels or UTF8 in labels or labels[0] == WESTERN):
        return True
    whole = len(text) - len(text.encode("ascii", "ignore")) - damaged
    if UTF8 in labels:
        return whole >= damaged
    if not damaged:  # a word or two in another encoding can pass for UTF-8's two-byte characters
        return whole > 8 or max(text, default="") >= "\u0800"
    return whole >= 3 * damaged


def _fits(sample: bytes, encoding: str) -> bool:
    """A damaged byte or two, and a few characters of a vendor's own, do not make a label wrong."""
    text = read(sample, encoding)
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    return len(_NOT_TEXT.findall(text)) <= min(2 + foreign // 20, max(1, foreign // 3))


def _is_dense(sample: bytes) -> bool:
    """Western text has its accents among plain letters. Other scripts have whole words of high bytes."""
    dense = b"".join(run for run in _DENSE.findall(sample) if len(set(run)) > 2)
    return len(dense.translate(None, _ASCII)) * 2 > len(sample.translate(None, _ASCII))


def _guess(sample: bytes) -> str:
    guess = _detect(sample)
    if guess in _MULTI_BYTE:
        return guess
    # The detector rules an encoding out on its first error, so each is also tried without its damage.
    for encoding, codec in _MULTI_BYTE.items():
        text = read(sample, encoding)
        is_damaged = "\ufffd" in text and _fits(sample, encoding)
        if is_damaged and _detect(text.replace("\ufffd", "").encode(codec, "ignore")) == encoding:
            return encoding
    return guess


def _detect(sample: bytes) -> str:
    from turbohtml.detect import Detection, detect

    name = (detect(sample, Detection(excluded=frozenset({UTF8}))).encoding or WESTERN).lower()
    return "gb18030" if name == "gbk" else name
