import random

import pytest

from benchmarks.audit_businesses import simulate
from benchmarks.audit_data import FITTED, quotes_both, read_trade
from detection_logs.documents.article import Article
from grounding.models.embeddings import Embedder
from knowledge.audit.arithmetic import find_wrong_sums
from knowledge.audit.engine import Traffic, audit
from knowledge.audit.findings import Question
from knowledge.audit.gaps import questions_in
from knowledge.audit.memory import Memory
from knowledge.audit.statements import Statement


def pages(*texts):
    return [Article(id=f"{n}/page.md", title="", content=text) for n, text in enumerate(texts)]


def found(*texts, memory=None, **traffic):
    return audit(pages(*texts), Traffic(**traffic), memory=memory).findings


@pytest.mark.parametrize(
    "texts",
    [
        ("The late fee is $25.", "We charge $35 when you pay late."),
        ("Returns are accepted within 14 days.", "You have one month to return an item."),
        ("Pets are allowed in the rooms.", "Pets are not permitted in the rooms."),
        ("A bag may weigh 23 kg (50 lb).", "Your bag can weigh 15 kg (33 lb)."),
        ("Enrolment for 2026 ends on December 15.", "Enrolment for 2026 ends on December 7."),
        ("Prices rise by 4% in April 2026.", "Prices rise by 6% in April 2026."),
        ("4.4 Premiums can be paid by card.", "Premiums cannot be paid by card."),
        ("The 3G network closes on March 31, 2027.", "The 3G network closes on June 30, 2027."),
        ("The billing line is open 9am-5pm.", "The billing line is open until 6 pm."),
        ("A lost key costs sixty dollars.", "A lost key costs $40."),
        ("The late fee is $25.", "The late fee is $2,500."),
        ("Parking is free.", "Parking costs $12."),
        ("Late fees:\n- The late fee is $25.\n\nMore on late fees:\n- The late fee is $35.",),
        ("| Service | Price |\n|---|---|\n| Oil change | $49 |", "An oil change costs $59."),
        ("The annual fee is $95.\n\n## More\n\nYou pay a fee of $59 a year.",),
    ],
)
def test_two_values_for_one_thing_are_a_contradiction(texts):
    [finding] = found(*texts)
    assert finding.kind == "contradiction"
    assert {quote.side for quote in finding.quotes} == {0, 1}
    assert all(any(quote.text in text for text in texts) for quote in finding.quotes)


@pytest.mark.parametrize(
    "texts",
    [
        ("The copay on the Silver plan is $40.", "The copay on the Bronze plan is $70."),
        ("An in-network visit costs $40.", "An out-of-network visit costs $95."),
        ("In 2025 the fee was $25.", "In 2026 the fee is $35."),
        ("Last year the fee was $25.", "The fee is $35."),
        ("Appeal within 14 days.", "Appeal within two weeks."),
        ("Bags may weigh 23 kg.", "Bags may weigh 50 lb."),
        ("Boarding a dog costs $40 a night.", "Boarding a cat costs $25 a night."),
        ("The plan costs $10 a month.", "The plan costs $100 a year."),
        ("Delivery takes 3 to 5 days.", "Delivery takes up to 5 days."),
        ("Orders under $50 ship for $6.", "Orders under $20 ship for $9."),
        ("## Single room\nThe deposit is $100.\n## Double room\nThe deposit is $150.",),
        (
            "**Gift card** - by email. Minimum: 500 points ($5).\n\n"
            "**Travel** - by phone. Minimum: 900 points ($9 value).",
        ),
        (
            "Bookings changed in advance:\n- Standard room: $20 change fee plus the difference\n\n"
            "Bookings changed on arrival day:\n- Standard room with a view: $60 change fee",
        ),
        ("A deposit is required in these cases:", "A deposit is not required in these cases:"),
        ("The specialist copay is $40.", "A visit to urgent care costs $60."),
        ("Standard shipping is $5.", "Gift wrapping adds $4 to your order."),
        ("Transfers can total $900 in one day.", "Transfers take 3 days in total."),
        ("7.2 Report damage to us promptly.", "7.6 Report any damage to us."),
        ("The billing line is open 9am-5pm.", "The billing line is open until 5 pm."),
        ("Pay $30 each day. A $5 monthly fee applies. See [the terms](https://example.com).",),
    ],
)
def test_different_things_and_equal_values_are_no_finding(texts):
    assert found(*texts) == []


