"""The OpenAPI document, made from the routes' own descriptions."""

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

import msgspec

from mole import __version__
from mole_admin.console.api.operation import Operation, operation_of
from mole_admin.console.api.parameters import OWN_PARAMETERS, PARAMETERS, Schema
from mole_admin.web.base_handler import BaseHandler
from mole_fetcher.external.formats import Result

NAME = "([^/]+)"
_METHODS = "get", "post", "put", "delete"
_REFERENCE = "#/components/schemas/{name}"
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_SOURCE, _ALERT, _RESULT = ({"$ref": _REFERENCE.format(name=name)} for name in ("Source", "Alert", "Result"))
_WRITTEN: dict[str, Schema] = {
    "Source": {
        "type": "object",
        "description": "A source file. These are its usual keys: the manual's page Sources has them all.",
        "properties": {
            **{key: PARAMETERS[key][0] for key in ("name", "url", "every", "rate", "fetch", "read_as")},
            **{"enabled": {"type": "boolean"}, "tags": _TEXTS, "pages": {"type": "object"}},
        },
    },
    "Alert": {
        "type": "object",
        "properties": {
            **dict.fromkeys(("name", "query", "secret"), _TEXT),
            **dict.fromkeys(("sources", "where", "to"), _TEXTS),
            "when": {"type": "array", "items": {"enum": ["new", "changed", "problem"]}},
            "digest": {"type": "object", "properties": dict.fromkeys(("at", "timezone", "every"), _TEXT)},
        },
    },
    "Error": {"type": "object", "properties": {"error": _TEXT}, "required": ["error"]},
}


def _lists(**items: Schema) -> Schema:
    lists = {key: {"type": "array", "items": each} for key, each in items.items()}
    return {"type": "object", "properties": lists}


def _json_or_yaml(*forms: Schema) -> dict[str, Schema]:
    schema = {"anyOf": forms} if forms[1:] else forms[0]
    return {"application/json": schema, "application/yaml": schema}


# The schema for each media type.
BODIES: dict[str, dict[str, Schema]] = {
    "source": _json_or_yaml(_SOURCE),
    "sources": _json_or_yaml(_SOURCE, _lists(sources=_SOURCE)),
    "alert": _json_or_yaml(_ALERT),
    "alerts": _json_or_yaml(_ALERT, _lists(alerts=_ALERT)),
    "file": _json_or_yaml(_SOURCE, _lists(sources=_SOURCE, alerts=_ALERT)) | {"text/plain": _TEXT},
    "urls": {"application/json": {"anyOf": [_TEXTS, _lists(urls=_TEXT)]}, "text/plain": _TEXT},
    "page": {"application/octet-stream": _TEXT | {"format": "binary"}},
    "results": {"application/json": {"anyOf": [_RESULT, {"type": "array", "items": _RESULT}]}},
}


def openapi_document(routes: Iterable[tuple[str, type[BaseHandler]]]) -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    schemas = dict(_WRITTEN)
    _answer_schema(Result, schemas)
    for pattern, handler in routes:
        path = pattern.replace(NAME, "{name}").replace("\\", "")
        for method in _METHODS:
            if operation := operation_of(handler, method):
                described = _describe(path, method, operation, schemas)
                described["x-read-token"] = method.upper() in handler.readable
                paths.setdefault(path, {})[method] = described
    about = (
        "x-command names the command that does the same. x-read-token says whether MOLE_READ_TOKEN is enough."
        " x-connects marks what sends requests to a site or a destination before it answers."
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Mole", "version": __version__, "description": about},
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas,
        },
    }


def _describe(path: str, method: str, operation: Operation, schemas: dict[str, Schema]) -> dict[str, Any]:
    known = PARAMETERS | OWN_PARAMETERS.get((path.rpartition("/")[2], method), {})
    parameters = [{"name": "name", "in": "path", "required": True, "schema": _TEXT}] * ("{name}" in path)
    parameters += [
        {"name": name, "in": "query", "required": f"{name}!" in operation.parameters}
        | {"schema": known[name][0], "description": known[name][1]}
        for name in operation.names
    ]
    content: dict[str, Any] = {each: {} for each in operation.other_types}
    if operation.answer:
        content["application/json"] = {"schema": _answer_schema(operation.answer, schemas)}
    error = {"application/json": {"schema": {"$ref": _REFERENCE.format(name="Error")}}}
    responses = {
        str(each): {"description": HTTPStatus(each).phrase, "content": content} for each in operation.statuses
    }
    described: dict[str, Any] = {
        "operationId": "_".join([method, *path.replace("{name}", "one").replace(".", "/").split("/")[2:]]),
        "summary": operation.summary,
        "parameters": parameters,
        "responses": responses | {"default": {"description": "An error", "content": error}},
        "x-connects": operation.connects,
    }
    if operation.body:
        forms = BODIES[operation.body.removesuffix("?")]
        described["requestBody"] = {
            "required": not operation.body.endswith("?"),
            "content": {media_type: {"schema": schema} for media_type, schema in forms.items()},
        }
    return described | ({"x-command": f"mole {operation.command}"} if operation.command else {})


def _answer_schema(answer: Any, schemas: dict[str, Schema]) -> Schema:
    if isinstance(answer, Mapping):
        properties = {key: _answer_schema(each, schemas) for key, each in answer.items()}
        return {"type": "object", "properties": properties}
    if isinstance(answer, list):
        return {"type": "array", "items": _answer_schema(answer[0], schemas)}
    if isinstance(answer, str):
        return {"$ref": _REFERENCE.format(name=answer)}
    [schema], components = msgspec.json.schema_components([answer], ref_template=_REFERENCE)
    schemas |= components
    return schema
