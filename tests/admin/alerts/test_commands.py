import json

import pytest
from standardwebhooks import Webhook

from tests.support.origin import Reply

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
FILE = """\
sources:
  - {name: city-news, url: "https://city.example/feed"}
alerts:
  - name: clients
    query: Acme OR Borealis -football
    sources: [city-news]
    where: ["price<20"]
    when: [new]
    to: ["https://hooks.example.com/mole", "slack://${MOLE_SECRET_SLACK}"]
    secret: ${MOLE_SECRET_HOOK}
    digest: {at: "07:00", timezone: Europe/Berlin}
"""


def written(mole, text):
    (path := mole.folder / "alerts.yaml").write_text(text)
    return path


def test_a_file_creates_updates_and_prunes_alerts(embedded):
    def apply(text, *options):
        return embedded.in_process("apply", written(embedded, text), *options)

    assert "alert clients would be created" in apply(FILE, "--dry-run").stdout
    assert embedded.in_process("alerts", "--json").stdout == ""
    result = apply(FILE)
    assert result.stdout.endswith("1 source: 1 created. 1 alert: 1 created.\n")
    assert "MOLE_SECRET_SLACK is not set here" in result.stderr
    [before] = embedded.lines("alerts", "--json")
    assert (before["state"], before["digest"]) == ("ok", {"at": "07:00", "timezone": "Europe/Berlin"})
    assert "1 alert: 1 unchanged" in apply(FILE).stdout
    assert "1 alert: 1 unchanged" in apply(json.dumps({"alerts": [before]})).stdout
    assert "updated alert clients: query" in apply(FILE.replace("Acme", "Apex")).stdout
    assert embedded.lines("alerts", "--json")[0]["feed"] == before["feed"]

    # Each kind is pruned only by files that speak of it.
    assert "alert" not in apply(FILE.partition("alerts:")[0], "--prune").stdout
    assert apply("alerts: []", "--prune").stdout == "removed alert clients\n1 alert: 1 removed.\n"
    assert embedded.lines("sources", "--json")[0]["enabled"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("price<20", "price", "alerts.yaml:7: where:"),
        ("[city-news]", "[city-new]", 'alerts.yaml:6: there is no source named "city-new". Did you mean'),
    ],
)
def test_a_bad_alert_leaves_the_sources_beside_it_unsaved(embedded, old, new, message):
    assert message in embedded("apply", written(embedded, FILE.replace(old, new)), code=2).stderr
    assert embedded.lines("sources", "--json") == []


def test_removing_a_source_names_the_alerts_that_had_no_other(embedded):
    embedded.in_process("apply", written(embedded, FILE))
    assert "1 alert with no source: clients." in embedded.in_process("remove", "city-news").stdout


def test_a_sample_reaches_each_destination_and_no_output_holds_a_secret(mole, origin):
    origin.pages |= {"/hook/Zx81kQ2mPw": "ok", "/gone": Reply(status=410)}
    to = [f"{origin.url}/gone?token=hunter2x", f"{origin.url}/hook/Zx81kQ2mPw"]
    path = written(mole, json.dumps({"alerts": [{"name": "all", "to": to, "secret": SECRET}]}))
    results = [mole("apply", path), tested := mole("alerts", "test", "all", code=1)]
    assert "Sent a sample to" in tested.stdout and "410 Gone" in tested.stderr
    assert sorted(origin.url + path for path in origin.paths()) == to
    for seen in origin.requests:
        assert Webhook(SECRET).verify(seen.body, dict(seen.headers))["events"][0]["id"].startswith("test-")

    for command in ["alerts"], ["alerts", "--json"], ["status", "--json"]:
        results.append(mole.in_process(*command))
    shown = "".join(result.stdout + result.stderr for result in results)
    assert not any(secret in shown for secret in ("hunter2x", "Zx81kQ2mPw", SECRET[6:]))
    assert 'Did you mean "all"' in mole("alerts", "remove", "al", code=2).stderr
    mole.in_process("alerts", "remove", "all")
    assert mole.lines("alerts", "--json") == []
