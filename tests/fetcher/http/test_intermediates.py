"""Sites that send their own certificate alone. `origin` is their authority's server."""

import asyncio
from contextlib import aclosing

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from mole.messages import RedirectChain
from mole.settings import Settings
from mole.spec.model import Source
from mole_fetcher.http.backend import HttpBackend
from tests.fetcher.network import proxies
from tests.support.authorities import Issued, SecureOrigin
from tests.support.fetching import fetch, fetch_all, order
from tests.support.origin import Reply, redirect

ROOT, STRANGER = Issued("root"), Issued("stranger")
MIDDLE = Issued("middle", ROOT)
ALLOWED = {"MOLE_ALLOW_NETWORKS": "127.0.0.1"}


@pytest.fixture
def site_of(monkeypatch, tmp_path, origin):
    monkeypatch.setenv("SSL_CERT_FILE", str(ROOT.save(tmp_path)))
    origin.pages["/issuer"] = MIDDLE.der

    def site_of(issuer=MIDDLE, **options):
        certificate = issuer.for_a_server(issuer_at=origin.url + "/issuer", **options)
        return SecureOrigin(certificate.server_context(tmp_path))

    return site_of


FORMS = {
    "DER": MIDDLE.der,
    "PEM": MIDDLE.pem,
    "PKCS 7": pkcs7.serialize_certificates([STRANGER.certificate, MIDDLE.certificate], Encoding.DER),
    "moved": redirect("/moved"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("lenient", [False, True], ids=["libcurl", "lenient"])
def test_the_intermediate_is_fetched_with_none_of_the_sources_headers(site_of, origin, form, lenient):
    origin.pages |= {"/issuer": FORMS[form], "/moved": MIDDLE.der}
    with site_of() as site:
        source = Source("s", url := site.url + "/", headers={"X-Key": "1"})
        page = fetch(order(url, source, redirects=RedirectChain(url, 0, lenient=lenient)), **ALLOWED)
    assert page.body.content == b"secure" and site.paths() == ["/"]
    assert not any(seen.headers["X-Key"] for seen in origin.requests)


@pytest.mark.parametrize("by_proxy", [False, True], ids=["direct", "by proxy"])
def test_it_is_fetched_once_for_all_pages_and_sites(site_of, origin, by_proxy):
    async def run(urls):
        async with proxies.serving(proxies.http) as (address, asked):
            proxy = {"MOLE_PROXY": f"http://{proxies.IN_A_URL}@{address}"} if by_proxy else {}
            async with aclosing(HttpBackend(Settings.from_environment(ALLOWED | proxy), {})) as backend:
                pages = await asyncio.gather(*(backend.fetch(order(url)) for url in urls))
                pages.append(await backend.fetch(order(urls[0])))
        return [page.body.content for page in pages], len(asked)

    with site_of() as one, site_of() as other:
        pages, by_the_proxy = asyncio.run(run([one.url + "/", other.url + "/"]))
    assert pages == [b"secure"] * 3 and origin.paths() == ["/issuer"]
    assert by_the_proxy == 7 * by_proxy  # three handshakes with each site, and the certificate
    assert one.requests[0].client_port == one.requests[1].client_port


def test_two_that_are_missing_are_both_fetched(site_of, origin):
    lower = Issued("lower", MIDDLE, issuer_at=origin.url + "/upper")
    origin.pages |= {"/issuer": lower.der, "/upper": MIDDLE.der}
    with site_of(lower) as site:
        assert fetch(order(site.url + "/"), **ALLOWED).body.content == b"secure"


def test_it_is_fetched_only_past_the_address_guard(site_of, origin, new_origin):
    with site_of() as site:
        assert "not a public address" in fetch(order(site.url + "/")).reason and not origin.requests
        origin.pages["/issuer"] = redirect((private := new_origin()).url + "/")
        failure = fetch(order(site.url + "/"), MOLE_ALLOW_NETWORKS=f"127.0.0.1:{origin.server_port}")
    assert "not a public address" in failure.reason and not private.requests and not site.requests


@pytest.mark.parametrize(
    "issuer",
    [STRANGER, Issued("middle", STRANGER), Issued("middle", STRANGER, issuer_name="root"), Issued("root")],
    ids=["a root", "under another root", "naming the trusted root", "named as the trusted root"],
)
def test_what_is_fetched_never_becomes_a_root(site_of, origin, issuer):
    origin.pages["/issuer"] = issuer.der
    with site_of(issuer) as site:
        failures = fetch_all(*[order(site.url + "/")] * 2, **ALLOWED)
    assert all("certificate" in each.reason for each in failures) and not site.requests


def test_a_servers_certificate_cannot_vouch_for_another(site_of, origin):
    not_an_authority = Issued("somebody", ROOT, address="127.0.0.2")
    origin.pages["/issuer"] = not_an_authority.der
    with site_of(not_an_authority) as site:
        assert "certificate" in fetch(order(site.url + "/"), **ALLOWED).reason and not site.requests


@pytest.mark.parametrize("name", ["Some body", "SOME  BODY"])
@pytest.mark.parametrize("address", ["127.0.0.2", None], ids=["a server", "an authority"])
def test_one_that_only_looks_self_signed_is_no_root_either(site_of, origin, name, address):
    signer = Issued("Some body", ROOT, address=address)
    disguised = Issued(name, signer, issuer_at=origin.url + "/signer", own_key_id=True)
    origin.pages |= {"/issuer": disguised.der, "/signer": signer.der}
    with site_of(disguised) as site:
        outcome = fetch(order(site.url + "/"), **ALLOWED)
    assert not site.requests and "not trusted" in outcome.reason


def test_the_sites_name_is_still_checked(site_of):
    with site_of(address="127.0.0.2") as site:
        assert "127.0.0.1" in fetch(order(site.url + "/"), **ALLOWED).reason and not site.requests


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(status=404), "HTTP 404"),
        ("<html>", "that is not a certificate"),
        (bytes(70_000), "too large for a certificate"),
        (redirect("/issuer"), "HTTP 302"),
        (STRANGER.der, "does not hold its issuer's certificate"),
    ],
    ids=["missing", "a page", "huge", "a loop", "another"],
)
def test_a_failure_names_the_url_and_is_not_repeated_for_each_page(site_of, origin, reply, reason):
    origin.pages["/issuer"] = reply
    with site_of() as site:
        failures = fetch_all(*[order(site.url + "/")] * 3, **ALLOWED)
    assert all(reason in each.reason and origin.url in each.reason and each.retry for each in failures)
    assert len(origin.requests) <= 2


def test_a_chain_that_never_ends_is_given_up(site_of, origin):
    issuer = STRANGER
    for level in range(10):
        origin.pages[f"/{level}"] = issuer.der
        issuer = Issued(f"level {level}", issuer, issuer_at=f"{origin.url}/{level}")
    origin.pages["/issuer"] = issuer.der
    with site_of(issuer) as site:
        assert "no trusted issuer" in fetch(order(site.url + "/"), **ALLOWED).reason
    assert len(origin.requests) == 3


def test_a_site_may_change_its_authority(site_of, origin, tmp_path):
    other = Issued("other", ROOT)
    origin.pages["/other"] = other.der
    renewed = other.for_a_server(issuer_at=origin.url + "/other").server_context(tmp_path)
    with site_of() as site:

        def renew(_):
            site.context = renewed
            return Reply("old", headers={"Connection": "close"})

        site.pages["/renew"] = renew
        pages = fetch_all(order(site.url + "/renew"), order(site.url + "/"), **ALLOWED)
    assert [page.body.content for page in pages] == [b"old", b"secure"]
