"""Pages that stand in front of the real one: bot challenges and login walls.

An article may be about such things, and any page may have a login box. So a page with much text is no wall.
"""

import re

from selectolax.lexbor import LexborHTMLParser

from mole.challenges import CHALLENGE, has_challenge_marker
from mole.errors import PageError
from mole.text import one_line
from mole_processor.article import main_text
from mole_processor.article.layout import size_of
from mole_processor.html_text import title_in_tab

_MOST_TEXT = 1000
_MOST_TEXT_BESIDE_A_PHRASE = 500
_MOST_TEXT_BESIDE_A_FORM = 80
_SMALL_PAGE = 8000
_PASSWORD = "input[type=password i]"
# Written out, since lexbor finds nothing for `:is(header, nav) input`.
_PASSWORD_IN_A_LOGIN_BOX = ", ".join(
    f"{tag} {_PASSWORD}" for tag in ("header", "nav", "aside", "footer", "dialog")
)


def _as_a_whole_title(wording: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|[|–—·:»_-] ?)(?:{wording})[.!?…！]* ?(?:$|[|–—·:»_-](?![a-z]))", re.IGNORECASE)


_CHALLENGE_TITLE = _as_a_whole_title(
    r"just a moment|one moment,? please|attention required|access denied|access to this page has been denied"
    r"|are you (?:a )?(?:robot|human)|(?:robot|bot|human|security|browser) (?:check|verification)|captcha"
    r"|verif(?:y|ying) (?:that )?you are (?:a )?human|checking your browser|pardon our interruption"
    r"|ddos-guard"
    r"|making sure you.re not a bot|(?:vercel )?security checkpoint|.{0,4}(?:安全|人机|访问)验证|验证码"
)
_CHALLENGE_PHRASE = re.compile(
    r"(?:verify|verifying|confirm|prove|make sure) (?:that )?you(?: are|.re) "
    r"(?:a human|human|not a (?:ro)?bot)"
    r"|checking (?:your browser before|if the site connection is secure)"
    r"|enable javascript and cookies to continue"
    r"|unusual (?:traffic|activity) from your|complete the (?:security check|captcha) to|press "
    r"(?:&|and) hold to confirm"
    r"|请?完成(?:下方|以下)?(?:安全|人机)?验证后?(?:即可)?(?:继续|访问)|[拖滑]动(?:下方)?滑块|访问过于频繁",
    re.IGNORECASE,
)
_LOGIN_TITLE = _as_a_whole_title(
    r"(?:please |members?'? |user |subscriber |account )?(?:log|sign)[ -]?in"
    r"(?: required| or (?:sign up|register|subscribe)"
    r"| to (?:continue|read|view|your account)[\w ]{0,25})?|(?:members|subscribers) only"
    r"|authentication required"
    r"|anmelden|anmeldung|connexion|se connecter|iniciar sesión|accedi|inloggen|вход|"
    r"(?:用户|会员|请|请先|账号)?登[录陆入]|ログイン"
)
_LOGIN_PHRASE = re.compile(
    r"(?:(?:log|sign)[ -]?in|(?:be|are) (?:logged|signed)[ -]in)(?: or [\w ]{1,25}?)? to "
    r"(?:continue|keep reading|read|view|see|access)"
    r"(?! (?:the |all |\d+ )?(?:comment|repl|price))|登录后(?:才能|即可|可)?(?:查看|阅读|继续|访问)(?!评论)",
    re.IGNORECASE,
)
_HINTS = (
    "password",
    "captcha",
    "challenge",
    "human",
    "robot",
    "log in",
    "logged",
    "sign in",
    "signed",
    "验证",
    "登录",
)


def check_for_wall(tree: LexborHTMLParser, markup: str, text: str | None) -> None:
    """Raises PageError for a wall. `text` is the page's main text, or None if nobody has needed it yet."""
    if text is not None and size_of(text) > _MOST_TEXT:
        return
    heading = tree.css_first("h1")
    titles = [title_in_tab(tree)[:200], one_line(heading.text())[:200] if heading else ""]
    titled_challenge = any(map(_CHALLENGE_TITLE.search, titles))
    titled_login = any(map(_LOGIN_TITLE.search, titles))
    if text is None:
        # Finding the text costs more than most rules do.
        is_hinted = len(markup) < _SMALL_PAGE and any(map(markup.lower().__contains__, _HINTS))
        if not (titled_challenge or titled_login or is_hinted):
            return
        text = main_text(tree)
    size, said = size_of(text), f"{titles[1]}\n{text}"
    if size > _MOST_TEXT:
        return
    is_short = size <= _MOST_TEXT_BESIDE_A_PHRASE
    challenge_phrase = _CHALLENGE_PHRASE.search(said)
    if (
        has_challenge_marker(markup)
        or (titled_challenge and challenge_phrase)
        or (is_short and (titled_challenge or challenge_phrase))
    ):
        raise PageError(CHALLENGE, retry=True)
    has_form = len(tree.css(_PASSWORD)) > len({node.mem_id for node in tree.css(_PASSWORD_IN_A_LOGIN_BOX)})
    only_a_form = has_form and size <= _MOST_TEXT_BESIDE_A_FORM
    if (
        (titled_login and (has_form or is_short))
        or (is_short and _LOGIN_PHRASE.search(said))
        or (only_a_form and not heading)
    ):
        raise PageError('a login wall stands in front of the page. Send a cookie or a token in "headers"')
