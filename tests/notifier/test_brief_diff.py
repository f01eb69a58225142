from mole.diff.documents import compare_documents, format_diff_briefly
from mole.documents import Document


def version(hour, price, of):
    words = f"{'The port has made up its mind. ' * 30}Ferries run until {hour}."
    return Document(id="a", fields={"price": price}, **dict.fromkeys(of, words))


def test_a_long_field_is_told_by_its_changed_words_and_not_again_beside_the_text():
    for names, start in (["summary"], "summary: "), (["summary", "text"], ""):
        diff = compare_documents(version("two", 24, of=names), version("four", 18, of=names))
        price, passage = format_diff_briefly(diff).split("\n\n")
        assert price == "price: 24 → 18" and passage.startswith(f"{start}…") and len(passage) < 120
        assert "[-two-]{+four+}" in passage
