"""Makes one call for each agent who spoke in a conversation."""

from collections.abc import Mapping

from detection_logs.call_parts import ANOTHER_AGENT, MAX_PARTS, part_key
from detection_logs.importers.platforms.base import filled
from detection_logs.importers.transcript import SPEAKER, Raw
from detection_logs.write_path import Refused
from grounding.schema import Role


def calls_by_agent(call: Raw, headers: Mapping[str, Raw]) -> list[Raw]:
    """`headers` has each agent's own fields, such as its prompt. The whole comes first."""
    turns = call["turns"]
    speakers = [turn.pop(SPEAKER, call.get("agent", "")) for turn in turns]
    said = {at: speakers[at] for at, turn in enumerate(turns) if turn["role"] == Role.AGENT}
    numbers = {agent: at for at, agent in enumerate(dict.fromkeys(said.values()), start=1)}
    if len(numbers) > MAX_PARTS:
        raise Refused("transcript", f"At most {MAX_PARTS} agents may speak in one call.")
    calls = []
    for agent, number in numbers.items():
        own = list(turns)
        for at, speaker in said.items():
            if speaker != agent:
                heard = {"name": ANOTHER_AGENT, "arguments": {"part": numbers[speaker]}}
                own[at] = turns[at] | heard | {"role": Role.TOOL}
        header = {"id": part_key(call["id"], number), "agent": agent, "turns": own}
        calls.append(filled(**call | header | headers.get(agent, {})))
    return calls or [call]
