"""Importing Mole's data view, saved search and dashboard into Kibana."""

import socket
from contextlib import suppress
from functools import partial
from http.client import InvalidURL
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec
import urllib3
from urllib3.exceptions import HTTPError, LocationValueError, SSLError

from mole.certificates import ca_file
from mole.errors import BadInput, MoleError, Outage, first_line
from mole.runtime.concurrency import in_own_thread
from mole.runtime.outage_retry import OutageRetry
from mole.settings import parse_server_url
from mole.urls import basic_authorization, without_credentials

_TIMEOUT = 60
_STARTING = (502, 503, 504)  # Kibana's own 503, or a proxy that cannot reach it yet
_ADVICE = {
    401: "The URL must hold a valid user and password: https://USER:PASSWORD@HOST:PORT.",
    403: "The user must be allowed to manage saved objects in that space.",
    404: "Check the base path and the space in the URL.",
}


class _Object(msgspec.Struct, rename="camel"):
    type: str
    id: str
    destination_id: str | None = None  # Kibana makes up an id if another space has this one
    error: dict[str, Any] = {}


class _Result(msgspec.Struct, rename="camel"):
    success: bool
    success_results: list[_Object] = []
    errors: list[_Object] = []


def saved_objects(namespace: str) -> str:
    # A link to deploy/kibana.ndjson, of which a wheel holds a copy. Each id and title there has the alias.
    text = files("mole_admin").joinpath("kibana.ndjson").read_text(encoding="utf-8")
    return text.replace("mole-documents", f"{namespace}-documents")


class Kibana:
    def __init__(self, url: str) -> None:
        self._parts = urlsplit(parse_server_url(url, ("http", "https")))
        if url.count("@") > self._parts.netloc.count("@"):
            raise BadInput('write "/", "?" and "#" in the password as %2F, %3F and %23.')
        self._headers = {"kbn-xsrf": "true"}
        if authorization := basic_authorization(url):
            self._headers["Authorization"] = authorization
        # An address from the browser goes on past the base path and the space.
        self._path = quote(f"{self._parts.path}/".partition("/app/")[0].rstrip("/"), safe="/%")
        self._url = without_credentials(f"{self._parts.scheme}://{self._parts.netloc}{self._path}")

    async def import_objects(self, namespace: str, wait: float) -> str:
        """Replaces those of an earlier import, and gives the dashboard's address."""
        upload = partial(self._upload, saved_objects(namespace))
        result = await OutageRetry(wait).call(partial(in_own_thread, upload))
        dashboard = next((each for each in result.success_results if each.type == "dashboard"), None)
        if not (result.success and dashboard):
            reasons = "; ".join(map(_describe, result.errors)) or "it gave no reason"
            raise MoleError(f"Kibana at {self._url} did not import everything: {reasons}.")
        return f"{self._url}/app/dashboards#/view/{dashboard.destination_id or dashboard.id}"

    def _upload(self, objects: str) -> _Result:
        status, answer = self._post(objects)
        if status == 200:
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(answer, type=_Result)
        if status < 400:
            raise MoleError(
                f"{self._url} answered HTTP {status}, but not as Kibana's API does. Check the URL."
            )
        problem = f"Kibana at {self._url} answered HTTP {status}{_message(answer)}."
        if status in _STARTING:
            raise Outage(problem)
        raise MoleError(f"{problem} {_ADVICE.get(status, '')}".rstrip())

    def _post(self, objects: str) -> tuple[int, bytes]:
        tls = {"ca_certs": ca_file()} if self._parts.scheme == "https" else {}
        try:
            # A pool for one host uses no proxy, and with no retries it follows no redirect.
            with urllib3.connection_from_url(self._url, timeout=_TIMEOUT, retries=False, **tls) as pool:
                # Kibana wants the field's name and the file's extension exactly so.
                response = pool.request(
                    "POST",
                    f"{self._path}/api/saved_objects/_import?overwrite=true",
                    fields={"file": ("mole.ndjson", objects, "application/ndjson")},
                    headers=self._headers,
                )
        except HTTPError as error:
            cause = error.__context__ or error
            if isinstance(error, LocationValueError) or isinstance(cause, InvalidURL):
                raise BadInput(f'"{self._parts.hostname}" is not the name of a host.') from None
            kind = MoleError if isinstance(error, SSLError) or isinstance(cause, socket.gaierror) else Outage
            reason = getattr(cause, "strerror", None) or first_line(cause)
            raise kind(f"cannot reach Kibana at {self._url}: {reason}") from None
        return response.status, response.data


def _message(answer: bytes) -> str:
    try:
        return f": {' '.join(str(msgspec.json.decode(answer)['message']).split())[:300].rstrip('.')}"
    except (msgspec.DecodeError, KeyError, TypeError):
        return ""


def _describe(failed: _Object) -> str:
    reason = failed.error.get("message") or str(failed.error.get("type")).replace("_", " ")
    return f'{failed.type} "{failed.id}": {reason}'
