import re

from tests.support.console import text_of


def test_a_name_that_is_taken_is_not_overwritten_and_nothing_typed_is_lost(client):
    client("PUT", "/api/alerts/taken", 201, json={"query": "ferry"})
    page = client.post_form(
        "/alerts/new", 409, action="save", name="taken", query="<b>", when="new"
    ).data.decode()
    assert "already an alert" in text_of(page) and 'value="&lt;b&gt;"' in page
    assert client.json("/api/alerts/taken")["query"] == "ferry"


def test_an_edit_made_elsewhere_is_overwritten_only_on_purpose(client):
    def version_in(page):
        return re.search(r'name="version" value="(.*?)"', page)[1]

    client("PUT", "/api/alerts/shared", 201, json={"query": "ferry"})
    form = {"action": "save", "name": "shared", "query": "bridge", "when": "new"}
    began_with = version_in(client.html("/alert/edit", name="shared"))
    client("PUT", "/api/alerts/shared", json={"query": "port"})
    page = client.post_form("/alert/edit", 409, version=began_with, **form).data.decode()
    assert client.json("/api/alerts/shared")["query"] == "port"
    client.post_form("/alert/edit", version=version_in(page), **form)
    assert client.json("/api/alerts/shared")["query"] == "bridge"


def test_a_link_with_a_mistake_still_opens_the_form(client):
    assert "nowhere" in client.text("/alerts/new", source="nowhere")
    assert "is not a condition" in client.text("/alerts/new", where="price")
    client.html("/alert", 404, name="none")
