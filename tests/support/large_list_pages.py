"""Pages of any number of links, in the shapes that could make the work grow faster than the page."""

from collections.abc import Callable
from itertools import islice, product
from string import ascii_lowercase


def _page(row: str, start: str = "") -> Callable[[int], str]:
    def build(links: int) -> str:
        names = map("".join, islice(product(ascii_lowercase, repeat=4), links))
        return start + "".join(
            row.format(link=f"<a href=/news/{n}>The story that has the number {n}</a>", name=name)
            for n, name in enumerate(names)
        )

    return build


LARGE_PAGES = {
    "a table": _page("<tr><td>{link}<td>2024-03-05", "<table><tr><th>Title<th>Date"),
    "one line": _page("{link} "),
    "lines": _page("{link} 2024-03-05<br>"),
    "lines, dates first": _page("03/05/2024 {link}<br>"),
    "dated headings": _page("<h3>5 March 2024</h3>{link}"),
    "terms": _page("<dt>{link}<dd>5 March 2024", "<dl>"),
    "cards": _page("<li><h2>{link}</h2><time>2 hours ago</time><p>What {name} did.</p>", "<ul>"),
    "one row": _page("<td>{link}", "<table><tr>"),
    "no two alike": _page("<div class={name}>{link} 2024-03-05</div>"),
    "unclosed rows": _page("<div class=row>{link} 2024-03-05"),
    "nested, no two alike": _page("<div class={name}>{link} 2024-03-05"),
    "prose": _page("<p>" + "Some words. " * 10 + "{link} and more, on 2024-03-05.</p>"),
}
