"""What `mole why` says in a World."""

from mole_admin.tasks.why import explain_url


def why(world, url):
    with world.database.transaction() as connection:
        return explain_url(connection, world.index, url, "Mole", world.now)


def told(world, url):
    story = why(world, url)
    lines = [line for task in story.tasks for line in (task.state, *task.explanation)]
    return "\n".join(lines + story.notes)
