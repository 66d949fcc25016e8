"""What the LLM judge sends, a turn at a time and a sentence at a time. No server is asked.

python -m benchmarks.judge_requests DATA
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Prefix

from benchmarks import public_calls
from benchmarks.facts import agent_turns
from grounding.judge.llm_judge import LlmJudge
from grounding.llm import BadReply, Client, Request, Server


class Counter(Client):
    def __init__(self) -> None:
        super().__init__(Server("", "none"))
        self.requests = self.characters = self.new = 0
        self.last = ""

    def ask_all(self, requests: Sequence[Request[Any]]) -> list[Any]:
        for text in ("".join(request.texts) for request in requests):
            self.requests += 1
            self.characters += len(text)
            self.new += len(text) - Prefix.similarity(text, self.last)
            self.last = text
        return [BadReply()] * len(requests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    records = public_calls.ragtruth(data, "data2txt")
    print("| Set | Asked by | Requests a turn | Characters | Past the last request's prefix |")
    for name, calls in {"EVA": public_calls.eva(data), "RAGTruth, JSON to text": records}.items():
        turns = [cases for _, cases in agent_turns(calls)]
        for unit, parts in {"sentence": [[c] for t in turns for c in t], "turn": turns}.items():
            judge = LlmJudge(sent := Counter())
            for part in parts:
                judge.judge(part)
            figures = (count / len(turns) for count in (sent.requests, sent.characters, sent.new))
            print("| {} | {} | {:.1f} | {:,.0f} | {:,.0f} |".format(name, unit, *figures))


if __name__ == "__main__":
    main()
