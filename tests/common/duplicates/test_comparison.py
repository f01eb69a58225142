import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole.duplicates.alignment import find_gaps
from mole.duplicates.comparison import are_copies
from mole.duplicates.keys import lookup_keys
from mole.duplicates.words import Words
from tests.support.stories import BRIDGE, CHINESE, TERMS, prose, story

EDITED = BRIDGE.replace("cracked", "split").replace("promised", "offered").replace("sold", "scrapped")
JAPANESE = (
    "気象台は{}に大雨警報を発表しました。低い土地の浸水や川の増水に警戒してください。"
    "地盤が緩んでいる所では土砂災害のおそれがあります。自治体の避難情報を確認し、早めに安全な場所へ移動してください。"
)
PAYWALL = (
    "You have reached your limit of free pages for this month. Become a member today to keep reading, "
    "and support independent journalism. If you already have an account, please log in to continue."
)


def judged(one, other):
    a, b = Words(one), Words(other)
    assert are_copies(a, b) == are_copies(b, a)
    return are_copies(a, b) and bool(set(lookup_keys(a)) & set(lookup_keys(b)))


@pytest.mark.parametrize("site", ["one.test", "two.test"])
@pytest.mark.parametrize("title", ["Swing bridge reopens", "Traders get free parking", "Story 7", None])
@pytest.mark.parametrize(
    "text",
    [
        BRIDGE,
        EDITED,
        BRIDGE.upper(),
        BRIDGE[: len(BRIDGE) * 2 // 3],
        BRIDGE[BRIDGE.index("Traders") :],
        f"LONDON (Wire) - {BRIDGE}",
        BRIDGE.replace("Buses", "\nAdvertisement\nBuses").replace("harbour", "harbor"),
        f"By Tom Reed, 5 March\n{EDITED[:560]}\nCopyright 2024 The Post. All rights reserved.",
    ],
    ids=["same", "edited", "capitals", "end cut", "start cut", "dateline", "advertisement", "wrapped"],
)
def test_a_copy_may_be_trimmed_edited_wrapped_and_retitled(text, title, site):
    assert judged(story(BRIDGE), story(text, title, site))


def test_two_sites_may_wrap_a_story_in_the_same_lines():
    lines = "Published by {0} on {1} March.\n" + BRIDGE + "\n© {0}"
    assert judged(story(lines.format("Post", 4)), story(lines.format("Herald", 5), site="two.test"))


@pytest.mark.parametrize("site", ["one.test", "two.test"])
@pytest.mark.parametrize(
    "place", ["{0} {1}", "{1} {0}", "{1} {0} " + prose(1, 300)], ids=["start", "end", "middle"]
)
@pytest.mark.parametrize(
    ("sentence", "one", "other"),
    [
        ("The contract is worth {} a year.", "$1.5m", "$15m"),
        ("The work must be done within {} weeks.", "6", "8"),
        ("The work must be done within {} weeks.", "six", "eight"),
        ("The closing date is 5 {}.", "March", "April"),
        ("{} invites offers for the work.", "Leeds", "York"),
        ("The estate of {} is being wound up.", "Ann Lee", "Bob Ray"),
        ("From 5 {} the staff car park is shut.", "March", "April"),
        ("Lot {} | Leeds | open\n", "4", "5"),
        ("Reference: {}\n", "AB-12", "AB-13"),
        ("We wish to buy {} for the schools.", "frozen peas", "baby spinach"),
        ("We need a {0}, and the {0} must live nearby.", "nurse", "welder"),
        ("The road from {} will be closed.", "Leeds to York", "York to Leeds"),
        ("The warning covers {} until noon.", "Leeds", "Leeds and York"),
    ],
)
def test_notices_that_differ_in_one_blank_are_not_copies(sentence, one, other, place, site):
    a, b = (place.format(sentence.format(value), TERMS) for value in (one, other))
    assert not judged(story(a, "Public notice"), story(b, "Public notice", site))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ((TERMS, "Offers invited in Leeds"), (TERMS, "Offers invited in York")),
        ((f"We need a nurse now. {TERMS}", "Nurse wanted"), (f"We need a cook now. {TERMS}", "Cook wanted")),
        ((PAYWALL, "Swing bridge reopens"), (PAYWALL, "Harvest fails again")),
        ((prose(1, 400), "Swing bridge reopens"), (prose(1, 400), "Harvest fails again")),
        ((f"{BRIDGE[:88]} {TERMS}", "Notice"), (f"{prose(1, 15)} {TERMS}", "Notice")),
        ((f"{prose(1, 45)} {BRIDGE} {prose(2, 30)}",), (f"{prose(3, 45)} {BRIDGE} {prose(4, 30)}",)),
        ((BRIDGE,), (f"{prose(1)} {BRIDGE} {prose(2)}",)),
        ((f"Lot 4 is open in Leeds. {TERMS}", "Notice"), (f"{TERMS} Lot 5 is open in York.", "Notice")),
        ((f"Lot 4 is open. {prose(1)}", "Tenders invited"), (f"{prose(1)} Gales due.", "Weather warning")),
        ((None,), ("",)),
        (("Read more",), ("Read more",)),
        ((JAPANESE.format("横浜市"), "大雨警報"), (JAPANESE.format("川崎市"), "大雨警報")),
        ((CHINESE, "平转桥"), (CHINESE.replace("十四", "十八"), "平转桥")),
    ],
    ids=[
        *("place in the title", "job", "paywall", "long boilerplate", "long disclaimer", "shared quotes"),
        *("roundup", "moved blanks", "moved notice", "no text", "few words", "Japanese", "Chinese"),
    ],
)
def test_shared_text_alone_makes_no_copy(one, other):
    assert not judged(story(*one), story(*other))
    assert not judged(story(*one), story(*other, site="two.test"))


