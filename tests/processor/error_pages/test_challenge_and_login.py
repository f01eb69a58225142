import pytest

from mole.errors import PageError
from tests.support.pages import article
from tests.support.reading import documents, read

FORM = "<form><input name=user><input type=password><button>Go</button></form>"
CHALLENGES = [
    f"<title>example.com</title><style>{'a{}' * 4000}</style><script>window._cf_chl_opt = {{}}</script>",
    "<title>Request Rejected</title>The requested URL was rejected. Your support ID is: 123",
    "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>",
    "<title>example.com</title><h1>example.com</h1><p>Please verify you are a human to go on.</p><div"
    " id=captcha>",
    "<title>example.com</title><script src='https://ct.captcha-delivery.com/c.js'></script>",
    "<title>安全验证</title><div>请拖动滑块完成拼图</div>",
]
LOGIN_WALLS = [
    f"<title>Protected: Minutes</title><h1>Protected: Minutes</h1>{FORM}",
    "<title>提示信息 - 论坛</title><p>抱歉，您尚未登录，没有权限访问该版块</p>",
    f"<title>Sign in | Gazette</title>{FORM}<footer><a href=/privacy>Privacy</a></footer>",
    f"<title>Gazette</title>{FORM}",
    "<title>Bridge reopens</title><h1>Bridge reopens</h1><p>You must be logged in to view this page.</p>",
    f"<title>用户登录_河湾网</title>{FORM}",
]
READERS = [
    {"format": "article"},
    {"fields": {"title": "title"}},
    {"each": "li", "fields": {"title": "b"}},
    {"format": "feed"},
    {"fields": {"title": {"select": ".name", "required": True}}},
    {"format": "json", "fields": {"title": "name"}},
]


@pytest.mark.parametrize("kind", READERS, ids=["article", "fields", "each", "feed", "required", "json"])
@pytest.mark.parametrize(
    ("page", "reason"),
    [*((page, "bot challenge") for page in CHALLENGES), *((page, "login wall") for page in LOGIN_WALLS)],
    ids=range(12),
)
def test_a_wall_is_reported_whatever_reads_it(page, reason, kind):
    with pytest.raises(PageError, match=reason):
        read(page, kind)


LONG = (
    "<p>Sites ask you to verify you are a human, or to log in to continue, and this is why they do.</p>" * 15
)


@pytest.mark.parametrize(
    "page",
    [
        f"<title>Are you a robot?</title><h1>Are you a robot?</h1>{LONG}{FORM}",
        article("x") + f"<aside>{FORM}</aside><div class=g-recaptcha></div>",
        article("x") + "<script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script>",
        article("x").replace("</article>", "<p>You must be logged in to view the comments.</p></article>"),
        article("x", "Login problems are over"),
        article("x", "Login - how do I reset it?"),
        article("x", "Access denied"),
        "<title>Just a moment</title><h1>Just a moment</h1><p>The tide is out,<br>and you are human.</p>",
        "<title>Mug</title><h1>Blue mug</h1><p>Please sign in to see your wishlist and saved items.</p>",
        f"<title>Mug</title><div id=top>{FORM}</div><h2>Blue mug</h2>",
        article("x", "Just a moment in the life of a bridge"),
        f"<title>A photo</title><header>{FORM}</header><img src=a.jpg>",
    ],
    ids=range(12),
)
@pytest.mark.parametrize("kind", READERS[:2], ids=["article", "fields"])
def test_a_page_that_only_resembles_a_wall_is_kept(page, kind):
    assert documents(page, kind)[0].title
