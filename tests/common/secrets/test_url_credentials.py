from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import BadInput
from mole.messages import Order
from mole.settings import Settings
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.urls import parse_source_url, resolve
from mole_admin.trial.trial import trial_job
from mole_fetcher.http.request import request_for
from mole_fetcher.secrets import Secrets


def source_at(url, **keys):
    return read_source(Node.of({"name": "s", "url": url} | keys))


def request(source, url=None, kind=None, **environment):
    job = trial_job(source, kind or source.first_kind, url or source.url)
    return request_for(Order(job, job.url, 0, 0), Secrets(source, environment), Settings(), {})


def masked(url, text):
    return Secrets(source_at(url), {}).mask_text(text)


@pytest.mark.parametrize(
    "name",
    [
        "key",
        "api_key",
        "apiKey",
        "token",
        "access_token",
        *(
            "page_access_token",
            "_token",
            "auth[token]",
            "auth%5Btoken%5D",
            "nextcloud_token",
            "authcode",
            "wskey",
        ),
        "secret",
        "password",
        "auth",
        "signature",
        "X-Amz-Signature",
        "sig",
    ],
)
def test_a_key_is_hidden_and_sent_as_it_was_written(name):
    url = f"https://a.test/feed?n=1&{name}=ab+c%2Fd=ef&z=2"
    source = source_at(url)
    assert "ab+c" not in source.url and source.url.endswith("}&z=2")
    assert request(source).url == source.to_data()["url"] == url


@pytest.mark.parametrize(
    "query",
    [
        "key=7",
        "key=swing+bridge",
        "key=%E6%96%B0%E9%97%BB",
        "keyword=harbour",
        "author=somebody",
        "pageToken=abcdef12",
    ],
)
def test_an_ordinary_parameter_stays(query):
    assert source_at(f"https://a.test/?{query}").url == f"https://a.test/?{query}"


@given(st.text(min_size=1, max_size=12), st.text(min_size=1, max_size=12), st.text(min_size=1, max_size=12))
def test_any_credentials_are_saved_whole_and_leave_the_same_keys(user, password, token):
    user, password, token = (quote(each, safe="") for each in (user, password, token))
    source = source_at(url := f"https://{user}:{password}@a.test/?token={token}")
    assert source.to_data()["url"] == url
    assert source.url == source.hide(url) == "https://a.test/?token=${MOLE_SECRET_URL_TOKEN}"


@pytest.mark.parametrize(
    ("url", "gets_it"),
    [
        ("https://a.test/other", True),
        ("https://files.test/", True),
        ("http://a.test/", False),
        ("https://a.test:8443/", False),
        ("https://www.a.test/", False),
    ],
)
def test_the_login_goes_only_where_secrets_may(url, gets_it):
    source = source_at("https://ann:tulip@a.test/", hosts=["files.test"])
    assert request(source, url).url == (url.replace("//", "//ann:tulip@") if gets_it else url)


def test_a_key_follows_only_the_sources_own_redirect_to_another_host():
    source = source_at("https://ann:tulip@a.test/?token=winter")
    moved = "https://www.a.test/?token=${MOLE_SECRET_URL_TOKEN}"

    def sent(url):
        order = Order(trial_job(source, source.first_kind, source.url), url, 0, 0)
        return request_for(order, Secrets(source, {}), Settings(), {}).url

    assert sent(moved) == "https://www.a.test/?token=winter"
    assert "winter" not in sent(moved.replace("https", "http")) + request(source, moved).url


def test_a_login_may_name_a_secret():
    source = source_at("https://ann:${MOLE_SECRET_P}@a.test/")
    assert request(source, "https://a.test/x", MOLE_SECRET_P="t@p").url == "https://ann:t%40p@a.test/x"


def test_an_ordinary_value_is_masked_only_where_a_url_holds_it():
    url = "https://ann:summer@a.test/?token=winter"
    text = (
        "In summer, ann met winter. Mail summer@a.test. /a?season=winter /b?token=wintery /c?mytoken=winter"
    )
    assert masked(url, text) == text
    assert masked(url, "https://ann:summer@a.test/x?a=1&amp;token=winter.") == (
        "https://a.test/x?a=1&amp;token=${MOLE_SECRET_URL_TOKEN}."
    )
    assert "winter" not in masked(url, "/login?next=%2Fa%3Ftoken%3Dwinter%26b")


def test_a_short_secret_is_masked_after_its_parameter():
    secrets = Secrets(source_at("https://a.test/?pin=${MOLE_SECRET_PIN}"), {"MOLE_SECRET_PIN": "1984"})
    assert secrets.mask_text("In 1984: /a?pin=1984") == "In 1984: /a?pin=${MOLE_SECRET_PIN}"


def test_a_distinctive_value_is_masked_anywhere():
    text = masked("https://ann:h4rbour-99@a.test/?key=9f8e7d6c", "ann has h4rbour-99, and /9f8e7d6c/a.mp3")
    assert text == "ann has ${MOLE_SECRET_URL_LOGIN_PASSWORD}, and /${MOLE_SECRET_URL_KEY}/a.mp3"


def test_a_crawled_link_loses_its_login():
    assert resolve("//bob:pw@b.test/a@b?c=d@e", "https://a.test/") == "https://b.test/a@b?c=d@e"


@pytest.mark.parametrize(
    "text",
    [
        "ftp://ann:tulip@a.test/",
        "ann:tulip@a.test/feed",
        "https://ann:tu/tulip@a.test/",
        "https://ann:tulip@a b/",
        "a.test/feed?token=tulip",
    ],
)
def test_the_error_for_a_bad_url_holds_no_password(text):
    with pytest.raises(BadInput, match=r"a\.test|a b") as raised:
        parse_source_url(text)
    assert "tulip" not in str(raised.value)
