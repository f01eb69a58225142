"""A site with a list of notices, whose design a test changes between polls."""

from html import escape

_SUBJECTS = (
    "Harbour bridge",
    "Night ferry",
    "Town library",
    "Market square",
    "River path",
    "School bus",
    "Old mill",
)
_EVENTS = "reopens after repairs", "gets a new timetable", "is closed for a week", "wins a regional award"
_MENU = (
    "<nav><ul><li><a href='/'>Home</a><li><a href='/about'>About</a><li><a href='/help'>Help</a></ul></nav>"
)

OLD = (
    "<ul class='news'>{rows}</ul>",
    "<li><a href='/notices/{n}' data-id='N{n}'>{title}</a> <span class='ward'>{ward}</span></li>",
)
CARDS = (
    "<section class='board'>{rows}</section>",
    "<div class='card'><h3><a href='/notices/{n}' data-id='N{n}'>{title}</a></h3>"
    "<p class='area'>{ward}</p></div>",
)
TILES = (
    "<main class='grid'>{rows}</main>",
    "<article class='tile'><a href='/notices/{n}' data-id='N{n}'>{title}</a><em>{ward}</em></article>",
)
WITHOUT_WARD = OLD[0], OLD[1].replace("<span class='ward'>{ward}</span>", "<b class='area'>{ward}</b>")
OLD_PAGE = (
    "<h1>{title}</h1><p class='byline'>{writer}</p><p class='writer'>Web team</p><div id='body'>{text}</div>"
)
NEW_PAGE = "<h1>{title}</h1><p class='writer'>{writer}</p><div id='body'>{text}</div>"

ROWS = {"each": "ul.news li", "fields": {"url": "a::attr(href)", "title": "a", "ward": "span.ward"}}


def title(n):
    return f"{_SUBJECTS[n % 7]} {_EVENTS[n % 4]} in week {n}"


def ward(n):
    return f"{_SUBJECTS[n * 3 % 7].split()[0]} ward {n % 5}"


def writer(n):
    return f"{('Ada', 'Ben', 'Cleo', 'Dev', 'Eva')[n % 5]} {_SUBJECTS[n % 7].split()[0]}son"


class RedesignedSite:
    """It lists its newest notices, `size` to a page. They are numbered from 1."""

    def __init__(self, origin, mole, size=6):
        self._origin, self._mole, self.size = origin, mole, size
        self.newest, self.design, self.page_design = size, OLD, OLD_PAGE
        self.title, self.ward, self.has_more_pages = title, ward, False
        origin.pages["/notices"] = self._list
        origin.pages |= {f"/notices/{n}": self._notice for n in range(1, 100)}

    def subscribe(self, rows=ROWS, notice=None, **keys):
        pages = {"list": rows | {"detail": "notice"}, "notice": notice} if notice else {"list": rows}
        self.source = {"name": "town", "url": f"{self._origin.url}/notices", "pages": pages} | keys
        self._mole.apply(self.source)
        self.poll()

    def poll(self, new=0, design=None):
        self.newest, self.design = self.newest + new, design or self.design
        return self._mole("run", "--once")

    def stored(self):
        return sorted((each["title"], each["fields"].get("ward")) for each in self._mole.documents())

    def published(self):
        return sorted((self.title(n), self.ward(n)) for n in range(1, self.newest + 1))

    def status(self):
        [status] = self._mole.status()["sources"]
        return status

    def _list(self, seen):
        page = int(seen.query.get("page", 1))
        first = self.newest - (page - 1) * self.size
        numbers = range(first, max(0, first - self.size), -1)
        whole, row = self.design
        rows = "".join(row.format(n=n, title=escape(self.title(n)), ward=self.ward(n)) for n in numbers)
        more = self.has_more_pages and first > self.size
        older = f"<a class='older' href='/notices?page={page + 1}'>Older</a>" if more else ""
        return f"<title>Notices</title>{_MENU}<h1>Notices</h1>{whole.format(rows=rows)}{older}"

    def _notice(self, seen):
        n = int(seen.path.rpartition("/")[2])
        text = (
            f"The council says that {title(n).lower()}. Residents of {ward(n)} can ask at the town hall. " * 4
        )
        return _MENU + self.page_design.format(title=title(n), writer=writer(n), text=text)
