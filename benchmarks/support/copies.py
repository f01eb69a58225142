"""Copies of articles, and notices that share a template."""

import re
from collections.abc import Sequence
from random import Random

from mole.documents import Document

_HEADERS = (
    "By {name}, {paper}",
    "{paper} | News | World | Business",
    "{town} edition, {day} March",
    "The best of the wires, chosen each morning for readers in {town}.",
    "",
)
_FOOTERS = (
    "Copyright {paper}. All rights reserved.",
    "This story first appeared in {paper}. Sign up for our newsletter to get more like it.",
    "Have a tip? Write to {name} at our {town} office, or call 555 01{day}.",
    "Tell us what you think below. Comments are checked before they appear, and close after a week.",
)
# A title, and the sentences that have blanks.
_NOTICES = (
    ("Invitation to tender", "The council of {town} invites tenders. Offers must arrive by {day} March."),
    ("Recall of {thing}", "We are recalling {thing} as a precaution."),
    ("Vacancy in {town}", "The post is based in {town}. The salary is ${price} a year."),
    ("Weather warning", "Strong winds are expected around {town} tonight."),
    ("Notice to creditors", "The estate of {name} is being wound up."),
    ("Quarterly results", "Revenue for the quarter came to ${price} thousand."),
    ("Planning application", "Reference: PA-{price}\nAddress: {day} {town} Road"),
    ("Road closed in {town}", "Drivers should follow the signs."),
)


def made_up_word(random: Random) -> str:
    return "".join(random.choice("bdfgklmnprstv") + random.choice("aeiou") for _ in range(4))


def _values(random: Random) -> dict[str, object]:
    town, first, last = (made_up_word(random).title() for _ in range(3))
    return {
        "town": town,
        "name": f"{first} {last}",
        "paper": f"The {town} Post",
        "thing": made_up_word(random),
        "day": random.randint(10, 31),
        "price": random.randint(10_000, 9_999_999),
    }


def document(random: Random, title: str | None, text: str, site: str | None = None) -> Document:
    site, key = site or f"{made_up_word(random)}.test", random.randbytes(16).hex()
    return Document(id=key, url=f"http://{site}/{key}", site=site, title=title, text=text)


def copy_of(random: Random, original: Document, vocabulary: Sequence[str], cut: float = 1 / 3) -> Document:
    """Cut by up to a third, with 2% of its words changed, in another site's lines, and at times retitled."""
    words = re.findall(r"(\S+)(\s*)", original.text or "")
    lost = int(len(words) * random.uniform(0, cut))
    start = random.choice([len(words) - lost] * 3 + [0, random.randint(0, len(words) - lost)])
    del words[start : start + lost]
    for at in random.sample(range(len(words)), round(len(words) * 0.02)):
        words[at] = random.choice(vocabulary), words[at][1]
    values = _values(random)
    header, footer = (random.choice(lines).format(**values) for lines in (_HEADERS, _FOOTERS))
    new_title = " ".join(word for word, _ in random.sample(words, min(8, len(words))))
    title = random.choice([original.title, f"{original.title} - {values['paper']}", new_title])
    return document(random, title, f"{header}\n{''.join(map(''.join, words))}\n{footer}")


def notices(random: Random, boilerplate: str, count: int) -> list[Document]:
    """From one site or from several, with the blanks at the start, in the middle or at the end."""
    title, blanks = random.choice(_NOTICES)
    sentences = re.split(r"(?<=\.) ", boilerplate)
    at = random.choice([0, len(sentences) // 2, len(sentences)])
    site = f"{made_up_word(random)}.test" if "{" not in blanks or random.random() < 0.5 else None
    made = []
    for _ in range(count):
        values = _values(random)
        text = "\n".join([" ".join(sentences[:at]), blanks.format(**values), " ".join(sentences[at:])])
        made.append(document(random, title.format(**values), text.strip(), site))
    return made
