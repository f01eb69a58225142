from tests.support.authorities import Issued, SecureOrigin
from tests.support.browsing import Browser, text_of


def test_a_missing_intermediate_is_fetched_only_past_the_address_guard(origin, tmp_path, monkeypatch):
    middle = Issued("middle", root := Issued("root"))
    monkeypatch.setenv("SSL_CERT_FILE", str(root.save(tmp_path)))
    origin.pages["/issuer"] = middle.der
    certificate = middle.for_a_server(issuer_at=origin.url + "/issuer")
    with SecureOrigin(certificate.server_context(tmp_path)) as site:
        with Browser() as browser:
            assert "CERT_AUTHORITY" in browser.open(site.url + "/").reason and not origin.requests
        with Browser(MOLE_ALLOW_NETWORKS=f"127.0.0.1:{origin.server_port}") as browser:
            assert "secure" in text_of(browser.open(site.url + "/"))
