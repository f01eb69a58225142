"""An alert: what to watch for, and whom to tell."""

from typing import Literal

import msgspec

When = Literal["new", "changed", "problem"]


class Digest(msgspec.Struct, frozen=True, omit_defaults=True):
    """It has either `at` or `every`."""

    at: str | None = None  # as HH:MM, each day
    timezone: str = "UTC"
    every: str | None = None  # a duration


class Alert(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    query: str = ""
    sources: tuple[str, ...] = ()  # all, if none
    where: tuple[str, ...] = ()
    when: tuple[When, ...] = ("new",)
    # These two hold placeholders, and never a credential. No two destinations of an alert are equal.
    to: tuple[str, ...] = ()
    secret: str | None = None
    digest: Digest | None = None
    # What was written in place of Mole's own placeholders, by their names. It is stored, and never shown.
    credentials: dict[str, str] = {}
