"""Precision and recall of gaps: python -m benchmarks.audit_gaps DATA"""

import argparse
import json
import re
from collections.abc import Sequence
from pathlib import Path

from sklearn.metrics import roc_auc_score

from benchmarks.audit_data import CASES, read_bank, read_rows, read_trade
from detection_logs.documents.article import Article
from knowledge.audit.gaps import ANSWERED, questions_in, support
from knowledge.audit.memory import Memory
from knowledge.audit.statements import read_statements
from knowledge.audit.subjects import Subjects

FOLDS = 4
TASK_STEP = 6


def report(name: str, gaps: Sequence[float], answered: Sequence[float]) -> None:
    hits, false = (sum(score < ANSWERED for score in scores) for scores in (gaps, answered))
    auc = roc_auc_score([0] * len(gaps) + [1] * len(answered), [*gaps, *answered])
    print(
        f"{name}: recall {hits} of {len(gaps)}, precision {hits} of {hits + false}, "
        f"{false} of {len(answered)} answered questions reported; AUC {auc:.2f}"
    )


def scores(questions: Sequence[str], articles: list[Article], memory: Memory) -> list[float]:
    subjects = Subjects([each for article in articles for each in read_statements(article)])
    return [score for score, _ in support(questions, articles, subjects, memory)]


def tasks(data: Path, memory: Memory) -> None:
    """The questions in the tasks' scripts, with and without the documents that each task needs."""
    bank = read_bank(data, "fixed")
    without, asked = [], []
    for task in json.loads((data / "tau2_bench/tasks.json").read_text())[::TASK_STEP]:
        lines = re.findall(r'"([^"\n]+)"', task["user_scenario"]["instructions"])
        if found := [question for line in lines for question in questions_in(line)]:
            kept = [article for article in bank if article.id not in task["required_documents"]]
            without += scores(found, kept, memory)
            asked += found
    report("Tasks' scripts", without, scores(asked, bank, memory))


def questions(data: Path, memory: Memory) -> None:
    """A question on each of some documents that tasks need; a quarter of them go at a time."""
    bank = read_bank(data, "fixed")
    rows = read_rows(CASES / "bank_questions.jsonl")
    gaps, answered = [], []
    for fold in range(FOLDS):
        gone = {document for row in rows[fold::FOLDS] for document in row["documents"]}
        kept = [article for article in bank if article.id not in gone]
        found = scores([row["question"] for row in rows], kept, memory)
        gaps += found[fold::FOLDS]
        # Each question counts once as a gap and once as answered.
        others = list(zip(rows, found, strict=True))[(fold + 1) % FOLDS :: FOLDS]
        answered += [score for row, score in others if not gone & {*row["documents"]}]
    report("Questions on needed documents", gaps, answered)


def trades(memory: Memory) -> None:
    found: dict[bool, list[float]] = {True: [], False: []}
    for row in read_rows(CASES / "trade_questions.jsonl"):
        for answered in found:
            asked = row["answered" if answered else "unanswered"]
            found[answered] += scores(asked, read_trade(row["trade"])[0], memory)
    report("Other trades", found[False], found[True])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--memory", type=Path, help="a file that keeps embeddings between runs")
    options = parser.parse_args()
    memory = Memory(options.memory)
    trades(memory)
    questions(options.data, memory)
    tasks(options.data, memory)


if __name__ == "__main__":
    main()
