"""SSL_CERT_FILE adds to the public authorities. An authority of the test's own plays a public one."""

from contextlib import closing

import pytest

from mole import certificates
from mole.alerts.model import Alert
from mole.errors import MoleError
from mole.index.search_server import SearchServer
from mole.messages import Page, RedirectChain
from mole.settings import Settings
from mole_notifier.delivery import chat_and_mail
from mole_notifier.delivery.http import request
from tests.support.authorities import Issued, SecureOrigin
from tests.support.destinations import Mailbox, event
from tests.support.fetching import fetch, order
from tests.support.origin import Reply

PUBLIC, OWN, STRANGER = Issued("public"), Issued("own"), Issued("stranger")


@pytest.fixture(autouse=True)
def own_file(monkeypatch, tmp_path):
    public = str(PUBLIC.save(tmp_path))
    monkeypatch.setattr(certificates, "_public_file", lambda: public)
    monkeypatch.setenv("SSL_CERT_FILE", str(path := OWN.save(tmp_path)))
    return path


def by_the_fetcher(url):
    return isinstance(fetch(order(url)), Page)


def by_the_lenient_reader(url):
    return isinstance(fetch(order(url, redirects=RedirectChain(url, 0, lenient=True))), Page)


def by_a_webhook(url):
    return request("POST", url, {}, b"{}", Settings()).status == 200


def by_the_search_client(url):
    with closing(SearchServer(url)) as server:
        return server.request("GET", "/") == {}


def is_reached(client, authority, folder):
    with SecureOrigin(authority.for_a_server().server_context(folder)) as origin:
        origin.pages["/"] = Reply("{}", headers={"Content-Type": "application/json"})
        try:
            return client(origin.url + "/")
        except MoleError as error:
            assert "certificate" in str(error)
            return False


@pytest.mark.parametrize(
    "client", [by_the_fetcher, by_the_lenient_reader, by_a_webhook, by_the_search_client]
)
def test_ones_own_authority_is_trusted_beside_the_public_ones(client, tmp_path):
    assert [is_reached(client, each, tmp_path) for each in (PUBLIC, OWN, STRANGER)] == [True, True, False]


@pytest.mark.parametrize("authority", [PUBLIC, OWN], ids=["public", "own"])
def test_mail_goes_to_a_server_of_either(authority, tmp_path):
    with Mailbox(("ann", "s3cret"), authority.for_a_server().server_context(tmp_path)) as mailbox:
        url = mailbox.url.replace("mailto://", "mailtos://ann:s3cret@")
        list(chat_and_mail.send_to_service(Alert("news"), url, [event("One")], Settings(), ()))
    assert len(mailbox.messages) == 1


DAMAGED = b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
SAVED = {
    "DER": OWN.der,
    "CRLF and a BOM": OWN.pem.decode().replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": OWN.pem.decode().encode("utf-16"),
    "with comments and no last line break": "# Société\n".encode("latin-1") + OWN.pem.strip(),
    "after a damaged one": DAMAGED + OWN.pem,
    "as a trusted certificate": OWN.pem.replace(b" CERT", b" TRUSTED CERT"),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_file_is_read_however_it_was_saved(way, own_file, tmp_path):
    own_file.write_bytes(SAVED[way])
    assert is_reached(by_the_fetcher, OWN, tmp_path) and is_reached(by_the_fetcher, PUBLIC, tmp_path)


@pytest.mark.parametrize(("content", "why"), [(None, "cannot be read"), (b"hello", "holds no certificate")])
def test_a_useless_file_is_named_and_the_public_authorities_stay(content, why, own_file, tmp_path, caplog):
    own_file.write_bytes(content) if content else own_file.unlink()
    assert is_reached(by_the_fetcher, PUBLIC, tmp_path)
    assert f"SSL_CERT_FILE is ignored, since {own_file} {why}" in caplog.text
