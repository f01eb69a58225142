"""What error pages say, in lower case. Wording is the last resort, and counts only on a short page."""

import re
from functools import cache
from typing import NamedTuple


class Wording(NamedTuple):
    reason: str
    titles: str  # each is the whole of one part of a title
    phrases: str
    topics: str  # in the title of an item that is about such things
    may_be_news: bool = False  # a short item may well say this under its own headline

    def is_the_title(self, parts: list[str]) -> bool:
        return any(map(_compiled(self.titles).fullmatch, parts))

    def is_the_topic(self, title: str) -> bool:
        return bool(_compiled(self.topics).search(title))

    def stands_in(self, text: str) -> bool:
        return bool(_compiled(self.phrases).search(text))


_compiled = cache(re.compile)  # on first use, since most pages have too much text to need them


def _any_of(*wordings: str) -> str:
    return "|".join(wordings)


_THING = (
    r"(?:web ?)?(?:page|article|story|content|post|item|document|video|product|listing|job|thread|topic|url)"
)
_SITE = r"(?:(?:web ?)?site|service|server|page|portal|shop|store|system)"
_MAINTENANCE = r"(?:(?:scheduled|planned|routine|some|essential) )?maintenance"

GONE = Wording(
    'the page only says that it is missing (a "soft 404")',
    _any_of(
        rf"(?:(?:oops|sorry|error|http|40[14]|410)\W*+)*(?:(?:the |this |that )?(?:{_THING}|file) )?"
        r"(?:not found|unavailable|(?:no longer|not) available|removed|gone|does ?n.t exist|can.?t be found)"
        r"(?:\W*+(?:error )?404\W?)?",
        r"(?:(?:error|erreur|errore|erro|fehler|ошибка) )?404(?: (?:error|page|fehler))?|nothing found",
        r"(?:404\W*+)?(?:(?:seite )?nicht gefunden|page (?:introuvable|non trouvée)|pagina non trovata"
        r"|página (?:no|não) encontrada|pagina niet gevonden|страница не найдена|nie znaleziono strony)",
        "(?:404)?(?:页面|頁面|网页|文章|内容)(?:不存在|未找到|找不到了?|已删除)|ページが見つかりません",
    ),
    _any_of(
        rf"\b(?:this|that|the|requested) {_THING}(?: (?:that )?you(?:[ '’]\w++){{1,5}}| \S+)?"
        r" (?:(?:does|did) ?n[o'’]t(?: seem to)? exist|no longer exists|(?:is"
        r"|was) (?:no longer|not) (?:available|found)"
        r"|(?:can|could) ?n?[o'’]t be found|(?:has|have|had|was)(?: been)? (?:removed|deleted"
        r"|taken down|expired))",
        rf"\b(?:can|could) ?n?[o'’]t (?:seem to )?find (?:the|that|this) {_THING}|\bpage not found\b",
        r"(?:seite|artikel|beitrag|inhalt)\b[^.]{0,40}(?:nicht (?:mehr )?(?:gefunden|verfügbar)|existiert"
        r" (?:leider )?nicht)",
        r"(?:page|article|contenu)\b[^.]{0,40}(?:n.existe (?:pas|plus)|introuvable|n.est plus disponible)",
        r"(?:p[aá]gina|art[ií]c[uo]lo|artigo)\b[^.]{0,40}(?:no existe|ya no está disponible|não existe"
        r"|não foi encontrad|non esiste|non è (?:più disponibile|stata trovata)|bestaat niet|niet gevonden)",
        r"страниц\w[^.]{0,40}(?:не найдена|не существует|удалена)",
        "(?:页面|頁面|网页|文章|内容|帖子)[^。]{0,8}(?:不存在|已?被[^。]{0,4}删除|已删除|找不到)",
        "(?:ページ|記事)[はが][^。]{0,10}(?:見つかりません|存在しません|削除されました)|페이지를 찾을 수 없",
    ),
    "404|not found|broken link",
)
SERVER_ERROR = Wording(
    "the page only shows an error of the server",
    _any_of(
        r"(?:50[0-4]\W*+)?(?:(?:internal |database |server |application |runtime |fatal |sql "
        r"|general )+error"
        r"|error|bad gateway|gateway time-?out|service (?:temporarily )?unavailable)",
        "something went wrong|an error (?:has )?occurred|fehler|erreur|ошибка|系统错误|出错了",
    ),
    _any_of(
        r"error establishing a database connection|(?:could not|unable to|can.?t|cannot|failed to) connect to"
        r" (?:the |local )?(?:database|mysql)|sqlstate\[|too many connections"
        r"|database connection (?:failed|error)",
        r"(?:fatal error|warning): .{0,300} on line \d|fatal error: uncaught|traceback \(most recent call"
        r"|internal server error"
        r"|service (?:temporarily )?unavailable",
        r"an? (?:unexpected |internal |database )?error (?:has )?occurred|something went wrong",
        "fehler beim aufbau einer datenbankverbindung|ein fehler ist aufgetreten"
        "|une erreur (?:est survenue|s.est)",
        "ha ocurrido un error|ocorreu um erro|si è verificato un errore|произошла ошибка"
        "|数据库(?:连接)?(?:错误|失败)",
    ),
    "erro|fehler|erreur|ошибк|outage|incident|downtime|störung|故障|错误",
)
MAINTENANCE = Wording(
    "the page only says that the site is down for maintenance",
    _any_of(
        rf"(?:{_SITE} )?(?:is )?(?:(?:down|closed|offline) for |under(?:going)? "
        rf"|in )?{_MAINTENANCE}(?: mode)?",
        r"(?:we.ll |we will )?be (?:right )?back(?: soon| shortly)?"
        r"|(?:site )?temporarily (?:unavailable|offline)",
        "wartungs(?:arbeiten|modus)|(?:site )?en maintenance|(?:sitio )?en mantenimiento|em manutenção",
        "(?:sito )?in manutenzione|технические работы|(?:网站|系统)?(?:升级)?维护中|メンテナンス中",
    ),
    _any_of(
        rf"(?:\b{_SITE}|\bwe)(?: is| are|.re)? (?:currently |temporarily )?(?:(?:down|offline"
        r"|unavailable) for"
        rf"|under(?:going)?|performing|doing) {_MAINTENANCE}|briefly unavailable for scheduled maintenance",
        rf"\b{_SITE} is (?:currently|temporarily) (?:unavailable|offline|down)|working on the {_SITE} and",
        r"(?:web)?(?:seite|site)[^.]{0,40}(?:gewartet|wartungsarbeiten)"
        r"|site est (?:actuellement )?en maintenance",
        r"(?:sitio|site|sito)[^.]{0,20}(?:en mantenimiento|em manutenção|in manutenzione)",
        "на сайте (?:ведутся|проводятся) технические|(?:网站|系统)(?:正在)?(?:升级)?维护中"
        "|メンテナンス中です",
    ),
    "maint|wartung|manten|manuten|维护",
    may_be_news=True,
)
ERRORS = GONE, SERVER_ERROR, MAINTENANCE

