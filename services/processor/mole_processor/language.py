"""The language of a text: the one that is stated, or the one that is detected."""

import re

from mole.text import UNSPACED

_SAMPLE = 300  # characters
_FEWEST_LETTERS = 100  # a Chinese character counts for three
_LEAST_CONFIDENCE = 0.95
# The detector's three-letter codes, each with the tag that pages use. Left out are those that it also gives
# for filler text and for languages that it does not know, such as Latin, Esperanto, Javanese and Uzbek.
_CODES = (
    "afr:af amh:am ara:ar aze:az bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh cym:cy dan:da deu:de ell:el eng:en"
    " est:et fin:fi fra:fr guj:gu heb:he hin:hi hrv:hr hun:hu hye:hy ind:id ita:it jpn:ja kan:kn kat:ka"
    " khm:km kor:ko lav:lv lit:lt mal:ml mar:mr mkd:mk mya:my nep:ne nld:nl nob:nb ori:or pan:pa pes:fa"
    " pol:pl por:pt ron:ro rus:ru sin:si slk:sk slv:sl spa:es srp:sr swe:sv tam:ta tel:te tgl:tl tha:th"
    " tur:tr ukr:uk urd:ur vie:vi yid:yi"
)
_TAGS = {pair[:3]: pair[4:] for pair in _CODES.split()}
_ASCII_BUT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_TAG = re.compile(r"\s*([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*)\s*(?:[,;]|$)")


def stated_language(*values: str | None) -> str | None:
    """The first that is a language tag."""
    return next((found[1].replace("_", "-") for each in values if (found := _TAG.match(each or ""))), None)


def detect_language(text: str) -> str | None:
    """A tag such as "en", or None if it is not sure. Of a long text, two short samples must agree."""
    if len(text) < 2 * _SAMPLE:
        return _language_of(text)
    seen = set()
    for start in (0, len(text) // 2, len(text) // 4, len(text) - _SAMPLE):
        if (language := _language_of(text[start : start + _SAMPLE])) and language in seen:
            return language
        seen.add(language)
    return None


def _language_of(sample: str) -> str | None:
    if "://" in sample:
        sample = re.sub(r"https?://[!-~]+", " ", sample)
    letters = len(sample.encode(errors="ignore").translate(None, _ASCII_BUT_LETTERS).decode())
    if not sample.isascii() and (dense := len(re.findall(f"[{UNSPACED}]", sample))):
        # The detector goes by the most frequent script, and a few brand names outnumber a Chinese sentence.
        sample = re.sub("[A-Za-z]+", " ", sample) if 4 * dense > letters else sample
        letters += 2 * dense
    if letters < _FEWEST_LETTERS:
        return None
    from turbohtml import detect  # the processor's own process needs it only for rows with no page

    found = detect.detect_language(sample)
    return _TAGS.get(found.language or "") if found.confidence >= _LEAST_CONFIDENCE else None
