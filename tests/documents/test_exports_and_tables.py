"""Articles as help desks, web pages, workbooks and PDFs hold them."""

import io
import json
import shutil

import openpyxl
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from detection_logs.documents.article import Article
from detection_logs.documents.readers import Reading, read_file, read_path
from knowledge.audit.statements import read_statements

FEE = "The late fee is $10."
HTML = "<p>The late&nbsp;fee is <b>&#36;10</b>.</p>"


def read(name, data):
    reading = Reading()
    read_file(name, io.BytesIO(data.encode() if isinstance(data, str) else data), reading)
    assert reading.problems == []
    return list(reading.articles.values())


def statements(name, data):
    [article] = read(name, data)
    return [each.text for each in read_statements(article) if not each.is_heading]


def test_the_shared_cases_each_give_one_contradiction(db, settings, shared_data, tmp_path):
    settings.HOME = tmp_path
    lines = (shared_data.parent / "cases/documents.jsonl").read_text().splitlines()
    for at, case in enumerate(map(json.loads, lines)):
        (folder := tmp_path / str(at)).mkdir()
        for name, text in case["files"].items():
            (folder / name).write_text(text)
        call_command("audit", folder, "--json", "--no-llm", stdout=(out := io.StringIO()))
        [finding] = json.loads(out.getvalue())["findings"]
        quoted = " ".join(quote["text"] for quote in finding["quotes"])
        assert finding["kind"] == "contradiction"
        assert all(value in quoted for value in case["conflict"])
        assert not set("<>&*") & set(quoted)


@pytest.mark.parametrize(
    "content",
    [
        HTML,
        "&lt;p&gt;The late fee is $10.&lt;/p&gt;",
        '<div>\n    <span style="color:red">The late fee</span> is <s>$5</s> $10.\n</div>',
        "The late fee is <strong>&#x24;10</strong>.<br>",
        f"# Fees\n\n{HTML}\n",
        f'<table role="presentation"><tr><td><table><tr><td>{FEE}</table><td></table>',
    ],
)
def test_html_in_an_articles_content_is_read_as_its_words(content):
    quotes = [each.quote for each in read_statements(Article(id="a", content=content))]
    assert quotes[-1].replace("  ", " ") == FEE


@pytest.mark.parametrize(
    "content",
    ["Pay <amount> if a < b & b > c.", "Type `<br>` here.", "```\n<p>&amp;</p>\n```", "R&D; AT&T"],
)
def test_text_that_only_looks_like_html_is_left_alone(content):
    assert Article(id="a", content=content).content == content


ARTICLE = {"id": 7, "title": "Fees"}
EXPORTS = {
    "Zendesk": {
        "count": 1,
        "articles": [ARTICLE | {"name": "Fees", "body": HTML, "label_names": []}],
        "sections": [{"id": 7, "name": "Money", "description": "All about it."}],
    },
    "Intercom": {"type": "list", "data": [ARTICLE | {"description": "Ours.", "body": HTML}]},
    "Freshdesk": [
        {
            "name": "Money",
            "description": "All about it.",
            "folders": [{"name": "A", "articles": [ARTICLE | {"description": HTML}]}],
        }
    ],
    "a note beside them": {"text": "", "articles": [ARTICLE | {"body": HTML}]},
    "Help Scout": {"article": {"id": "7", "name": "Fees", "text": HTML}},
    "Confluence": {"results": [ARTICLE | {"body": {"storage": {"value": HTML}}}]},
    "WordPress": [{"id": 7, "title": {"rendered": "Fees"}, "content": {"rendered": HTML}}],
    "Salesforce": {"records": [{"Id": 7, "Title": "Fees", "Answer__c": HTML}]},
}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("desk", EXPORTS)
def test_a_help_desks_export_gives_its_articles(desk, name):
    content = json.dumps(EXPORTS[desk], indent=1 if name == "a.json" else None)
    assert read(name, content) == [Article(id="7", title="Fees", content=FEE)]


def test_a_file_of_articles_that_cannot_be_read_is_named_and_other_json_is_skipped(tmp_path):
    (tmp_path / "odd.json").write_text(json.dumps([ARTICLE | {"copy": FEE}]))
    (tmp_path / "some.json").write_text(json.dumps([ARTICLE | {"body": FEE}, {"id": 8}]))
    (tmp_path / "site.json").write_text('{"theme": "dark"}')
    (tmp_path / "terms.doc").write_text("x")
    reading = read_path(tmp_path)
    places = [problem.split(":")[0] for problem in reading.problems]
    assert places == ["odd.json", "some.json, document 2", "terms.doc"]
    assert (list(reading.articles), reading.skipped) == (["7"], ["site.json"])


def workbook(rows, *merged):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell in book.active["C"]:
        cell.number_format = '"$"#,##0'
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(out)
    return out.getvalue()


