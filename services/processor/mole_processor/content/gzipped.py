"""Bodies that are gzip files themselves, such as `sitemap.xml.gz`."""

import re
import zlib
from gzip import GzipFile
from io import BytesIO

from mole.errors import PageError

_READABLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:[<\[{]|https?://)")


def unzipped(content: bytes, limit: int) -> bytes:
    """An archive of anything but markup, JSON or URLs stays as it is."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        with GzipFile(fileobj=BytesIO(content)) as file:
            start = file.read(1024)
            if not _READABLE.match(start):
                return content
            plain = start + file.read(limit)
    except (OSError, EOFError, zlib.error):
        raise PageError("it is a gzip file that is damaged or cut short") from None
    if len(plain) > limit:
        raise PageError(f"it is larger than {limit:,} bytes when unzipped (MOLE_MAX_BODY)")
    return plain
