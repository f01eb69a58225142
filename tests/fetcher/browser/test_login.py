from tests.pipeline.test_credentials import KEY, assert_clean, basic, with_login
from tests.support.browsing import Browser, text_of
from tests.support.origin import Reply


def test_the_login_serves_the_page_and_its_requests_to_that_host_alone(origin, new_origin):
    stranger = new_origin()
    script = "fetch('/data').then(r => r.text()).then(t => p.innerText = t + location.href)"
    page = f'<p id=p></p><script src="{stranger.url}/s.js"></script><script>{script}</script>'
    for path, body in {"/": page, "/data": "members only"}.items():
        origin.pages[path] = lambda seen, body=body: (
            body if seen.headers["Authorization"] == basic() else Reply(status=401)
        )
    with Browser(MOLE_ALLOW_NETWORKS=stranger.url.removeprefix("http://")) as browser:
        outcome = browser.open(f"{with_login(origin.url)}/?token={KEY}")
    assert "members only" in text_of(outcome) and origin.requests[0].query == {"token": KEY}
    assert_clean(text_of(outcome), outcome.body.url, *(str(seen.headers) for seen in stranger.requests))
    assert stranger.paths() == ["/s.js"]
