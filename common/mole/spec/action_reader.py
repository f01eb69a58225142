"""Checks a kind's `actions`."""

from mole.errors import did_you_mean
from mole.spec import app_actions, browser_actions
from mole.spec.actions import Action
from mole.spec.node import Node, Readers
from mole.spec.template_check import read_template

_VERBS: dict[str, Readers] = {
    "browser": browser_actions.READERS,
    "app": app_actions.READERS,
}
_OPTIONS: dict[str, Readers] = {
    "click": {"times": Node.whole_number},
    "swipe": {"times": Node.whole_number},
    "fill": {"with": read_template},
}


def read_actions(node: Node, backend: str) -> tuple[Action, ...]:
    if backend not in _VERBS:
        node.refuse('"actions" needs "fetch: browser" or "fetch: app".')
    return tuple(_read_step(step, number, backend) for number, step in enumerate(node.items(), 1))


def _read_step(step: Node, number: int, backend: str) -> Action:
    readers, place = _VERBS[backend], f'step {number} of "actions"'
    known = f'With "fetch: {backend}", the actions are: {", ".join(readers)}.'
    if not (isinstance(step.value, dict) and step.value):
        step.refuse(
            f"{place} must be an action with its value, such as {{{next(iter(readers))}: ...}}. {known}"
        )
    verbs = [key for key in step.entries() if key in readers]
    if not verbs:
        first = next(iter(step.entries()))
        step.refuse(f'{place} has no action, only "{first}".{did_you_mean(first, readers) or " " + known}')
    if len(verbs) > 1:
        step.refuse(
            f'{place} has both "{verbs[0]}" and "{verbs[1]}". Start each action with a "-" of its own.'
        )
    keys = step.read_keys({verbs[0]: readers[verbs[0]], **_OPTIONS.get(verbs[0], {})}, place)
    if "fill" in keys and "with" not in keys:
        step.refuse(f'{place} needs "with", the text to type.')
    return Action(text=keys.pop("with", None), **keys)
