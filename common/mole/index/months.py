"""The indices of the months, and the replacing of outdated ones with no gap in search.

An outdated month is cloned, which only links its files, and the clone takes its place behind the alias.
The month is then filled anew under its own name. Meanwhile the alias shows of it only what is newer than
the clone. Each step can be taken again after a crash.
"""

import logging
from typing import Any

from mole.index.placement import month_end
from mole.index.search_server import MAY_BE_EMPTY, SHARD_STARTS_WITHIN, Rejected, SearchServer

log = logging.getLogger(__name__)


class Months:
    def __init__(self, server: SearchServer, alias: str) -> None:
        self._server, self._alias = server, alias
        self.pattern = f"{alias}-2*"  # a month may lack the alias, and a user's copy may have it
        self._clone_prefix = f"{alias}-outdated"

    def name(self, time: str) -> str:
        return f"{self._alias}-{time[:7]}"

    def mappings(self, part: str, states: str = "open,closed") -> dict[str, dict[str, Any]]:
        """Each month with a part of its mapping."""
        only = f"filter_path=*.mappings.{part},*.settings.index.uuid"  # the second, so that none is left out
        found = self._server.request("GET", f"/{self.pattern}?expand_wildcards={states}&{only}")
        return {name: own.get("mappings", {}) for name, own in found.items() if month_end(self._alias, name)}

    def metas(self, states: str = "open,closed") -> dict[str, dict[str, Any]]:
        return {name: own.get("_meta", {}) for name, own in self.mappings("_meta", states).items()}

    def create(self, name: str) -> None:
        try:
            self._server.request("PUT", f"/{name}?timeout={SHARD_STARTS_WITHIN}s")
        except Rejected as rejected:
            if not rejected.reason.startswith("resource_already_exists"):
                raise

    def clones(self) -> dict[str, str]:
        """By the name of the month, those that answer for one."""
        found = self._server.request("GET", f"/{self._clone_prefix}-2*/_alias")
        return {
            self.name(name[-7:]): name
            for name, index in found.items()
            if month_end(self._clone_prefix, name) and self._alias in index["aliases"]
        }

    def replace_by_clone(self, month: str) -> None:
        clone = f"{self._clone_prefix}-{month[-7:]}"
        if month not in self.clones() and self._clone(month, clone):
            self._change_aliases(self._shown(clone), {"remove_index": {"index": month}})
        else:
            self._server.request("DELETE", f"/{month}?{MAY_BE_EMPTY}")

    def start_refilling(self) -> None:
        for month, clone in self.clones().items():
            latest = {"size": 0, "aggs": {"latest": {"max": {"field": "first_seen"}}}}
            until = self._server.request("POST", f"/{clone}/_search", latest)["aggregations"]["latest"][
                "value"
            ]
            newer = {"filter": {"range": {"first_seen": {"gt": int(until or 0), "format": "epoch_millis"}}}}
            self.create(month)
            self._change_aliases(self._shown(month, **newer))

    def delete_from_clones(self, ids: list[str]) -> None:
        if ids and (clones := ",".join(self.clones().values())):
            path = f"/{clones}/_delete_by_query?conflicts=proceed&{MAY_BE_EMPTY}"
            self._server.request("POST", path, {"query": {"ids": {"values": ids}}})

    def finish_refilling(self) -> None:
        if clones := self.clones():
            removals = ({"remove_index": {"index": clone}} for clone in clones.values())
            self._change_aliases(
                *(self._shown(month) for month in self.metas() if month in clones), *removals
            )

    def _clone(self, month: str, clone: str) -> bool:
        """A month that is closed or red cannot be cloned, and answers no search as it is."""
        unblocked = {"settings": {"index.blocks.write": None}}
        try:
            self._server.request("DELETE", f"/{clone}?{MAY_BE_EMPTY}")
            self._server.request("PUT", f"/{month}/_settings", {"index.blocks.write": True})
            self._server.request("POST", f"/{month}/_flush")
            if self._server.request("POST", f"/{month}/_clone/{clone}", unblocked)["shards_acknowledged"]:
                return True
            reason = "its clone did not start"
        except Rejected as rejected:
            reason = rejected.reason
        log.warning("%s cannot be searched until it has been rebuilt: %s", month, reason)
        self._server.request("DELETE", f"/{clone}?{MAY_BE_EMPTY}")
        return False

    def _shown(self, index: str, **options: Any) -> dict[str, Any]:
        return {"add": {"index": index, "alias": self._alias, **options}}

    def _change_aliases(self, *actions: dict[str, Any]) -> None:
        """All at one moment."""
        self._server.request("POST", "/_aliases", {"actions": list(actions)})
