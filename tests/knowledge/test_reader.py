import json

import pytest

from detection_logs.documents.article import Article
from detection_logs.documents.excerpts import MAX_LENGTH, split_excerpts
from grounding.llm import Budget, Client, MemoryStore
from knowledge.audit.engine import Traffic, audit
from knowledge.audit.memory import Memory
from tests.llm_server import LlmServer, Reply

PAGES = [
    Article(id="a", title="Categories", content="Welcome.\n\n- **Media** includes streaming."),
    Article(id="b", title="Earning", content="Films and streaming are Entertainment. Enjoy!"),
]
FEES = [Article(id=str(n), content=f"Late fee: ${n}") for n in (25, 35)]
SIDES = [
    {"document": "a", "quote": "- Media includes  streaming", "value": "Media"},
    {"document": "b", "quote": "streaming are entertainment", "value": "Entertainment"},
]


def shown(body):
    return json.loads(body["messages"][-1]["content"])


def reader(sides=SIDES, ruling=True):
    def reply(body):
        if "quotes" not in shown(body):
            return {"conflicts": [{"sides": sides}] if sides else []}
        return ruling if isinstance(ruling, Reply) else {"explanation": "Why.", "conflict": ruling}

    return reply


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


def test_a_conflict_is_quoted_from_the_text_and_confirmed_with_its_documents(llm):
    llm.default = reader()
    [finding] = audit(PAGES, llm=Client(llm.server())).findings
    assert [(quote.line, quote.text, quote.value) for quote in finding.quotes] == [
        (3, "**Media** includes streaming.", "Media"),
        (1, "Films and streaming are Entertainment.", "Entertainment"),
    ]
    assert (finding.level, finding.explanation) == ("high", "Why.")
    for request in llm.requests:
        documents = [(each["title"], each["text"]) for each in shown(request)["documents"]]
        assert documents == [(page.title, page.content) for page in PAGES]
    assert len(llm.requests) == 2


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        (reader([SIDES[0], SIDES[1] | {"quote": "Streaming is free."}]), "no such quote"),
        (reader([SIDES[0], SIDES[1] | {"document": "a"}]), "no such quote"),
        (reader(ruling=Reply(status=400)), "did not confirm: 1"),
        (reader(ruling=False), ""),
    ],
)
def test_what_is_invented_or_unconfirmed_is_no_finding(llm, reply, note):
    llm.default = reply
    report = audit(PAGES, llm=Client(llm.server()))
    assert report.findings == []
    assert [note in each for each in report.left_out] == [True] * bool(note)


@pytest.mark.parametrize(("ruling", "level"), [(False, "low"), (Reply(status=400), "high")])
def test_the_llm_may_doubt_a_sure_finding_and_its_failure_loses_nothing(llm, ruling, level):
    llm.default = reader([], ruling)
    assert [each.level for each in audit(FEES, llm=Client(llm.server())).findings] == [level]


def test_what_both_the_rules_and_the_llm_find_is_one_finding(llm):
    llm.default = reader([{"document": f.id, "quote": f.content, "value": ""} for f in FEES])
    [finding] = audit(FEES, llm=Client(llm.server())).findings
    assert [len(side) for side in finding.sides] == [1, 1]


def test_an_earlier_finding_stands_until_its_quotes_change_or_the_llm_takes_it_back(llm):
    llm.default = reader()
    earlier = audit(PAGES, llm=Client(llm.server())).findings
    assert audit(PAGES, earlier=earlier).findings == earlier != []
    assert audit(PAGES[:1], earlier=earlier).findings == []
    llm.default = reader([], ruling=False)
    assert audit(PAGES, earlier=earlier, llm=Client(llm.server())).findings == []


def test_groups_bring_what_bears_on_them_and_only_changed_or_unread_ones_cost(
    llm, monkeypatch, tmp_path
):
    monkeypatch.setattr("knowledge.audit.groups.GROUP_SIZE", 150)
    monkeypatch.setattr("knowledge.audit.groups.PART_SIZE", 80)
    pages = [
        Article(id=f"{name}-{topic}", title=f"{name}: {topic}", content=text.format(name))
        for name in ("Zenith", "Comet", "Orbit")
        for topic, text in [
            ("refunds", "Refunds on {} go to your card."),
            ("seats", "Seats on {} recline."),
        ]
    ]
    pages.append(
        Article(id="policy", title="Refunds", content="All refunds are paid by cheque, not card.")
    )
    store, memory, llm.default = MemoryStore(), Memory(tmp_path / "memory"), reader([])

    def run(tokens):
        steps, client = [], Client(llm.server(), store=store, budget=Budget(tokens))
        llm.requests.clear()
        traffic = Traffic(prompt="Promise refunds to the card.")
        report = audit(
            pages,
            traffic,
            llm=client,
            memory=memory,
            progress=lambda *_, step="": steps.append((step, len(llm.requests))),
        )
        return report, steps, [shown(body) for body in llm.requests]

    report, steps, sent = run(1)
    assert (sent, len(report.unread)) == ([], 8)
    assert "did not read: 4. The budget of 1 tokens" in report.left_out[0]
    report, steps, sent = run(10**6)
    assert any("4 of 4 groups to read" in step and not before for step, before in steps)
    [zenith] = [each for each in sent if each["documents"][0]["id"].startswith("Zenith")]
    assert [each["id"] for each in zenith["documents"]] == ["Zenith-refunds", "Zenith-seats"]
    assert [each["id"] for each in zenith["related"]] == ["(prompt)", "policy"]
    pages[1] = pages[1].model_copy(update={"content": "Seats on Zenith are fixed."})
    report, steps, [changed] = run(10**6)
    assert (report.unread, changed["documents"][1]["text"]) == ([], "Seats on Zenith are fixed.")


def test_excerpts_are_the_whole_text_and_keep_a_tables_header():
    rows = "".join(f"| Item {n} | ${n} |\n" for n in range(200))
    content = f"# Prices\n\n| Item | Price |\n|---|---|\n{rows}\n{'word ' * 2000}end"
    excerpts = split_excerpts(Article(id="a", content=content))
    assert "".join(each.text for each in excerpts) == content
    assert max(len(each.text) for each in excerpts) <= MAX_LENGTH
    assert excerpts[1].under == "Prices › Item | Price"
