from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import BadInput
from mole.spec.files import SourceFiles
from mole.spec.lists.opml_writer import write_opml
from mole.spec.model import Source

A, B = "https://a.example/feed?x=1&copy=2", "https://b.example/rss"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="list"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return SourceFiles([Path(name)])

    return read


def summary(files, stored=()):
    sources = files.sources({source.name: source for source in stored})
    return [(source.name, source.url, *source.tags) for source in sources]


def opml(body):
    return f'<?xml version="1.0"?>\n<opml><head><title>A & B</title></head>\n<body>{body}</body></opml>'


@pytest.mark.parametrize(
    "body",
    [
        f'<outline text="News"><outline title="Café">'
        f'<outline text="R&amp;D" xmlUrl="{A.replace("&", "&amp;")}"/>'
        f'</outline></outline><outline text="B" xmlUrl="{B}"></outline>',
        f"<OUTLINE TEXT=News><OUTLINE TEXT='Caf&eacute;'><OUTLINE TEXT='R&D'"
        f" XMLURL='{A}'></OUTLINE>\n</OUTLINE>"
        f"</OUTLINE><OUTLINE TEXT=B XMLURL={B} />",
        f'<outline text="News"><outline text="Café"><outline text="R&D" xmlUrl="{A}"></outline></outline>'
        f'<outline text="B" xmlUrl="{B}">',
        f'<outline text="R&D" description="By <a href="/x" title="us">us</a>, "daily" />" xmlUrl="{A}"'
        f' category="/News/Café"/><!-- <outline xmlUrl="{B}/old"/> --><outline text="Empty"/>'
        f'<outline text="B" xmlUrl=" feed:{B} "/>',
        f'<outline text="News"><outline text="R&D" xmlUrl="{A}"/></outline>'
        f'<outline text="B" type="link" url="{B}"/>'
        f'<outline text="Café"><outline text="Again" xmlUrl="{A}"/></outline>',
    ],
    ids=["well-formed", "letter case", "never closed", "raw html", "two folders"],
)
def test_opml_folders_become_tags(read, body):
    assert summary(read(opml(body))) == [("R&D", A, "News", "Café"), ("B", B)]


def test_titles_become_names_that_are_valid_and_unique(read):
    feeds = [("AC/DC", A), ("AC/DC", B), ("", B + "2"), ("Taken", B + "3")]
    files = read(opml("".join(f'<outline text="{title}" xmlUrl="{url}"/>' for title, url in feeds)))
    names = [name for name, _ in summary(files, [Source("Taken", "https://c.example/")])]
    assert names == ["AC-DC", "AC-DC (b.example)", "b.example", "Taken (b.example)"]


def test_a_list_changes_only_what_it_states(read):
    stored = Source("mine", B, every="2h", tags=("old",), full_text=False)
    assert read(f"{B}\n").sources({"mine": stored}) == [stored]
    [changed] = read(f"title,url,tags,rate\nTheirs,{B},new,2").sources({"mine": stored})
    assert changed == Source("mine", B, every="2h", rate=2, tags=("new",), full_text=False)


NAMES = st.text(st.sampled_from("ab &<>\"'=é桥;#"), min_size=1).map(lambda name: " ".join(f"x{name}".split()))


@given(st.dictionaries(NAMES, st.lists(NAMES, unique=True, max_size=3), min_size=1))
def test_written_opml_is_well_formed_and_reads_back(read, tags_by_name):
    sources = [
        Source(name, f"{A}&n={n}", tags=tuple(tags)) for n, (name, tags) in enumerate(tags_by_name.items())
    ]
    text = "\n".join(write_opml(sources))
    assert len(ElementTree.fromstring(text).findall(".//outline[@xmlUrl]")) == len(sources)
    assert sorted(read(text).sources({}), key=repr) == sorted(sources, key=repr)


TABLE = f'name,url,rate,tags\nMüller & Söhne,{A},0.5,"news,café"\nB,{B},,\n'


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace("\n", "\r").encode("utf-8-sig"),
        f"sep=;\nNAME;Feed URL;Rate;Category\nMüller & Söhne;{A};0,5;news, café\nB;{B}\n",
        f"Name\tURL\tRate\tTags\nMüller & Söhne\t{A}\t0.5\tnews;café\nB\t{B}\t\t\n".encode("utf-16"),
        f",My feeds,,,\n,Link,,,\n,,,,\n, URL , Title ,Tags,Rate\n,{A}, Müller &"
        f" Söhne,news|café,0.5\n,,,,\n,{B},B,,\n\n",
        f"| feed | link | rate | tags |\n|---|---|---|---|\n| Müller & Söhne | {A} | 0.5 | news, café |\n|"
        f" B | {B} |",
    ],
    ids=["plain", "windows", "old mac", "semicolons", "tabs", "title and gaps", "markdown"],
)
def test_a_table_gives_the_same_however_it_was_saved(read, content):
    assert read(content).sources({}) == [
        Source("Müller & Söhne", A, rate=0.5, tags=("news", "café")),
        Source("B", B),
    ]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (f"{A}\n{B}", "list.txt"),
        (f"My feeds\n\n  {A}  # daily\r\n# {B}/old\n\n\u200b{B}\n{A}\n\x1a", "list"),
        (f"URL\n{A}\n{B}\n", "list.csv"),
        (f'"{A}",,\n,,\n{B},,\n', "list.csv"),
        (f"- <{A}>\n2. b.example/rss", "list.md"),
    ],
    ids=range(5),
)
def test_a_plain_list(read, content, name):
    assert summary(read(content, name)) == [("a.example", A), ("b.example", B)]


