from mole.documents import Document
from mole.index.highlighting import match_pattern, snippet
from mole.index.query_parser import parse_query


def test_a_snippet_shows_the_whole_word_that_matched():
    document = Document(id="a", text="Concatenate. " + "filler " * 100 + "The cat sat. " + "filler " * 100)
    text = snippet(document, match_pattern(parse_query("CAT")))
    assert text.startswith("…filler") and "The cat sat." in text and text.endswith("filler…")


def test_a_word_is_marked_beside_cjk_but_not_within_another_word():
    pattern = match_pattern(parse_query('5g "été" "北京 市"'))
    assert pattern.findall("了5G网络 15g ÉTÉ étés 北京、市") == ["5G", "ÉTÉ", "北京、市"]
