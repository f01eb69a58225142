from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.alerts.credentials import expand
from mole.alerts.hiding import with_credentials_hidden
from mole.alerts.model import Alert, Digest
from mole.alerts.reader import read_alert, read_alerts
from mole.errors import BadInput
from mole.spec.files import SourceFiles, documents_in
from mole.spec.node import Node


def read(line):
    return read_alert(documents_in(f"name: news\n{line}", Path("a.yaml"))[0]).alert


def hidden(stored=None, **keys):
    return with_credentials_hidden(read_alert(Node.of({"name": "news", **keys})), stored)


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("query:", {}),
        ("when: [Problem, new, new]", {"when": ("new", "problem")}),
        ("where: price<20", {"where": ("price<20",)}),
        ("to: ${MOLE_SECRET_URL}", {"to": ("${MOLE_SECRET_URL}",)}),
        ("digest: {at: 7:05}", {"digest": Digest("07:05")}),
        ("digest: {every: 1h}", {"digest": Digest(every="1h")}),
        ("query: 'title:ferry \"titel:x\"'", {"query": 'title:ferry "titel:x"'}),
    ],
)
def test_what_is_read(line, keys):
    assert read(line) == Alert("news", **keys)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("qeury: x", 'Did you mean "query"'),
        ("query: '***'", "has no word"),
        ("query: ferry #local", "as a comment"),
        ("query: titel:ferry", 'Did you mean "title"'),
        ("where: [price<cheap]", "needs a number"),
        ("when: [chnaged]", 'Did you mean "changed"'),
        ("when: []", "at least one"),
        ("at: '07:00'", 'belongs under "digest"'),
        ("digest: daily", "must be like"),
        ("digest: {at: '25:00'}", 'not "25:00"'),
        ("digest: {at: '07:00', every: 1h}", 'either "at" or "every"'),
        ("digest: {at: '07:00', timezone: Europe/Berlni}", 'Did you mean "Europe/Berlin"'),
        ("digest: {every: soon}", "every"),
        ("to: ann@example.com", "name the server too"),
        ("to: hooks.example.com/hunter2x", 'start it with "https://"'),
        ("to: https://hooks.example.com:99999/hunter2x", "not a valid URL"),
        ("to: https://a.example/hunter2x, https://b.example/", "an entry of its own"),
        ("to: slak://hunter2x", 'Did you mean "slack"'),
        ("to: slack://hunter2x", "apprise"),
        ("to: slack://${SLACK}", "Name it MOLE_SECRET_SLACK"),
        ("to: syslog://", "the machine that it runs on"),
        ("to: json://a.example/?template=notes.txt", "may name a file"),
        ("to: mailto://ann:hunter2x@a.example?to=nobody", "no valid recipient"),
        ("to: mailtos://ann:hunter2x/hunter2x@a.example", "write / as %2F"),
        ("secret: whsec_hunter2x!", "base64"),
        ("secret: hunter2x #hunter2x", "as a comment"),
    ],
)
def test_a_mistake_is_refused_with_its_place_and_without_its_secret(line, message):
    with pytest.raises(BadInput, match=r"^a\.yaml:2: ") as raised:
        read(line)
    assert message in str(raised.value) and "hunter2x" not in str(raised.value)


def test_an_alert_that_stands_among_sources_is_pointed_to_its_place(tmp_path):
    (path := tmp_path / "a.yaml").write_text("- name: news\n  query: ferry")
    with pytest.raises(BadInput, match=r'a\.yaml:2: .* under "alerts:"'):
        SourceFiles([path], or_alerts=True)


def test_the_documented_alerts_are_valid(tmp_path):
    page = (Path(__file__).parents[3] / "docs/alerts.md").read_text()
    (path := tmp_path / "a.yaml").write_text(page.split("```yaml")[1].split("```")[0])
    alerts = read_alerts(SourceFiles([path], or_alerts=True).alerts)
    assert [each.alert.name for each in alerts] == ["clients", "cheap kettles"]


def test_a_name_is_used_once():
    with pytest.raises(BadInput, match=r"a\.yaml:2: .* already used at a\.yaml:1"):
        read_alerts(documents_in("- name: a\n- name: a", Path("a.yaml"))[0].items())


@given(
    st.sampled_from(
        [
            "https://ann:%s@hooks.example.com/mole",
            "https://hooks.example.com/in/%s",
            "https://hooks.example.com/mole?team=news&token=%s",
            "mailtos://ann:%s@example.com?smtp=mail.example.com&to=bo@example.com",
            "slack://T1JJ3T3L2/A1BRTD4JD/%s/#news",
            "discord://123456789/%s",
            "ntfys://push.example.com/%s",
        ]
    ),
    st.from_regex(r"[0-9][A-Z][A-Za-z0-9]{8,30}", fullmatch=True),
)
def test_a_written_secret_is_hidden_and_comes_back_only_to_be_sent(form, token):
    alert = hidden(to=form % quote(token))
    assert token not in alert.to[0] and expand(alert.to[0], alert.credentials) == form % token
    assert hidden(alert, to=alert.to) == alert == hidden(alert, to=form % token)


def test_a_hidden_secret_cannot_be_moved_to_another_server():
    stored = hidden(to="https://ann:hunter2x@a.example/in", secret="hunter3x")
    moved = hidden(stored, to=stored.to[0].replace("/in", "/other"))
    assert expand(moved.to[0], moved.credentials) == "https://ann:hunter2x@a.example/other"
    for to in stored.to[0].replace("a.example", "b.example"), f"https://a.example/{stored.secret}":
        with pytest.raises(BadInput, match="has no value for"):
            hidden(stored, to=to)
