import pytest

from mole.errors import BadInput
from mole_admin.documents.cursor_file import CursorFile


def test_a_cursor_keeps_to_the_conditions_that_it_was_made_with(tmp_path):
    path = tmp_path / "cursor"
    CursorFile(path, (), ["a=1", "b=2"]).save(7)
    assert CursorFile(path, (), ["b=2", "a=1"]).position == 7
    with pytest.raises(BadInput, match="was made with no --source and --where 'a=1' and --where 'b=2'"):
        CursorFile(path, (), ["a=1"])
