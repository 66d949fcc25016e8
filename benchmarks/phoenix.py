"""The calls of `benchmarks.ingest` into Arize Phoenix: a span and an annotation an agent turn.

Start Phoenix on the empty Postgres database in DATABASE_URL, with PHOENIX_TELEMETRY_ENABLED=false.
It answers before it stores, so the clock runs until the rows are in the database.
"""

import argparse
import os
import time
from datetime import date
from random import Random
from typing import Any

import httpx
import psycopg
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.traffic import AGENT_TURNS_A_CALL, simulated_call

CALLS_A_BATCH = 50


def batch(random: Random) -> tuple[bytes, list[dict[str, Any]]]:
    request, annotations = ExportTraceServiceRequest(), []
    spans = request.resource_spans.add().scope_spans.add().spans
    for _ in range(CALLS_A_BATCH):
        trace, turns = random.randbytes(16), simulated_call(random, "", date.min)["turns"]
        for asked, said in zip(turns[::2], turns[1::2], strict=True):
            span = spans.add(name="turn", trace_id=trace, span_id=random.randbytes(8))
            span.start_time_unix_nano = span.end_time_unix_nano = time.time_ns()
            for key, turn in (("input.value", asked), ("output.value", said)):
                span.attributes.add(key=key).value.string_value = turn["text"]
            [verdict] = said["verdicts"]
            result = {"label": str(verdict["hallucination"]), "score": verdict["severity"]}
            where = {"span_id": span.span_id.hex(), "name": verdict["detector"]}
            annotations.append(where | {"annotator_kind": "LLM", "result": result})
    return request.SerializeToString(), annotations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="http://127.0.0.1:6006")
    parser.add_argument("--batches", type=int, default=10)
    options, random = parser.parse_args(), Random(0)
    batches = [batch(random) for _ in range(options.batches)]
    turns = options.batches * CALLS_A_BATCH * AGENT_TURNS_A_CALL
    database = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)
    phoenix = httpx.Client(base_url=f"{options.url}/v1", timeout=600, trust_env=False)

    def wait_for(table: str) -> None:
        while database.execute(f"SELECT count(*) FROM {table}").fetchall() != [(turns,)]:
            time.sleep(0.2)

    started, protobuf = time.perf_counter(), {"Content-Type": "application/x-protobuf"}
    for spans, _ in batches:
        phoenix.post("/traces", content=spans, headers=protobuf).raise_for_status()
    wait_for("spans")
    for _, annotations in batches:
        phoenix.post("/span_annotations", json={"data": annotations}).raise_for_status()
    wait_for("span_annotations")
    print(f"Phoenix: {turns / (time.perf_counter() - started):,.0f} agent turns a second")


if __name__ == "__main__":
    main()
