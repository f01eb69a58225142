"""A task and its result, as JSON. Every field here is public."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from mole.errors import BadInput


class Task(Struct, frozen=True):
    lease: str
    url: str
    method: str
    headers: dict[str, str]
    body_base64: bytes | None
    secrets: dict[str, str]
    timeout: float  # not a time of day, since the worker's clock may be off
    max_body: int


class Result(Struct, frozen=True, forbid_unknown_fields=True):
    lease: str
    status: Annotated[int, Meta(ge=200, le=999)] | None = None
    headers: dict[str, str | list[str]] | None = None
    body: str | None = None
    body_base64: bytes | None = None
    error: Annotated[str, Meta(min_length=1)] | None = None
    timed_out: bool = False

    def __post_init__(self) -> None:
        if (self.status is None) == (self.error is None):
            raise ValueError('It needs either "status" or "error"')
        if self.body is not None and self.body_base64 is not None:
            raise ValueError('It has both "body" and "body_base64"')
        if self.timed_out and self.error is None:
            raise ValueError('"timed_out" needs "error"')


_RESULTS: msgspec.json.Decoder[Result | list[Result]] = msgspec.json.Decoder(Result | list[Result])


def read_results(data: bytes | bytearray) -> list[Result]:
    try:
        given = _RESULTS.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        cause = "It is not UTF-8" if isinstance(error, UnicodeDecodeError) else str(error)[:300]
        raise BadInput(
            f"the body must be a result or a list of results, in JSON. {cause}. None was accepted."
        ) from None
    return given if isinstance(given, list) else [given]
