import json


def test_an_alert_is_created_read_edited_tested_and_removed(client, origin, shared):
    origin.pages["/hook"] = "ok"
    alert = {"name": "née 1", "query": "ferry", "to": [f"{origin.url}/hook?key=hunter2y"]}
    path = client("POST", "/api/alerts", 201, json=alert).headers["Location"]
    client("POST", "/api/alerts", 200, json={"alerts": [alert]})
    client("POST", "/api/alerts", 409, json=alert | {"query": "bridge"})
    shown = client.json(path)
    assert shown in client.json("/api/alerts")["alerts"] and "hunter2y" not in json.dumps(shown)
    assert client("PUT", path, json=shown | {"query": "bridge"}).json() == shown | {"query": "bridge"}
    assert client("POST", f"{path}/test").json() == {
        "ok": True,
        "destinations": [{"to": shown["to"][0], "error": None}],
    }
    assert origin.paths() == ["/hook?key=hunter2y"] and "hunter2y" not in shared.console.log
    assert client.json(f"{path}/deliveries") == {"deliveries": []}
    client("DELETE", path)
    client("GET", path, 404)


def test_a_bad_body_saves_nothing(client):
    bad = [{"name": "good"}, {"name": "bad", "digest": {"at": "7 am"}}]
    assert '"at" must be a time' in client("POST", "/api/alerts", 400, json=bad).json()["error"]
    for body in "[]", "{}", "null", "7", '"x"', "{", '{"alerts": null}', '{"alerts": [], "x": 1}', "[[]]":
        client("POST", "/api/alerts", 400, body=body)
    client("PUT", "/api/alerts/good", 400, json={"name": "other"})
    assert "/api/alerts" in client("POST", "/api/sources", 400, json={"alerts": bad}).json()["error"]
    client("GET", "/api/alerts/good", 404)


def test_a_feeds_key_opens_that_feed_and_nothing_else(client, stranger):
    one, other = (client("PUT", f"/api/alerts/{name}", 201, json={}).json()["feed"] for name in ("a", "b"))
    answer, key = stranger("GET", one), one.partition("?")[2]
    assert answer.headers["Content-Type"].startswith("application/atom+xml")
    assert key[4:].encode() not in answer.data
    stranger("GET", one, 304, {"If-None-Match": answer.headers["ETag"]})
    for path in "/feeds/b.atom", "/feeds/none.atom", "/api/alerts/a":
        stranger("GET", f"{path}?{key}", 401)
    for path in "/feeds/a.atom", "/feeds/a.atom?key=", "/feeds/a.atom?key=%C3%A9":
        stranger("GET", path, 401)
    client("GET", "/feeds/a.atom")
    client("DELETE", "/api/alerts/b")
    client("PUT", "/api/alerts/b", 201, json={})
    stranger("GET", other, 401)
