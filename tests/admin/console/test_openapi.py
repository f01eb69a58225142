"""The OpenAPI document is held to the routes, the commands, the manual and the real answers."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

import click
import pytest
import requests
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from mole_admin.cli.main import mole as commands
from mole_admin.console.api.openapi import openapi_document
from mole_admin.console.api.routes import TASKS
from mole_admin.console.app import ROUTES
from tests.support.console import Client
from tests.support.pages import story_site

API = [(pattern, handler) for pattern, handler in (*ROUTES, TASKS) if pattern.startswith("/api/")]
DOCUMENT = openapi_document(API)
EXAMPLES = int(os.environ.get("API_EXAMPLES", 12))  # for each operation
OPERATIONS = {
    (method.upper(), path): each for path, own in DOCUMENT["paths"].items() for method, each in own.items()
}
# They start a process, set up another server, or need a Mole in which nothing runs.
ONLY_COMMANDS = {
    "demo",
    "run",
    "console",
    "scheduler",
    "fetcher",
    "processor",
    "notifier",
    "previewer",
    "mcp",
    "kibana",
    "restore",
}
# They name files on the caller's machine. The body stands for `file`, and /api/documents for a cursor.
ONLY_OPTIONS = {"submit": {"file", "skip"}, "export": {"cursor", "follow"}}


def each_command(group=commands, prefix=""):
    for name, command in group.commands.items():
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from each_command(command, f"{name} ")


def test_the_served_document_has_each_method_of_each_route(client):
    served = client.json("/api/openapi.json")
    schemathesis.openapi.from_dict(served).validate()
    assert {(method.upper(), path) for path, own in served["paths"].items() for method in own} == {
        (method, pattern.replace("([^/]+)", "{name}"))
        for pattern, handler in API
        for method in handler.SUPPORTED_METHODS
        if getattr(handler, method.lower()).__name__ != "_unimplemented_method"
    }
    assert len({each["operationId"] for each in OPERATIONS.values()}) == len(OPERATIONS)


def test_each_command_has_a_route_with_a_parameter_for_each_option():
    for name, command in each_command():
        operations = [each for each in OPERATIONS.values() if each.get("x-command") == f"mole {name}"]
        assert bool(operations) == (name not in ONLY_COMMANDS), name
        options = {
            each.opts[0][2:].replace("-", "_")
            for each in command.params
            if isinstance(each, click.Option) and not each.hidden
        }
        for operation in operations:
            assert options - {each["name"] for each in operation["parameters"]} == ONLY_OPTIONS.get(
                name, set()
            ), name


def test_the_manual_names_each_route():
    manual = (Path(__file__).parents[3] / "docs/api.md").read_text()
    named = {
        (method, path.replace("NAME", "{name}"))
        for method, path in re.findall(r"`([A-Z]+) (/api/[\w/.]+)", manual)
    }
    assert named == set(OPERATIONS)


# It lets the console reach only the test's own servers. It cannot see libcurl, which `pinned` takes care of.
GUARD = """
import runpy, sys
def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        is_allowed = arguments[1][0] == "127.0.0.1" and arguments[1][1] in {ports}
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        is_allowed = arguments[0] == "127.0.0.1"
    else:
        return
    if not is_allowed:
        print("Traceback: refused", event, arguments, flush=True)
        raise PermissionError(event)
sys.addaudithook(guard)
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def pinned(case, origin, data):
    """What connects gets no generated address: only the origin's, or the name of what is stored with it."""
    urls = st.sampled_from([f"{origin.url}/feed", f"{origin.url}/missing"])
    case.query = {
        name: each for name, each in (case.query or {}).items() if name in ("page", "read_as", "name")
    }
    case.body = case.media_type = None
    if case.operation.path.endswith("/test"):
        case.path_parameters = {"name": "news"}
    else:
        case.query["target"] = data.draw(urls | st.just("news"))


@pytest.mark.slow
def test_generated_requests_get_no_server_error_and_answers_as_described(mole, origin):
    mole.apply({"name": "news", "url": story_site(origin, 3)})
    mole.in_process("apply", "-", stdin=f"alerts: [{{name: news, to: ['{origin.url}/hook']}}]")
    mole("run", "--once")
    known = {"name": "news", "source": ["news"], "id": mole.documents()[0]["id"]}
    # No scheduler or notifier runs from here on, so what is saved is never fetched or sent to.
    servers = [origin.url, *(mole.environment.get(f"MOLE_{each}_URL", "") for each in ("INDEX", "BROKER"))]
    mole.launcher = [sys.executable, "-c", GUARD.format(ports=[urlsplit(each).port for each in servers])]
    client = Client.of(mole.start("console"))
    schema = schemathesis.openapi.from_dict(client.json("/api/openapi.json"))
    checks = [schemathesis.checks.not_a_server_error, content_type_conformance, response_schema_conformance]
    answered = set()

    def try_out(method, path, session):
        operation, connects = schema[path][method], OPERATIONS[method, path]["x-connects"]
        cases = st.one_of(
            [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
        )

        @settings(max_examples=4 if connects else EXAMPLES)
        @given(case=cases, data=st.data())
        def send(case, data):
            if connects:
                pinned(case, origin, data)
            elif data.draw(st.booleans()):  # or nearly all would end at a 404
                case.path_parameters = {name: known[name] for name in case.path_parameters or {}}
                case.query = {name: known.get(name, each) for name, each in (case.query or {}).items()}
            if path == "/api/tasks":
                case.query = (case.query or {}) | ({"wait": 0} if method == "GET" else {})
            if case.call_and_validate(client.url, session=session, checks=checks).status_code < 300:
                answered.add((method, path))

        send()

    with requests.Session() as session:
        session.trust_env = False  # no proxy
        # Those that connect come first, while all that is stored points at the origin. Deleting comes last.
        order = "GET", "POST", "PUT", "DELETE"
        for key in sorted(
            OPERATIONS, key=lambda key: (not OPERATIONS[key]["x-connects"], order.index(key[0]))
        ):
            try_out(*key, session)
    assert {("POST", "/api/try"), ("POST", "/api/alerts/{name}/test")} <= answered
    assert len(answered) > len(OPERATIONS) / 2, set(OPERATIONS) - answered
