"""Telling each problem once, and then its recovery. No I/O."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import structs

from mole.alerts.events import Problem
from mole.alerts.model import Alert

_STAGE_GRACE = 10  # a restart is no problem
Subject = tuple[str, str]  # a problem's kind and name


class Findings(NamedTuple):
    problems: Sequence[Problem]
    healthy: Collection[Subject]
    in_doubt: Collection[Subject] = ()  # such as a paused source. Whatever is in none of these is gone


class ProblemWatch:
    def __init__(self) -> None:
        self._since: dict[Subject, float] = {}

    def confirmed(self, findings: Findings, now: float) -> Findings:
        """A stage's problem is in doubt until it has lasted."""
        self._since = {_subject(each): self._since.get(_subject(each), now) for each in findings.problems}
        young = {
            each for each, since in self._since.items() if each[0] == "stage" and now - since < _STAGE_GRACE
        }
        lasting = [each for each in findings.problems if _subject(each) not in young]
        return Findings(lasting, findings.healthy, {*findings.in_doubt, *young})


def compare(alert: Alert, told: Sequence[Problem], findings: Findings) -> tuple[list[Problem], list[Problem]]:
    """What the alert is to tell, and the problems that it will then have told."""
    known, flagged = set(map(_subject, told)), set(map(_subject, findings.problems))
    recovered = [structs.replace(each, recovered=True) for each in told if _subject(each) in findings.healthy]
    kept = [each for each in told if _subject(each) in flagged or _subject(each) in findings.in_doubt]
    new = [each for each in findings.problems if _subject(each) not in known and _concerns(alert, each)]
    return recovered + new, kept + new


def _concerns(alert: Alert, problem: Problem) -> bool:
    return problem.kind == "stage" or not alert.sources or problem.name in alert.sources


def _subject(problem: Problem) -> Subject:
    return problem.kind, problem.name
