"""The base of the routes under `/api`."""

from pathlib import Path

import msgspec
from tornado.web import HTTPError

from mole.errors import BadInput, did_you_mean
from mole.spec.files import decode_file
from mole_admin.console.api.operation import operation_of
from mole_admin.console.handler import ConsoleHandler
from mole_admin.web import base_handler

MOST_IN_A_PAGE = 1000


class Api(ConsoleHandler):
    def initialize(self) -> None:
        # Taken away, or Tornado would parse as a form the JSON that `curl -d` sends.
        content_type = self.request.headers.pop("Content-Type", "")
        self.body_path = Path("body.yaml" if "yaml" in content_type else "body.json")

    def prepare(self) -> None:
        super().prepare()
        if not (operation := operation_of(type(self), self.request.method or "")):
            raise HTTPError(405)
        arguments: dict[str, list[bytes]] = {}
        for name, values in self.request.query_arguments.items():
            known = name.replace("-", "_")  # it may be spelled as the command's option is
            # A typo would otherwise widen a search, or leave out a purge, with no word.
            if known not in (names := operation.names):
                hint = did_you_mean(name, names) or f" It takes: {', '.join(names) or 'none'}."
                raise BadInput(f'unknown parameter "{name[:40]}".{hint}')
            arguments.setdefault(known, []).extend(values)
        self.request.query_arguments = arguments
        for name in operation.names:
            if f"{name}!" in operation.parameters and not self.query_value(name):
                raise BadInput(f'"{name}" is missing.')

    def write_problem(self, message: str) -> None:
        self.write_json({"error": message})

    def write_json(self, data: object, following: str | None = None) -> None:
        if following:
            assert isinstance(data, dict)
            data["next"] = following
        self.set_header("Content-Type", "application/json")
        self.finish(msgspec.json.encode(data) + b"\n")

    def query_limit(self, default: int) -> int:
        return self.query_number("limit", default, 1, MOST_IN_A_PAGE)

    def query_options(self, *names: str) -> dict[str, str]:
        """Those that are given."""
        return {name: value for name in names if (value := self.query_value(name))}

    def text(self) -> str:
        if not (text := decode_file(self.request.body, Path("body"), [])).strip():
            raise BadInput("the body is empty.")
        return text


class TooLarge(base_handler.TooLarge, Api):
    pass


class Unknown(base_handler.Unknown, Api):
    pass
