"""A URL on each line, perhaps with a title beside it, and no header that says which is which."""

import re
from pathlib import Path

from mole.errors import BadInput
from mole.spec.lists.subscription import Subscription, listed_url
from mole.spec.lists.table import SEPARATORS
from mole.urls import lacks_only_a_scheme

_URL = re.compile(r"""(?:feed:)?[A-Za-z]+:/[^\s"<>]+""")
_MAY_BE_A_CELL = re.compile(r"[,;|](?=[^/=&?%]*$)")
_CELL = re.compile(rf"""\s*(?:"((?:[^"]|"")*)"|([^{SEPARATORS}"]+))""")
_DECORATION = re.compile(r"^[-*•–—:<>\s]+|^\d+[.)]?(?:\s+|$)|[-–—:<>\s]+$")
_HEADER_HINT = 'Add a header line that names the columns, such as "name,url,tags".'


def read_url_list(lines: list[str], path: Path, warnings: list[str]) -> list[Subscription]:
    rows: list[tuple[str, str, str, str]] = []
    for number, line in enumerate(lines, 1):
        place, line = f"{path}:{number}", re.sub(r"(?:^|\s)#(?:\s.*|$)|^\s*#.*", "", line).strip()
        bare = line.strip(f'{SEPARATORS}" ')
        if found := _URL.search(line):
            rows.append((place, line[: found.start()], found[0], line[found.end() :]))
        elif lacks_only_a_scheme(bare):
            rows.append((place, "", bare, ""))
        elif rows and re.search(r"\w", line):  # above the first URL, it is a title
            raise BadInput(f'{place}: there is no URL in "{line[:80]}". Start a comment with "#".')
    is_csv = path.suffix.lower() in (".csv", ".tsv")
    has_cells = [
        bool(_MAY_BE_A_CELL.search(url.rstrip(SEPARATORS))) and not after.startswith('"')
        for _, _, url, after in rows
    ]
    subscriptions = []
    for place, before, url, after in rows:
        runs_on = not after.startswith('"') and _MAY_BE_A_CELL.search(url)
        if runs_on and (is_csv or after or before.rstrip().endswith(runs_on[0]) or runs_on.end() == len(url)):
            url, after = url[: runs_on.start()], url[runs_on.start() :] + after
        elif runs_on and all(has_cells):
            raise BadInput(
                f'{place}: "{runs_on[0]}" may be part of the URL, or start another column.'
                " Put quotes around the URL, or name the file .csv."
            )
        if re.search(rf"[{SEPARATORS}]\s*\"?https?://", url + after) or _URL.search(after):
            raise BadInput(f"{place}: this line has several URLs. {_HEADER_HINT}")
        subscriptions.append(
            Subscription(listed_url(url, place, warnings), place, _title(before, after, place))
        )
    return subscriptions


def _title(before: str, after: str, place: str) -> str:
    if before.endswith('"') and after.startswith('"'):
        before, after = before[:-1], after[1:]
    cells = (
        quoted.replace('""', '"') or plain
        for side in (before, after)
        for quoted, plain in _CELL.findall(side)
    )
    titles = [title for cell in cells if (title := _DECORATION.sub("", cell))]
    if len(titles) > 1:
        raise BadInput(f"{place}: this line has several cells beside the URL. {_HEADER_HINT}")
    return "".join(titles)
