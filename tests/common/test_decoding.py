import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole.decoding import decode, is_binary

TEXTS = {
    "gbk": "河湾大桥今天上午恢复通行，过河时间缩短到五分钟。工程历时两年，费用低于预算。",
    "big5": "河灣大橋今天上午恢復通行，過河時間縮短到五分鐘。工程歷時兩年，費用低於預算。",
    "cp932": "川にかかる橋が今朝開通し、対岸までの時間は五分になりました。工事は二年かかりました。",
    "euc_jp": "川にかかる橋が今朝開通し、対岸までの時間は五分になりました。工事は二年かかりました。",
    "cp949": "오늘 아침 다리가 다시 열려서 강을 건너는 시간이 오 분으로 줄었습니다. 공사는 이 년이"
    " 걸렸습니다.",
    "cp1251": "Мост через реку снова открыт, и дорога на другой берег занимает пять минут.",
    "koi8_r": "Мост через реку снова открыт, и дорога на другой берег занимает пять минут.",
    "cp1253": "Η γέφυρα άνοιξε ξανά σήμερα το πρωί και η διαδρομή διαρκεί πέντε λεπτά.",
    "cp1250": "Most na rzece znów jest otwarty, a podróż zajmuje pięć minut. Właśnie skończono prace.",
    "cp1252": "Die Brücke über den Fluß ist geöffnet – „für 3 €“, sagt der Bürgermeister.",
    "utf-8": "Die Brücke ist geöffnet: 河湾大桥, мост.",
}


def page(encoding, head=""):
    return f"<html><head>{head}</head><body><p>{TEXTS[encoding]}</p></body></html>"


@pytest.mark.parametrize(
    ("label", "content", "text"),
    [
        ("gb2312", "镕𠮷".encode("gb18030") + b"\x80", "镕𠮷€"),
        ("big5", b"\xa4\xa4\xa3\xe1\xf9\xd6\x87\x40", "中€碁䏰"),
        ("Shift_JIS", "①髙～".encode("cp932"), "①髙～"),
        ("euc-jp", b"\xad\xa1\xfc\xe2\xc6\xfc", "①髙日"),
        ("ks_c_5601-1987", "똠방각하".encode("cp949"), "똠방각하"),
        ("cp936", "镕铁".encode("gbk"), "镕铁"),
        ("ISO-8859-1", b"\x93a\x94 \x80", "“a” €"),
        ("us-ascii", b"caf\xe9", "café"),
        ("iso-2022-jp", "川の橋".encode("iso2022_jp"), "川の橋"),
        ("latin5", b"\xddzmir \x85", "İzmir …"),
        ("gbk", "小说".encode("gbk"), "小说"),  # these bytes are valid UTF-8 too
        ("utf-16", "桥 a".encode("utf-16-le"), "桥 a"),
    ],
)
def test_a_label_means_what_it_does_in_a_browser(label, content, text):
    assert decode(content, f'text/html; charset="{label}"').text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_mark_beats_every_label(encoding):
    text = "<meta charset=gbk>é桥"
    content = f"\ufeff{text}".encode(encoding)
    assert decode(content, "text/html; charset=koi8-r", "big5").text == text
    assert not is_binary(content)


def test_the_source_beats_the_header_which_beats_the_page():
    content = b"<meta charset=latin1>3 \xa4"
    assert decode(content).text.endswith("¤")
    assert decode(content, "text/html; charset=iso-8859-15").text.endswith("€")
    assert decode(content, "text/html; charset=iso-8859-15", "iso-8859-5").text.endswith("Є")


@pytest.mark.parametrize(
    "head",
    [
        "<meta http-equiv=Content-Type content='text/html;charset=ISO-8859-15'>",
        "<!-- <meta charset=koi8-r> --><META CHARSET = 'latin9'><meta charset=l9>",
        f"<script>{'x' * 9000}</script><meta charset=l9>",
        "\n\n<?xml version='1.0' encoding='iso-8859-15'?>",
    ],
    ids=range(4),
)
def test_the_pages_own_label_is_found(head):
    assert decode(head.encode() + b"3 \xa4").text.endswith("3 €")


@pytest.mark.parametrize("encoding", TEXTS)
@pytest.mark.parametrize("label", ["", "no-such-thing"])
def test_a_missing_or_unknown_label_is_made_up_for(encoding, label):
    assert decode(page(encoding).encode(encoding), f"text/html; charset={label}").text == page(encoding)


@pytest.mark.parametrize(
    ("encoding", "header", "head"),
    [
        *((each, "iso-8859-1", "") for each in ("utf-8", "gbk", "big5", "cp932", "cp949", "cp1251")),
        ("utf-8", "gb2312", "<meta charset=gb2312>"),
        ("big5", "gb2312", ""),
        ("cp1250", "iso-8859-1", "<meta charset=windows-1250>"),
        ("koi8_r", "windows-1251", "<meta charset=koi8-r>"),
        ("gbk", "utf-8", ""),
    ],
)
def test_a_wrong_label_is_believed_until_the_source_overrides_it(encoding, header, head):
    text = page(encoding, head)
    content, content_type = text.encode(encoding), f"text/html; charset={header}"
    assert decode(content, content_type) == decode(content, override=header)
    assert decode(content, content_type, encoding).text == text


def test_the_header_beats_a_wrong_label_in_the_page():
    text = page("cp1251", "<meta charset=koi8-r>")
    assert decode(text.encode("cp1251"), "text/html; charset=windows-1251").text == text


@pytest.mark.parametrize(
    ("text", "content_type"),
    [
        ('{"html": "<meta charset=gbk>桥é"}', "application/json"),
        ('<?xml version="1.0"?><rss><![CDATA[<META charset="gbk">桥é]]></rss>', "text/xml"),
        ("name: 桥é\nmatch: <meta charset=gbk>", ""),
    ],
)
def test_a_meta_tag_is_a_label_only_in_html(text, content_type):
    assert decode(text.encode(), content_type).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "big5", "cp932", "euc_jp", "cp949"])
def test_a_damaged_byte_costs_one_character(encoding):
    before, after = page(encoding)[:40], page(encoding)[40:]
    content = before.encode(encoding) + b"\xff" + after.encode(encoding)
    assert decode(content, f"text/html; charset={encoding}").text == f"{before}\ufffd{after}"


def test_text_with_a_few_control_characters_is_not_binary():
    assert not is_binary(b"\0" * 20 + b"<rss>\x08</rss>") and not is_binary(b"ID3 tags \x01 explained")
    assert is_binary(b"%PDF-1.7") and is_binary(b"\0\0\0\x18ftypmp42\0\0\0\0")


LABELS = st.sampled_from(["", "utf-8", "utf-16be", "gbk", "big5", "iso-2022-jp", "hz-gb-2312", "rot13", "\0"])
STARTS = st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\x1b$B", b"<meta charset=", b"<\0a\0b\0"])


@pytest.mark.parametrize("content_type", ["", "text/html", "text/plain"])
def test_a_page_may_be_cut_off_anywhere(content_type):
    text = '<html><meta charset="utf-8"><!-- a --><p>'
    for end in range(len(text)):
        assert decode(text[:end].encode(), content_type).text == text[:end]


@settings(max_examples=400)
@given(STARTS, st.binary(), LABELS | st.text(), st.none() | LABELS)
def test_any_bytes_give_text_that_can_be_stored(start, content, label, override):
    text = decode(start + content, f"text/html; charset={label}", override).text
    assert text.encode().decode() == text


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf"])))
def test_utf8_comes_back_as_it_was(text):
    assert decode(text.encode()).text == text
