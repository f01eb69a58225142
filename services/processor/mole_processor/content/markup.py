"""Telling whether a text that could not be read has changed, with no parser."""

import re

from mole.keys import content_hash

# Each alternative takes all that it looks at, so the time is linear.
_MARKUP = re.compile(rb"(?is)<script\b.*?(?:</script|\Z)|<!--.*?(?:-->|\Z)|<[^<>]*>?|\s+")


def hash_without_markup(text: bytes) -> int:
    """Tokens in tags, comments and scripts are no news."""
    return content_hash(_MARKUP.sub(b"", text))
