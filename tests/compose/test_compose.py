import json
import os
import re
import signal
import time

import pytest
import urllib3

from tests.compose.stack import PROJECT
from tests.support.command import wait_until
from tests.support.origin import Origin
from tests.support.outcome import assert_each_stored_once, has_work_left
from tests.support.scripted import ROWS, titles

pytestmark = pytest.mark.timeout(1800)

LIMITS = {"rate": 5, "burst": 5, "concurrency": 2}


@pytest.mark.parametrize("rescale", [False, True], ids=["steadily", "scaled to two and back"])
def test_eight_fetchers_crawl_twenty_sites_of_five_hundred_pages(stack, rescale):
    stack.up(fetcher=8)
    sites = stack.start_sites(20, 500, **LIMITS)
    by_command, by_sql, *by_file = sites.sources
    stack.mole(f"add {by_command['url']} --rate 5 --burst 5 --concurrency 2")
    values = f"('sql', '{by_sql['url']}', 5, 5, 2)"
    insert = f"INSERT INTO sources (name, url, rate, burst, concurrency) VALUES {values};"
    assert stack.shell("docker compose exec -T postgres psql", insert) == "INSERT 0 1\n"
    stack.mole("apply -", json.dumps(by_file))
    sites.go_on(1000)
    addresses = {each for fetcher in stack.containers("fetcher") for each in stack.addresses_of(fetcher)}
    assert len(addresses) == 8
    [scheduler] = stack.containers("scheduler")  # where `mole add` has tried its source
    assert {seen.client for seen in sites.requests} - stack.addresses_of(scheduler) == addresses
    for count in (2, 8) if rescale else ():
        stack.shell(f"docker compose up --detach --scale fetcher={count}")
        wait_until(lambda count=count: stack.status()["stages"][1]["workers"] == count, 300, every=1)
        sites.go_on(500)
    sites.assert_crawled_well()
    index = "http://127.0.0.1:{ELASTICSEARCH_PORT}/{MOLE_NAMESPACE}-documents/_count".format_map(
        stack.environment
    )
    assert urllib3.request("GET", index).json()["count"] == 10_000
    assert "site7word123" in stack.mole("search site7word123")


def test_every_container_is_confined_and_gets_only_the_secrets_that_it_needs(stack):
    stack.up()
    [change_passwords] = commands_under("Passwords")
    stack.shell(change_passwords.replace("NewPassword1", r"p@ss/w\$rd"))
    passwords = (
        "POSTGRES_PASSWORD='p@ss/w$rd'\nRABBITMQ_PASSWORD=NewPassword2\nAWS_SECRET_ACCESS_KEY=bucket-key\n"
        "MOLE_INDEX_API_KEY=index-key\nMOLE_READ_TOKEN=read-key\n"
    )
    with_the_stores = "scheduler", "processor", "notifier", "console"
    (stack.folder / ".env").write_text(f"MOLE_SECRET_KEY='s3cr$t value'\nMOLE_WINDOW=64\n{passwords}")
    (stack.folder / ".env.alerts").write_text("MOLE_SECRET_HOOK=hook-key\n")
    stack.up()
    for container in stack.containers():
        host, service = container.attrs["HostConfig"], container.labels["com.docker.compose.service"]
        assert container.health == "healthy", service
        assert container.exec_run("cat /proc/1/comm").output in (b"docker-init\n", b"tini\n")
        assert host["RestartPolicy"]["Name"] == "unless-stopped"
        wait_until(lambda container=container: "0" not in users_in(container))  # a health check may be root
        assert {each["HostIp"] for bound in (host["PortBindings"] or {}).values() for each in bound} <= {
            "127.0.0.1"
        }
        volumes = [mount["Name"] for mount in container.attrs["Mounts"] if mount["Type"] == "volume"]
        assert volumes in ([], [f"{stack.name}_{service}"], [f"{stack.name}_previewer"])
        variables = container.attrs["Config"]["Env"]
        assert ("MOLE_SECRET_KEY=s3cr$t value" in variables) == (service == "fetcher")
        assert ("hook-key" in str(variables)) == (service in ("notifier", "console"))
        assert ("p@ss/w$rd" in str(variables)) == (service in ("postgres", *with_the_stores))
        for key in "bucket-key", "index-key", "read-key":
            assert (key in str(variables)) == (service in with_the_stores)
        assert ("MOLE_WINDOW=64" in variables) == (service in ("fetcher", "previewer", *with_the_stores))
    limit = stack.shell(
        "docker compose exec -T rabbitmq rabbitmqctl eval 'application:get_env(rabbit, max_message_size).'"
    )
    assert str(64 * 2**20) in limit
    sites = stack.start_sites(1, 5, **LIMITS)
    stack.mole("apply -", json.dumps(sites.sources[0] | {"headers": {"X-Key": "${MOLE_SECRET_KEY}"}}))
    sites.assert_crawled_well()
    assert {seen.headers["X-Key"] for seen in sites.requests} == {"s3cr$t value"}
    trial = "docker compose exec -T scheduler mole sources --json | docker compose exec -T fetcher mole try -"
    assert "Story 4" in stack.shell(trial)
    assert "s3cr" not in stack.shell("docker compose logs; docker compose exec -T postgres pg_dump")


