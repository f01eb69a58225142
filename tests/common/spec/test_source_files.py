import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import BadInput
from mole.spec.files import SourceFiles
from mole.spec.model import Source
from mole.spec.node import Node
from mole.spec.reader import read_source

ROOT = Path(__file__).parents[3]
HEAD = "name: s\nurl: https://example.com/\n"
RULES = HEAD + "pages:\n  list:\n"
STEPS = RULES + "    fetch: browser\n    actions:\n      - wait: a\n      - "


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(content, name="s.yaml"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return SourceFiles([Path(name)]).sources({})

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RULES + "    folow: a", '5: unknown key "folow" in page kind "list". Did you mean "follow"?'),
        (
            RULES + "    fields:\n      text: #content",
            '6: "text" has no value, because YAML reads "#content"',
        ),
        (RULES + "    fields:\n      text: div #content", '6: YAML reads "#content" as a comment'),
        (RULES + "    fields:\n      text: [itemprop=body]", '6: "text" must be text, not a list'),
        (RULES + "    actions: [wait: a]", '5: "actions" needs "fetch: browser" or "fetch: app".'),
        (RULES + "    capture: /api/", '5: "capture" needs "fetch: browser" or "fetch: app".'),
        (RULES + "    fetch: browser\n    method: POST", '6: only "fetch: http" can send a method'),
        (STEPS + "scroll", '8: step 2 of "actions" must be an action with its value'),
        (STEPS + "clik: a", '8: step 2 of "actions" has no action, only "clik". Did you mean "click"?'),
        (STEPS + "{click: a, wait: b}", '8: step 2 of "actions" has both "click" and "wait"'),
        (STEPS + "{scroll: 2, times: 2}", '8: unknown key "times" in step 2 of "actions"'),
        (STEPS + "fill: input", '8: step 2 of "actions" needs "with"'),
        (STEPS + "click: 'a['", '8: "a[" is not a valid CSS selector'),
        (STEPS + "wait: 2s", '8: "wait" takes a selector for what is to appear, and no time'),
        (STEPS + "wait: 2000", '8: "wait" takes a selector for what is to appear, and no time'),
        (STEPS + "press: Entr", '8: "Entr" is not a key. Did you mean "enter"?'),
        (STEPS + "script: go('${MOLE_SECRET_A}')", "8: a script cannot hold a secret"),
        (RULES + "    fields:\n      text: *", "6: this is not valid YAML"),
        (RULES + "    fields:\n      text: 'a['", '6: "a[" is not a valid CSS selector'),
        (
            RULES + "    fields:\n      text: a::txt",
            '6: "a::txt" is not a valid CSS selector: the endings are',
        ),
        (RULES + "    fields:\n      text: li:frist-child", '6: "li:frist-child" is not a valid CSS'),
        (
            RULES + "    format: html\n    fields: {text: //p}",
            '6: "//p" is not a valid CSS selector. For XPath',
        ),
        (RULES + "    format: json\n    fields: {a: 'b c'}", '6: "b c" is not a valid JMESPath selector'),
        (RULES + "    fields:\n      a: {xpath: '//p['}", '6: "//p[" is not valid XPath'),
        (RULES + "    fields:\n      a: {select: p, regex: '('}", '6: "(" is not a valid regex'),
        (
            RULES + "    fields:\n      title: {select: p, type: number}",
            '6: the field "title" is always of type',
        ),
        (RULES + "    follow: {select: a, as: lst}", '5: there is no page kind "lst". Did you mean "list"?'),
        (
            RULES + "    each: li\n    fields: {a: b}\n    detail: list",
            '7: "detail" in page kind "list" needs a field',
        ),
        (
            RULES + "    fields:\n      a: {template: '${titel}'}\n      title: h1",
            '6: "${titel}" has no value. Did you mean "title"?',
        ),
        (
            RULES + "    fields:\n      a: {template: '${value}'}",
            '6: "${value}" has no value. It needs a selector',
        ),
        (
            RULES + "    fields:\n      a: {select: p, template: 'a${value'}",
            '6: a "${" in "a${value" is not closed',
        ),
        (
            RULES + "    fields: {a: {template: '${b}'}, b: {template: '${a}'}}",
            "5: these fields' templates need each other",
        ),
        (
            RULES + "    fields:\n      a: {template: '${MOLE_SECRET_X}'}",
            "6: a secret can stand only in a URL",
        ),
        (RULES + "    fields:\n      url: /item/${id}", "6: a selector cannot hold a placeholder"),
        (RULES + "    next: {template: '?p={page}'}", '5: "{page}" is not a placeholder. Write "${page}"'),
        (
            RULES + "    next: {template: '?p=${page/2}'}",
            '5: "${page/2}" has no value. The page\'s number can',
        ),
        (
            RULES + "    next: {template: 'ftp://a/${page}'}",
            '5: the template "ftp://a/${page}" cannot give an http',
        ),
        (RULES + "    next: {select: a, body: {page: 2}}", '5: "next" would ask for the same page each time'),
        (RULES + "    next: {select: a, until: old}", '5: "until" must be one of seen, end'),
        (RULES + "    body: {a: 1}\n    next: {body: 'p=${page}'}", "6: to be merged, the bodies"),
        (
            RULES + "    body:\n      after: ${value}",
            '6: "${value}" has no value when this kind is reached from the source\'s own URL',
        ),
        (RULES + "    headers: {X-Key: '${HOME}'}", '5: "${HOME}" has no value'),
        (RULES + "    method: GET\n    body: {a: 1}", "5: a GET has no body"),
        (RULES + "    unwrap: 'a['", '5: "a[" is not a valid'),
        (RULES + "    format: json\n    remove: [a]", '6: "remove" drops elements of HTML or XML'),
        (RULES + "    remove: li::text", '5: "remove" drops whole elements'),
        (RULES + "    each: $.data[*]", '5: "$.data[*]" looks like JSONPath'),
        (RULES + "    next: {template: '?p=${page'}", "is not closed"),
        (HEAD + "keep: 30", '3: keep: "30" is not a duration'),
        (HEAD + "every: 30", '3: every: "30" is not a duration'),
        (HEAD + "rate: fast", '3: "rate" must be a number'),
        (HEAD + "rate: .nan", '3: "rate" must be a number'),
        (HEAD + "burst: 1.5", '3: "burst" must be a whole number'),
        (HEAD + "timezone: Asia/Shangai", 'Did you mean "Asia/Shanghai"?'),
        (
            HEAD + "headers: {X-Key: '${HOME}'}",
            "3: a source may refer only to variables named ${MOLE_SECRET_",
        ),
        (HEAD + 'headers: {X-Key: "a\\nb: c"}', '3: the header "X-Key" must be on one line'),
        (HEAD + "url: https://example.org/", '3: the key "url" stands twice. The first is at s.yaml:2'),
        (HEAD + "\trate: 2", "3: this is not valid YAML"),
        (HEAD + "---\n" + HEAD, '4: the name "s" is already used at s.yaml:1'),
        ("name: s\nurl: example.com", 'Did you mean "https://example.com"?'),
        ("url: https://example.com/", '1: a source needs a "name"'),
        ("# nothing", "the file holds no source"),
        ("&a [*a]", "an alias contains itself"),
    ],
)
def test_a_mistake_is_refused_with_its_place(load, text, message):
    with pytest.raises(BadInput, match=r"^s\.yaml:") as refused:
        load(text)
    assert message in str(refused.value)


