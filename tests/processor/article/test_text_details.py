"""Code, formulas, hidden text and legal notices in a main text."""

import pytest

from mole_processor.content.html_text import html_to_text
from tests.support.reading import documents

ONE = "The tide tables for the coming year are worked out from the readings of the gauge on the north pier."
TWO = "Anyone may check them with a few lines of code, since the readings are published every single night."
CODE = "for day in year:\n    print(day)"
MATH = (
    "<math><semantics><mrow><msup><mi>h</mi><mn>2</mn></msup><mo>=</mo><mn>9</mn></mrow>"
    "<annotation>h^{2}=9</annotation></semantics></math>"
)


def text_of(body):
    [found] = documents(f"<title>Tide tables</title><article><h1>Tide tables</h1>{body}</article>")
    return found.text


@pytest.mark.parametrize("hiding", ["style='visibility:hidden'", "style='display: none'", "hidden"])
def test_a_body_that_a_script_will_show_is_the_text(hiding):
    body = (
        f"<div {hiding}><section>{ONE}</section><section>{TWO}</section><section>{ONE[::-1]}</section></div>"
    )
    assert text_of(body).split("\n\n") == [ONE, TWO, ONE[::-1]]


def test_a_label_that_is_hidden_does_not_hide_its_field():
    assert text_of(f"<p>{ONE}</p><div class=field--label-hidden>Free</div><p>{TWO}</p>").split("\n\n") == [
        *(ONE, "Free", TWO)
    ]


@pytest.mark.parametrize(
    "block",
    [
        f"<figure><table><tr><td><pre>1\n2</pre><td><pre>{CODE}</pre></table></figure>",
        "<pre><div>for day in year:</div><div><span>    </span>print(day)</div></pre>",
        "<pre><span class=ln>1</span>for day in year:\n<span class=ln>2</span>    print(day)</pre>",
        f"<pre><button>Copy</button><code>{CODE}</code></pre>",
    ],
    ids=["gutter", "a box for each line", "numbered lines", "button"],
)
@pytest.mark.parametrize("read", [text_of, html_to_text], ids=["page", "feed"])
def test_code_keeps_its_indentation_and_nothing_beside_it(read, block):
    assert read(f"<p>{ONE}</p>{block}<p>{TWO}</p>") == f"{ONE}\n\n{CODE}\n\n{TWO}"


@pytest.mark.parametrize(
    "formula",
    [
        MATH,
        f"<span class=katex><span class=katex-mathml>{MATH}</span><span class=katex-html>h2=9</span></span>",
        f"<mjx-container><mjx-math>h2=9</mjx-math><mjx-assistive-mml>{MATH}</mjx-assistive-mml></mjx-container>",
    ],
    ids=["MathML", "KaTeX", "MathJax"],
)
@pytest.mark.parametrize("read", [text_of, html_to_text], ids=["page", "feed"])
def test_a_formula_is_written_once(read, formula):
    assert read(f"<p>{ONE} So {formula} holds.</p>") == f"{ONE} So h^2=9 holds."


def test_soft_hyphens_split_no_word():
    assert text_of(f"<p>{ONE.replace('readings', 'read&shy;ings')}</p>") == ONE


@pytest.mark.parametrize("opening", ["Disclaimer:", "Haftungsausschluss:", "免责声明："])
def test_a_brief_notice_is_not_lost_to_a_longer_disclaimer(opening):
    body = f"<div><p>The pier is shut on Monday.</p></div><div><p>{opening} {TWO}</p><p>{ONE}</p></div>"
    assert text_of(body) == "The pier is shut on Monday."


@pytest.mark.parametrize(
    "formula",
    [
        '<script type="math/tex">h^2=9</script>',
        '<span class=MathJax_Preview>h2=9</span><script type="math/tex; mode=display">h^2=9</script>',
        f'<span class=MathJax><nobr>h2=9</nobr>{MATH}</span><script type="math/tex">h^{{2}}=9</script>',
        f"<span class=math-element><span style='display:none'>{MATH}</span><img alt=h src=h.svg></span>",
    ],
)
def test_a_formula_in_a_script_or_behind_a_picture_is_written_once(formula):
    paragraph = f"<p>{ONE} So {formula} holds.</p>"
    assert text_of(paragraph) == html_to_text(paragraph) == f"{ONE} So h^2=9 holds."


def test_code_stays_in_a_box_that_is_named_for_its_toolbar():
    code = f"<div class=code-toolbar><pre>{CODE}</pre><div class=toolbar>Python</div></div>"
    assert text_of(f"<p>{ONE}</p>{code}<p>{TWO}</p>") == f"{ONE}\n\n{CODE}\n\n{TWO}"


def test_a_disclaimer_with_no_heading_is_known_by_its_phrases():
    notice = "The north pier is shut on Friday for repairs."
    legal = "All that is on this site is for general purposes only, and we accept no liability for its use."
    assert text_of(f"<div><p>{notice}</div><div><p>{legal}</div>") == notice
    assert "no liability" in text_of(f"<p>{ONE}<p>The port said that it accepts no liability for the flood.")


def test_a_description_in_html_gives_a_plain_summary():
    job = f'{{"@type": "JobPosting", "description": "<p>{ONE}</p><p>{TWO}</p>"}}'
    [found] = documents(f"<title>Pilot</title><script type=application/ld+json>{job}</script>")
    assert found.summary == f"{ONE}\n\n{TWO}"


def test_a_minguo_date_may_be_only_digits_after_its_label():
    [found] = documents(f"<html lang=zh-TW><h1>潮汐表</h1><div class=date>發布日期：1130418</div><p>{ONE}")
    assert found.published_at == "2024-04-18T00:00:00Z"
