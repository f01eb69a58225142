"""The names of months, and the plain form in which dates are matched."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

_LANGUAGES = (
    "january february march april may june july august september october november december",
    "januar/jänner februar/feber märz/maerz/mrz april mai juni juli august september oktober november"
    " dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gener febrer març abril maig juny juliol agost setembre octubre novembre desembre",
    "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    "januari februari marts april maj juni juli augusti september oktober november desember",
    "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "január február március április május június július augusztus szeptember október november december",
    "januára februára marca apríla mája júna júla augusta septembra októbra novembra decembra",
    "stycznia/styczeń lutego/luty marca/marzec kwietnia/kwiecień maja czerwca/czerwiec lipca/lipiec"
    " sierpnia/sierpień września/wrzesień października listopada grudnia/grudzień",
    "ledna/leden února března/březen dubna/duben května/květen června/červen července/červenec srpna/srpen"
    " září října/říjen listopadu prosince/prosinec",
    "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta"
    " lokakuuta marraskuuta joulukuuta",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "января/январь февраля/февраль марта апреля/апрель мая/май июня/июнь июля/июль августа сентября/сентябрь"
    " октября/октябрь ноября/ноябрь декабря/декабрь",
    "січня/січень лютого/лютий березня/березень квітня/квітень травня/травень червня/червень липня/липень"
    " серпня/серпень вересня/вересень жовтня/жовтень листопада грудня/грудень",
    "януари февруари март април май юни юли август септември октомври ноември декември",
    "ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου νοεμβρίου"
    " δεκεμβρίου",
    "ژانویه فوریه مارس آوریل مه ژوئن ژوئیه/جولای آگوست/اوت سپتامبر اکتبر نوامبر دسامبر",
)
_SHORTEST_NAME = 3
_ACCENTS = re.compile("[\u0300-\u036f\u200b-\u200f]")
_DASHES = re.compile("[\u2010-\u2012\u2212]")
_NUMERAL = re.compile("[〇○零一二两兩三四五六七八九十]+(?=[年月日号號天周週秒分小个個])")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_DIGITS = str.maketrans("〇○零一二两兩三四五六七八九", "00012223456789")


def fold(text: str) -> str:
    """In lower case, with no accents, and with plain digits, dashes and spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        text = _NUMERAL.sub(_in_digits, _DASHES.sub("-", text)).replace("ı", "i")
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return " ".join(text.casefold().split())


def _in_digits(numeral: re.Match[str]) -> str:
    tens, ten, units = numeral[0].translate(_DIGITS).partition("十")
    return (tens or "1") + (units or "0") if ten else tens


def month_number(word: str) -> int | None:
    """Of a folded name, or of a shortened one that can mean only one month."""
    return int(word) if word.isdecimal() else _months().get(word)


@cache
def _months() -> dict[str, int]:
    shortened: defaultdict[str, set[int]] = defaultdict(set)
    whole = {"mar": 3, "marr": 11}  # Finnish has a November that starts like March
    for language in _LANGUAGES:
        for number, names in enumerate(fold(language).split(), 1):
            for name in names.split("/"):
                whole[name] = number
                for length in range(_SHORTEST_NAME, len(name)):
                    shortened[name[:length]].add(number)
    return {start: min(numbers) for start, numbers in shortened.items() if len(numbers) == 1} | whole
