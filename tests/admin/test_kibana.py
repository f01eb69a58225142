"""Kibana is not run. A mock makes the demands of its import route, and the real index answers the panels."""

import json
import time
from base64 import b64encode
from contextlib import closing
from datetime import UTC, datetime
from email import message_from_bytes
from pathlib import Path

import pytest

from mole.documents import Document
from mole.index import open_index
from mole.index.search_server import SearchServer
from mole.settings import Settings
from mole.units import format_time, parse_duration
from mole_admin.kibana import saved_objects
from tests.support.indexing import APRIL, MARCH, store, write
from tests.support.origin import Reply
from tests.support.programs import free_port

ROUTE = "/api/saved_objects/_import"
# By type, the attributes that Kibana's schemas require, and the others that they allow.
ATTRIBUTES = {
    "index-pattern": (
        {"title"},
        {"name", "timeFieldName", "allowNoIndex", "sourceFilters", "fieldFormatMap"},
    ),
    "search": ({"title", "kibanaSavedObjectMeta"}, {"description", "columns", "sort", "grid", "hideChart"}),
    "dashboard": (
        {"title", "kibanaSavedObjectMeta"},
        {"description", "panelsJSON", "optionsJSON", "timeRestore", "timeFrom", "timeTo", "refreshInterval"},
    ),
}
NEWEST = {
    "text": "The harbour",
    "author": "Ann Lee",
    "language": "en",
    "tags": ["local"],
    "published_at": APRIL,
}


def answer(status=200, **body):
    return Reply(json.dumps(body), status, {"Content-Type": "application/json"})


class ImportRoute:
    def __init__(self):
        self.stored = {}

    def __call__(self, seen):
        form = message_from_bytes(
            f"Content-Type: {seen.headers['Content-Type']}\r\n\r\n".encode() + seen.body
        )
        if seen.method != "POST" or not seen.headers["kbn-xsrf"]:
            return answer(400, message="not a POST with kbn-xsrf")
        if form.get_content_type() != "multipart/form-data" or form.defects:
            return answer(415, message="not a form")
        [file] = form.get_payload()
        is_file = file.get_param("name", header="Content-Disposition") == "file"
        if not (is_file and file.get_filename().endswith(".ndjson")):
            return answer(400, message="not an .ndjson file")
        sent = {(each["type"], each["id"]): each for each in map(json.loads, file.get_payload().splitlines())}
        problems = {key: self._problem(each, sent, seen.query) for key, each in sent.items()}
        if errors := [
            {"type": t, "id": i, "error": {"type": why}} for (t, i), why in problems.items() if why
        ]:
            return answer(success=False, successCount=0, errors=errors)
        self.stored |= sent
        results = [{"type": kind, "id": name} for kind, name in sent]
        return answer(success=True, successCount=len(sent), successResults=results)

    def _problem(self, saved, sent, query):
        required, optional = ATTRIBUTES[saved["type"]]
        if (saved["type"], saved["id"]) in self.stored and query.get("overwrite") != "true":
            return "conflict"
        if any((each["type"], each["id"]) not in sent for each in saved["references"]):
            return "missing_references"
        has_versions = saved.get("coreMigrationVersion") and saved.get("typeMigrationVersion")
        return (
            None
            if has_versions and required <= saved["attributes"].keys() <= required | optional
            else "unknown"
        )


def test_the_import_can_be_repeated_and_each_namespace_gets_its_own_objects(embedded, origin):
    origin.pages[ROUTE] = kibana = ImportRoute()
    for _ in range(2):
        assert (
            f"{origin.url}/app/dashboards#/view/mole-documents-overview"
            in embedded("kibana", origin.url).stdout
        )
    in_deploy = (Path(__file__).parents[2] / "deploy/kibana.ndjson").read_text()
    assert list(kibana.stored.values()) == list(map(json.loads, in_deploy.splitlines()))
    embedded("kibana", origin.url, MOLE_NAMESPACE="news")
    added = list(kibana.stored.values())[3:]
    assert [each["type"] for each in added] == ["index-pattern", "search", "dashboard"]
    assert added[0]["attributes"]["title"] == "news-documents" and "mole-" not in json.dumps(added)


@pytest.mark.parametrize("rest", ["", "/", "/app/home#/"])
def test_the_url_gives_the_credentials_the_base_path_and_the_space(embedded, origin, rest):
    origin.pages[f"/kb/s/team{ROUTE}"] = ImportRoute()
    result = embedded("kibana", origin.url.replace("//", "//me:hunter%2F2@") + f"/kb/s/team{rest}")
    assert origin.requests[0].headers["Authorization"] == f"Basic {b64encode(b'me:hunter/2').decode()}"
    assert f"{origin.url}/kb/s/team/app/" in result.stdout and "hunter" not in result.stdout + result.stderr


