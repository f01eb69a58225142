from mole.database.lock import try_lock


def test_one_holder_has_the_lock(database):
    first = try_lock(database)
    assert try_lock(database) is None
    first.close()
    second = try_lock(database)
    assert second is not None
    second.close()