def test_the_console_makes_a_token_and_each_service_has_metrics(stack):
    def get(path, token):
        url = f"http://127.0.0.1:{stack.environment['CONSOLE_PORT']}{path}"
        return urllib3.request("GET", url, headers={"Authorization": f"Bearer {token}"})

    stack.up()
    [made] = re.findall(r"enter this token.*: (\w+)", stack.shell("docker compose logs console"))
    assert get("/", "wrong").status == 401 and b"No sources yet" in get("/", made).data
    assert get("/api/search?q=word", made).json()["documents"] == []
    for service in "scheduler", "fetcher", "processor", "notifier":
        script = (
            f"import urllib.request as r; print(r.urlopen('http://{service}:8601/metrics').read().decode())"
        )
        asker = "previewer" if service == "fetcher" else "console"  # one on its network
        assert f"mole_{service}_" in stack.shell(f"docker compose exec -T {asker} python -", script)
    stack.mole("mcp")  # which fails without its extra
    (stack.folder / ".env").write_text("MOLE_TOKEN=chosen\nMOLE_READ_TOKEN=reader\n")
    stack.up()
    assert get("/api/search?q=word", "reader").status == 200
    assert (get("/", made).status, get("/", "chosen").status) == (401, 200)
    assert "chosen" not in stack.shell("docker compose logs; docker compose exec -T fetcher env")


def test_fetchers_and_the_console_read_pages_that_scripts_build(stack):
    (stack.folder / ".env").write_text("MOLE_TOKEN=chosen\nMOLE_BROWSER_PAGES=8\n")
    stack.up()
    [url] = stack.start_sites(1, 20, **LIMITS).urls
    pages = {
        "list": ROWS | {"actions": [{"click": "button", "times": 10}], "detail": "item"},
        "item": {"fields": {"text": "p"}},
    }
    source = json.dumps({"name": "s", "url": f"{url}/button", "fetch": "browser", "pages": pages} | LIMITS)
    stack.mole("apply -", source)
    wait_until(lambda: len(stack.documents()) >= 20 and not has_work_left(stack.status()), 600, every=2)
    documents = stack.documents()
    assert_each_stored_once(documents, {f"{url}/item/{n}": f"built{n}." for n in range(20)})
    assert sorted(each["title"] for each in documents) == titles(20)

    [fetcher] = stack.containers("fetcher")

    def states():
        return [state for _, state in fetcher.top(ps_args="-o pid,stat")["Processes"]]

    # By this time a Chromium has been replaced, and its orphans are the init's to reap.
    wait_until(lambda: not any(state.startswith("Z") for state in states()))
    inside = "docker compose exec -T fetcher"
    assert re.search(r"open files +16384", stack.shell(f"{inside} cat /proc/1/limits"))
    for service in "fetcher", "scheduler":
        stack.shell(f"docker compose exec -T {service} mole try - --screenshot page.png", source)
        assert stack.containers(service)[0].exec_run("cat page.png").output.startswith(b"\x89PNG")
    for language in "en", "ru", "ar", "hi", "zh-cn", "ja", "ko":
        assert stack.shell(f"{inside} fc-list :lang={language}"), language

    add, headers = (
        f"http://127.0.0.1:{stack.environment['CONSOLE_PORT']}/add",
        {"Authorization": "Bearer chosen"},
    )
    form = urllib3.request("GET", add, headers=headers)
    headers["Cookie"] = "; ".join(each.partition(";")[0] for each in form.headers.getlist("Set-Cookie"))
    [xsrf] = set(re.findall(r'name="_xsrf" value="([^"]+)"', form.data.decode()))
    fields = {"_xsrf": xsrf, "action": "preview", "rules": source}
    assert (
        "Item 7 港" in urllib3.request("POST", add, headers=headers, fields=fields, timeout=90).data.decode()
    )


