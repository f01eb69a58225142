import pytest

from mole_admin.console.sources.labels import differing_parts


def test_a_repair_shows_only_the_selectors_if_the_options_stay():
    old, new = '{"select": ".card a", "required": true}', '{"select": ".tile a", "required": true}'
    assert differing_parts(old, new) == (".card a", ".tile a")


@pytest.mark.parametrize(
    "old", [".card a", "[0]", "7", '{"select": ".card a", "required": true}', '{"a": 1}']
)
def test_any_other_change_is_shown_whole(old):
    new = '{"select": ".tile a"}'
    assert differing_parts(old, new) == (old, new)
