"""HTTP to Elasticsearch or OpenSearch.

This uses the official client's transport alone, because the client's own methods refuse
OpenSearch and other major versions of Elasticsearch.
"""

import re
from typing import Any
from urllib.parse import urlsplit

from elastic_transport import ConnectionTimeout, NodeConfig, Transport, TransportError

from mole.certificates import tls_context
from mole.errors import Outage, first_line
from mole.urls import basic_authorization, split_urls, without_credentials

MAY_BE_EMPTY = "ignore_unavailable=true"  # for an alias that has no index yet
SHARD_STARTS_WITHIN = 5  # seconds

# Elasticsearch's "Disk-based shard allocation settings": by default no shard is placed on a disk this full.
_HIGH_WATERMARK = 0.9
_MAY_BE_A_FULL_DISK = re.compile("unavailable_shards|no_shard_available|cluster_block|index_create_block")
_REMEDY = ". Free some space, or raise the server's cluster.routing.allocation.disk.watermark settings"
_CHECK_THE_KEY = ". MOLE_INDEX_API_KEY must be the `encoded` value, or ID:KEY, of a key that is still valid"


class Rejected(Outage):
    """The server answered, with a status other than success."""

    def __init__(self, server: str, status: int, reason: str) -> None:
        super().__init__(f"{server} answered HTTP {status}: {reason}")
        self.status = status
        self.reason = reason


class TimedOut(Outage):
    """The time ran out. The server may still be at work on the request."""


class SearchServer:
    def __init__(self, urls: str, timeout: float = 60, api_key: str | None = None) -> None:
        """Several URLs are nodes of one cluster, which take turns. The first login serves them all."""
        self._timeout = timeout
        self._advice = {401: _CHECK_THE_KEY} if api_key else {}
        nodes = list(dict.fromkeys(split_urls(urls)))
        self.name = f"the search server at {', '.join(map(without_credentials, nodes))}"
        self._headers = {"accept": "application/json"}
        logins = filter(None, map(basic_authorization, nodes))
        if authorization := f"ApiKey {api_key}" if api_key else next(logins, None):
            self._headers["authorization"] = authorization
        # A request goes to the next node only if one cannot be reached, which then rests for a while.
        self._transport = Transport(
            list(set(map(_node, nodes))), max_retries=len(nodes) - 1, retry_on_status=(), meta_header=False
        )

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
            raise Rejected(
                self.name, meta.status, self.with_cause(reason) + self._advice.get(meta.status, "")
            )
        if not isinstance(response, dict):
            raise Outage(f"{self.name} answered HTTP {meta.status}, and not in JSON")
        return response

    def with_cause(self, reason: str) -> str:
        return reason + self.full_disks() if _MAY_BE_A_FULL_DISK.search(reason) else reason

    def full_disks(self) -> str:
        """Sentences to follow an error. The server says only that a shard or an index is not to be had."""
        try:
            found = self.request("GET", "/_nodes/stats/fs?timeout=2s", timeout=3).get("nodes", {})
        except Outage:
            return ""
        full = [
            f". On its node {node['name']}, the disk of {disk['path']} is {used:.0%} full, with"
            f" {disk['available_in_bytes'] / 1e9:.1f} GB free"
            for node in found.values()
            for disk in node["fs"]["data"]
            if (used := 1 - disk["available_in_bytes"] / max(1, disk["total_in_bytes"])) >= _HIGH_WATERMARK
        ]
        return "".join(full[:3]) + _REMEDY if full else ""

    def close(self) -> None:
        self._transport.close()


def _node(url: str) -> NodeConfig:
    parts = urlsplit(url)
    secure = parts.scheme == "https"
    return NodeConfig(
        parts.scheme,
        parts.hostname or "",
        parts.port or (443 if secure else 80),
        path_prefix=parts.path.rstrip("/"),
        ssl_context=tls_context() if secure else None,
    )


def describe(error: object) -> str:
    if isinstance(error, dict):
        return f"{error.get('type')}: {error.get('reason')}"[:500]
    return str(error)[:500]


def _root_cause(error: BaseException) -> str:
    if cause := next(iter(getattr(error, "errors", ())), None) or error.__cause__:
        return _root_cause(cause)
    return getattr(error, "strerror", None) or first_line(error)
