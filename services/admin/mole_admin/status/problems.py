"""What `mole status` flags, for the alerts that tell of problems."""

from mole.alerts.events import Problem
from mole.database.engine import Database
from mole_admin.status.sources import SourceHealth
from mole_admin.status.status import current_status
from mole_notifier.problems import Findings, Subject


def find_problems(database: Database, now: float | None = None) -> Findings:
    status, sources = current_status(database, now)
    stages = {stage.name: stage.problem for stage in status.stages}
    stages |= {"archive": status.archive_problem, "index": status.index_problem}
    problems = [Problem("stage", name, problem) for name, problem in stages.items() if problem]
    problems += [Problem("source", each.name, each.problem) for each in status.sources if each.problem]
    # Only a scheduler that works can tell how the workers are.
    is_blind = stages["scheduler"] or not status.stages[0].workers
    in_doubt: set[Subject] = {("stage", "fetcher"), ("stage", "processor")} if is_blind else set()
    in_doubt |= {("source", each.status.name) for each in sources if _is_in_doubt(each)}
    subjects = {("stage", name) for name in stages} | {("source", each.name) for each in status.sources}
    return Findings(problems, subjects - in_doubt - {(each.kind, each.name) for each in problems}, in_doubt)


def _is_in_doubt(health: SourceHealth) -> bool:
    """Status holds back some alarms while a source has work under way."""
    source, status = health.stored.source, health.status
    return not status.enabled or bool(
        status.pending and source and health.history.alarms(source, is_settled=True)
    )
