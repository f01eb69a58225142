import struct

import pytest

from tests.support.browsing import chromium
from tests.support.pages import story_site
from tests.support.scripted import ROWS, serve_items


def picture_size(path):
    content = path.read_bytes()
    assert content.startswith(b"\x89PNG")
    return struct.unpack(">II", content[16:24])


@pytest.mark.parametrize(("actions", "code"), [([], 0), ([{"script": "missing()"}], 1)])
def test_a_screenshot_shows_the_whole_page_even_after_a_failed_action(embedded, origin, actions, code):
    chromium()
    serve_items(origin, 3)
    kind = ROWS | {"fetch": "browser", "actions": actions}
    embedded.apply({"name": "s", "url": f"{origin.url}/list", "pages": {"list": kind}})
    result = embedded("try", "s", "--screenshot", "seen.png", code=code)
    assert "step 1" in result.stderr if code else "Item 2 港" in result.stdout
    width, height = picture_size(embedded.folder / "seen.png")
    assert width == 1280 and 1200 < height < 1300


def test_a_screenshot_needs_a_browser_and_a_folder(embedded, origin):
    embedded.apply({"name": "s", "url": origin.url})
    assert '"fetch: browser"' in embedded("try", "s", "--screenshot", "a.png", code=2).stderr
    assert "no folder" in embedded("try", origin.url, "--screenshot", "no/a.png", code=2).stderr
    assert origin.paths() == []


def test_a_fetcher_refuses_a_backend_that_it_cannot_serve(embedded):
    unused = {"MOLE_BROKER_URL": "amqp://127.0.0.1:1", "MOLE_CHROMIUM": "no-chromium"}
    assert '"browser"' in embedded("fetcher", "--backend", "http,browsr", code=2, **unused).stderr
    assert "Install Chromium" in embedded("fetcher", "--backend", "browser", code=1, **unused).stderr


def test_without_pyppeteer_or_any_program_the_rest_works(embedded, origin, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pyppeteer'] = None")
    embedded.environment |= {"PYTHONPATH": str(tmp_path), "PATH": str(tmp_path)}
    app = {"posts": {"fetch": "app", "capture": "/posts", "each": "posts", "fields": {"id": "id"}}}
    embedded.apply(
        {"name": "plain", "url": story_site(origin, 3)},
        {"name": "scripted", "url": f"{origin.url}/page", "fetch": "browser"},
        {"name": "phone", "url": f"{origin.url}/api", "pages": app},
    )
    for message in embedded("run", "--once").stderr, embedded("status").stdout:
        advice = "apt install chromium", "pip install 'mole-crawler[browser]'", "apt install mitmproxy"
        assert all(each in " ".join(message.split()) for each in advice)
    assert len(embedded.documents()) == 3
