from hypothesis import example, given
from hypothesis import strategies as st

from mole.text import one_line, printable


@given(st.text(st.characters(max_codepoint=127)) | st.text())
@example("a\tb")
@example("a\nb")
@example("a\x7fb")
def test_the_short_cuts_to_one_line_change_nothing(text):
    assert one_line(text) == " ".join(printable(" ".join(text.split())).split())
