"""Whatever value a field holds, a route answers with a verdict on it and never a 500."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grounding import schema
from tests.cast import call, label, said, verdict

EDGES = ["", "\0", "\ud800", "9" * 30, "0001-01-01", "2199-12-31T23:59:59-23:59", "1971-01-01"]
EDGES += [2**31 - 1, 2**63, -1, 1e308, 1e-320, True, "agent", "blocked"]
VALUES = st.recursive(
    st.sampled_from(EDGES) | st.none() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
SHAPES = {
    "call": ("/calls", schema.Call, lambda key, odd: call(key, said()) | odd),
    "turn": ("/calls", schema.Turn, lambda key, odd: call(key, said() | odd)),
    "verdict": (
        "/verdicts",
        schema.LoneVerdict,
        lambda key, odd: verdict(call=key, text="x") | odd,
    ),
    "label": ("/labels", schema.LoneLabel, lambda key, odd: label(call=key, turn=0) | odd),
}


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_every_item_is_stored_unchanged_or_refused(api, shape, data):
    route, model, build = SHAPES[shape]
    odd = st.dictionaries(st.sampled_from(list(model.model_fields)), VALUES, max_size=2)
    items = [build(f"c{n % 10}", data.draw(odd)) for n in range(20)]
    api.post("/calls", [call(f"c{n}", said()) for n in range(5)])
    reply = api.post(route, items).json()
    assert reply["stored"] + reply["unchanged"] + len(reply["errors"]) == len(items)
