"""The manual names all that a user can type or read."""

import re
from dataclasses import fields
from pathlib import Path

import click
import pytest

from mole.alerts import reader as alert_reader
from mole.documents import Document
from mole.settings import LOG_SETTINGS, Settings
from mole.spec import reader as source_reader
from mole_admin.cli.main import mole

ROOT = Path(__file__).parents[2]


def test_the_page_of_commands_has_each_command_with_its_options():
    page = (ROOT / "docs/commands.md").read_text()
    filters = re.search(r"`FILTERS` stands for (.*)", page)[1]
    rows = [line.replace("FILTERS", filters) for line in page.splitlines() if line.startswith("| `mole")]
    for name, command in mole.commands.items():
        described = " ".join(row for row in rows if re.search(rf"`mole {name}\b", row))
        options = {
            each.opts[0] for each in command.params if isinstance(each, click.Option) and not each.hidden
        }
        assert described and options <= set(re.findall(r"--[a-z-]+", described)), name


def test_the_manual_names_each_setting():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    settings = {f"MOLE_{setting.name.upper()}" for setting in fields(Settings)} | set(LOG_SETTINGS)
    assert settings - set(re.findall(r"MOLE_[A-Z_]+", manual)) == set()


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("sources.md", [*source_reader._KEYS]),
        ("alerts.md", [*alert_reader._KEYS]),
        ("documents.md", Document.__struct_fields__),
    ],
)
def test_each_key_and_field_has_a_row_in_its_table(page, names):
    rows = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    assert set(names) - set(re.findall(r"\w+", " ".join(rows))) == set()
