import pytest

from tests.support.browsing import order_for, source_of, text_of
from tests.support.origin import Reply
from tests.support.scripted import SHOW, page, serve_items


def act(browser, url, *actions, **keys):
    return browser.open(url, {"actions": list(actions)}, **keys)


def rows(outcome):
    return text_of(outcome).count("<li>")


@pytest.mark.parametrize(("times", "shown"), [(2, 9), (500, 13)])
def test_repeats_stop_at_their_count_or_when_the_page_stops_growing(browser, origin, times, shown):
    serve_items(origin, 13)
    assert (
        rows(act(browser, origin.url + "/button", {"click": "button:contains('more')", "times": times}))
        == shown
    )
    origin.pages["/wheel"] = page(
        SHOW + "more(); onscroll = () => innerHeight + scrollY >= document.body.scrollHeight && more()",
        "<body style='margin: 0'><ul style='margin: 0'></ul>",
    )
    assert rows(act(browser, origin.url + "/wheel", {"scroll": times})) == shown


def test_a_long_poll_that_capture_matches_does_not_stop_the_scrolling(browser, origin):
    serve_items(origin, 9)
    origin.pages["/scroll"] += "<script>fetch('/api/updates')</script>"
    origin.pages["/api/updates"] = Reply("{}", delay=200)
    assert (
        len(browser.open(origin.url + "/scroll", {"actions": [{"scroll": 9}], "capture": "/api/"}).body.parts)
        == 3
    )


def test_a_list_in_a_box_of_its_own_is_scrolled(browser, origin):
    serve_items(origin, 9)
    script = "const box = document.querySelector('ul'); more();"
    script += "box.onscroll = () => box.scrollTop + box.clientHeight >= box.scrollHeight && more()"
    origin.pages["/"] = page(SHOW + script, "<ul style='height: 500px; overflow: auto'></ul>")
    assert rows(act(browser, origin.url + "/", {"scroll": 9})) == 9


def test_near_the_time_limit_what_has_loaded_is_kept(browser, origin):
    serve_items(origin, 10**6)
    source = source_of(
        origin.url + "/button", {"actions": [{"click": "button", "times": 10**6}, {"wait": "li"}]}
    )
    assert rows(browser.fetch(order_for(source, within=10))) > 3


def test_fields_keys_and_scripts_each_wait_for_what_they_set_off(browser, origin):
    form = """<form action=/found><input name=q value=old><input name=day type=date>
        <select name=town><option>Aston<option value=b>Brill</select><textarea name=note></textarea></form>"""
    origin.pages["/"] = page(body=form)
    origin.pages["/found"] = Reply(
        page(body="<body><div onclick='this.append(`hit`)'>x</div>" + COVER), delay=0.5
    )
    text = "\"'); alert(1) // 港 & <b>"
    fills = {"textarea": "two\nlines", "select": "Brill", "[name=day]": "2024-03-05", "[name=q]": text}
    outcome = act(
        browser,
        origin.url + "/",
        *({"fill": css, "with": value} for css, value in fills.items()),
        {"press": "enter"},
        {"click": "div"},
        {"script": "document.body.append(`status ${(await fetch('/')).status}`)"},
        {"script": "return fetch('/found').then(() => document.body.append(' late'))"},
    )
    assert "xhit" in text_of(outcome) and "status 200 late" in text_of(outcome)
    assert origin.requests[1].query == {"q": text, "day": "2024-03-05", "town": "b", "note": "two\r\nlines"}
    assert outcome.body.url.startswith(origin.url + "/found?q=")


COVER = "<aside style='position: fixed; inset: 0'></aside>"


def test_a_failed_action_names_its_step_and_its_selector(browser, origin):
    origin.pages["/"] = page(body="<p>text</p><button disabled></button><a href=/gone>link</a>")
    failures = {
        'step 2 (wait: ".never") failed: nothing matches it within the time limit': {"wait": ".never"},
        'step 2 (click: "button") failed: it matches only what is hidden or disabled': {"click": "button"},
        'step 2 (click: "a") failed: it led to HTTP 404 Not Found': {"click": "a"},
        'step 2 (fill: "p") failed: it is not a field that takes text': {"fill": "p", "with": "x"},
        'step 2 (script: "nothing()") failed: ReferenceError: nothing is not defined': {
            "script": "nothing()"
        },
        'step 2 (script: "for (;;);") failed: it did not end within': {"script": "for (;;);"},
    }
    absent = {"click": "#consent", "times": 1}
    sources = [source_of(origin.url + "/", {"actions": [absent, action]}) for action in failures.values()]
    outcomes = browser.fetch_all(*(order_for(source, within=15) for source in sources))
    assert [outcome.reason[: len(reason)] for outcome, reason in zip(outcomes, failures, strict=True)] == [
        *failures
    ]
    assert all(outcome.retry and outcome.may_last for outcome in outcomes)