PLANS = """<table><tr><th>Plan<th>Service<th>Copay
<tr><td rowspan=2>Gold<td>Specialist<td>$40<tr><td>Urgent care<td>$60
<tr><td>Silver<td>Urgent care<td>$90</table>"""
COPAYS = [
    "Gold, Specialist, Copay: $40",
    "Gold, Urgent care, Copay: $60",
    "Silver, Urgent care, Copay: $90",
]
ROWS = [
    ["Plan", "Service", "Copay"],
    ["Gold", "Specialist", 40],
    [None, "Urgent care", 60],
    ["Silver", "Urgent care", 90],
]
LAYOUTS = {
    "merged.html": PLANS,
    "merged.md": f"Our plans:\n\n{PLANS}\n\nCall us.",
    "merged.xlsx": workbook([["Our plans"], *ROWS], "A1:C1", "A3:A4"),
    "blank.csv": "Exported,2026-01-05\nPlan,Service,Copay\n"
    "Gold,Specialist,$40\n,Urgent care,$60\nSilver,Urgent care,$90",
    "sections.html": "<table><tr><td>Service<td>Copay<tr><th colspan=2>Gold<tr><td>Specialist"
    "<td>$40<tr><td>Urgent care<td>$60<tr><th colspan=2>Silver<tr><td>Urgent care<td>$90</table>",
    "sections.csv": "Service,Copay\nGold\nSpecialist,$40\nUrgent care,$60\nSilver\nUrgent care,$90",
    "amounts first.csv": "Copay,Plan,Service\n"
    "$40,Gold,Specialist\n$60,Gold,Urgent care\n$90,Silver,Urgent care",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_value_keeps_its_labels_however_the_table_is_laid_out(name):
    assert [text for text in statements(name, LAYOUTS[name]) if "$" in text] == COPAYS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.html",
            "<table><tr><th rowspan=2>Service<th colspan=2>Gold<tr><th>Adult<th>Child"
            "<tr><td>Visit<td colspan=2>$40<sup>1</sup><tr><td colspan=3>Fees rise in May.</table>",
        ),
        ("a.csv", "Service,Gold,\n,Adult,Child\nVisit,$40 [1],$40 [1]\nFees rise in May."),
    ],
)
def test_a_header_of_two_rows_names_each_column(name, content):
    cells = [f"Visit, Gold {age}: $40 [1]" for age in ("Adult", "Child")]
    assert statements(name, content) == [*cells, "Fees rise in May."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<table><tr><th>Late fee<td>$10<tr><th>Notice<td>30 days</table>"),
        ("a.html", "<dl><dt>Late fee<dd>$10<dt>Notice<dd>30 days</dl>"),
        ("a.csv", "Late fee,$10\nNotice,30 days"),
    ],
)
def test_a_list_of_values_with_no_header_loses_none(name, content):
    assert statements(name, content) == ["Late fee: $10", "Notice: 30 days"]


def test_a_faq_may_have_other_columns_in_any_order():
    [article] = read("a.csv", f"Answer,Plan,Question\n{HTML},Gold,Is there a fee?")
    assert article.content == f"## Gold: Is there a fee?\n{FEE}"


def test_a_printed_page_keeps_its_tables_with_or_without_rules():
    from playwright.sync_api import sync_playwright

    prose = "<p style='columns: 2; text-align: justify'>" + "We open at nine every day. " * 30
    styles = ["td, th {border: 1px solid} table {border-collapse: collapse}"]
    styles.append("td, th {padding: 4px 20px; vertical-align: top}")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for style in styles:
            page.set_content(f"<style>{style}</style><h1>Plans</h1>{prose}</p>{PLANS}<p>{FEE}")
            found = statements("a.pdf", page.pdf())
            assert [text for text in found if "$" in text] == [*COPAYS, FEE]
            assert found.count("We open at nine every day.") == 30


def test_a_table_that_would_unfold_past_the_limit_is_refused():
    reading, rows = Reading(), "<tr><td colspan=9999 rowspan=9999>x<td>y" * 500
    read_file("a.html", io.BytesIO(f"<table>{rows}</table>".encode()), reading)
    assert "over the limit" in reading.problems[0]


CELLS = st.tuples(st.sampled_from(["", "Gold", "$4", "A note.", "7"]), *[st.integers(0, 3)] * 2)


@given(st.lists(st.lists(CELLS, max_size=4), max_size=5))
def test_no_layout_of_a_table_loses_a_cell(rows):
    cells = (
        "".join(f"<td rowspan={down} colspan={across}>{text}" for text, down, across in row)
        for row in rows
    )
    content = Article(id="a", content=f"<table><tr>{'<tr>'.join(cells)}</table>").content
    assert all(text in content for row in rows for text, *_ in row)
