"""`mole demo`."""

import re

from mole_admin.run.demo_site import demo_sources

DIFF = "costs £[-4.50-]{+5.20+}. Bicycles"


def test_it_shows_a_list_a_pdf_a_diff_and_an_alert_and_leaves_nothing(embedded):
    (scratch := embedded.folder / "scratch").mkdir()
    shown = embedded("demo", MOLE_DATABASE_URL="not even a URL", TMPDIR=str(scratch))
    start, rows, search, news, pdf, diff, alert = shown.stdout.split("\n== ")
    assert "14 new documents." in start and "1 new document, 1 updated." in news
    assert re.search("2024-03-02 +Mill Lane closed on Sunday +Engineers will inspect", rows)
    assert "Harbour bridge reopens" in search and "河湾大桥今日通车" in search
    assert "/tender.pdf" in pdf and "bids for dredging the inner harbour" in pdf
    assert DIFF in diff
    assert "new: Tender for harbour works" in alert and "changed: Ferry fares" in alert and DIFF in alert
    assert len(shown.stdout.splitlines()) <= 50 and not shown.stderr
    assert not (embedded.folder / "home").exists() and not list(scratch.iterdir())


def test_its_list_has_no_rules():
    assert "pages" not in next(each for each in demo_sources("http://a.test") if each["name"] == "council")
