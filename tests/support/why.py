"""What `mole why` reports in a World."""

from mole_admin.tasks.why import explain_url


def why(world, url, **options):
    with world.database.transaction() as connection:
        return explain_url(connection, world.archive, url, "Mole", world.now, **options)


def why_text(world, url):
    report = why(world, url)
    lines = [line for task in report.tasks for line in (task.state, *task.explanation)]
    return "\n".join(lines + report.notes)
