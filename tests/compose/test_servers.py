"""What docker-compose.yml tells the servers."""

import io
import re

import pytest
import urllib3

from tests.support.origin import Origin

pytestmark = pytest.mark.timeout(1800)

UP = "docker compose up --detach --wait"
PSQL = "docker compose exec -T postgres psql -At"


def assert_the_database_outlasts_down(stack, meanwhile=lambda: None):
    stack.shell(f"{UP} postgres && {PSQL}", "CREATE TABLE kept AS SELECT 'row';")
    # `down` alone would leave an unnamed volume behind, unused.
    stack.shell("docker compose rm --stop --force --volumes postgres && docker compose down")
    meanwhile()
    assert stack.shell(f"{UP} postgres && {PSQL}", "TABLE kept;") == "row\n"


def test_a_volume_that_was_made_without_pgdata_opens(stack):
    text = (file := stack.folder / "docker-compose.yml").read_text()
    file.write_text(re.sub(r" +PGDATA: .*\n", "", text))
    assert_the_database_outlasts_down(stack, meanwhile=lambda: file.write_text(text))


def test_an_image_with_the_paths_of_postgresql_17_keeps_its_data(stack, client):
    image = stack.shell("docker compose config --images postgres").strip()
    data = "/var/lib/postgresql/data"
    recipe = f"FROM {image}\nRUN install -d -o postgres -m 700 {data}\nENV PGDATA={data}\nVOLUME {data}\n"
    older, _ = client.images.build(fileobj=io.BytesIO(recipe.encode()), rm=True)
    stack.environment["POSTGRES_IMAGE"] = older.id
    try:
        assert_the_database_outlasts_down(stack)
    finally:
        stack.shell("docker compose down --volumes")
        older.remove()


def test_the_search_server_has_its_watermarks_and_is_checked_past_a_proxy(stack):
    with Origin(stack.host_address) as proxy:
        stack.override(elasticsearch={"environment": {"http_proxy": proxy.url}})
        stack.shell(f"{UP} elasticsearch")
    assert not proxy.requests
    url = f"http://127.0.0.1:{stack.environment['ELASTICSEARCH_PORT']}/_nodes/settings"
    [node] = urllib3.request("GET", url).json()["nodes"].values()
    watermarks = node["settings"]["cluster"]["routing"]["allocation"]["disk"]["watermark"]
    assert watermarks == {"low": "3gb", "high": "2gb", "flood_stage": "1gb"}
