"""What the pages that show documents share."""

from typing import Any

from mole.index.highlighting import snippet
from mole_admin.console.documents import values
from mole_admin.console.page import Page


class ReaderPage(Page):
    readable = ("GET",)
    assets = "documents.css", "documents.js"

    def get_template_namespace(self) -> dict[str, Any]:
        helpers = {name: getattr(values, name) for name in values.__all__}
        return super().get_template_namespace() | helpers | {"snippet": snippet}
