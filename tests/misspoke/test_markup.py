"""Markup in anything that a caller, a sender, a document or a model wrote stays text."""

import html
import re
from collections import Counter

import pytest
from django.urls import resolve

from backoffice.jobs.runner import run_now
from detection_logs.documents.article import Article
from detection_logs.documents.versions import agent_named, store_articles
from qa.queue.draw import draw
from tests.cast import asked, call, label, said, store, verdict
from tests.llm_server import LlmServer

MARKUP = "\"'><blink>x</blink>"
VISITS_A_VIEW = 2


def marked_call(number):
    accusation = {"span": f"$12 {MARKUP}", "correction": f"It is free {MARKUP}"}
    opinions = [verdict(True, MARKUP, reason=MARKUP, **accusation)]
    if number % 2:
        opinions += [label(True, MARKUP, note=MARKUP, **accusation)]
    if number == 1:
        opinions += [label(False, "ben")]
    tool = {"role": "tool", "name": MARKUP, "text": MARKUP, "arguments": {MARKUP: MARKUP}}
    turns = [asked(f"Is there a shuttle? {MARKUP}"), tool]
    turns.append(said(f"The shuttle costs $12 {MARKUP}.", *opinions))
    texts = dict.fromkeys(("agent", "prompt", "prompt_version", "recording_url"), MARKUP)
    pairs = dict.fromkeys(("metadata", "variables"), {MARKUP: MARKUP})  # noqa: RUF024
    return call(f"{number}{MARKUP}", *turns, **texts, **pairs)


@pytest.mark.once
def test_no_page_of_the_product_lets_markup_through(login, api, settings, tmp_path, monkeypatch):
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path
    store(*map(marked_call, range(16)))
    api.post("/webhooks/vapi", {MARKUP: MARKUP})
    api.post("/calls", {"id": MARKUP, MARKUP: MARKUP})
    articles = [
        Article(id=f"{fee}{MARKUP}", title=MARKUP, content=f"The late fee is ${fee} `{MARKUP}`.")
        for fee in (25, 35)
    ]
    store_articles(articles, agent_named(MARKUP), by=MARKUP)
    draw(10)
    run_now("audit")
    run_now("export", recipe={"format": "sft"}, by=MARKUP)
    with LlmServer() as llm:
        llm.configure(monkeypatch)
        draft = {"explanation": MARKUP, "cause": "silent", "lines": [], "tool": MARKUP}
        draft |= {"action": "add", "line": 1, "text": f"Never say {MARKUP}"}
        review = {"reasoning": "", "claims": [], "about_one_caller": False, "weakens": False}
        llm.default = draft | review
        run_now("suggest", detector="facts")

    client, waiting, visits, shows_it = login("admin"), ["/admin/"], Counter(), set()
    seen = {"/admin/logout/"}
    while waiting:
        address = waiting.pop()
        view = resolve(address.partition("?")[0]).view_name
        visits[view] += 1
        if visits[view] > VISITS_A_VIEW:
            continue
        reply = client.get(address, follow=True)
        assert reply.status_code < 500, address
        if "html" in reply["Content-Type"]:
            assert "<blink" not in reply.text, address
            if "&lt;blink" in reply.text:
                shows_it.add(view)
            found = set(map(html.unescape, re.findall(r'href="(/admin/[^"#]*)', reply.text)))
            waiting += sorted(found - seen)
            seen |= found
    assert shows_it >= {
        "qa:call",
        "qa:review",
        "admin:documents_document_change",
        "admin:instructions_pattern_change",
        "admin:knowledge_finding_change",
    }