CONSENT = "a consent page stands in front of the page"
_COOKIES = r"cookie|ciasteczk|kakor|eväste|куки|çerez"
_CONSENT_TERMS = (  # one of each
    _COOKIES,
    r"\b(?:we|wir|nous|nosotros|noi|wij|nós|our|unsere|nos|nuestros|nostri|onze|nossos|this (?:web)?site)\b",
    r"consent|einwillig|zustimm|toestemming|consenso|agree|zgod|соглас|samtyck"
    r"|accept|akzeptier|acept|accett|aceit|akkoord|akcept|принять|reject|refus|ablehn|rechaz|rifiut|weiger",
    r"partner|partenaire|socios|parceiros|personali[sz]|tracking|advertis|werbung|publici|advertenti"
    r"|analytics|third.part",
)
ABOUT_COOKIES = re.compile(f"{_COOKIES}|privacy|datenschutz|gdpr")
_NEEDS_SCRIPTS = (
    r"(?:enable|turn on|activate|requires?|needs?|without) javascript|javascript (?:is"
    r"|must be|to be|needs to be)"
    r" (?:required|disabled|enabled|turned|not)|javascript (?:zu )?aktivier|aktivieren sie javascript"
    r"|(?:activer|activez|habilit\w+|activa\w*|attiva\w*|включите) (?:le )?javascript|[启开]用 ?javascript"
)


def asks_for_consent(text: str) -> bool:
    return all(_compiled(terms).search(text) for terms in _CONSENT_TERMS)


def asks_for_scripts(text: str) -> bool:
    return bool(_compiled(_NEEDS_SCRIPTS).search(text))
