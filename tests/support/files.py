"""PDF, Office and OpenDocument files for tests."""

import hashlib
import struct
from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
_OOXML = "http://schemas.openxmlformats.org"


def column(text, x=72, y=760, size=10):
    """Lines for `pdf`, one under the other. An empty one leaves a gap."""
    return [(x, y - 1.2 * size * n, size, line) for n, line in enumerate(text.split("\n")) if line]


def pdf(*pages, password=None, **properties):
    """A page is text, or (x, y, size, text) for each line. An empty `password` leaves only the owner's."""
    pages = [column(page) if isinstance(page, str) else page for page in pages]
    others = sorted({letter for page in pages for *_, text in page for letter in text if letter > "~"})
    codes = {chr(code): code for code in range(32, 127)} | {each: 128 + n for n, each in enumerate(others)}
    pairs = "".join(f"<{code:02x}> <{each.encode('utf-16-be').hex()}>\n" for each, code in codes.items())
    key = hashlib.md5(
        (password or "").encode() + _PADDING[: 32 - len(password or "")] + _OWNER_AND_ID
    ).digest()[:5]

    def stream(number, text):
        data = text.encode()
        if password is not None:
            data = _rc4(hashlib.md5(key + struct.pack("<I", number)[:3] + b"\0\0").digest()[:10], data)
        return b"<</Length %d>>stream\n%s\nendstream" % (len(data), data)

    def drawn(x, y, size, text):
        return f"BT /F {size} Tf {x} {y} Td <{bytes(map(codes.get, text)).hex()}> Tj ET\n"

    kids = " ".join(f"{7 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]"
        "/Resources<</Font<</F 3 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 4 0 R"
        f"/Encoding<</Differences[128{'/x' * 128}]>>>>",
        stream(4, f"begincmap {len(codes)} beginbfchar\n{pairs}endbfchar endcmap"),
        "<<"
        + "".join(f"/{name}<feff{text.encode('utf-16-be').hex()}>" for name, text in properties.items())
        + ">>",
        f"<</Filter/Standard/V 1/R 2/P -64/O<{'4f' * 32}>/U<{_rc4(key, _PADDING).hex()}>>>",
    ]
    for n, page in enumerate(pages):
        objects += [f"<</Type/Page/Parent 2 0 R/Contents {8 + 2 * n} 0 R>>"]
        objects += [stream(8 + 2 * n, "".join(drawn(*line) for line in page))]
    file, offsets = bytearray(b"%PDF-1.4\n"), []
    for number, each in enumerate(objects, 1):
        offsets.append(b"%010d 00000 n \n" % len(file))
        file += b"%d 0 obj\n%s\nendobj\n" % (number, each if isinstance(each, bytes) else each.encode())
    more = b"/Info 5 0 R" if password is None else b"/Encrypt 6 0 R/ID[(id)(id)]"
    table = b"xref\n0 %d\n0000000000 65535 f \n%s" % (len(objects) + 1, b"".join(offsets))
    trailer = b"trailer<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n" % (
        len(objects) + 1,
        more,
        len(file),
    )
    return bytes(file) + table + trailer


_OWNER_AND_ID = b"O" * 32 + struct.pack("<i", -64) + b"id"


def _rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    result, j = bytearray(), 0
    for n, byte in enumerate(data, 1):
        j = (j + state[i := n % 256]) % 256
        state[i], state[j] = state[j], state[i]
        result.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(result)


def zipped(members):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def docx(*paragraphs, body="", **properties):
    """`body` is further markup. `properties` are such as `title` and `creator`."""
    text = "".join(f"<w:p><w:r><w:t>{escape(each)}</w:t></w:r></w:p>" for each in paragraphs)
    stated = "".join(f"<dc:{name}>{value}</dc:{name}>" for name, value in properties.items())
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OOXML}/package/2006/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{_OOXML}/package/2006/relationships"><Relationship Id="r"'
            f' Type="{_OOXML}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
            "</Relationships>",
            "word/document.xml": f'<w:document xmlns:w="{_OOXML}/wordprocessingml/2006/main">'
            f"<w:body>{text}{body}</w:body></w:document>",
            "docProps/core.xml": f'<core xmlns:dc="http://purl.org/dc/elements/1.1/">{stated}</core>',
        }
    )


def open_document(sort, body, **members):
    """`sort` is text, spreadsheet or presentation."""
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "table", "draw")
    )
    content = f"<office:body><office:{sort}>{body}</office:{sort}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{sort}",
            "content.xml": f"<office:document-content {names}>{content}</office:document-content>",
            "META-INF/manifest.xml": "<manifest/>",
        }
        | members
    )
