"""What a route's method takes and answers. The OpenAPI document is made from this."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

Method = TypeVar("Method", bound=Callable[..., Any])


class Operation(NamedTuple):
    summary: str
    parameters: tuple[str, ...]  # of its query. A final "!" marks one that is required
    command: str | None  # that does the same
    body: str | None  # a key of `openapi.BODIES`. A final "?" marks it as optional
    answer: Any  # its JSON: a type, the name of a schema, or a dict or a list of one of these
    other_types: tuple[str, ...]
    statuses: tuple[int, ...]
    connects: bool  # to a site or a destination, before it answers

    @property
    def names(self) -> list[str]:
        return [each.removesuffix("!") for each in self.parameters]


def operation(
    summary: str,
    parameters: str = "",
    *,
    command: str | None = None,
    body: str | None = None,
    answer: object = None,
    other_types: tuple[str, ...] = (),
    statuses: tuple[int, ...] = (200,),
    connects: bool = False,
) -> Callable[[Method], Method]:
    def describe(method: Method) -> Method:
        vars(method)["operation"] = Operation(
            summary, tuple(parameters.split()), command, body, answer, other_types, statuses, connects
        )
        return method

    return describe


def operation_of(handler: type, method: str) -> Operation | None:
    return getattr(getattr(handler, method.lower(), None), "operation", None)
