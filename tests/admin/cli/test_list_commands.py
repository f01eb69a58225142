"""What the commands say of a list page with no rules."""

import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from mole_admin.cli import trials
from mole_admin.run.demo_site import serve_demo_site
from mole_admin.sources.add import check_options
from tests.support.command import PROGRAM
from tests.support.origin import Reply
from tests.support.pages import article, entry, list_page, rss, title_of

NUMBERS = 2, 6, 5, 4, 3


def on_a_terminal(mole, *arguments, program=PROGRAM):
    reader, terminal = pty.openpty()
    subprocess.run([program, *arguments], env=mole.environment, stdout=terminal, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while more := os.read(reader, 10_000):
            shown += more
    os.close(reader)
    return shown.decode()


def test_add_names_the_newest_item_on_a_terminal_and_fetches_nothing_in_a_script(embedded, origin):
    origin.pages["/"] = list_page(NUMBERS, feed="/feed")
    embedded("add", origin.url)
    assert not origin.requests
    shown = on_a_terminal(embedded, "add", origin.url)
    assert f"Found 5 items. The newest: {title_of(6)} (2023-01-06)" in shown
    assert f"own list is read, since its feed {origin.url}/feed cannot be read (HTTP 404" in shown


def test_add_says_why_it_found_nothing_and_keeps_the_source(embedded, origin):
    origin.pages["/"] = article("essay")
    assert "--read-as page" in on_a_terminal(embedded, "add", origin.url, "--name", "essay")
    assert [each["name"] for each in embedded.lines("sources", "--json")] == ["essay"]


def test_add_does_not_wait_for_a_slow_site(origin, monkeypatch, capsys):
    origin.pages["/"] = Reply(delay=600)
    monkeypatch.setattr(trials, "_FINDINGS_WITHIN", 0.5)
    trials.show_findings(check_options(origin.url, {"name": "slow"}))
    assert "To wait for it: mole try slow" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("folder", "chosen"), [("notice", "Its feed {} is read"), ("news", "since its feed {} has none of")]
)
def test_try_says_which_it_chose_and_one_run_stores_that(mole, origin, folder, chosen):
    title = title_of if folder == "notice" else "News {}".format
    origin.pages["/"] = list_page(NUMBERS, feed="/feed")
    origin.pages["/feed"] = rss(*(entry(title(n), f"/{folder}/{n}") for n in NUMBERS))
    origin.pages |= {f"/notice/{n}": article(f"word{n}", title_of(n)) for n in NUMBERS}
    shown = mole("try", origin.url).stdout
    assert chosen.format(f"{origin.url}/feed") in shown and title_of(6) in shown
    mole.apply({"name": "s", "url": origin.url, "rate": 100})
    mole("run", "--once")
    assert sorted(each["title"] for each in mole.documents()) == sorted(map(title_of, NUMBERS))
    mole("status", "--check")


def test_extract_gives_the_rows(embedded):
    (embedded.folder / "page.html").write_text(list_page(NUMBERS, feed="/feed"))
    rows = embedded.lines("extract", "page.html", "--read-as", "list", "--url", "https://a.test/")
    assert [(row["url"], row["title"], row["published_at"]) for row in rows] == [
        (f"https://a.test/notice/{n}", title_of(n), f"2023-01-0{n}T00:00:00Z") for n in NUMBERS
    ]


@pytest.mark.slow
def test_the_tutorial_works_as_it_is_written(embedded):
    text = (Path(__file__).parents[3] / "docs/tutorial.md").read_text()
    path = {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    with serve_demo_site() as origin:
        text = text.replace("http://127.0.0.1:8601", origin)
        (embedded.folder / "town.yaml").write_text(re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)[0])
        script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)) + "mole export --source town"
        shown = subprocess.check_output(
            ["sh", "-ec", script], env=embedded.environment | path, cwd=embedded.folder, text=True
        )
    assert re.search(r"Mill Lane closed on Sunday +2024-03-02", shown)
    assert len(re.findall('"source": ?"town"', shown)) == 4
    assert "bridges: ok, 1 event" in shown
    assert "Stalls will stand" in (embedded.folder / "today.csv").read_text()


@pytest.mark.slow
def test_the_readme_starts_with_what_the_commands_really_print(embedded):
    session = (Path(__file__).parents[3] / "README.md").read_text().split("```console\n")[1].split("```")[0]
    embedded.environment["PATH"] = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
    with serve_demo_site() as origin:
        serving, *steps = session.replace("http://127.0.0.1:8601", origin).split("$ ")[1:]
        assert serving.startswith("mole demo --site &")
        for step in steps:
            command, *printed = step.splitlines()
            shown = on_a_terminal(embedded, "-c", command, program="sh")
            plain = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", shown)
            lines = re.sub("key=[0-9a-f]{32}", "key=…", plain).splitlines()
            assert [line for line in printed if line not in lines] == [], shown
