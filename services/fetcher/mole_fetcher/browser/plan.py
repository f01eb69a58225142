"""What is done with a page, and with whose cookies. No I/O."""

from typing import NamedTuple

from mole.spec.actions import Action
from mole.spec.model import Kind, Source
from mole.urls import SECRET


class Plan(NamedTuple):
    steps: list[tuple[int, Action]]  # each with its number
    capture: str | None = None
    afresh: bool = False  # with no cookies. Those that it gets become the source's
    signs_in: bool = False
    needs_sign_in: bool = False


def plan_page(source: Source, name: str, *, is_poll: bool) -> Plan:
    """A site shows its login form or its consent box only once, so whatever answers one starts afresh."""
    kind = source.pages.get(name, Kind())
    actions, capture = kind.actions, kind.capture
    steps, is_first = list(enumerate(actions, 1)), name == source.first_kind
    if own := _sign_in_steps(actions):
        if is_first and source.url and not is_poll:
            return Plan(steps[own:], capture, needs_sign_in=True)
        return Plan(steps, capture, afresh=True, signs_in=True)
    if is_first:
        return Plan(steps, capture, afresh=any(action.click or action.fill for action in actions))
    return Plan(steps, capture, needs_sign_in=plan_sign_in(source) is not None)


def plan_sign_in(source: Source) -> Plan | None:
    """The steps that sign in on the source's own page, if it has any, and the `wait` that proves it."""
    actions = source.pages.get(source.first_kind, Kind()).actions
    if source.url and source.backend(source.first_kind) == "browser" and (count := _sign_in_steps(actions)):
        count += any(action.wait for action in actions[count : count + 1])
        return Plan(list(enumerate(actions[:count], 1)), afresh=True, signs_in=True)
    return None


def _sign_in_steps(actions: tuple[Action, ...]) -> int:
    """Up to the last secret, and on to whatever sends it: all before the next repeat, wait or scroll."""
    with_secret = [place for place, action in enumerate(actions) if SECRET.search(action.text or "")]
    if not with_secret:
        return 0
    count, is_sent = with_secret[-1] + 1, False
    for action in actions[count:]:
        if is_sent and (action.wait or action.scroll or (action.times or 1) > 1):
            break
        count, is_sent = count + 1, is_sent or action.verb in ("click", "press", "script")
    return count
