"""A source that needs a browser, on a machine that has none."""

import pytest
import urllib3

from tests.support.command import wait_until
from tests.support.pages import story_site
from tests.support.programs import free_port


@pytest.fixture
def mole(mole, origin, tmp_path):
    mole.environment["MOLE_CHROMIUM"] = str(tmp_path / "no-chromium")
    mole.apply({"name": "scripted", "url": f"{origin.url}/app", "fetch": "browser"})
    return mole


def reports_it(text):
    return 'the source scripted waits for "fetch: browser"' in text


def test_a_single_run_does_the_rest_and_says_what_waits(mole, origin):
    mole.apply({"name": "plain", "url": story_site(origin, 3)})
    assert reports_it(mole("run", "--once").stderr)
    assert len(mole.documents()) == 3 and "/app" not in origin.paths()
    assert reports_it(mole("status", "--check", code=1).stdout)
    assert reports_it(mole.stage("fetcher")["problem"])
    assert 'It waits for "fetch: browser"' in mole("why", f"{origin.url}/app").stdout


def test_a_single_run_fails_if_no_poll_could_go_out_and_an_edit_fixes_that(mole, origin):
    output = mole("run", "--once", code=1).stderr
    assert reports_it(output) and "every source failed" in output and origin.paths() == []
    mole.apply({"name": "scripted", "url": story_site(origin, 3, feed="/app")})
    assert "browser" not in mole("run", "--once").stderr
    assert len(mole.documents()) == 3 and mole.flagged() == []


def test_a_long_run_logs_it_once_and_shows_it_in_the_console_and_the_metrics(mole):
    service = mole.start("run", "--port", str(port := free_port()))
    wait_until(lambda: mole.flagged() == ["fetcher"])

    def page(path):
        return urllib3.request("GET", f"http://127.0.0.1:{port}{path}").data.decode()

    assert all("source scripted waits for" in page(path) for path in ("/", "/status"))
    assert 'mole_stage_flagged{stage="fetcher"} 1.0' in page("/metrics")
    service.stop()
    assert sum(reports_it(line) and "warning" in line.lower() for line in service.log.splitlines()) == 1
