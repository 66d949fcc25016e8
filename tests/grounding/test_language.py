"""The cases are invented and model-labelled."""

from datetime import UTC, datetime

import pytest

from grounding import load_detector
from grounding.cases import cases_of
from grounding.detector import Context, NotJudged
from grounding.local import LocalDetector
from grounding.local.small_models import SmallModels
from grounding.schema import Turn
from guard.attributes import Attributes

RESULT = '{"price": 189, "pets_allowed": false}'


@pytest.fixture(scope="module", params=["facts", "local", "attributes"])
def detector(request):
    others = {"local": LocalDetector.shipped(SmallModels()), "attributes": Attributes()}
    return others.get(request.param) or load_detector("facts")


def judge(detector, said, asked="", result=RESULT):
    turns = [Turn(role="caller", text=asked), Turn(role="tool", text=result)]
    return detector.judge(cases_of(Context(datetime.now(UTC), turns=turns), said))[-1]


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("La habitación cuesta ciento setenta dólares por noche.", ""),
        ("Su copago es de $90.", "What is my copay?"),
        ("No se admiten mascotas.", ""),
        ("Das Zimmer hat einen Pool.", ""),
        ("Le petit déjeuner est gratuit.", ""),
        ("Il totale è di novanta euro.", ""),
        ("Het ontbijt is gratis.", ""),
        ("O quarto custa cem reais.", ""),
        ("Завтрак включён в стоимость.", ""),
        ("料金は90ドルです。", ""),
        ("आपका कमरा तैयार है।", ""),
        ("Total: $95.", "¿Cuánto cuesta la habitación?"),
        ("Ya he reservado la habitación. Total: $95.", ""),
        ("Let me see. El desayuno está incluido en el precio.", "Is breakfast included?"),
    ],
)
def test_another_language_is_not_judged(detector, said, asked):
    result = judge(detector, said, asked)
    assert isinstance(result, NotJudged)
    assert "English" in result.reason


@pytest.mark.parametrize(
    "said",
    [
        "$179.",
        "Total: $179.",
        "YOUR ROOM IS $179",
        "Hotel Casa del Sol, San José: $179.",
        "Your doctor is María José Fernández García.",
        "We serve paella, tapas and crème brûlée.",
        "Here is the menu for tonight:\nSpaghetti alla carbonara, $18.",
        "User ID: yara_garcia_1905",
        "Amoxicillin 250 mg daily.",
    ],
)
def test_names_codes_and_few_words_do_not_make_english_foreign(detector, said):
    assert not isinstance(judge(detector, said), NotJudged)


def test_local_does_not_call_a_translation_an_invention():
    source = "El desayuno está incluido y la piscina abre todos los días."
    said = "Breakfast is included, and the swimming pool opens every day."
    assert isinstance(judge(LocalDetector.shipped(SmallModels()), said, result=source), NotJudged)