def test_a_site_s_notices_may_differ_in_one_common_word():
    assert not judged(*(story(f"The permit is {word}. {TERMS}", "Notice") for word in ("granted", "refused")))


def test_rows_that_differ_in_a_field_are_not_copies():
    assert not judged(story(TERMS, fields={"price": 5}), story(TERMS, fields={"price": 6}))


def test_a_chinese_copy_is_found():
    text = "来源：晚报\n" + CHINESE[:110].replace("表示", "表态") + "\n责任编辑：王明"
    assert judged(story(CHINESE, "平转桥重新开放"), story(text, "港口大桥恢复通行", "two.test"))


def test_a_wrapped_chinese_copy_may_change_words_of_two_characters_but_not_places():
    def with_places(text, one, other):
        return text.replace("港口", f"{one}市").replace("南码头", f"{other}区")

    text = with_places(CHINESE, "南京", "浦口")
    edited = text.replace("感谢", "赞扬").replace("承诺", "保证")
    original, footer = story(text, "平转桥"), "\n责任编辑：王明"
    assert judged(original, story(edited + footer, "平转桥", "two.test"))
    assert not judged(original, story(with_places(CHINESE, "杭州", "西湖") + footer, "平转桥", "two.test"))


def test_the_keys_stay_as_alerts_have_stored_them():
    keys = lookup_keys(Words(story(BRIDGE)))
    assert (len(keys), min(keys), sum(keys) % 1000) == (19, -9027917089883389584, 979)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(*[st.lists(st.sampled_from("abcd"), max_size=60)] * 2)
def test_what_lies_outside_the_gaps_is_the_same(a, b):
    gaps = find_gaps(a, b)
    in_a, in_b = ({at for gap in gaps for at in gap[side]} for side in (0, 1))
    assert [a[at] for at in range(len(a)) if at not in in_a] == [
        b[at] for at in range(len(b)) if at not in in_b
    ]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(), st.text(), st.text(), st.integers(0, len(BRIDGE)))
def test_any_text_can_be_compared(one, other, title, at):
    a, b = (Words(story(BRIDGE[:at] + text + BRIDGE[at:], title + text)) for text in (one, other))
    assert are_copies(a, a)
    assert are_copies(a, b) or one != other
