from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    LargeBinary,
    MetaData,
    Table,
    Text,
    select,
)

from mole.database.bulk import insert_many, update_many, upsert


def test_many_rows_keep_every_kind_of_value(database):
    table = Table(
        "samples",
        MetaData(),
        Column("id", BigInteger, primary_key=True),
        *(Column(name, kind) for name, kind in [("text", Text), ("raw", LargeBinary), ("time", Double)]),
    )
    odd = 'it\'s "50%s" \\x00 桥 \U0001f600 :name ?'
    with database.transaction() as connection:
        table.create(connection)
        insert_many(connection, table, {"id": [1, 2, 2**63 - 1], "text": [odd, "", None]})
        update_many(
            connection, table, {"raw": [b"\0\xff'", b""], "time": [1700000000.123456, None], "id": [1, 2]}
        )
        upsert(connection, table, [{"id": 2, "text": "null"}, {"id": -(2**63), "text": odd}])
        assert connection.execute(select(table).order_by("id")).all() == [
            (-(2**63), odd, None, None),
            (1, odd, b"\0\xff'", 1700000000.123456),
            (2, "null", b"", None),
            (2**63 - 1, None, None, None),
        ]
