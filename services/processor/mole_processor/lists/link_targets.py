"""What a link leads to, by its URL alone."""

import re

# All are searched for in lower case.
_FURTHER_PAGE = re.compile(
    r"/(?:(?:page|p[aá]gina|seite)[/_-]?\d+(?:/|\.\w+)?|(?:index|list|default)(?:[_-]\d+)+\.\w+)$"
)
_PAGE_QUERY = re.compile(r"&(?:page[ds]?|offset|start)=")
_LISTING = re.compile(
    r"/(?:(?:tags?|categor(?:y|ies)|authors?|users?|profile|members?)(?:/[^/]*)?(?:/[a-z]+)?/?$"
    r"|topics?/[a-z]*(?:-[a-z]+)?/?$|(?:archives?|blog)/(?:19|20)\d\d/?$|(?:19|20)\d\d(?:/\d\d?){1,2}/?$"
    r"|(?:log-?(?:in|out)|sign-?(?:in|up|out)|register|subscribe|cart|account|feed|rss|archives?"
    r"|sitemap|member(?:list)?|profile|about(?:-us)?|contact(?:-us)?|privacy(?:-policy)?|impressum"
    r"|terms(?:-of-\w+|-and-conditions)?)(?:/|\.\w+)?$|cdn-cgi/"
    r"|(?<=^/)(?:19|20)\d\d/?$|(?P<search>search(?:/|\.\w+)?$))"
)
_INDEX = re.compile(r"/(?:index|default)\.\w+$")
_ID_QUERY = re.compile(r"&(?!cat)(?:\w*id|p|t|thread|topic)=")
_LISTING_QUERY = re.compile(
    r"&(?:(?:sort\w*|order\w*|tag|cat\w*|author|share|replytocom|filter\w*)=|(?:members?|users?|tags?)/)"
)
_NAMES_ONE_THING = re.compile(r"[0-9]{4}|[/=_-](?:\d+(?:/|\.\w+)?$|(?<=[-_])[^\W_]+[-_][^\W_]+[-_])")
_SHARING, _URL = re.compile(r"share|intent|submit|send|pin/create|login"), re.compile(r"https?(?::|%3a)")
_DOCUMENTS = frozenset(
    {
        *("pdf", "doc", "docx", "xls", "xlsx", "ppt", "pptx", "odt", "ods", "odp", "rtf", "csv", "epub"),
        *("mp3", "mp4", "m4a", "m4v", "wma", "wav", "ogg", "zip", "gz", "tgz", "bz2", "xz", "7z"),
    }
)
_PICTURES = frozenset({"jpg", "jpeg", "png", "gif", "webp", "avif", "svg"})
_NUMBER = re.compile(r"\d+")


class Target:
    """Takes a canonical URL."""

    def __init__(self, url: str) -> None:
        host, _, address = url.lower().partition("//")[2].partition("/")
        self.host = host.removeprefix("www.")
        self.path, _, self.query = path, _, query = f"/{address}".partition("?")
        self.folder, _, name = path.rstrip("/").rpartition("/")
        stem, _, extension = name.rpartition(".")
        if not (stem and len(extension) <= 5 and not extension.isdecimal()):
            extension = ""
        self.is_a_document, self.is_a_picture = extension in _DOCUMENTS, extension in _PICTURES
        self.names_one_thing = bool(_NAMES_ONE_THING.search(f"/{address}"))  # by a date, a number or a slug
        # As a link does that shares a page.
        self.passes_on_a_url = "http" in query and bool(_URL.search(query) and _SHARING.search(path))

        pairs, bare_path = f"&{query}", _INDEX.sub("/", path) if extension else path
        has_an_id = bool(query and _ID_QUERY.search(pairs))
        self.is_a_further_page = not has_an_id and bool(
            _FURTHER_PAGE.search(path) or _PAGE_QUERY.search(pairs)
        )
        # Or one of the pages that every site has.
        listing = _LISTING.search(bare_path)
        self.is_a_listing = bool(listing and not listing["search"]) or (
            not has_an_id and bool(listing or _LISTING_QUERY.search(pairs))
        )
        # Of a site or a section.
        self.is_a_front_page = (path == "/" or bare_path != path) and not (query or self.names_one_thing)

        # The same for URLs that one template has made.
        self.shape: tuple[object, ...]
        if (
            query
            and extension
            and not self.is_a_document
            and stem.replace("_", "").replace("-", "").isalpha()
        ):
            self.shape = self.host, path, query.partition("=")[0].partition("/")[0]
        else:
            first = self.folder[1:].partition("/")[0]
            self.shape = (
                self.host,
                self.folder.count("/"),
                first if first.isalpha() else _NUMBER.sub("0", first),
                extension,
            )
