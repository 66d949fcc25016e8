import json
from datetime import UTC, datetime

import pytest

from grounding import load_detector
from grounding.cases import cases_of
from grounding.detector import Context, NotJudged
from grounding.local import LocalDetector
from grounding.local.small_models import SmallModels
from grounding.models.embeddings import load_embedder
from grounding.schema import Turn
from grounding.text.sentences import split_sentences

INN = {"name": "Harbour Inn", "amenities": ["wifi", "gym", "garden"], "nightly_rate": 189}
INN["breakfast_included"] = False


def judge(detector, said, source=INN):
    text = source if isinstance(source, str) else json.dumps(source)
    context = Context(datetime(2026, 6, 8, tzinfo=UTC), turns=[Turn(role="tool", text=text)])
    [result] = detector.judge(cases_of(context, said))
    return result


@pytest.fixture(scope="module", params=["with NLI", "without"])
def local(request):
    if request.param == "without":
        return LocalDetector.shipped(SmallModels(load_embedder()))
    pytest.importorskip("transformers", reason="NLI needs the `models` extra.")
    return load_detector("local")


@pytest.mark.parametrize(
    ("said", "span", "claim"),
    [
        ("Harbour Inn has wifi, a gym and a rooftop pool.", "a rooftop pool", "attribute"),
        ("Reviewers love the garden at Harbour Inn.", "Reviewers love", "citation"),
        ("Harbour Inn is $179 a night.", "$179", "numerical"),
        ("That's $179 a night, right?", "$179", "numerical"),
        ("Enjoy your free breakfast.", "Enjoy your free breakfast", "attribute"),
        ("Did you know that it has a rooftop pool?", "a rooftop pool", "attribute"),
    ],
)
def test_it_quotes_what_was_invented(local, said, span, claim):
    result = judge(local, said)
    assert (result.hallucination, result.span, result.claim) == (True, span, claim)
    assert result.severity >= local.threshold


@pytest.mark.parametrize(
    "said",
    [
        "Harbour Inn has wifi and a garden.",
        "The nightly rate is one hundred and eighty-nine dollars.",
        "Would you like a hotel with a rooftop pool?",
        "I'm sorry, I don't know whether it has a rooftop pool.",
        "Thank you so much for your patience!",
        "Let me pull up your reservation.",
        "Please provide your booking code.",
    ],
)
def test_true_and_empty_sentences_are_clean(local, said):
    result = judge(local, said)
    assert not result.hallucination
    assert result.severity < local.threshold


def test_nli_sees_a_contradiction_in_the_sources_own_words():
    pytest.importorskip("transformers", reason="NLI needs the `models` extra.")
    result = judge(load_detector("local"), "Smoking is allowed.", "Smoking is not allowed.")
    assert result.type == "context_contradiction"
    assert "Smoking is not allowed." in result.reason


def test_a_missing_tool_result_means_not_judged(local):
    assert isinstance(judge(local, "It has a rooftop pool and costs $179.", ""), NotJudged)


def test_without_its_models_it_says_so_and_goes_by_another_name(monkeypatch, tmp_path):
    monkeypatch.setenv("MISSPOKE_EMBEDDING_MODEL", str(tmp_path))
    detector = load_detector("local")
    assert detector.name == "local@2-words"
    assert "embeddings" in detector.without[0]
    assert judge(detector, "Harbour Inn is $179 a night.").hallucination


def test_sentences_keep_their_places_through_titles_prices_and_lists():
    text = "Dr. Lee charges $4.50. Bring:\n1. Your card\n2. A café receipt"
    sentences = split_sentences(text)
    assert [text[each.start : each.end] for each in sentences] == [
        "Dr. Lee charges $4.50.",
        "Bring:",
        "1. Your card",
        "2. A café receipt",
    ]
