import socket
import tempfile
import threading
from pathlib import Path

import pytest

from tests.support.browsing import chromium
from tests.support.command import wait_until
from tests.support.scripted import ROWS, page, serve_items, serve_login, sign_in


@pytest.fixture
def path(embedded):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        embedded.environment |= {"MOLE_PREVIEWER": f"{folder}/socket", "MOLE_CHROMIUM": "no-chromium"}
        yield Path(folder, "socket")


def test_a_trial_with_no_browser_of_its_own_signs_in_and_takes_a_screenshot(embedded, origin, path):
    previewer = embedded.start("previewer", path, MOLE_CHROMIUM=chromium(), MOLE_SECRET_WORD="s3cret word")
    serve_items(origin, 3)
    sessions = serve_login(origin, "s3cret word", {"/list": origin.pages["/list"]})
    pages = {"login": {"actions": [*sign_in("${MOLE_SECRET_WORD}"), {"wait": "li"}]}, "list": ROWS}
    embedded.apply({"name": "s", "url": f"{origin.url}/login", "fetch": "browser", "pages": pages})
    wait_until(path.exists)
    tried = embedded("try", "s", "--page", "list", "--url", f"{origin.url}/list", "--screenshot", "seen.png")
    assert "Item 2 港" in tried.stdout and len(sessions) == 1
    assert (embedded.folder / "seen.png").read_bytes().startswith(b"\x89PNG")
    previewer.stop()


def test_a_previewer_that_is_away_or_has_no_browser_is_named(embedded, origin, path):
    origin.pages["/"] = page()
    trial = "try", origin.url, "--fetch", "browser"
    assert f"cannot reach the previewer at {path}" in embedded(*trial, code=1).stderr
    embedded.start("previewer", path)
    wait_until(path.exists)
    assert "Install Chromium" in embedded(*trial, code=1).stderr
    assert "cannot listen on" in embedded("previewer", path.parent / "no/socket", code=1).stderr


@pytest.mark.parametrize("answer", [b"", b"\0\0\0\2no", b"\xff\xff\xff\xff"])
def test_an_answer_that_is_missing_malformed_or_huge_is_an_error(embedded, origin, path, answer):
    def serve():
        with server.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(answer)

    with socket.create_server(str(path), family=socket.AF_UNIX) as server:
        threading.Thread(target=serve, daemon=True).start()
        assert "gave no answer" in embedded("try", origin.url, "--fetch", "browser", code=1).stderr
