"""A reviewed turn, as an example that a judge can be shown."""

from grounding.judge.context_window import excerpt
from grounding.judge.examples import ReviewedExample
from grounding.schema import Role
from grounding.text.sentences import Sentence
from training.datasets.examples import Disguise, JudgedTurn, as_json

MAX_EVIDENCE, MAX_SAID, MAX_NOTE = 600, 600, 300


def example_of(turn: JudgedTurn) -> ReviewedExample:
    """Short, and with stand-ins for personal data."""
    disguise = Disguise(turn)
    case = disguise.case(Sentence(turn.text, 0, len(turn.text)))
    places = turn.label.places if turn.label else ()
    spans = [disguise.text(turn.text[start:end], turn.text) for start, end in places]
    context, about = case.context, " ".join(spans) or case.sentence
    sources = [context.prompt, as_json(context.variables), *context.passages]
    sources += [each.text for each in context.turns if each.role != Role.AGENT]
    ruling = "a hallucination." if turn.label else "clean."
    ruling += "".join(f' False: "{span[:MAX_NOTE]}".' for span in spans[:3])
    ruling += f" {disguise.text(turn.note)[:MAX_NOTE]}" if turn.note else ""
    said = excerpt(case.sentence, about, MAX_SAID)
    evidence = excerpt("\n".join(filter(None, sources)), said, MAX_EVIDENCE)
    return ReviewedExample(call=turn.call, evidence=evidence, said=said, ruling=ruling)
