"""Kept responses as a WARC file."""

import re
from collections.abc import Iterable
from io import BytesIO
from string import punctuation
from typing import Any, BinaryIO
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from mole import __version__
from mole.archive.responses import Response
from mole.secrets.url_credentials import split_login
from mole.units import format_time
from mole_admin.documents.versions import split_body

_INFO = {
    "software": f"Mole {__version__}",
    "format": "WARC File Format 1.1",
    "description": "HTTP headers are rebuilt. Content encodings are undone, and secrets are masked.",
}


def write_warc(responses: Iterable[Response], out: BinaryIO) -> None:
    buffer = BytesIO()
    writer = WARCWriter(buffer, gzip=False, warc_version="1.1")

    def write(record: Any) -> None:
        # In one piece, so that Ctrl-C leaves no half of a record in a file that will be added to.
        writer.write_record(record)
        out.write(buffer.getvalue())
        buffer.seek(0)
        buffer.truncate()

    info = writer.create_warcinfo_record(None, _INFO)
    write(info)
    for response in responses:
        body = response.body
        for place, (url, content_type, content) in enumerate(split_body(body)):
            headers = [("Content-Type", content_type), *(("X-Robots-Tag", tag) for tag in body.robots_tags)]
            headers = [(name, re.sub(r"[^ -~]", "", value)) for name, value in headers if value]
            name = f"mole:{response.key.hex()}/{response.lease}/{response.page}/{place}"
            record = writer.create_warc_record(
                quote(split_login(url)[0], safe=punctuation),
                "response",
                BytesIO(content),
                len(content),
                warc_headers_dict={
                    "WARC-Record-ID": f"<{uuid5(NAMESPACE_URL, name).urn}>",  # the same in every export
                    "WARC-Warcinfo-ID": info.rec_headers["WARC-Record-ID"],
                    "WARC-Date": format_time(response.fetched_at),
                },
                http_headers=StatusAndHeaders(
                    "200 OK", [*headers, ("Content-Length", str(len(content)))], "HTTP/1.1"
                ),
            )
            write(record)
