"""A task's transitions, and that nothing else changes its state."""

import ast
from pathlib import Path

import pytest

from mole.database.tables import State
from mole.messages import PageCursor, RedirectChain
from mole_scheduler import task as task_module
from mole_scheduler.task import Task

FIELDS = Task.__struct_fields__
STATE = {"source", "sources", *FIELDS[FIELDS.index("state") :]}


def new_task():
    return Task.new(b"key", "page", "http://a.test/", "news", None, 0)


def assignments_of_state(code):
    return [
        ast.unparse(node)
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr in STATE
        if ast.unparse(node.value) not in ("self", "lease")
    ]


def test_only_its_own_file_assigns_a_tasks_state():
    assert assignments_of_state("a, twin.needs_fetch = 1, 2; page.attempts += 1") == [
        "page.attempts",
        "twin.needs_fetch",
    ]
    own = Path(task_module.__file__)
    found = {file.name: assignments_of_state(file.read_text()) for file in own.parent.rglob("*.py")}
    assert {name: lines for name, lines in found.items() if lines} == {}


def test_a_need_that_arises_during_a_lease_outlasts_it():
    task = new_task()
    task.lease_fetch(5)
    assert not task.needs_fetch
    task.refetch()
    task.follow_redirect(RedirectChain("http://b.test/", 1))
    assert task.needs_fetch and task.request_url == "http://a.test/"


def test_a_lease_rises_even_when_the_clock_does_not():
    task = new_task()
    task.lease_fetch(5)
    task.lease_write(3)
    assert task.lease == 6


@pytest.mark.parametrize(
    "cancel",
    [
        Task.cancel_fetch,
        lambda task: task.become_duplicate(1),
        lambda task: task.delete_document(keeps_page=False),
        lambda task: task.remove_source("news"),
    ],
)
def test_a_cancelled_fetch_leaves_nothing_behind(cancel):
    task = new_task()
    task.lease_fetch(5)
    task.follow_redirect(RedirectChain("http://b.test/", 1))
    task.go_to_page(PageCursor(2, "http://a.test/2"))
    task.count_failed_attempt()
    task.retry_at(10, "HTTP 500")
    cancel(task)
    task.lease_write(6)  # which deletes whatever the fetch may have stored
    task.advance(lambda _: "a.test", 20)
    assert (task.state, task.needs_fetch, task.attempts) == (State.DONE, False, 0)
    assert task.request_url == "http://a.test/"
