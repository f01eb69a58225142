"""Pages that stand in front of the real one: bot challenges and login walls.

An article may be about such things, and any page may have a login box. So a page with much text is not
blocked, and one with a little needs two signs of it.
"""

import re

from turbohtml import Document

from mole.bot_challenges import CHALLENGE, has_challenge_marker
from mole.errors import PageError
from mole_processor.article.layout import size_of
from mole_processor.content.html_text import html_title_of, text_of_body

LOGIN_WALL = (
    'a login wall stands in front of the page. Send a cookie or a token in "headers",'
    ' or sign in with "fetch: browser" on the whole source'
)

_MOST_TEXT = 1000
_MOST_TEXT_BESIDE_A_PHRASE = 300
_HARDLY_ANY_TEXT = 80
_FEW_LINKS, _SMALL_PAGE = 10, 32_000
_PASSWORD = "input[type=password i]"
_PASSWORD_IN_A_LOGIN_BOX = f":is(header, nav, aside, footer, dialog) {_PASSWORD}"
_TITLE_PARTS = re.compile(r"[.!?…！]* ?(?:[|–—·»_]| - |(?<![a-z])-|$) ?", re.IGNORECASE)


def _any_of(*wordings: str) -> re.Pattern[str]:
    return re.compile("|".join(wordings))


_CHALLENGE_TITLE = _any_of(
    "just a moment|one moment,? please|attention required|client challenge|request rejected",
    "access denied|access to this page has been denied|pardon our interruption|ddos-guard|captcha",
    "are you (?:a )?(?:robot|human)|verif(?:y|ying) (?:that )?you are (?:a )?human|checking your browser",
    r"(?:robot|bot|human|security|browser) (?:check|verification)|(?:\w+ )?security checkpoint",
    "making sure you.re not a bot|.{0,4}(?:安全|人机|访问)验证|验证码",
)
_CHALLENGE_PHRASE = _any_of(
    "(?:verify|verifying|confirm|prove|make sure) (?:that )?you(?: are|.re)"
    " (?:a human|human|not a (?:ro)?bot)",
    "complete the (?:security check|captcha) to",
    "checking (?:your browser before|if the site connection is secure)|unusual (?:traffic|activity) from"
    " your",
    "enable javascript and cookies to continue|hold to confirm|you don.t have permission to access",
    "requested url was rejected|required part of this site couldn.t load",
    "完成(?:下方|以下)?(?:安全|人机)?验证后?(?:即可)?(?:继续|访问)|[拖滑]动(?:下方)?滑块|访问过于频繁",
)
_LOGIN_TITLE = _any_of(
    r"(?:\w+ )?(?:log|sign)[ -]?in(?: required| or [\w ]{1,12}| to [\w ]{1,30})?",
    "(?:members|subscribers) only|authentication required|protected: .*",
    "anmelden|anmeldung|connexion|se connecter|iniciar sesión|accedi|inloggen|вход",
    ".{0,2}登[录陆入]|ログイン",
)
_LOGIN_PHRASE = _any_of(
    r"(?:log|sign)(?:ged|ed)?[ -]?in(?: or [\w ]{1,25}?)? to (?:continue|keep reading|read\b)",
    r"(?:log|sign)(?:ged|ed)?[ -]?in(?: or [\w ]{1,25}?)? to (?:view|see|access) (?:this|the full|the rest)",
    r"this \w+ is (?:password.protected|(?:only )?for (?:\w+ )?(?:subscribers|members))",
    "登录后(?:才能|即可|可)?(?:查看全文|阅读|继续|访问)|您(?:尚未|还未|还没有)登录|请先登录",
)
_HINTS = ("password", "human", "not a robot", "to continue", "logged in", "signed in", "验证", "登录")


def refuse_block_page(tree: Document, markup: str, text: str, *, rules_matched: bool = False) -> None:
    """Raises PageError. `text` is the page's main text. Rules that match speak for the page."""
    if (size := size_of(text)) > _MOST_TEXT:
        return
    is_bare, titles = size <= _HARDLY_ANY_TEXT, title_parts(html_title_of(tree))
    # A notice may stand in a box that was taken for boilerplate.
    shown = (text_of_body(tree) if is_bare else text).lower()
    is_short = size <= _MOST_TEXT_BESIDE_A_PHRASE

    titled = any(map(_CHALLENGE_TITLE.fullmatch, titles))
    phrased = bool(_CHALLENGE_PHRASE.search(shown))
    if has_challenge_marker(markup) or (phrased and (titled or is_short)) or (titled and not text):
        raise PageError(CHALLENGE, retry=True)

    titled, phrased = any(map(_LOGIN_TITLE.fullmatch, titles)), bool(_LOGIN_PHRASE.search(shown))
    has_form = len(tree.select(_PASSWORD)) > len(tree.select(_PASSWORD_IN_A_LOGIN_BOX))
    is_only_a_form = has_form and is_bare and not tree.select_one("h1, h2")
    one_is_enough = not rules_matched and ((phrased and is_short) or (titled and is_bare))
    is_only_a_notice = is_bare and _LOGIN_PHRASE.search(text.lower())
    if titled + phrased + has_form >= 2 or is_only_a_form or is_only_a_notice or one_is_enough:
        raise PageError(LOGIN_WALL)


def block_page_by_title(title: str) -> str | None:
    """What a page with this title may be."""
    parts = title_parts(title)
    if any(map(_CHALLENGE_TITLE.fullmatch, parts)):
        return CHALLENGE
    return LOGIN_WALL if any(map(_LOGIN_TITLE.fullmatch, parts)) else None


def may_be_block_page(tree: Document, markup: str) -> bool:
    """A quick look, since finding a page's main text costs more than most rules do."""
    if block_page_by_title(html_title_of(tree)):
        return True
    if len(markup) > _SMALL_PAGE or len(tree.select("a")) > _FEW_LINKS:
        return False
    return any(map(markup.lower().__contains__, _HINTS)) or has_challenge_marker(markup)


def title_parts(title: str) -> list[str]:
    return list(filter(None, _TITLE_PARTS.split(title[:200].lower())))
