import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.confinement import missing

_QUIET = "--disable-background-networking", "--disable-component-update", "--no-first-run"


@pytest.fixture
def page():
    """Name it after `mole`: it keeps an event loop running, beside which no other fixture can end."""
    if not (program := os.environ.get("MOLE_CHROMIUM") or shutil.which("chromium")):
        missing("Chromium, on the PATH or in MOLE_CHROMIUM")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 760})
        faults, hosts = [], set()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        yield page
        browser.close()
    assert not faults and len(hosts) == 1


@pytest.fixture
def look(request):
    """Checks the page at a phone's width, and saves it if --screenshots is given."""
    folder = request.config.getoption("--screenshots")

    def look(page, name):
        for width in 340, 1200:
            page.set_viewport_size({"width": width, "height": 760})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
            for scheme in ("dark", "light") if folder else ():
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=folder / f"{name}-{width}-{scheme}.png", full_page=True)
        unnamed = """[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
            .filter(each => !each.labels.length && !each.ariaLabel).map(each => each.name)"""
        assert not page.evaluate(unnamed)

    return look
