"""A list is kept and its report is lost, so the next fetch offers its rows."""

from tests.support.shops import LIST, listing, rows_only


def test_rows_have_their_list_although_it_was_kept_by_an_earlier_fetch(world):
    world.web[LIST] = listing({"lamp": 1299})
    rows_only(world)
    world.run()
    world.web[LIST] = listing({"lamp": 1499})
    world.now += 1800
    [order] = world.turn(*world.workers).orders
    world.fetch(order)
    world.restart(free_leases=True)
    world.run(300)

    [document] = world.documents()
    versions = list(world.archive.history(key := bytes.fromhex(document.id)))
    with world.archive.responses() as responses:
        kept = [
            page.body.decompressed().content
            for each in versions
            for page in responses.behind(key, each.reading)
        ]
        assert kept == [listing({"lamp": price}).encode() for price in (1299, 1499)]
        assert len(responses.numbers_after(0, 10)) == 2