def test_all_the_statements_of_one_fact_make_one_finding():
    [finding] = found(*(f"The late fee is ${amount}." for amount in (25, 25, 35, 45)))
    assert sorted(quote.value for quote in finding.quotes) == ["$25", "$25", "$35", "$45"]


def test_the_order_of_the_documents_changes_nothing():
    articles, _ = read_trade("clinic")
    assert audit(articles[::-1]).findings == audit(articles).findings


def test_a_title_is_checked_against_its_body():
    article = Article(id="a", title="Earning 4% cash back", content="You earn 10% cash back.")
    [finding] = audit([article]).findings
    assert [(quote.line, quote.value) for quote in finding.quotes] == [(0, "4%"), (1, "10%")]


def test_a_title_that_lists_its_sections_does_not_join_them():
    content = "## Admin access\nApprove up to $900.\n## Finance access\nApprove up to $500."
    article = Article(id="a", title="Roles: admin and finance access", content=content)
    assert audit([article]).findings == []


@pytest.mark.parametrize(("other", "findings"), [("furniture", 0), ("vehicle", 1)])
def test_documents_of_a_series_keep_their_own_values(other, findings):
    articles = [
        Article(id=key, title=f"How to close {kind} storage contracts", content=text)
        for key, kind, text in [
            ("a/page", "vehicle", "Notice period: 30 days"),
            ("b/page", other, "Please give us a notice of 10 days."),
        ]
    ]
    assert len(audit(articles).findings) == findings


def test_a_stale_value_is_found_although_both_values_recur():
    texts = (
        "The daily card purchase limit is $250.",
        "Payments to friends have a daily limit of $250.",
        "The daily limit on card purchases is $300.",
        "Card purchases have a daily limit of $300.",
    )
    assert any(quotes_both(finding, texts[::2]) for finding in found(*texts))


def test_the_prompt_is_audited_too_but_may_have_slots():
    [finding] = found("The late fee is $25.", prompt="Greet {{name}}. The late fee is $35.")
    assert {quote.document for quote in finding.quotes} == {"(prompt)", "0/page.md"}


def test_small_knowledge_bases_give_most_of_their_conflicts_and_few_others():
    hits, false = [], []
    for articles, conflicts in map(read_trade, FITTED[::4]):
        findings = [f for f in audit(articles).findings if f.kind == "contradiction"]
        hits += [any(quotes_both(f, conflict) for f in findings) for conflict in conflicts]
        false += [f.level for f in findings if not any(quotes_both(f, c) for c in conflicts)]
    assert sum(hits) >= 0.6 * len(hits)
    assert len(false) <= 0.15 * sum(hits)
    assert "high" not in false


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Close it within $180 days.", "$180"),
        ("The fee is $[value not available].", "$[value not available]"),
        ("Save up to $550 contacts.", "$550 contacts"),
        ("Fees are waived for 6.", "waived for 6"),
        ("| Tier | Wait (days) |\n|---|---|\n| Entry | $120 |", "Entry, Wait (days): $120"),
    ],
)
def test_a_malformed_line_is_quoted(text, fault):
    [finding] = found(text)
    assert (finding.kind, finding.quotes[0].value) == ("malformed", fault)


