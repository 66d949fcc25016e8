import pytest
from django.db import connection

from detection_logs import sql
from detection_logs.models import Call, Label, Turn, Verdict
from tests.cast import label, store, traffic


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


def test_postgres_gets_more_than_its_default_memory(db):
    if not sql.on_postgres():
        pytest.skip("SQLite has no such setting.")
    with connection.cursor() as cursor:
        cursor.execute("SELECT source FROM pg_settings WHERE name = 'work_mem'")
        assert cursor.fetchone() != ("default",)
