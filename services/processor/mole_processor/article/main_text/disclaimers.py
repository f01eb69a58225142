"""The legal notices that platforms put under every item, and that may be longer than the item."""

import re

from mole_processor.article.layout import Layout

_OPENING = re.compile(
    r"\W{0,2}(?:(?:legal |affiliate )?disclaimer|legal notice|haftungsausschluss|avertissement légal"
    r"|aviso legal|descargo de responsabilidad|отказ от ответственности"
    r"|(?:特别|特別|免责|免責|版权|版權|郑重|本站|本网)[声聲]明"
    r"|免責事項|면책 ?조항)\s*(?:[:：】\]]|$)",
    re.IGNORECASE,
)
# One with no heading has two of these.
_STOCK_PHRASE = re.compile(
    r"(?:general|informational|information) (?:information )?purposes only|(?:does|do) not constitute"
    r"|(?:accepts?|assumes?|takes?) no (?:liability|responsibility)|makes? no (?:warrant|representation)"
    r"|(?:do|does) not necessarily (?:reflect|represent)|(?:views|opinions) expressed"
    r"|accuracy,? (?:or )?complete|keine (?:gewähr|haftung)|richtigkeit,? (?:und )?vollständigkeit"
    r"|仅代表(?:作者|发布者)|不代表本(?:网|站|平台)|如有侵权|仅提供信息(?:存储|发布)|不构成(?:任何)?投资建议|仅供参考"
)
_MOST_LINES = 5


def disclaimer_lines(layout: Layout, headline: int | None) -> set[int]:
    """Each line that opens as one does, and the rest of a small box that it opens.

    Right below the headline, it is what the page is about.
    """
    found: set[int] = set()
    for number, line in enumerate(layout.lines):
        is_near = headline is not None and 1 < number - headline <= _MOST_LINES  # so it may outweigh the item
        if is_near and len(set(_STOCK_PHRASE.findall(line.text.lower()))) > 1:
            found.add(number)
        if _OPENING.match(line.text) and headline not in (number, number - 1):
            box = next((box for box in line.box.lineage() if box.end - box.start > 1), line.box)
            is_its_own = box.start == number and box.end - number <= _MOST_LINES and not box.holds(headline)
            found.update(range(number, box.end if is_its_own else number + 1))
    return found
