"""The base of every route that shows a crawled page.

There are three guards, each enough alone: the markup is written anew with no URL or script, the policy lets
nothing load, and the sandbox gives the page an origin of its own, in a frame or not.
"""

from pathlib import Path

from mole.errors import PageError
from mole_admin.console.handler import ConsoleHandler
from mole_admin.console.markup import sentence
from mole_admin.console.page import hash_source
from mole_processor.viewing.request import ViewPage
from mole_processor.workers.analysis import analyze

_STYLE = Path(__file__).with_name("view.css").read_text(encoding="utf-8")
_SCRIPT = Path(__file__).with_name("pointer.js").read_text(encoding="utf-8")


class PageView(ConsoleHandler):
    """A subclass's `get` calls `show`. A page puts it in an `<iframe class="view" sandbox>`."""

    is_for_picking = False  # then pointer.js runs in it, and the frame needs `sandbox="allow-scripts"`

    def set_default_headers(self) -> None:
        super().set_default_headers()
        scripts = f" allow-scripts; script-src {hash_source(_SCRIPT)}" if self.is_for_picking else ""
        self.set_header("Content-Type", "text/html; charset=utf-8")
        self.set_header(
            "Content-Security-Policy",
            f"sandbox{scripts}; default-src 'none'; style-src {hash_source(_STYLE)}; form-action 'none';"
            " base-uri 'none'; frame-ancestors 'self'",
        )

    async def show(self, view: ViewPage) -> None:
        try:
            markup = await analyze(view, self.storage.settings)
        except PageError as error:
            self.write_problem(f"It cannot be shown, since {error}.")
        else:
            self.render(
                "view.html", style=_STYLE, markup=markup, script=_SCRIPT if self.is_for_picking else ""
            )

    def write_problem(self, message: str) -> None:
        self.render("view.html", style=_STYLE, markup=None, script="", problem=sentence(message))