def test_mistakes_in_json_have_lines_too(load):
    with pytest.raises(BadInput, match=r's\.json:3: unknown key "evry"'):
        load('[{"name": "s",\n\t"tags": ["a]", "}"],\n\t"evry": "5m"}]', "s.json")
    with pytest.raises(BadInput, match=r"s\.json:2: this is not valid JSON"):
        load('{"name": "s",\n"url": oops}', "s.json")


@pytest.mark.parametrize(
    "text",
    [
        "name: a\n---\nname: b\n---\n",
        "- name: a\n- name: b",
        "sources:\n  - &first {name: a}\n  - {<<: *first, name: b}",
        '{"name": "a"}\n{"name": "b"}\n',
        '{\n\t"sources": [{"name": "a"}, {"name": "b"}]\n}',
    ],
)
def test_every_shape_of_file_gives_the_same_sources(load, text):
    assert [source.name for source in load(text)] == ["a", "b"]


def test_defaults_fill_what_a_source_leaves_out(load):
    sources = load("defaults: {every: 2h, rate: 3}\nsources:\n  - {name: a}\n  - {name: b, rate: 4}")
    assert [(source.interval, source.rate) for source in sources] == [(7200, 3), (7200, 4)]


def test_a_body_has_jsons_types_unless_it_is_a_form(load):
    body = "    body: {a: 1.10, b: '2', c: True, d: null, e: 010, f: [no, '']}\n"
    form = "    headers: {Content-Type: application/x-www-form-urlencoded}"
    as_json, as_form = (load(RULES + body + more)[0].pages["list"].body for more in ("", form))
    assert as_json == {"a": 1.1, "b": "2", "c": True, "d": None, "e": "010", "f": ["no", ""]}
    assert as_form == as_json | {"a": "1.10", "c": "True"}


