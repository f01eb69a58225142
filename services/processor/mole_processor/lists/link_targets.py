"""What a link leads to, by its URL alone."""

import re
from functools import cached_property

_FURTHER_PAGE = re.compile(
    r"/(?:page|p[aá]gina|seite)[/_-]?\d+(?:/|\.\w+)?(?:\?|$)|/(?:index|list|default)(?:[_-]\d+)+\.\w+(?:\?|$)"
    r"|[?&](?:page[ds]?|offset|start)=",
    re.IGNORECASE,
)
_OTHER_LISTING = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|users?|profile|members?)(?:/[^/]*)?(?:/[a-z]+)?/?$"
    r"|/topics?/[a-z]*(?:-[a-z]+)?/?$|(?:^|/archives?|/blog)/(?:19|20)\d\d/?$|/(?:19|20)\d\d(?:/\d\d?){1,2}/?$"
    r"|/(?:log-?(?:in|out)|sign-?(?:in|up|out)|register|subscribe|search|cart|account|feed|rss|archives?"
    r"|sitemap|member(?:list)?|profile|about(?:-us)?|contact(?:-us)?|privacy(?:-policy)?|impressum"
    r"|terms(?:-of-\w+|-and-conditions)?)(?:/|\.\w+)?$|/cdn-cgi/",
    re.IGNORECASE,
)
_INDEX = re.compile(r"(?:^/|/(?:index|default)\.\w+)$", re.IGNORECASE)
_ID_QUERY = re.compile(r"(?:^|&)(?!cat)(?:\w*id|p|t|thread|topic)=", re.IGNORECASE)
_LISTING_QUERY = re.compile(
    r"(?:^|&)(?:sort\w*|order\w*|tag|cat\w*|author|share|replytocom|filter\w*)=|^(?:members?|users?|tags?)/",
    re.IGNORECASE,
)
_NAMES_ONE_THING = re.compile(r"/(?:19|20)\d\d[/-]\d\d?[/-]|\d{4,}|[/=_-]\d+(?:/|\.\w+)?$|(?:[^\W_]+[-_]){3}")
_DOCUMENT = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|epub|mp[34]|m4[av]|wma|wav|ogg|zip|gz|tgz|xz|7z)$",
    re.IGNORECASE,
)
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)$", re.IGNORECASE)
_SHARING = re.compile(
    r"(?:share|intent|submit|send|pin/create|login)[^?]{0,30}\?.*?https?(?::|%3A)", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+")
_FIXED_PART = re.compile(r"[a-zA-Z_]+(?:-[a-zA-Z]+)?(?:\.\w+)?")


class Target:
    """Takes a canonical URL."""

    def __init__(self, url: str) -> None:
        host, _, rest = url.partition("//")[2].partition("/")
        self.host, self.address = host.removeprefix("www."), f"/{rest}"
        self.path, _, self.query = self.address.partition("?")

    @property
    def is_a_further_page(self) -> bool:
        return bool(_FURTHER_PAGE.search(self.address) and not _ID_QUERY.search(self.query))

    @cached_property
    def is_a_listing(self) -> bool:
        """Or one of the pages that every site has."""
        if _OTHER_LISTING.search(_INDEX.sub("/", self.path)):
            return not _ID_QUERY.search(self.query) or "search" not in self.path
        return bool(_LISTING_QUERY.search(self.query) and not _ID_QUERY.search(self.query))

    @property
    def is_a_front_page(self) -> bool:
        """Of a site or a section."""
        return bool(_INDEX.search(self.path)) and not self.query and not _NAMES_ONE_THING.search(self.path)

    @cached_property
    def names_one_thing(self) -> bool:
        """By a date, a number or a slug."""
        return bool(_NAMES_ONE_THING.search(self.address))

    @cached_property
    def is_a_document(self) -> bool:
        return bool(_DOCUMENT.search(self.path))

    @property
    def is_a_picture(self) -> bool:
        return bool(_PICTURE.search(self.path))

    @property
    def passes_on_a_url(self) -> bool:
        """As a link does that shares a page."""
        return bool(self.query and _SHARING.search(self.address))

    @property
    def folder(self) -> str:
        return self.path.rstrip("/").rpartition("/")[0]

    @cached_property
    def shape(self) -> tuple[object, ...]:
        """The same for URLs that one template has made."""
        *folders, name = self.path.rstrip("/").split("/")
        first = folders[1] if len(folders) > 1 else ""
        if self.query and _FIXED_PART.fullmatch(name) and "." in name:
            return self.host, self.path, self.query.partition("=")[0].partition("/")[0]
        extension = name.rpartition(".")[2].lower() if "." in name[-6:] else ""
        return self.host, len(folders), _NUMBER.sub("0", first), extension if extension.isalpha() else ""
