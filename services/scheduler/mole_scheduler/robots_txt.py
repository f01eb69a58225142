"""One robots.txt."""

from protego import Protego

from mole.spec.model import Source
from mole.urls import origin_of


class RobotsTxt:
    def __init__(self, text: str) -> None:
        self._parser = Protego.parse(text) if text.strip() else None

    def allows(self, url: str, source: Source, user_agent: str) -> bool:
        own = (value for name, value in source.headers.items() if name.lower() == "user-agent")
        return self._parser is None or self._parser.can_fetch(url, next(own, user_agent))


def refusal(url: str) -> str:
    return f'{origin_of(url).url}/robots.txt forbids it ("robots: false" in the source overrides that)'
