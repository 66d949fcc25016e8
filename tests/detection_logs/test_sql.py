import json

import pytest
from django.db import connection

from detection_logs import sql
from detection_logs.models import Call, Label, Turn, Verdict
from tests.cast import call, label, said, store, traffic


def values(rows):
    ordered = sorted(rows, key=lambda row: row.pk)
    return [[repr(getattr(row, f.attname)) for f in row._meta.fields] for row in ordered]


@pytest.mark.parametrize("model", [Call, Turn, Verdict, Label])
def test_select_reads_what_a_queryset_would(db, model):
    store(*traffic(5, metadata={"tier": [1, "ü"]}), label(call="c0", turn=1))
    ids = list(model.objects.values_list("pk", flat=True)[:3])
    assert ids
    assert values(sql.select(model, id=ids)) == values(model.objects.filter(pk__in=ids))
    assert sql.select(model, id=[]) == []


def test_postgres_is_not_left_at_the_defaults_that_slow_a_search(db):
    if not sql.on_postgres():
        pytest.skip("SQLite has no such setting.")
    with connection.cursor() as cursor:
        cursor.execute("SELECT source FROM pg_settings WHERE name = ANY(%s)", [list(sql.SETTINGS)])
        sources = [source for (source,) in cursor.fetchall()]
    assert len(sources) == len(sql.SETTINGS)
    assert "default" not in sources


def test_postgres_knows_a_common_word_from_a_rare_one(db):
    if not sql.on_postgres():
        pytest.skip("SQLite has no index of words.")
    store(*(call(f"c{n}", said(f"It costs w{n}.")) for n in range(200)))
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {Turn._meta.db_table}")

    def expected(word):
        plan = Turn.objects.filter(sql.says(word)).explain(format="json")
        return json.loads(plan)[0]["Plan"]["Plan Rows"]

    assert (expected("costs"), expected("w7")) == (200, 1)