def test_a_kibana_that_is_starting_is_waited_for_and_the_id_that_it_chose_is_shown(embedded, origin):
    imported = [{"type": "dashboard", "id": "mole-documents-overview", "destinationId": "other"}]
    replies = [Reply(raw=b""), Reply("not ready", 503), answer(success=True, successResults=imported)]
    origin.pages[ROUTE] = lambda _: replies.pop(0)
    assert embedded("kibana", origin.url).stdout.endswith("/view/other\n")


def test_no_proxy_is_used_and_a_failure_of_tls_is_not_waited_out(embedded, origin, new_origin):
    origin.pages[ROUTE], proxy = ImportRoute(), new_origin()
    embedded("kibana", origin.url, http_proxy=proxy.url, no_proxy="")
    assert not proxy.requests
    secure = origin.url.replace("http:", "https:")
    [line] = embedded("kibana", secure, "--wait", "1h", code=1).stderr.splitlines()
    assert "cannot reach Kibana" in line and "SSL" in line


ERRORS = [
    {"type": "search", "id": "a", "error": {"type": "missing_references"}},
    {"type": "dashboard", "id": "b", "error": {"type": "unknown", "message": "bad panel"}},
]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (answer(success=False, errors=ERRORS), 'search "a": missing references; dashboard "b": bad panel'),
        (answer(401, message="Unauthorized"), "HTTP 401: Unauthorized. The URL must hold a valid user"),
        (answer(422, message="from a newer\nversion"), "HTTP 422: from a newer version."),
        (Reply("<html>", 404), "Check the base path"),
        (Reply("<html>"), "not as Kibana's API does"),
        (Reply(status=302, headers={"Location": "/login"}), "HTTP 302"),
        (Reply(status=503), "HTTP 503"),
    ],
)
def test_a_failure_is_one_line_without_the_password(embedded, origin, reply, message):
    origin.pages[ROUTE] = reply
    result = embedded("kibana", origin.url.replace("//", "//me:hunter2@"), "--wait", "0s", code=1)
    [line] = result.stderr.splitlines()
    assert message in line and "hunter2" not in line and len(origin.requests) == 1


@pytest.mark.parametrize(
    ("url", "code", "message"),
    [
        ("http://me:hunter2@127.0.0.1:{}", 1, "cannot reach Kibana"),
        ("me:hunter2@127.0.0.1:{}", 2, "is not a URL"),
        ("http://127.0.0.1:{0}/hunter2@127.0.0.1:{0}", 2, "%2F"),
        ("http://me:hunter2@127.0.0.1 :{}", 2, "not the name of a host"),
    ],
)
def test_a_wrong_url_is_one_line_without_the_password(embedded, url, code, message):
    [line] = embedded("kibana", url.format(free_port()), "--wait", "0s", code=code).stderr.splitlines()
    assert message in line and "hunter2" not in line


def load(namespace):
    return {each["type"]: each for each in map(json.loads, saved_objects(namespace).splitlines())}


def target(saved, name):
    [reference] = [each for each in saved["references"] if each["name"] == name]
    return reference["type"], reference["id"]


def charts(dashboard):
    """For each chart: its panel, its only layer's id, and that layer's columns for the two axes."""
    for panel in json.loads(dashboard["attributes"]["panelsJSON"]):
        if panel["type"] == "lens":
            state = panel["embeddableConfig"]["attributes"]["state"]
            [drawn] = state["visualization"]["layers"]
            layer = state["datasourceStates"]["formBased"]["layers"][drawn["layerId"]]
            assert layer["columnOrder"] == [drawn["xAccessor"], *drawn["accessors"]] == list(layer["columns"])
            yield panel, drawn["layerId"], *layer["columns"].values()


def aggregation(bucket, metric, start, end):
    assert metric["operationType"] == "count"
    options = bucket["params"]
    if bucket["operationType"] == "terms":
        assert options["orderBy"]["type"] == "column"
        more = {"size": options["size"], "order": {"_count": options["orderDirection"]}}
    else:
        assert options == {"interval": "auto", "includeEmptyRows": True}  # Kibana picks one for the range
        bounds = {"min": int(start.timestamp() * 1000), "max": int(end.timestamp() * 1000)}
        more = {"fixed_interval": "3h", "time_zone": "UTC", "extended_bounds": bounds}
    return {bucket["operationType"]: {"field": bucket["sourceField"]} | more}


def test_each_panel_finds_its_data_by_the_name_that_kibana_looks_up():
    objects = load("news")
    view, search, dashboard = ("index-pattern", "news-documents"), objects["search"], objects["dashboard"]
    source = json.loads(search["attributes"]["kibanaSavedObjectMeta"]["searchSourceJSON"])
    assert target(search, source["indexRefName"]) == view
    for panel, layer, *_ in charts(dashboard):
        name = f"indexpattern-datasource-layer-{layer}"
        assert target(dashboard, f"{panel['panelIndex']}:{name}") == view
        assert target(panel["embeddableConfig"]["attributes"], name) == view
    [table] = [each for each in json.loads(dashboard["attributes"]["panelsJSON"]) if each["type"] != "lens"]
    assert target(dashboard, f"{table['panelIndex']}:{table['panelRefName']}") == ("search", search["id"])


