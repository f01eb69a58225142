import json
import subprocess
import sys

import pytest

from tests.support.origin import Reply, redirect
from tests.support.pages import story_site

SECRET = "s3cr3t-value-1"


def test_json_logs_are_one_object_a_line_and_hold_no_secret_even_for_debugging(embedded, origin):
    origin.pages |= {"/echo": lambda seen: redirect("/gone" + seen.path[5:]), "/gone": Reply(status=404)}
    login = origin.url.replace("//", "//ann:pass-w0rd@")
    embedded.apply(
        {"name": "河湾", "url": origin.url + "/echo?k=${MOLE_SECRET_KEY}"},
        {"name": "written", "url": login + "/echo?token=wr1tten-t0ken"},
    )
    settings = {"MOLE_LOG_FORMAT": "json", "MOLE_LOG_LEVEL": "DEBUG", "MOLE_WINDOV": "1"}
    result = embedded("run", "--once", code=1, MOLE_SECRET_KEY=SECRET, **settings)
    stderr = result.stderr + result.stdout
    lines = [json.loads(line) for line in stderr.splitlines()]
    assert all(line.keys() == {"time", "level", "logger", "message"} for line in lines)
    said = {
        level: [each["message"] for each in lines if each["level"] == level] for level in ("debug", "error")
    }
    assert f"{origin.url}/gone?k=${{MOLE_SECRET_KEY}}: HTTP 404 Not Found" in said["debug"]
    assert said["error"][-1] == "mole: every source failed."
    assert any(line["message"].startswith("河湾 failed") for line in lines)
    assert SECRET in str(origin.paths()) and not any(each in stderr for each in (SECRET, "w0rd", "wr1tten"))


@pytest.mark.parametrize(
    ("level", "shown"), [("", ["WARNING"]), ("debug", ["DEBUG", "WARNING"]), ("error", [])]
)
def test_the_level_chooses_the_lines(embedded, origin, level, shown):
    embedded.apply({"name": "s", "url": story_site(origin, 1)})
    stderr = embedded("run", "--once", MOLE_LOG_LEVEL=level, MOLE_LOG_LEVLE="1").stderr
    assert [name for name in ("DEBUG", "WARNING") if f" {name} " in stderr] == shown
    assert ("Did you mean MOLE_LOG_LEVEL?" in stderr) == bool(shown)


@pytest.mark.parametrize("variable", ["MOLE_LOG_LEVEL", "MOLE_LOG_FORMAT"])
def test_a_wrong_value_is_named(embedded, variable):
    assert f'{variable}: "loud" must be' in embedded("sources", code=2, **{variable: "loud"}).stderr


def test_a_fault_is_one_line_of_json_too():
    program = "from mole.runtime.logs import set_up_logging; set_up_logging(); 1 / 0"
    ended = subprocess.run(
        [sys.executable, "-c", program], env={"MOLE_LOG_FORMAT": "json"}, capture_output=True
    )
    assert json.loads(ended.stderr)["exception"].endswith("ZeroDivisionError: division by zero")
