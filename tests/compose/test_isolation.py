"""What the containers that run pages' scripts can reach, and what they run as."""

import json
import re
from pathlib import Path

import pytest

from tests.support.command import wait_until

pytestmark = pytest.mark.timeout(1800)

BROWSING = "fetcher", "previewer"
CONNECT = """
import json, socket, sys
from concurrent.futures import ThreadPoolExecutor

def connects(place):
    try:
        socket.create_connection(tuple(place), timeout=3).close()
        return True
    except OSError:
        return False

places = json.loads(sys.argv[1])
print(json.dumps([place for place, ok in zip(places, ThreadPoolExecutor(32).map(connects, places)) if ok]))
"""


def reached(stack, service, places):
    [container] = stack.containers(service)
    _, output = container.exec_run(["python", "-ISc", CONNECT, json.dumps(list(places))], user="mole")
    return set(map(tuple, json.loads(output)))


def test_of_the_stack_they_reach_only_the_broker(stack):
    # Published where containers can reach them too, as they can the host's loopback in Docker Desktop.
    ports = {"postgres": 5432, "elasticsearch": 9200, "console": 8600}
    published = {name: int(stack.environment[f"{name.upper()}_PORT"]) for name in ports}
    stack.override(**{n: {"ports": [f"{stack.host_address}:{published[n]}:{ports[n]}"]} for n in ports})
    stack.up()
    closed = {(stack.host_address, port) for port in published.values()}
    for name, port in (ports | dict.fromkeys(("scheduler", "processor", "notifier"), 8601)).items():
        closed |= {(address, port) for address in stack.addresses_of(stack.containers(name)[0])}
    closed |= {("rabbitmq", 4369), ("rabbitmq", 25672)}  # Erlang's own
    [site] = stack.start_sites(1, 1).origins
    needed = {("rabbitmq", 5672), site.server_address}
    assert reached(stack, "scheduler", closed | needed) == closed | needed
    for service in BROWSING:
        assert reached(stack, service, closed | needed) == needed
    stack.shell("docker compose restart fetcher")
    stack.up()
    assert reached(stack, "fetcher", closed | needed) == needed
    on_the_host = {name: (stack.host_address, port) for name, port in published.items()}
    for chosen in [], ["postgres", "console"]:
        stack.environment["CLOSED_PORTS"] = ",".join(str(published[name]) for name in chosen)
        stack.shell("docker compose up --detach --wait --no-deps previewer")
        still_open = {place for name, place in on_the_host.items() if name not in chosen}
        assert reached(stack, "previewer", on_the_host.values()) == still_open


@pytest.mark.parametrize("has_namespaces", [True, False], ids=["sandboxed", "on a host with no namespaces"])
def test_chromium_has_no_privileges_and_is_sandboxed_where_it_can_be(stack, has_namespaces):
    if not has_namespaces:
        profile = json.loads((path := stack.folder / "deploy/seccomp.json").read_text())
        [rule] = [rule for rule in profile["syscalls"] if "unshare" in rule["names"]]
        rule["args"][0]["value"] |= 0x10000000  # CLONE_NEWUSER
        path.write_text(json.dumps(profile))
    stack.shell("docker compose up --detach --wait --no-deps previewer")
    [previewer] = stack.containers("previewer")
    [site] = stack.start_sites(1, 3).origins
    source = {"name": "s", "url": f"{site.url}/held", "fetch": "browser", "read_as": "page"}
    processes = {}

    def look(_):
        for pid, command in previewer.top(ps_args="-ww -o pid,args")["Processes"]:
            if re.search("tini|mole previewer|--type=renderer", command):
                processes[command] = Path(f"/proc/{pid}/status").read_text()
        return "<title>Held</title><p>A page that has been loaded.</p>"

    site.pages |= {"/held": "<title>Held</title><p>A page.</p><script src=/look></script>", "/look": look}
    trial = "docker compose run --rm --no-deps -T scheduler mole try -"
    assert "Held" in stack.shell(trial, json.dumps(source))
    for status in processes.values():
        assert re.search(r"Uid:(\s+10001){4}", status) and re.search(r"NoNewPrivs:\s+1", status)
    [mole] = [status for command, status in processes.items() if "python" in command]
    assert len(re.findall(r"Cap\w+:\s+0+\n", mole)) == 5
    renderers = [status for command, status in processes.items() if "--type=renderer" in command]
    # Its ids: on the host, in the container, and in the sandbox.
    in_a_sandbox = {len(re.search(r"NSpid:(.*)", status)[1].split()) > 2 for status in renderers}
    assert in_a_sandbox == {has_namespaces}
    assert (b"sandbox is off" in previewer.logs()) != has_namespaces
    wait_until(lambda: "chromium" not in str(previewer.top()["Processes"]))