def time_range(dashboard, now):
    """Kibana works out the range itself, to the millisecond."""
    assert dashboard["timeTo"] == "now"
    start = now - parse_duration(dashboard["timeFrom"].removeprefix("now-"))
    return [datetime.fromtimestamp(each, UTC) for each in (start, now)]


@pytest.fixture
def find(index_url, namespace):
    """Stores four items, and gives a function that searches the data view as Kibana would."""

    def item(title, days_ago, sources, site, **more):
        seen = format_time(time.time() - days_ago * 86_400)
        about = {"site": site, "url": f"https://{site}/{title}", "published_at": MARCH} | more
        return write(title, first_seen=seen, sources=sources, title=title, fetched_at=seen, **about)

    items = [
        item("older", 2, ["news"], "a.example"),
        item("newest", 1, ["news", "blog"], "b.example", **NEWEST | {"fields": {"n": 1, "sku": "x"}}),
        item("oldest", 2.5, ["news"], "a.example"),
        item("out-of-range", 60, ["blog"], "c.example"),
    ]
    for version, each in zip([2, 1, 1, 2], items, strict=True):
        each.document.version, each.document.changed_at = version, each.document.first_seen
    with closing(open_index(Settings(index_url=index_url, namespace=namespace))) as index:
        store(index, *items)
    path = f"/{load(namespace)['index-pattern']['attributes']['title']}/_search"
    with closing(SearchServer(index_url)) as server:
        yield lambda body: server.request("POST", f"{path}?allow_partial_search_results=false", body)


@pytest.mark.cluster
def test_the_real_index_answers_every_panel(find, namespace):
    objects = load(namespace)
    view, search, dashboard = (objects[kind]["attributes"] for kind in ATTRIBUTES)
    start, end = time_range(dashboard, time.time())
    bounds = {"gte": start.isoformat(timespec="milliseconds"), "lte": end.isoformat(timespec="milliseconds")}
    columns = [view["timeFieldName"], *search["columns"], *json.loads(view["fieldFormatMap"])]
    panels = {panel["panelIndex"]: axes for panel, _, *axes in charts(objects["dashboard"])}
    found = find(
        {
            "query": {"range": {view["timeFieldName"]: bounds | {"format": "strict_date_optional_time"}}},
            "aggs": {panel: aggregation(*axes, start, end) for panel, axes in panels.items()},
            "sort": [{field: order} for field, order in search["sort"]],
            "fields": columns,  # Discover reads its columns from here, not from `_source`
        }
    )
    counts = {
        panel: [(bucket["key"], bucket["doc_count"]) for bucket in each["buckets"]]
        for panel, each in found["aggregations"].items()
    }
    assert [count for _, count in counts.pop("published") if count] == [2, 1]
    assert [count for _, count in counts.pop("changes") if count] == [1, 1, 1]
    [(changes, *_)] = [each for each in charts(objects["dashboard"]) if each[0]["panelIndex"] == "changes"]
    assert changes["embeddableConfig"]["attributes"]["state"]["query"]["query"] == "version > 1"
    assert find({"query": {"range": {"version": {"gt": "1"}}}})["hits"]["total"]["value"] == 2
    over_time = [count for _, count in counts.pop("over-time")]
    assert len(over_time) == 7 * 8 + 1 and list(filter(None, over_time)) == [1, 1, 1]
    assert counts == {
        "by-source": [("news", 3), ("blog", 1)],
        "by-site": [("a.example", 2), ("b.example", 1)],
        "by-tag": [("local", 1)],
        "by-language": [("en", 1)],
    }
    hits = found["hits"]["hits"]
    assert [hit["fields"]["title"] for hit in hits] == [["newest"], ["older"], ["oldest"]]
    assert all(hit["fields"].keys() == set(columns) for hit in hits)
    hidden = {each["value"] for each in json.loads(view["sourceFilters"])}
    assert hidden >= {"field_numbers*"}  # with the aliases in it
    assert {name.rstrip("*") for name in hidden} == hits[0]["_source"].keys() - {*Document.__struct_fields__}


@pytest.mark.cluster
def test_the_real_index_answers_the_search_bar_and_a_click_on_a_value(find):
    queries = [
        {"multi_match": {"query": "harbour", "type": "best_fields", "lenient": True}},
        {"range": {"published_at": {"gte": "2024-04-01", "time_zone": "UTC"}}},
        {"match_phrase": {"published_at": APRIL.replace("Z", ".000Z")}},
        *({"match_phrase": {name: NEWEST[name]}} for name in ("author", "language")),
        {"match_phrase": {"tags": "local"}},
        {"match_phrase": {"site": "b.example"}},
    ]
    for query in queries:
        assert [hit["_id"] for hit in find({"query": query})["hits"]["hits"]] == ["newest"], query
