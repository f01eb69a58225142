import html
import json
from urllib.parse import quote, quote_plus

import pytest

from mole.spec.model import Source
from mole.urls import origin_of
from mole_fetcher.secrets import Secrets, is_trusted

VALUE = 'abc/d&f+g "i=='
SOURCE = Source("s", "https://a.example/?k=${MOLE_SECRET_K}", hosts=("files.example",))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_plain_echo_is_masked_in_the_pages_own_encoding(encoding):
    masked, echoed = Secrets(SOURCE, {"MOLE_SECRET_K": VALUE}).mask(f"<{VALUE}>".encode(encoding))
    assert (masked.decode(encoding), echoed) == ("<${MOLE_SECRET_K}>", ("MOLE_SECRET_K",))


@pytest.mark.parametrize(
    "echo",
    [
        *(quote(VALUE), quote_plus(VALUE).lower(), html.escape(VALUE).replace("/", "&#x2F;")),
        json.dumps(VALUE)[1:-1].replace("=", "\\u003d").replace("/", "\\/"),
    ],
)
def test_an_escaped_echo_is_masked(echo):
    assert Secrets(SOURCE, {"MOLE_SECRET_K": VALUE}).mask_text(f"[{echo}]") == "[${MOLE_SECRET_K}]"


def test_secrets_never_go_from_https_to_http_or_to_another_port():
    urls = ["https://a.example/", "https://files.example/", "http://a.example/", "https://a.example:8443/"]
    assert [is_trusted(origin_of(url), SOURCE) for url in urls] == [True, True, False, False]
