from datetime import UTC, datetime

import pytest

from mole.index.placement import Node, Segment, choose_placement, is_worth_merging, month_end

EVERY_TIER = "data_content", "data_hot", "data_warm", "data_cold", "data_frozen"
PREFERENCE = "index.routing.allocation.include._tier_preference"


def node(*roles, **attributes):
    return Node(set(roles or ["data"]), attributes)


@pytest.mark.parametrize(
    "nodes",
    [
        [node(), node(temp="hot")],
        [node("data", *EVERY_TIER)] * 2,
        [node(*EVERY_TIER)] * 2,
        [node("data_hot", "data_content"), node("data_frozen")],
        [node("data_cold"), node("master")],
        [node(temp="cold"), node(temp="warm"), node("cluster_manager")],
        [node(), node("cluster_manager", temp="cold")],
    ],
)
def test_nothing_is_placed_without_both_hot_and_cold_data_nodes(nodes):
    assert choose_placement(nodes) == ({}, {})


@pytest.mark.parametrize(
    ("roles", "first"),
    [
        (["data_cold"], "data_cold"),
        (["data_warm"], "data_warm"),
        (["data_warm", "data_cold"], "data_cold,data_warm"),
    ],
)
def test_data_tiers_come_before_attributes(roles, first):
    hot, cold = choose_placement(
        [node("data_hot", "data_content"), *(node(role, data="cold") for role in roles)]
    )
    assert (hot, cold) == (
        {PREFERENCE: "data_hot,data_content"},
        {PREFERENCE: f"{first},data_hot,data_content"},
    )


@pytest.mark.parametrize("attribute", ["temp", "box_type", "data", "tier"])
@pytest.mark.parametrize("values", [["cold"], ["warm"], ["warm", "cold"]])
def test_an_attribute_marks_the_cold_nodes_and_the_hot_ones_need_none(attribute, values):
    hot, cold = choose_placement([node(), *(node(**{attribute: value}) for value in values)])
    require, exclude = (f"index.routing.allocation.{rule}.{attribute}" for rule in ("require", "exclude"))
    assert (hot, cold) == ({require: None, exclude: "cold,warm"}, {require: values[-1], exclude: None})


def test_an_index_ages_from_the_end_of_its_month():
    assert month_end("m", "m-2024-02") == datetime(2024, 3, 1, tzinfo=UTC).timestamp()
    assert month_end("m", "m-2024-12") == datetime(2025, 1, 1, tzinfo=UTC).timestamp()
    for other in "m-2024-13", "m-2024-02-copy", "m-2-documents-2024-02", "am-2024-02":
        assert month_end("m", other) is None


def test_a_merge_is_worth_it_once_a_tenth_is_deleted_or_outside_the_largest_segment():
    assert not is_worth_merging([])
    assert not is_worth_merging([Segment(95, 5, True), Segment(5, 0, True), Segment(50, 0, False)])
    assert is_worth_merging([Segment(85, 15, True)])
    assert is_worth_merging([Segment(85, 0, True), Segment(15, 0, True)])
