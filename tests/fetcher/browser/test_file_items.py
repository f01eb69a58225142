from tests.support.browsing import chromium
from tests.support.files import docx, pdf
from tests.support.origin import Reply
from tests.support.pages import entry, rss


def test_an_item_that_is_a_file_is_read_whatever_its_content_type(embedded, origin):
    chromium()
    responses = {
        "/feed": (rss(*(entry(name, f"/{name}") for name in "abc")), "application/rss+xml"),
        "/a": (pdf("Soup is served."), "application/pdf"),
        "/b": (pdf("Lamps are lit."), "text/html"),
        "/c": (docx("Roofs are kept."), "application/octet-stream"),
    }
    for path, (body, content_type) in responses.items():
        origin.pages[path] = Reply(body, headers={"Content-Type": content_type})
    embedded.apply({"name": "s", "url": f"{origin.url}/feed", "fetch": "browser", "rate": 100})
    embedded("run", "--once")
    texts = {each["title"]: each["text"] for each in embedded.documents()}
    assert texts == {"a": "Soup is served.", "b": "Lamps are lit.", "c": "Roofs are kept."}
