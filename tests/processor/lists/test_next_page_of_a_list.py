import pytest

from mole_processor.content.html_tree import parse_html
from mole_processor.lists.next_page import find_next_page
from mole_processor.normalizing.page_context import PageContext


def next_of(html: str, path: str = "/news") -> str | None:
    url = f"https://example.com{path}"
    place = find_next_page(parse_html(html), PageContext(url, page_url=url), url)
    return place and place.element.attr(place.attribute or "")


@pytest.mark.parametrize(
    "label",
    [
        *(
            "Next",
            "Next page »",
            "Next 20 results",
            "« Older posts",
            "Load more",
            "›",
            "&gt;",
            "Nächste Seite",
        ),
        *("Page suivante", "Siguiente", "Следующая →", "下一页", "次へ", "다음", "التالي", "ถัดไป", "अगला"),
        "<img src=arrow.png alt=Next>",
    ],
)
def test_a_link_that_says_next(label: str) -> None:
    assert (
        next_of(f"<a href='/news?start=20'>{label}</a><a href='/news?start=900'>Last</a>") == "/news?start=20"
    )


@pytest.mark.parametrize(
    ("path", "html", "href"),
    [
        ("/news", "<link rel=next href='/news/page/2/'>", "/news/page/2/"),
        ("/news", "<li class=next><a href='?page=1'><svg></svg></a></li>", "?page=1"),
        ("/news", "<a aria-label='Go to next page' href='?after=x7'></a>", "?after=x7"),
        ("/", "<a href='/search?updated-max=2024-03-05'>Older Posts</a>", "/search?updated-max=2024-03-05"),
        ("/news/index.html", "<a href='index_1.html'>下一页</a>", "index_1.html"),
        ("/forum-9-1.html", "<a href='forum-9-2.html'>下一页</a>", "forum-9-2.html"),
        ("/2024/03/", "<a href='/2024/03/page/2/'>Next</a>", "/2024/03/page/2/"),
        ("/news", "<b>1</b> <a href='?o=10'>2</a> <a href='?o=20'>3</a>", "?o=10"),
        ("/news?o=10", "<a href='?o=0'>1</a> | 2 | <a href='?o=20'>3</a> | <a href='?o=30'>4</a>", "?o=20"),
        ("/news?page=2", "<a href='?page=1'>1</a><a href='?page=2'>2</a><a href='?page=3'>3</a>", "?page=3"),
        ("/news", "<a href='?page=2'>»</a>", "?page=2"),
        ("/news?page=2", "<a href='?page=3'>Next</a><a class=next href='?page=40'>»</a>", "?page=3"),
        ("/page/2/", "<a href='/page/3/'>« Previous Entries</a><a href='/'>Next Entries »</a>", "/page/3/"),
        ("/page/3/", "<a href='/page/4/'>Previous</a><a rel=next href='/page/2/'>Next</a>", "/page/4/"),
    ],
)
def test_other_pagers(path: str, html: str, href: str) -> None:
    assert next_of(html, path) == href


@pytest.mark.parametrize(
    ("path", "html"),
    [
        ("/news", "<a href='javascript:go(2)'>Next</a><a href='#'>Next</a>"),
        ("/news", "<a href='/sport'>Next</a><a href='/sport?page=2'>2</a><a href='/sport?page=2'>More</a>"),
        ("/news", "<a rel=next href='https://other.example/news?page=2'>Next</a>"),
        ("/news", "<a href='/news/next-steps'>Next steps for the harbour</a>"),
        ("/news", "<a href='?page=40'>»</a>"),
        ("/news", "<a href='?month=4'>Next</a>"),
        ("/2024/03/", "<a rel=next href='/2024/04/'>Next</a>"),
        ("/", "<table><td>4<td><a href='/2024/03/05/'>5</a></table>"),
        ("/news", "<div class=calendar><a href='?p=2'>›</a></div>"),
        ("/news?page=3", "<a href='?page=2'>Previous</a><a href='?page=2'>2</a><a href='?page=3'>Next</a>"),
        ("/news?page=3", "<li class=disabled><a href='?page=4'>Next</a></li>"),
        ("/board?f=1", "<a href='/board?f=2&page=2'>Next</a>"),
        ("/board", "<a href='/thread/7'>Hello</a> 1 <a href='/thread/7?page=2'>2</a>"),
        ("/news", "<li>1 <a href='/news/2041'>2</a></li>"),
        ("/news", "<a href='?skip=0&show=100'>more</a>"),
    ],
)
def test_what_is_not_the_next_page(path: str, html: str) -> None:
    assert next_of(html, path) is None
