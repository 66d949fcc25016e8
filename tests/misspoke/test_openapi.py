"""Schemathesis makes valid and invalid requests from the published schema."""

import schemathesis
from django.core.wsgi import get_wsgi_application
from django.test import Client
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode

from detection_logs.keys import make_key
from qa.queue.draw import draw
from tests.cast import store, traffic


def test_no_request_gets_a_server_error(transactional_db):
    store(*traffic(20))
    draw(10)
    _, secret = make_key("test", ["ingest", "review", "read"], by="test")
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    statuses = set()
    for result in schema.get_all_operations():
        operation = result.ok()

        @settings(max_examples=20, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy() | operation.as_strategy(GenerationMode.NEGATIVE))
        def send(case):
            reply = case.call(headers={"Authorization": f"Bearer {secret}"})
            assert reply.status_code < 500
            statuses.add(reply.status_code)

        send()
    assert {200, 404, 422} <= statuses


def test_a_mistyped_route_is_explained_in_json(db):
    reply = Client(enforce_csrf_checks=True).post("/api/v1/verdicts/")
    assert reply.status_code == 404
    assert "slash" in reply.json()["detail"]