def test_containers_that_are_killed_or_unplugged_lose_and_double_nothing(stack):
    (stack.folder / ".env").write_text("MOLE_LEASE=10s\nMOLE_FETCH_TIMEOUT=5s\n")
    stack.up(fetcher=3)
    sites = stack.start_sites(4, 1000, **LIMITS)
    stack.mole("apply -", json.dumps(sites.sources))
    for service in "fetcher", "processor", "scheduler", "postgres", "rabbitmq", "elasticsearch":
        sites.go_on(50)
        crash(stack.containers(service)[0])
    for service in "fetcher", "scheduler":
        sites.go_on(50)
        network = stack.network_of(container := stack.containers(service)[0])
        network.disconnect(container)
        time.sleep(40)
        network.connect(container, aliases=[service])
    sites.go_on(50)
    alarm = "docker compose exec -T rabbitmq rabbitmqctl set_vm_memory_high_watermark"
    stack.shell(f"{alarm} 0")
    wait_until(lambda: "short of memory" in stack.mole("status"), 300, every=1)
    time.sleep(20)
    stack.shell(f"{alarm} 0.6")
    sites.assert_crawled_well()


def test_the_backup_in_the_docs_restores_a_crawl_that_was_under_way(stack):
    _, back_up, restore = commands_under("Backup and restore")
    stack.up()
    sites = stack.start_sites(2, 300, **LIMITS)
    stack.mole("apply -", json.dumps(sites.sources))
    sites.go_on(100)
    before = {each["id"]: each for each in stack.documents()}
    stack.shell(back_up)
    sites.go_on(50)
    stack.shell("docker compose exec -T postgres psql", "DELETE FROM sources;")
    stack.shell(restore)
    wait_until(lambda: all(container.health == "healthy" for container in stack.containers()), 300, every=2)
    sites.assert_crawled_well()
    after = {each["id"]: each for each in stack.documents()}
    assert before and all(after[key]["first_seen"] == each["first_seen"] for key, each in before.items())


def test_an_alert_is_delivered_with_its_secret(stack):
    (stack.folder / ".env").write_text("MOLE_TOKEN=chosen\nMOLE_LOG_FORMAT=json\n")
    (stack.folder / ".env.alerts").write_text("MOLE_SECRET_HOOK=s3cret\n")
    stack.up()
    sites = stack.start_sites(1, 3, **LIMITS)
    with Origin(stack.host_address) as receiver:
        receiver.pages["/hook"] = "ok"
        alert = {"name": "a", "query": "site0word1", "to": [f"{receiver.url}/hook?key=${{MOLE_SECRET_HOOK}}"]}
        stack.mole("apply -", json.dumps({"alerts": [alert], "sources": sites.sources}))
        [seen] = wait_until(lambda: receiver.requests, within=300)
        send_a_test = f"http://127.0.0.1:{stack.environment['CONSOLE_PORT']}/api/alerts/a/test"
        assert urllib3.request("POST", send_a_test, headers={"Authorization": "Bearer chosen"}).json()["ok"]
    assert [each.query for each in receiver.requests] == [{"key": "s3cret"}] * 2
    [event] = json.loads(seen.body)["events"]
    assert event["document"]["url"] == f"{sites.urls[0]}/story/1"
    log = stack.shell("docker compose logs --no-log-prefix notifier")
    assert [json.loads(line) for line in log.splitlines()] and "s3cret" not in log


def users_in(container):
    return {uid for uid, _ in container.top(ps_args="-o uid,pid")["Processes"]}


def commands_under(heading):
    section = (
        (PROJECT / "docs/operations.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    )
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


def crash(container):
    """Not `docker kill`, which counts as stopping it on purpose and so turns the restart policy off."""
    os.kill(container.attrs["State"]["Pid"], signal.SIGKILL)

    def is_back():
        container.reload()
        return container.attrs["RestartCount"] and container.health == "healthy"

    wait_until(is_back, within=300, every=1)
