"""The browser's decisions that need no browser."""

from hypothesis import given
from hypothesis import strategies as st

from mole_fetcher.browser.load_state import LoadState
from mole_fetcher.browser.plan import plan_page, plan_sign_in
from tests.support.browsing import source_of
from tests.support.fetching import PLACEHOLDER

EVENTS = st.lists(
    st.tuples(st.sampled_from(["request", "response", "activity", "nothing"]), st.integers(0, 3))
)
SECRET_STEP = {"fill": "input", "with": PLACEHOLDER}
STEPS = [SECRET_STEP, {"click": "a"}, {"click": "a", "times": 3}, {"wait": "a"}, {"scroll": 2}]


@given(EVENTS.filter(len))
def test_whatever_a_page_does_the_wait_ends_and_never_early_with_a_request_open(events):
    loading, open_requests = LoadState(), set()
    loading.begin(0)
    for tick in range(1, 153):
        now, (event, number) = tick / 10, events[tick % len(events)]
        if event == "request":
            loading.request(str(number), f"http://site/{number}", now)
            open_requests.add(number)
        elif event == "response":
            loading.response(str(number), now)
            open_requests.discard(number)
        elif event == "activity":
            loading.note_activity(now)
        if loading.is_over(now):
            assert now >= 0.3 and (not open_requests or now > 10)
            return
    raise AssertionError("it waits for more than 15 s")


@given(st.lists(st.sampled_from(STEPS), max_size=7))
def test_a_further_page_takes_up_the_steps_where_signing_in_ends(steps):
    source = source_of("http://site.example/", {"actions": steps})
    first, further, sign_in = (
        *(plan_page(source, "page", is_poll=each) for each in (True, False)),
        plan_sign_in(source),
    )
    assert [number for number, _ in first.steps] == list(range(1, len(steps) + 1))
    assert first.signs_in == further.needs_sign_in == bool(sign_in) == (SECRET_STEP in steps)
    signing_in = sign_in.steps if sign_in else []
    assert list(dict(signing_in + further.steps).items()) == first.steps
    proof = [step for step in further.steps[:1] if sign_in and step[1].wait]
    assert [step for step in signing_in if step in further.steps] == proof
    assert not any(action.text for _, action in further.steps)
