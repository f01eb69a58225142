"""The first release stored the credentials of a source's URL in its tasks and documents."""

import json
from pathlib import Path

from tests.upgrade import dumps, website

FOLDER = min((Path(__file__).parent / "releases").iterdir())


def test_they_are_gone_before_any_run_and_cursors_give_the_documents_again(mole, size):
    dumps.restore(mole, FOLDER / size)
    old = (FOLDER / size / "export.jsonl").read_text().splitlines()
    leaked = {json.loads(line)["id"] for line in old if website.PASSWORD in line or website.KEY in line}
    exported = mole("export").stdout
    assert leaked and leaked < {json.loads(line)["id"] for line in exported.splitlines()}
    own_url = f"{website.URL}/members.xml?key={website.KEY}"
    shown = exported + mole("status", "--json").stdout + mole("why", own_url).stdout
    assert website.PASSWORD not in shown and website.KEY not in shown
    assert mole.lines("search", "--json", website.PASSWORD) == []
    cursor = json.loads((FOLDER / size / "answers.json").read_text())["cursors"]["all"]
    (mole.folder / "cursor").write_text(cursor["file"])
    assert leaked <= {each["id"] for each in mole.documents("--cursor", "cursor")}
