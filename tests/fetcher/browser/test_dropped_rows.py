"""Lists that drop their earlier rows as they show later ones."""

import pytest

from mole.settings import Settings
from mole_admin.trial.trial import documents_of
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits
from tests.support.browsing import Browser
from tests.support.scripted import ROWS, SHOW, page, serve_items

PAGER = page(
    SHOW
    + """const button = document.querySelector("button"), list = document.querySelector("ul");
    (button.onclick = async () => { list.replaceChildren(); button.hidden = await more(); })();""",
    "<ul></ul><button>Next</button>",
)
VIRTUAL = """let known = [], page = 0, busy, last;
const list = document.querySelector("ul"), box = document.querySelector("div") || document.scrollingElement;
const draw = async () => {
  const first = box.scrollTop / 200 | 0;
  list.style.height = known.length * 200 + "px";
  list.innerHTML = known.slice(first, first + 6).map(
    ({id, title}) =>
      `<li style="position:absolute; height:9px; top:${id * 200}px"><a href=/${id}>${title}</a>`
  ).join("");
  if (busy || last || box.scrollTop + box.clientHeight < box.scrollHeight - 50) return;
  busy = true;
  const answer = await (await fetch(`/api/items?page=${++page}`)).json();
  known.push(...answer.items); last = answer.last; busy = false; draw();
};
addEventListener("scroll", draw, true); draw();"""
LIST = "<ul style='position: relative; margin: 0'></ul>"


def numbers(browser, url, *actions):
    outcome = browser.open(url, ROWS | {"actions": list(actions)})
    found = documents_of(outcome.job, extract(outcome.job, outcome.body, Limits.of(Settings())))
    return [int(document.title.split()[1]) for document, _ in found]


@pytest.mark.parametrize(("times", "shown"), [(2, 9), (50, 11)])
def test_a_next_button_gives_the_rows_of_every_page(browser, origin, times, shown):
    serve_items(origin, 11)
    origin.pages["/"] = PAGER
    assert numbers(browser, origin.url + "/", {"click": "button", "times": times}) == list(range(shown))


def test_so_does_a_link_that_loads_a_page_and_leads_round_in_a_circle(browser, origin):
    for n in range(3):
        origin.pages[f"/{n}"] = (
            f"<li><a href=/item/{n}>Item {n}</a></li><a id=next href=/{(n + 1) % 3}>Next</a>"
        )
    assert numbers(browser, origin.url + "/0", {"click": "#next", "times": 50}) == [0, 1, 2]
    assert len(origin.requests) == 4


@pytest.mark.parametrize("body", [LIST, f"<div style='height: 600px; overflow: auto'>{LIST}</div>"])
def test_a_list_that_holds_only_the_rows_in_view_gives_them_all(browser, origin, body):
    serve_items(origin, 40, size=20)
    origin.pages["/"] = page(VIRTUAL, body)
    assert sorted(numbers(browser, origin.url + "/", {"scroll": 9})) == list(range(40))


def test_rows_that_a_single_click_drops_are_meant_to_go(browser, origin):
    serve_items(origin, 6)
    origin.pages["/"] = PAGER
    assert numbers(browser, origin.url + "/", {"click": "button", "times": 1}, {"scroll": 2}) == [3, 4, 5]


def test_near_the_size_limit_what_has_loaded_is_kept(origin, caplog):
    serve_items(origin, 300)
    origin.pages["/"] = PAGER + "<p>" + "x" * 2000
    with Browser(MOLE_MAX_BODY="16KB") as browser:
        found = numbers(browser, origin.url + "/", {"click": "button", "times": 99})
    assert found == list(range(len(found))) and 9 <= len(found) < 30
    assert "near the size limit (MOLE_MAX_BODY)" in caplog.text