@pytest.mark.parametrize(
    "content",
    [
        f'"A, daily",{A}\nB,{B}',
        f'{A};"A, daily"\n{B};B',
        f"- [A, daily]({A})\nB：{B}",
        f"Nom\tAdresse\nA, daily\t{A}\nB\t{B}",
    ],
)
def test_with_no_known_header_the_other_column_is_the_title(read, content):
    assert summary(read(content, "list.csv")) == [("A, daily", A), ("B", B)]


def test_a_comma_may_be_part_of_a_url(read):
    for content in (f"{B}/a,b\n{A}", f"url\n{B}/a,b", f'"{B}/a,b"'):
        assert summary(read(content))[0][1] == f"{B}/a,b"


def test_a_url_is_never_cut_or_rewritten_within(read):
    for url in f"{B}?cats=1,2", f"{B}?q=feed:https:x":
        assert summary(read(f"{url} News", "list.csv")) == [("News", url)]


def test_a_column_of_feeds_comes_before_one_of_sites(read):
    assert summary(read(f"Title,URL,RSS\nB,https://b.example/,{B}")) == [("B", B)]


def test_what_is_assumed_or_left_out_is_said(read):
    assert read(f"url,evry\nb.example/rss,1h\n{A},").warnings == [
        'list:1: the column "evry" is ignored. Did you mean "every"?',
        'list:2: "b.example/rss" is read as https://b.example/rss',
    ]
    files = read(opml(f'<outline text="Gone" xmlUrl=""/><outline xmlUrl="{B}"/>'))
    assert files.warnings == ['list:3: "Gone" has no URL, and is left out.']


@pytest.mark.parametrize(
    "address",
    [
        "file:///home/ann/feed.xml",
        "|~/bin/make-feed",
        "exec:weather.sh",
        "query:Unread:unread = yes",
        "mailto:ann@a.example",
        "javascript:void(0)",
        "ftp://ann:hunter2@a.example/feed",
        "user/-/state/com.google/starred",
        "C:\\Feeds\\local.xml",
        "/feed",
        "feed.xml",
        "https://",
        "https://a.example:99999/",
        "https://a.example/?q=${query}",
    ],
)
def test_an_outline_that_is_no_web_address_is_left_out_by_name(read, address):
    odd = f'<outline text="Odd one" xmlUrl="{address}"/>'
    folder = f'<outline text="News">{odd}<outline text="A" xmlUrl="{A}"/></outline>'
    files = read(opml(f'{folder}<outline text="B" xmlUrl="{B}"/>'))
    assert summary(files) == [("A", A, "News"), ("B", B)]
    [warning] = files.warnings
    assert warning.startswith('list:3: "Odd one" is left out') and "hunter2" not in warning


def test_a_url_may_start_with_two_slashes_or_be_in_colour(read):
    assert summary(read(opml('<outline text="B" xmlUrl="//b.example/rss"/>'))) == [
        ("B", "https://b.example/rss")
    ]
    assert summary(read("https://b.example/\x1b[01;31m\x1b[Krss\x1b[m\x1b[K B")) == [
        ("B", "https://b.example/rss")
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{A}\nnot a link", 'list:2: there is no URL in "not a link"'),
        (f"htp://a.example/\n{B}", 'list:1: url: "htp://a.example/" is not a URL'),
        (f"{A} {B}", "list:1: this line has several URLs"),
        (f"A,{A},news", "list:1: this line has several cells"),
        (f"{B},Title", 'list:1: "," may be part of the URL'),
        (f"name,url\nA,{A}\nTotal,", "list:3: this row has no URL"),
        (f"name,url\nA,{B}/a,b", "list:2: this row has more cells"),
        (f'url,name\n{A},"A\n{B},B\n', "list:2: a quote that is opened here is not closed"),
        (f"name,url\nA,{A}\nA,{B}", 'list:3: the name "A" is already used at list:2'),
        (f"url,URL\n{A},{B}", 'list:1: two columns are called "url"'),
        (f"Feeds\nurl,every\n\n{A},often", 'list:4: every: "often" is not a duration'),
        (opml('<outline text="A" xmlUrl="file:///a.xml"/>'), 'no source. list:3: "A" is left out'),
        (f"{A}\nfeeds.xml", 'list:2: "feeds.xml" is the name of a file'),
        (
            opml(f'<outline xmlUrl="{B}?k=${{MOLE_SECRET_KEY}}"/>'),
            "list:3: an OPML file may come from anyone",
        ),
        (opml(f'<outline xmlUrl="{A}"/>\n<outline xmlUrl="{B}"/>')[:-22], "list:4: the file stops here"),
        ("<rss><channel/></rss>", "not OPML"),
        (b"PK\x03\x04", "save it as CSV"),
        ("name,url\n", "holds no source"),
    ],
    ids=range(18),
)
def test_a_bad_list_is_refused_with_its_line(read, content, message):
    with pytest.raises(BadInput) as refusal:
        read(content)
    assert message in str(refusal.value)


PIECES = st.sampled_from(
    [
        *(
            A,
            "url",
            "name",
            "rate",
            "a.example",
            "<opml>",
            "</opml>",
            "<outline ",
            "xmlUrl=",
            "/>",
            "</outline>",
        ),
        *'\n\n,;\t"# \0',
    ]
)


@given(
    st.lists(PIECES | st.text(max_size=2), max_size=20).map("".join), st.sampled_from(["list", "list.csv"])
)
def test_any_list_gives_sources_with_urls_or_a_clear_error(read, text, name):
    with suppress(BadInput):
        assert all(source.url.startswith("http") for source in read(text, name).sources({}))
