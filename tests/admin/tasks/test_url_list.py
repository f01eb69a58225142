import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import BadInput
from mole_admin.tasks.url_list import numbered_entries, open_lines, url_in

A, B = "https://example.com/a?ids=1,2", "https://example.com/桥"


def entries(tmp_path, content):
    (tmp_path / "list").write_bytes(content)
    with open_lines(tmp_path / "list") as file:
        return list(numbered_entries(file))


@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("", "utf-8-sig"), ("", "utf-16"), ("\ufeff", "utf-16-be")]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "lines",
    [
        ["# pages", f" {A}  # first", "", f'"{B}",,'],
        ["", f"{A}\tA title", "", f"2\t{B}"],
        ["URL", A, ",", B],
        ["Title;Link", f"One;{A}", ";", f'"Two; three";{B}'],
    ],
)
def test_a_list_is_read_however_it_was_saved(tmp_path, mark, encoding, line_end, lines):
    assert entries(tmp_path, (mark + line_end.join(lines)).encode(encoding)) == [(2, A), (4, B)]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Brücke-über-den-Fluß"),
        ("gb18030", "河湾大桥今天上午恢复通行𠮷"),
        ("cp932", "川にかかる橋"),
    ],
)
def test_a_list_in_a_legacy_encoding_is_read(tmp_path, encoding, name):
    url = f"https://example.com/{name}"
    assert entries(tmp_path, f"{url}\r\n".encode(encoding)) == [(1, url)]


def test_a_cell_of_several_lines_keeps_the_numbers_right(tmp_path):
    assert entries(tmp_path, f'text,url\n"x\ny",{B}\nz'.encode()) == [(2, B), (4, "")]


@pytest.mark.parametrize(
    "entry", ["", "example.com/a", "ftp://example.com/", f"{A} {B}", f"{A},{B}", A + "\ufffd"]
)
def test_what_is_not_one_url_is_refused(entry):
    with pytest.raises(BadInput):
        url_in(entry)


@given(st.lists(st.text(alphabet='url,;"\t #\0é', max_size=8), max_size=5))
def test_no_line_disturbs_the_url_before_it(lines):
    assert next(numbered_entries(f"{line}\n" for line in [A, *lines])) == (1, A)