def test_gaps_are_grouped_and_ranked_by_what_the_agent_made_up():
    questions = [
        Question("How much is parking?", 1),
        *[Question("Is there a gym?", call) for call in (5, 6, 7)],
        Question("Can I rent a bicycle?", 8),
        Question("Do you have an airport shuttle?", 3, made_up=30),
        Question("Is there a shuttle to the airport?", 4),
    ]
    texts = (
        "Parking costs $12 a night.",
        "Taxis and trains run from the terminal.",
        "Our spa has a sauna.",
    )
    gaps = found(*texts, questions=questions)
    assert [([q.call for q in gap.questions], gap.hallucinations, gap.nearest) for gap in gaps] == [
        ([3, 4], 1, "1/page.md"),
        ([5, 6, 7], 0, "2/page.md"),
    ]


def test_small_talk_is_no_question():
    said = "Hello? Can you hear me? My name is Al. Do you have a pool"
    assert questions_in(said) == ["Do you have a pool"]


def test_after_an_edit_only_the_new_text_is_embedded(tmp_path, monkeypatch):
    memory, embedded, embed = Memory(tmp_path / "memory"), [], Embedder.embed
    found("The late fee is $25.", "Parking costs $12.", memory=memory)
    monkeypatch.setattr(Embedder, "embed", lambda s, new: embedded.extend(new) or embed(s, new))
    assert (
        len(found("The late fee is $25.", "Late fee: $35", "Parking costs $12.", memory=memory))
        == 1
    )
    assert "late fee: $x" in embedded
    assert "parking" not in str(embedded)


@pytest.mark.parametrize("count", [60, 300])
def test_businesses_are_held_only_against_themselves(count):
    articles, owners = simulate(count)
    findings = audit(articles).findings
    assert findings
    assert all(len({owners[quote.document] for quote in each.quotes}) == 1 for each in findings)


def test_one_fault_in_many_documents_is_one_finding_below_the_contradictions():
    blanks = [f"Ask for {thing} at [insert address]." for thing in ("maps", "keys", "help")]
    findings = found(*blanks, "The late fee is $25.", "The late fee is $35.")
    assert [(f.kind, len(f.quotes)) for f in findings] == [("contradiction", 2), ("malformed", 3)]


def wrong_sums(text):
    return [each.explanation for each in find_wrong_sums([Statement("a", text, 1, text, "")])]


@pytest.mark.parametrize(
    ("text", "explanation"),
    [
        ("So 2.0% + 0.5% = 2.75% a year.", "2.0% + 0.5% comes to 2.5%, not 2.75%."),
        ("Fee: 3% of $1,200 = $40.00.", "3% of $1,200 comes to $36, not $40.00."),
        ("Total: $10 + 2 × $4 = $48", "$10 + 2 × $4 comes to $18, not $48."),
    ],
)
def test_a_wrong_sum_is_put_right(text, explanation):
    assert wrong_sums(text) == [explanation]


@pytest.mark.parametrize(
    "text",
    [
        "$100 + 10% = $110",
        "$100 / 3 = $33.33",
        "($10 + $2) × 2 + $1 = $25",
        "2 nights × $50 + $10 = $110",
        "2 hours + 30 + 30 = 3 hours",
        "2 × 30 = 1 hour",
        "5 + 5 = 2 × 5",
        "1,000 × 1,000 = 1 million",
        "Dial 1-800-555 = 0",
        "Scores 1 - 3 = 0 points",
        "5 / 0 = 1",
    ],
)
def test_what_is_right_or_unclear_is_no_wrong_sum(text):
    assert wrong_sums(text) == []


def test_a_sum_is_reported_exactly_when_it_is_off():
    draw = random.Random(0)
    for _ in range(200):
        price, count, fee = draw.randint(1, 99_999), draw.randint(2, 40), draw.randint(1, 999)
        off = draw.choice([0, draw.randint(1, 500)])
        total = price * count + fee + off
        text = f"{count} × ${price / 100:,.2f} + ${fee / 100:.2f} = ${total / 100:,.2f}."
        assert len(wrong_sums(text)) == bool(off), text
