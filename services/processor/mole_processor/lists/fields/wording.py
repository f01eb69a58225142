"""The words by which lists name their columns, links and counts."""

import re

from mole.text import UNSPACED
from mole_processor.dates.words import fold

_LETTERS = re.compile(r"(?<!\w)[^\W\d_]{2,}(?!\w)")
_ASCII_LETTERS = re.compile(r"\b[a-zA-Z]{2,}\b", re.ASCII)
_UNSPACED = re.compile(f"[{UNSPACED}]")


def words(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """Finds one of these in folded text. `_` stands for a space, and `*` for the rest of a word."""
    whole = "|".join(fold(spaced).split()).replace("_", " ?").replace("*", r"\w*")
    return re.compile("|".join([rf"\b(?:{whole})\b", *fold(unspaced).split()]))


def wordiness(text: str) -> int:
    """About how many letters are in its words. Those of a code such as 21-CV4 do not count."""
    text = text[:400]
    if text.isascii():
        return len("".join(_ASCII_LETTERS.findall(text)))
    spaced, count = _UNSPACED.subn(" ", text)
    return 2 * count + sum(map(len, _LETTERS.findall(spaced)))


TITLE = words(
    "title headline heading subject caption name parties party topic thread titel betreff thema titre objet"
    " sujet intitulé título titolo oggetto asunto assunto nombre partes onderwerp tytuł název название"
    " заголовок тема наименование başlık",
    "标题 標題 名称 名稱 主题 主題 題名 件名 タイトル 제목 عنوان",
)
SUMMARY = words(
    "summary description desc abstract excerpt teaser synopsis snippet dek standfirst intro lead blurb"
    " beschreibung zusammenfassung résumé resumen descripción resumo descrição descrizione samenvatting opis"
    " описание аннотация",
    "摘要 简介 簡介 概要 요약",
)
AUTHOR = words(
    "author authors byline started_by posted_by starter autor auteur autore verfasser автор",
    "作者 发帖人 投稿者 著者 작성자 글쓴이",
)
NUMBER = words("no nr num number docket citation cite version id ref reference code", "编号 文号 番号 번호")
LAST_POST = words(
    "last_post* last_repl* last_comment* last_activ* last_message latest_repl* latest_activ* latest_date"
    " cell_latest freshness activity(?!_(?:item|list|card|feed|date))"
    " letzte*_beitrag letzte_antwort dernier_message dernière_réponse"
    " último_mensaje última_mensagem ultimo_messaggio laatste_bericht ostatni_post последн*",
    "最后发 最后回 最後發 最後回 最新回复 最終投稿",
)
_COUNTED = (
    "views? viewed hits reads visits replies reply comments? answers? posts likes? votes? points stars? forks"
    " cited_by downloads reviews ratings? followers voices shares aufrufe zugriffe"
    " antworten kommentare vues réponses"
    " commentaires vistas visitas respuestas comentarios respostas visite risposte commenti reacties"
    " odpowiedzi wyświetl* просмотр* ответ* комментари*",
    "浏览 瀏覽 点击 點擊 阅读 閱讀 查看 回复 回覆 评论 評論 人气 人氣 点赞 下载次 閲覧 返信 조회 댓글 추천",
)
COUNTED = words(*_COUNTED)
_A_COUNT = r"\d[\d.,]{0,12} ?[km万次]?"
COUNT = re.compile(rf"{_A_COUNT} ?(?:{COUNTED.pattern})|(?:{COUNTED.pattern})[ :(]{{0,3}}\d")
BADGE = re.compile(
    r"\W*(?:new|hot|updated|sticky|pinned|neu|nouveau|nuevo|novo|nuovo|nieuw|новое|最?新|新着"
    r"|置顶|热|\(\d+\))\W*"
)
_ACTIONS = words(
    "read view download open see show continue learn listen watch play click get more details? here pdf"
    " shop know explore apply docx? xlsx? html? rtf zip mp3 link permalink weiterlesen"
    " mehr herunterladen lire télécharger voir"
    " leer ver descargar leia baixar leggi scarica lees czytaj pobierz читать подробнее скачать далее",
    "下载 下載 查看 详情 詳情 详细 詳細 阅读 閱讀 更多 全文 点击 附件"
    " 続きを読む ダウンロード 다운로드 더보기 자세히",
)
_FILLERS = words(
    "the full story article post file document text now reading on a this kb mb bytes la le suite más mais"
    " tutto di più meer verder erfahren opens in new window tab"
)
_NAMES_ITS_ITEM = re.compile(r"(?:read more|continue reading|learn more|more (?:about|on)|download)\b")
_LONGEST_ACTION = 60


def is_an_action(text: str) -> bool:
    """Such as "Read more" or "PDF (2 MB)", which says nothing of the item."""
    if len(text) > _LONGEST_ACTION:
        return False
    rest, count = _ACTIONS.subn(" ", fold(text))
    return bool(count) and not wordiness(_FILLERS.sub(" ", rest))


def starts_with_an_action(text: str) -> bool:
    return bool(_NAMES_ITS_ITEM.match(text[:_LONGEST_ACTION].lower()))
