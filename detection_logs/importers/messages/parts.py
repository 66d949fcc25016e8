"""Reads the content of a message: text, or blocks of text, tools, thoughts and attachments."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from detection_logs.importers.messages import tools
from detection_logs.importers.messages import vocabulary as names
from detection_logs.importers.messages.fields import Field, Fields
from detection_logs.importers.messages.leftovers import Doubt, require_no_speech
from detection_logs.importers.messages.vocabulary import key_of, words_of
from detection_logs.importers.transcript import SPEECH, Step, StepKind, as_text


@dataclass
class Parts:
    speaker: StepKind | None
    text_key: str
    left: list[Field] = field(default_factory=list)
    """The fields that nothing took."""
    unheard: list[Field] = field(default_factory=list)
    """The agent's audio that has no transcript."""

    def of_content(self, content: Field) -> Iterator[Step]:
        if isinstance(content.value, list):
            for part in content.children():
                yield from self.of_content(part)
        elif isinstance(content.value, dict):
            yield from self._of_part(Fields(content))
        elif self.speaker in (*SPEECH, StepKind.INSTRUCTION):
            yield Step(self.speaker, as_text(content.value))
        elif self.speaker:
            yield Step(StepKind.EVIDENCE, as_text(content.value), "tool")
        else:
            raise content.refusal("Nothing says who said this. Give --column role=FIELD.")

    def of_message(self, fields: Fields) -> Iterator[Step]:
        """The text of someone who speaks is speech, whatever else the message is or carries."""
        kind, text = fields.peek(*names.TYPE), Field(fields.peek(self.text_key, *names.TEXT))
        is_call = names.CALL_TYPE.fullmatch(key_of(kind)) and text.decoded().value != text.value
        is_aside = key_of(kind) in names.UNSPOKEN_TYPES or names.RESULT_TYPE.fullmatch(key_of(kind))
        if self.speaker in SPEECH and text.value is not None and not (is_call or is_aside):
            yield from self._of_text(fields)
            if not (fields.peek(*names.ARGUMENTS) and fields.peek(*names.TOOL_NAME)):
                self.left += fields
                return
        yield from self._of_object(fields)

    def _of_object(self, fields: Fields) -> Iterator[Step]:
        kind = fields.peek(*names.TYPE)
        if key_of(kind) in names.UNSPOKEN_TYPES or fields.peek("thought") is True:
            return
        if (steps := tools.read_tool(fields, kind)) is not None:
            yield from steps
        elif passage := _passage(fields, kind):
            yield passage
        elif not names.MEDIA.isdisjoint(words_of(kind)):
            yield from self._of_media(fields, str(kind))
        else:
            yield from self._of_text(fields)
        self.left += fields

    def of_tool_call(self, call: Field) -> list[Step]:
        if not isinstance(call.value, dict):
            return [Step(StepKind.TOOL_CALL, name=as_text(call.value)[:100])]
        steps = tools.read_call(fields := Fields(call))
        self.left += fields
        return steps

    def of_tool_result(self, result: Field) -> Step:
        if not isinstance(result.value, dict):
            return Step(StepKind.TOOL_RESULT, as_text(result.value))
        step = tools.read_result(fields := Fields(result))
        self.left += fields
        return step

    def _of_part(self, fields: Fields) -> Iterator[Step]:
        before = len(self.left)
        steps = list(self._of_object(fields))
        if not steps:
            require_no_speech(self.left[before:], Doubt.EMPTY_MESSAGE, ())
        yield from steps

    def _of_text(self, fields: Fields) -> Iterator[Step]:
        steps: list[Step] = []
        # Only the first field that holds words is read. The others must repeat it.
        while not any(step.kind in SPEECH for step in steps):
            if not (text := fields.take(self.text_key, *names.TEXT)):
                break
            steps += self.of_content(text)
        yield from steps
        for media in fields.take_all(*names.MEDIA_KEYS):
            if isinstance(media.value, dict):
                inner, spoke = Fields(media), any(step.kind in SPEECH for step in steps)
                yield from () if spoke else self._of_media(inner, media.name)
                self.left += [each for each in inner if key_of(each.name) == "transcript"]

    def _of_media(self, fields: Fields, kind: str) -> Iterator[Step]:
        """Its transcript if it has one, or else a mark that it was there."""
        mime = as_text(fields.peek("mimetype", "modality"))
        words = fields.take("transcript", "text", "caption", kind=str)
        fields.take_all("content", "data", "source", *names.MEDIA_KEYS)  # The bytes themselves.
        if words:
            yield from self.of_content(words)
        elif self.speaker == StepKind.AGENT and "audio" in words_of(f"{kind} {mime}"):
            self.unheard.append(fields.whole)
        else:
            yield from self.of_content(Field(f"[{kind}]", fields.whole.path))


def _passage(fields: Fields, kind: object) -> Step | None:
    """A document or a search result that came with the message, if its text is there."""
    is_wrapped = not fields.peek(*names.TEXT) and fields.unwrap("document", "searchresult")
    if not (is_wrapped or key_of(kind) in names.PASSAGE_TYPES):
        return None
    fields.unwrap("source")
    is_text = any(each.value == "text" for each in fields.take_all("type"))
    text = fields.take("content", "text", *["data"] * is_text)
    fields.take_all("data", "bytes", "source")
    found = [
        fields.take_word("title", "name"),
        fields.take_word("context"),
        tools.result_text(text.value) if text else "",
    ]
    return Step(
        StepKind.EVIDENCE, "\n".join(filter(None, found)) if text else "[document]", "document"
    )
