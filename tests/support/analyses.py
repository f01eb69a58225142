"""Analyses for a child process to run."""

import re

from mole.errors import PageError
from mole.messages import Body
from mole_processor.workers.protocol import Analysis, Limits


class FindAll(Analysis[list[Body]], frozen=True):
    regex: str
    pages: tuple[Body, ...]

    def run(self, limits: Limits) -> list[Body]:
        if not self.pages:
            raise PageError("there is no page")
        return [page for page in self.pages if re.search(self.regex, page.content.decode())]
