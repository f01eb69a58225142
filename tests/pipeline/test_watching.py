"""A watched page, through the real commands."""

import json


def test_a_watched_page_is_one_document_that_follows_its_price(mole, origin):
    url, documents = f"{origin.url}/laptop", []
    mole("add", url, "--read-as", "page", "--rate", "100")
    for minutes, price in enumerate((1299, 1299, 1499, 1299), 2):
        origin.pages["/laptop"] = f"<h1>Laptop</h1><p>{price}</p><p>Checked {minutes} minutes ago</p>"
        mole("run", "--once")
        [document] = mole.documents()
        documents.append(document | {"fetched_at": None})
    assert documents[0] == documents[1]
    assert [each["text"].split()[1] for each in documents] == ["1299", "1299", "1499", "1299"]
    assert [each["version"] for each in documents] == [1, 1, 2, 3]


def test_try_and_extract_take_read_as(embedded, origin, tmp_path):
    origin.pages["/jobs"] = markup = "<h1>Jobs</h1><ul><li><a href=/1>Cook</a><li><a href=/2>Baker</a></ul>"
    (saved := tmp_path / "jobs.html").write_text(markup)
    url = f"{origin.url}/jobs"
    assert "      Cook\n      Baker\n" in embedded("try", url, "--read-as", "page").stdout
    extracted = embedded("extract", str(saved), "--url", url, "--read-as", "page").stdout
    assert json.loads(extracted)["text"] == "Jobs\n\nCook\nBaker"
