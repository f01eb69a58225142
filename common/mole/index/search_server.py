"""HTTP to Elasticsearch or OpenSearch.

This uses the official client's transport alone, because the client's own methods refuse
OpenSearch and other major versions of Elasticsearch.
"""

import ssl
from typing import Any
from urllib.parse import urlsplit

from elastic_transport import ConnectionTimeout, NodeConfig, Transport, TransportError

from mole.errors import Outage, first_line
from mole.urls import basic_authorization, without_credentials

MAY_BE_EMPTY = "ignore_unavailable=true"  # for an alias that has no index yet


class Rejected(Outage):
    """The server answered, with a status other than success."""

    def __init__(self, server: str, status: int, reason: str) -> None:
        super().__init__(f"{server} answered HTTP {status}: {reason}")
        self.status = status
        self.reason = reason


class TimedOut(Outage):
    """The time ran out. The server may still be at work on the request."""


class SearchServer:
    def __init__(self, url: str, timeout: float = 60) -> None:
        self._timeout = timeout
        parts = urlsplit(url)
        secure = parts.scheme == "https"
        self.name = f"the search server at {without_credentials(url)}"
        self._headers = {"accept": "application/json"}
        if authorization := basic_authorization(url):
            self._headers["authorization"] = authorization
        node = NodeConfig(
            parts.scheme,
            parts.hostname or "",
            parts.port or (443 if secure else 80),
            path_prefix=parts.path.rstrip("/"),
            ssl_context=ssl.create_default_context() if secure else None,
        )
        self._transport = Transport([node], max_retries=0, meta_header=False)

    def request(self, method: str, path: str, body: Any = None, *, timeout: float = 0) -> dict[str, Any]:
        """Sends JSON, or bytes as NDJSON. Any answer but success is an outage."""
        content_type = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        headers = self._headers | ({} if body is None else {"content-type": content_type})
        try:
            meta, response = self._transport.perform_request(
                method, path, body=body, headers=headers, request_timeout=timeout or self._timeout
            )
        except TransportError as error:
            kind = TimedOut if isinstance(error, ConnectionTimeout) else Outage
            raise kind(f"cannot reach {self.name}: {_root_cause(error)}") from None
        if meta.status >= 300:
            reason = (
                describe(response.get("error")) if isinstance(response, dict) else "the answer is not in JSON"
            )
            raise Rejected(self.name, meta.status, reason)
        if not isinstance(response, dict):
            raise Outage(f"{self.name} answered HTTP {meta.status}, and not in JSON")
        return response

    def close(self) -> None:
        self._transport.close()


def describe(error: object) -> str:
    if isinstance(error, dict):
        return f"{error.get('type')}: {error.get('reason')}"[:500]
    return str(error)[:500]


def _root_cause(error: BaseException) -> str:
    if cause := next(iter(getattr(error, "errors", ())), None) or error.__cause__:
        return _root_cause(cause)
    return getattr(error, "strerror", None) or first_line(error)
