from tests.support.fetching import fetch, order
from tests.support.origin import redirect


def test_a_cookie_goes_to_subdomains_only_if_it_names_a_domain(origin):
    site = f"news.localhost:{origin.server_port}"  # libcurl takes such names for loopback, with no DNS
    origin.pages["/a"] = redirect("/b", **{"Set-Cookie": "own=1"})
    origin.pages["/b"] = redirect(f"//www.{site}/c", **{"Set-Cookie": "shared=1; Domain=news.localhost"})
    origin.pages["/c"] = redirect(f"//{site}/d")
    origin.pages["/d"] = redirect("/")
    url, redirects = f"http://{site}/a", None
    for _ in origin.pages:
        redirects = fetch(order(url, redirects=redirects), MOLE_ALLOW_NETWORKS="127.0.0.1").redirects
        url = redirects.url
    sent = [sorted((seen.headers["Cookie"] or "").split("; ")) for seen in origin.requests]
    assert sent == [[""], ["own=1"], ["shared=1"], ["own=1", "shared=1"]]