def test_scalars_mean_what_was_typed(load):
    [source] = load("name: no\ntags: [010, 1.10, 2024-03-05]\nrobots: No  # a comment\nrate: 1e2 #another")
    assert (source.name, source.tags, source.robots, source.rate) == (
        "no",
        ("010", "1.10", "2024-03-05"),
        False,
        100,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_works_however_it_was_saved(load, encoding, line_end):
    [source] = load(f"\ufeffname: 新闻{line_end}tags: [café]{line_end}".encode(encoding))
    assert (source.name, source.tags) == ("新闻", ("café",))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_utf_32_and_utf_16_with_no_mark_are_refused(load, encoding):
    with pytest.raises(BadInput, match="not UTF-8 text"):
        load("name: 新闻\ntags: [café]".encode(encoding))


def examples():
    yield from (path.read_text() for path in sorted(ROOT.glob("examples/*.yaml")))
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        yield from re.findall(r"```yaml\n(?!services:|alerts:)(.*?)```", page.read_text(), re.DOTALL)


def test_the_documented_sources_load_and_read_back_from_their_own_json(load):
    sources = [source for text in examples() for source in load(text)]
    assert len(sources) >= 5
    for source in sources:
        assert load(json.dumps(source.to_data()), "s.json") == [source]


KEYS = st.sampled_from(
    [
        *(
            "name",
            "url",
            "every",
            "rate",
            "burst",
            "hosts",
            "proxy",
            "timezone",
            "encoding",
            "headers",
            "pages",
        ),
        *("format", "each", "fields", "detail", "follow", "remove", "select", "xpath", "regex", "type", "as"),
        *("age", "watch", "many", "title", "template", "next", "unwrap", "method", "body", "depth", "keep"),
    ]
)
SCALARS = (
    st.none()
    | st.booleans()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from(["a", "5m", "http://a/", "${page}", "/${value}", "${"])
)
DATA = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3)
)


@given(KEYS, DATA, st.sampled_from(["source", "kind", "field"]))
def test_any_data_gives_a_source_or_bad_input(key, data, level):
    inside = {"source": {key: data}, "kind": {"pages": {"a": {key: data}}}}
    inside["field"] = {"pages": {"a": {"fields": {"f": {key: data}}}}}
    with suppress(BadInput):
        source = read_source(Node.of({"name": "s"} | inside[level]))
        assert read_source(Node.of(source.to_data())) == source


def test_null_leaves_a_key_at_its_default_and_spaces_around_a_value_are_dropped(load):
    [source] = load('{"name": " s ", "rate": null, "every": " 5m"}', "s.json")
    assert (source.name, source.rate, source.interval) == ("s", None, 300)


def test_a_file_in_a_legacy_encoding_is_read_with_a_warning(tmp_path):
    path = tmp_path / "s.yaml"
    path.write_bytes("name: 河湾镇人民政府通知公告\ntags: [政府, 新闻]".encode("gbk"))
    given = SourceFiles([path])
    assert given.sources({}) == [Source("河湾镇人民政府通知公告", tags=("政府", "新闻"))]
    assert "is read as gb18030" in given.warnings[0]


def test_a_line_in_another_encoding_is_refused(load):
    with pytest.raises(BadInput, match=r"s\.yaml:2: this line is not utf-8"):
        load("name: 新闻联播节目\n".encode() + "tags: [café]".encode("cp1252"))
