import re
import signal

import pytest

from mole_admin.console.app import ROUTES
from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.programs import free_port

PATHS = [
    "/metrics",
    "/api/none",
    "/none",
    "/source/pause",
    *(pattern.replace("([^/]+)", "name") for pattern, _ in ROUTES if not re.search(r"[|*]", pattern)),
]


@pytest.mark.parametrize("method", ["GET", "HEAD", "POST", "PUT", "DELETE"])
def test_every_route_but_healthz_needs_the_token(stranger, method):
    for path in PATHS:
        for wrong in {}, {"Authorization": "Bearer open-sesam"}, {"Authorization": "Bearer é"}:
            if (method, path) != ("POST", "/sign-in"):
                assert stranger(method, path, 401, wrong).headers["WWW-Authenticate"].startswith("Bearer")
    assert stranger.html("/healthz") == "ok\n"


def test_signing_in_gives_a_cookie_that_holds_no_token_and_leads_back(stranger, shared):
    assert 'name="back" value="/search?q=x"' in stranger.html("/search", 401, q="x")
    assert b"That is not the token" in stranger.post_form("/sign-in", 401, token="wrong").data
    stranger.html("/", 401)
    answer = stranger.post_form("/sign-in", token="open-sesame", back="/search?q=x")
    assert answer.headers["Location"] == "/search?q=x"
    assert (
        re.search("HttpOnly.*SameSite=Lax", cookie := answer.headers["Set-Cookie"]) and "sesame" not in cookie
    )
    assert "Sign out" in stranger.text("/")
    for elsewhere in "//example.com", "/\\example.com", "https://example.com", "/\t/example.com":
        assert stranger.post_form("/sign-in", token="open-sesame", back=elsewhere).headers["Location"] == "/"
    stranger.post_form("/sign-out")
    stranger.html("/", 401)
    assert "sesame" not in shared.console.log


def test_a_form_needs_its_xsrf_token(client):
    client("PUT", "/api/sources/formed", 201, json={})
    client("POST", "/source/pause", 403, fields={"name": "formed"})
    client.post_form("/source/pause", 403, name="formed", _xsrf="2|00000000|00000000|1")
    client.post_form("/add", 403, name="other", action="save", _xsrf="")
    assert client.json("/api/sources/formed")["enabled"]
    client.post_form("/source/pause", name="formed")
    assert not client.json("/api/sources/formed")["enabled"]


@pytest.mark.parametrize(
    "header", [{"Origin": "https://example.com"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_another_site_cannot_post_to_the_api(client, header):
    client("POST", "/api/sources", 403, header | {"Content-Type": "text/plain"}, body='{"name": "planted"}')
    client("GET", "/api/sources/planted", 404)


def test_only_known_host_names_are_answered(client):
    for host in "localhost:1", "LOCALHOST.", "[::1]:8600", "192.0.2.1", "mole.example":
        client("GET", "/", 200, {"Host": host})
    for host in "example.com", "127.0.0.1.example.com", "localhost.example.com:8600":
        for path in "/", "/api/status", "/metrics", "/healthz", "/none":
            assert b"MOLE_HOST_NAMES" in client("GET", path, 403, {"Host": host}).data


def test_pages_may_load_nothing_from_elsewhere(client):
    for path in "/", "/none", "/api/status":
        policy = client("GET", path, None).headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )


@pytest.mark.parametrize("command", ["console", "run"])
def test_beyond_loopback_a_token_is_needed(embedded, command):
    assert "Set MOLE_TOKEN" in embedded(command, "--host", "0.0.0.0", code=2).stderr


def test_a_token_is_made_and_logged_if_asked(embedded):
    client = Client.of(service := embedded.start("console", "--make-token"))
    [token] = re.findall(rf"To sign in, open {client.url}/ and enter this token.*: (\w+)", service.log)
    client.html("/", 401)
    assert Client(client.url, token).json("/api/sources") == {"sources": []}


def test_consoles_on_one_host_find_ports_of_their_own(embedded):
    first, second = (Client.of(service) for service in [embedded.start("console"), embedded.start("console")])
    assert first.url != second.url and first.html("/healthz") == second.html("/healthz") == "ok\n"
    port = first.url.rpartition(":")[2]
    assert f"{port}: Address already in use" in embedded("console", "--port", port, code=1).stderr
    first.service.stop(signal.SIGINT)


def test_the_demo_stays_up_with_its_console(embedded):
    port = free_port()
    client = Client.of(embedded.start("demo", "--serve", "--port", str(port)))
    assert client.url.endswith(f":{port}") and "河湾 大桥 今日通车" in client.text("/search", q="大桥")
    assert "Mill Lane closed on Sunday" in client.text("/search", source="council")
    assert "Tender for harbour works" in client.text("/search", q="dredging")
    assert "5.20" in client.text("/changed")
    alert = client.text("/alert", name="harbour")
    assert "Tender for harbour works" in alert and "5.20" in alert
    wait_until(lambda: client.json("/api/status")["stages"][0]["workers"])
    client.service.stop(signal.SIGINT)
    assert not (embedded.folder / "home").exists()


def test_an_outage_is_named_and_harms_only_what_needs_that_server(embedded):
    away = f"127.0.0.1:{free_port()}"
    embedded.apply({"name": "s"})
    client = Client.of(embedded.start("console", MOLE_INDEX_URL=f"http://me:hunter2@{away}"))
    assert f"cannot reach the search server at http://{away}" in client.json("/api/search?q=x", 503)["error"]
    assert away in client.text("/search", 503) and away in client.text("/source", name="s")
    client = Client.of(embedded.start("console", MOLE_DATABASE_URL=f"postgresql://me:hunter2@{away}/x"))
    for path in "/", "/healthz", "/api/status":
        assert away in (text := client.html(path, 503)) and "hunter2" not in text
    assert client.metrics()[("mole_database_up",)] == 0
    guarded = Client.of(embedded.start("console", MOLE_DATABASE_URL=f"postgresql://{away}/x", MOLE_TOKEN="t"))
    assert guarded.html("/healthz", 503) == "unavailable\n" and guarded.html("/livez") == "ok\n"
    kept = client.post_form("/add", 503, name="typed", rules="tags: [kept]", action="save").data.decode()
    assert "tags: [kept]" in kept
