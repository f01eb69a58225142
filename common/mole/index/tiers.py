"""Moving old indices to cold nodes and merging them. Elasticsearch and OpenSearch share no API that does it.

Each pass compares what is with what should be, and remembers nothing. So any number of processors may
make one, and the next pass finishes one that was cut short.
"""

import logging
import time
from contextlib import suppress

import msgspec

from mole.errors import Outage
from mole.index.placement import (
    IndexSettings,
    Node,
    Placement,
    Segment,
    choose_placement,
    is_worth_merging,
    month_end,
)
from mole.index.search_server import MAY_BE_EMPTY, Rejected, SearchServer, TimedOut, describe

log = logging.getLogger(__name__)

_WAIT_FOR_MERGES = 10
_STABLE = "wait_for_status=yellow&wait_for_no_relocating_shards=true&wait_for_no_initializing_shards=true"


class Tiers:
    def __init__(self, server: SearchServer, alias: str) -> None:
        self._server = server
        self._alias = alias

    def hot_settings(self) -> IndexSettings:
        """Those that make a new index start on a hot node."""
        with suppress(Rejected):  # writing must not need the privilege to list nodes, which `maintain` needs
            return {name: value for name, value in self._placement().hot.items() if value}
        return {}

    def maintain(self, ended_before: float) -> None:
        """An index is old if its month ended before that time."""
        placement, old = self._placement(), []
        path = f"/{self._alias}/_settings?flat_settings=true&{MAY_BE_EMPTY}"
        for index, found in sorted(self._server.request("GET", path).items()):
            if (end := month_end(self._alias, index)) is None:
                continue
            if end <= ended_before:
                old.append(index)
                self._place(index, found["settings"], placement.cold, "cold")
            else:
                self._place(index, found["settings"], placement.hot, "hot")
        # After the move, since a merge needs room for a second copy, and it is the hot disks that are small.
        if old and (unmerged := self._unmerged(old)) and not self._is_merging():
            self._merge(unmerged)

    def _placement(self) -> Placement:
        path = "/_nodes/_all/process?timeout=2s&filter_path=nodes.*.roles,nodes.*.attributes"
        nodes = self._server.request("GET", path).get("nodes", {})
        return choose_placement(msgspec.convert(nodes, dict[str, Node]).values())

    def _place(self, index: str, present: IndexSettings, wanted: IndexSettings, tier: str) -> None:
        if any(present.get(name) != value for name, value in wanted.items()):
            # `auto_expand_replicas` obeys these too, so the replicas come to fit the tier's nodes.
            self._server.request("PUT", f"/{index}/_settings", wanted)
            log.info("%s now belongs on the %s nodes", index, tier)

    def _unmerged(self, indices: list[str]) -> list[str]:
        # Until a refresh, a shard that nobody searches shows its segments from before the last merge.
        self._server.request("POST", f"/{self._alias}/_refresh?{MAY_BE_EMPTY}")
        found = self._server.request("GET", f"/{self._alias}/_segments?{MAY_BE_EMPTY}").get("indices", {})
        return [
            index
            for index in indices
            if any(
                is_worth_merging(msgspec.convert(copy["segments"], dict[str, Segment]).values())
                for copies in found.get(index, {}).get("shards", {}).values()
                for copy in copies
            )
        ]

    def _is_merging(self) -> bool:
        path = "/_tasks?actions=indices:admin/forcemerge&detailed=true&group_by=parents"
        tasks = self._server.request("GET", path).get("tasks", {}).values()
        return any(f"[{self._alias}-" in task.get("description", "") for task in tasks)

    def _merge(self, indices: list[str]) -> None:
        """One at a time. What does not fit into the wait is left to a later pass."""
        deadline = time.monotonic() + _WAIT_FOR_MERGES
        for index in indices:
            if not self._wait_until_stable(index, deadline - time.monotonic()):
                continue
            log.info("merging %s", index)
            try:
                path = f"/{index}/_forcemerge?max_num_segments=1"
                response = self._server.request("POST", path, timeout=max(1, deadline - time.monotonic()))
            except TimedOut:
                return  # the server goes on with it
            if failures := response["_shards"].get("failures"):
                raise Outage(
                    f"{self._server.name} cannot merge {index}: {describe(failures[0].get('reason'))}"
                )
            if time.monotonic() >= deadline:
                return

    def _wait_until_stable(self, index: str, within: float) -> bool:
        """A merge would be lost on a shard that is still moving."""
        path = f"/_cluster/health/{index}?{_STABLE}&timeout={max(0.1, within) * 1000:.0f}ms"
        try:
            return not self._server.request("GET", path)["timed_out"]
        except Rejected as rejected:
            if rejected.status != 408:
                raise
            return False
