"""A step in a browser or an app. The struct mirrors the source format."""

import json
from typing import Any

from msgspec import Struct, field

from mole.errors import PageError


class Action(Struct, frozen=True, omit_defaults=True):
    """Exactly one verb is set. The options come after the verbs."""

    wait: str | None = None
    click: str | None = None
    scroll: int | None = None
    fill: str | None = None
    press: str | None = None
    script: str | None = None
    launch: str | None = None
    open: str | None = None
    tap: str | tuple[int, ...] | None = None  # a label, or a point
    swipe: str | int | tuple[int, ...] | None = None  # a direction, so many upwards, or two points
    pause: str | None = None
    times: int | None = None
    text: str | None = field(default=None, name="with")

    @property
    def verb(self) -> str:
        return next(verb for verb in self.__struct_fields__ if getattr(self, verb) is not None)

    @property
    def needs_a_device(self) -> bool:
        """Of an app's actions. A kind with none of these only listens."""
        return self.pause is None

    @property
    def template(self) -> str | None:
        return self.text or self.open

    def name(self, number: int) -> str:
        """As messages call it. It leaves out what is typed."""
        target: Any = getattr(self, self.verb)
        if isinstance(target, str):
            target = " ".join(target.split())
            is_cut = self.verb == "script" and len(target) > 40
            target = f'"{target[:40]}..."' if is_cut else f'"{target[:200]}"'
        else:
            target = json.dumps(target)
        return f"step {number} ({self.verb}: {target})"


class ActionFailed(PageError):
    """A slow moment can cause it, so it gets a second try."""

    def __init__(self, step: str, problem: str) -> None:
        super().__init__(f"{step} failed: {problem}", retry=True)
