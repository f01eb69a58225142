"""Which indices are old, which nodes they belong on, and which are worth a merge. There is no I/O here."""

import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct

_ALLOCATION = "index.routing.allocation"
_ATTRIBUTES = ("temp", "box_type", "data", "tier")
_COLDEST_FIRST = ("cold", "warm")
_DATA_ROLES = {"data", "data_content", "data_hot", "data_warm", "data_cold"}
# A merge rewrites the whole shard, so a few late writes must not cause another.
_UNMERGED_SHARE = 0.1

IndexSettings = dict[str, str | None]  # None removes a setting


class Node(Struct):
    roles: set[str] = set()
    attributes: dict[str, str] = {}


class Segment(Struct):
    num_docs: int
    deleted_docs: int
    search: bool  # false for one that only the last commit still holds


class Placement(NamedTuple):
    """The settings for young indices and for old ones."""

    hot: IndexSettings
    cold: IndexSettings


def choose_placement(nodes: Iterable[Node]) -> Placement:
    """No settings unless there are nodes of both kinds, since a filter that none passes stops all writes."""
    data_nodes = [node for node in nodes if node.roles & _DATA_ROLES]
    return _by_role(data_nodes) or _by_attribute(data_nodes) or Placement({}, {})


def month_end(alias: str, index: str) -> float | None:
    """None for an index that is not one of this alias's months."""
    if not (found := re.fullmatch(rf"{re.escape(alias)}-(2[0-9]{{3}})-(0[1-9]|1[0-2])", index)):
        return None
    year, month = int(found[1]), int(found[2])
    return datetime(year + month // 12, month % 12 + 1, 1, tzinfo=UTC).timestamp()


def is_worth_merging(shard: Iterable[Segment]) -> bool:
    segments = [segment for segment in shard if segment.search]
    total = sum(segment.num_docs + segment.deleted_docs for segment in segments)
    merged = max((segment.num_docs for segment in segments), default=0)
    return total - merged > total * _UNMERGED_SHARE


def _by_role(nodes: Collection[Node]) -> Placement | None:
    # By default a node has every role, which does not make it a cold one.
    slow = [node for node in nodes if not node.roles & {"data", "data_hot"}]
    tiers = [f"data_{name}" for name in _COLDEST_FIRST if any(f"data_{name}" in node.roles for node in slow)]
    if not tiers or not any(node.roles & {"data", "data_hot", "data_content"} for node in nodes):
        return None
    # Elasticsearch takes the first tier in the list that has a node.
    preference, hot = f"{_ALLOCATION}.include._tier_preference", ["data_hot", "data_content"]
    return Placement({preference: ",".join(hot)}, {preference: ",".join(tiers + hot)})


def _by_attribute(nodes: Collection[Node]) -> Placement | None:
    for wanted in _COLDEST_FIRST:
        for attribute in _ATTRIBUTES:
            values = {node.attributes.get(attribute) for node in nodes}
            if wanted in values and values.difference(_COLDEST_FIRST):
                # Young indices exclude, so that hot nodes need no mark.
                require, exclude = f"{_ALLOCATION}.require.{attribute}", f"{_ALLOCATION}.exclude.{attribute}"
                return Placement(
                    {require: None, exclude: ",".join(_COLDEST_FIRST)}, {require: wanted, exclude: None}
                )
    return None
