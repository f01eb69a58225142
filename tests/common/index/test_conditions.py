import pytest

from mole.errors import BadInput
from mole.index.conditions import parse_conditions


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("price", "is not a condition"),
        ("price=", "is not a condition"),
        ("price!5", "is not a condition"),
        ("price>cheap", "> needs a number"),
        ("site>a", "only = and != can compare"),
        ("published_at>yesterday", "needs a date or a time"),
        ("title=x", "cannot be on title"),
        ("source=news", "cannot be on source"),
        ("first_seen>2024-03-05", "cannot be on first_seen"),
        ("a=\udcff", "not valid UTF-8"),
    ],
)
def test_a_bad_condition_is_refused_with_its_cause(condition, cause):
    with pytest.raises(BadInput, match=cause):
        parse_conditions([condition])
