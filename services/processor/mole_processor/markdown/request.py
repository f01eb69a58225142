"""Asking a child process for a text with its structure."""

from typing import Literal

from mole.messages import Body
from mole_processor.workers.protocol import Analysis, Limits


class AddStructure(Analysis[str | None], frozen=True):
    text: str
    url: str | None
    title: str | None  # these two tell it from another row with the same text
    bodies: tuple[Body, ...]  # none: those of the last request. If the child has lost them, it answers None
    form: Literal["markdown", "html"]

    def run(self, limits: Limits) -> str | None:
        from mole_processor.markdown.responses import indexes_for
        from mole_processor.markdown.writing import to_markdown, write_html

        indexes = indexes_for(self.text, self.url, self.title, self.bodies, limits.max_body)
        if indexes is None:
            return None
        html = write_html(self.text, indexes, self.title)
        return html if self.form == "html" else to_markdown(html)
