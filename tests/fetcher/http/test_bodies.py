import pytest
from msgspec import structs

from mole.messages import Failed, RedirectChain, Unchanged
from mole.spec.model import Kind, Source
from mole_admin.trial.trial import trial_job
from tests.support.fetching import PLACEHOLDER, SECRET, fetch, fetch_all, order
from tests.support.origin import redirect

SENT = f'{{"key":"{SECRET}"}}'.encode()


def post(url, home=None, method=None, **rest):
    source = Source("s", home or url, pages={"kind": Kind(method=method, body={"key": PLACEHOLDER})})
    return structs.replace(order(url, **rest), job=trial_job(source, "kind", url))


@pytest.mark.parametrize("method", ["POST", "PUT"])
@pytest.mark.parametrize("lenient", [False, True])
def test_a_body_is_sent_with_its_secret_and_the_next_get_has_none(origin, method, lenient):
    url = origin.url + "/"
    origin.pages["/"] = lambda seen: seen.body or "empty"
    page, _ = fetch_all(
        post(url, method=method, redirects=RedirectChain(url, 0, lenient=lenient)), order(url)
    )
    assert [(seen.method, seen.body, seen.headers["Content-Type"]) for seen in origin.requests] == [
        (method, SENT, "application/json"),
        ("GET", b"", None),
    ]
    assert SECRET.encode() not in page.body.content


def test_a_post_is_not_conditional_but_its_unchanged_response_is_noticed(origin):
    origin.pages["/"] = "same"
    validators = fetch(post(origin.url + "/")).body.validators
    assert isinstance(fetch(post(origin.url + "/", validators=validators)), Unchanged)
    assert origin.requests[1].headers["If-None-Match"] is None


@pytest.mark.parametrize(
    ("status", "then"), [(302, ("GET", b"")), (303, ("GET", b"")), (307, ("POST", SENT))]
)
def test_only_some_redirects_keep_the_method_and_the_body(origin, status, then):
    origin.pages["/"] = redirect("/moved", status)
    redirects = fetch(post(origin.url + "/")).redirects
    fetch(post(redirects.url, redirects=redirects))
    assert (origin.requests[1].method, origin.requests[1].body) == then


def test_a_body_with_a_secret_goes_to_no_other_origin(new_origin):
    home, other = new_origin(), new_origin()
    failure = fetch(
        post(other.url + "/", home.url + "/"), MOLE_ALLOW_NETWORKS=other.url.removeprefix("http://")
    )
    assert isinstance(failure, Failed) and '"hosts"' in failure.reason and other.requests == []
