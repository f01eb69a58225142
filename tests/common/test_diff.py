import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole.diff.documents import compare_documents, format_diff
from mole.diff.words import compare_texts
from mole.documents import Document


def marked(old, new):
    return format_diff(compare_documents(Document(id="a", text=old), Document(id="a", text=new)))


def checked(old, new):
    pieces = compare_texts(old, new)
    assert "".join(each.text for each in pieces if each.kind != "added") == old
    assert "".join(each.text for each in pieces if each.kind != "removed") == new
    return [(each.kind, each.text) for each in pieces if each.kind != "same"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("It costs 1,299.00 now.", "It costs 1,499.00 now.", "It costs [-1,299.00-]{+1,499.00+} now."),
        ("One.\nThree.", "One.\nTwo.\nThree.", "One.\n{+Two.+}\nThree."),
        ("河湾大桥今日通车", "河湾大桥明日通车", "河湾大桥[-今-]{+明+}日通车"),
        ("ราคาดี", "ราคาดู", "ราคา[-ดี-]{+ดู+}"),
        ("오늘 개통합니다", "오늘 개통했습니다", "오늘 [-개통합니다-]{+개통했습니다+}"),
        ("नई किताब", "नई किताबें", "नई [-किताब-]{+किताबें+}"),
        ("a b", "a\nb", "a[- -]{+\n+}b"),
        (
            "we saw all the red cars go",
            "so it is the end of it",
            "[-we saw all the red cars go-]{+so it is the end of it+}",
        ),
        (None, "New\x1b[2J", "{+New[2J+}"),
        ("Same", "Same", ""),
    ],
)
def test_changes_are_marked_by_word_or_character(old, new, expected):
    assert marked(old, new) == expected


def test_only_the_words_around_a_change_are_shown():
    words = [f"w{n}" for n in range(1000)]
    old = " ".join(words)
    first, second = marked(old, old.replace("w300", "x").replace("w700 ", "")).split("\n\n")
    assert first.startswith("… w28") and "w299 [-w300-]{+x+} w301" in first and first.endswith(" …")
    assert "w699 [-w700 -]w701" in second and len(second) < 200


def test_each_changed_field_is_shown_old_and_new():
    old = Document(id="a", title="A", fields={"price": 1299, "sale": True, "size": 1}, fetched_at="then")
    new = Document(id="a", title="B", fields={"price": "1299", "stock": 0, "size": 1}, tags=["new"])
    assert format_diff(compare_documents(old, new)).splitlines() == [
        'title: "A" → "B"',
        'tags: (none) → ["new"]',
        'price: 1299 → "1299"',
        "stock: (none) → 0",
        "sale: true → (none)",
    ]


TEXTS = st.lists(
    st.sampled_from(["a", "b", "cd", " ", " ", "\n", "\xa0", ".", "河", "\u0301", "a " * 70])
).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS, TEXTS)
def test_the_pieces_make_up_both_texts(old, new):
    checked(old, new)


def test_a_long_table_with_a_change_in_every_row_shows_only_those():
    def table(rows, rise):
        return "\n".join(f"Item n{row} costs {row % 7 + rise} euros and is in stock" for row in rows)

    changes = checked(table(range(5000), 0), table(range(1, 5000), 10))
    assert [text for kind, text in changes if kind == "added"] == [
        str(row % 7 + 10) for row in range(1, 5000)
    ]


def test_long_texts_with_no_unique_word_show_only_their_changes():
    half = "the same line again\n" * 5000
    assert checked(f"a {half}{half}b", f"c {half}new {half}d")[2:-2] == [("added", "new ")]
    old = random.Random(1).choices("河湾大桥今日通车", k=50_000)
    new = ["新" if place % 50 == 25 else each for place, each in enumerate(old)]
    assert {text for kind, text in checked("".join(old), "".join(new)) if kind == "added"} == {"新"}
