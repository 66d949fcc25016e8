import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from detection_logs.importers.files import cells, file_import
from detection_logs.models import Agent, Call, Label, Turn
from tests.cast import asked, call, said, store, traffic

CLEAN = """\
call,agent,started_at,turn,role,text,detector,hallucination,severity,reviewer,label,note
81,benefits,2026-12-25 10:00,0,caller,"Café, ""now""?",,,,,,
81,benefits,2026-12-25 10:00,1,agent,"It is $0.
Bye.",judge,yes,0.92,ana,no,Fine
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))
EXPECTED = {
    "id": "81",
    "agent": "benefits",
    "started_at": "2026-12-25T10:00:00Z",
    "turns": [
        {"index": 0, "role": "caller", "text": 'Café, "now"?'},
        {
            "index": 1,
            "role": "agent",
            "text": "It is $0.\nBye.",
            "verdicts": [{"detector": "judge", "hallucination": True, "severity": 0.92}],
            "labels": [{"reviewer": "ana", "hallucination": False, "note": "Fine"}],
        },
    ],
}


def table(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


TYPED = {"81": 81, "0": 0, "1": 1.0, "yes": True, "no": False, "0.92": 0.92, "": None}
TYPED["2026-12-25 10:00"] = datetime.fromisoformat("2026-12-25 10:00")
SAVED = {
    "clean": CLEAN,
    "a mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "Unicode text": table(ROWS, "\t").encode("utf-16"),
    "European": "sep=;\n" + table(ROWS, ";").replace("0.92", "0,92").replace("yes", "WAHR"),
    "headers": table([[f" {name.replace('_', ' ').title()} " for name in ROWS[0]], *ROWS[1:]]),
    "TRUE": CLEAN.replace("yes", "TRUE").replace(",no,", ",False,").replace("0.92", "92%"),
    "a title": table([["QA, December"], [], ROWS[0], [""] * 12, *ROWS[1:], ROWS[0], []]),
    "filled in once": CLEAN.replace("benefits,2026-12-25 10:00,1", ",,1"),
    "no turn numbers": table([row[:3] + row[4:] for row in ROWS]),
    "a workbook": workbook(
        Cover=[["QA"]], Data=[["December"], *([TYPED.get(c, c) for c in row] for row in ROWS)]
    ),
    **{
        spelling: CLEAN.replace("2026-12-25 10:00", f'"{spelling}"')
        for spelling in (
            *("25/12/2026 10:00", "12/25/26 10:00 AM", "25.12.2026 10:00:00", "2026/12/25 10:00"),
            *("Dec 25, 2026 10am", "25-Dec-26 10:00", "2026-12-25 12:00 UTC+2"),
            *("46381.4166666667", "1798192800"),
        )
    },
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_people_save_it_gives_the_same_call(ingest, api, how):
    assert ingest({"export": SAVED[how]})["errors"] == []
    assert api.get("/calls/81").json() == EXPECTED
    assert ingest({"export": CLEAN})["unchanged"] == 2


def test_an_empty_export_is_pointed_out_and_one_name_has_one_spelling(ingest):
    assert "no rows" in ingest({"a.csv": ""})["notes"][0]
    accents = CLEAN.replace("benefits", "caf\u00e9", 1).replace("benefits", "cafe\u0301")
    assert ingest({"a.csv": accents})["errors"] == []


def test_an_ambiguous_date_names_the_row_and_the_option(ingest):
    ambiguous = CLEAN.replace("2026-12-25", "03/04/2026")
    error = ingest({"a.csv": ambiguous})["errors"][0]
    assert (error["line"], error["field"]) == (2, "started_at")
    assert "--date-order dmy or mdy" in error["message"]
    assert ingest({"a.csv": ambiguous}, "--date-order=dmy")["stored"] == 2
    ingest({"b.csv": ambiguous.replace("81", "82") + "83,benefits,03/25/2026,0,caller,Hi"})
    assert [str(c.day) for c in Call.objects.order_by("key")[:2]] == ["2026-04-03", "2026-03-04"]


def test_an_unknown_encoding_names_the_row_and_the_option(ingest, api):
    [error] = ingest({"a.csv": CLEAN.encode("cp1252")})["errors"]
    assert error["line"] == 2
    assert "--encoding" in error["message"]
    ingest({"a.csv": CLEAN.encode("cp1252")}, "--encoding=cp1252")
    assert api.get("/calls/81").json() == EXPECTED


def test_a_refused_row_does_not_renumber_the_rows_after_it(ingest, tmp_path):
    rows = "call,role,text\nc,caller,Café\nc,caller,One, two\nc,agent,Hi\n".encode("cp1252")
    ingest({"a.csv": rows}, "--agent=a", "--started-at=2026-12-01")
    assert Turn.objects.get().index == 2
    refused = (tmp_path / "a.refused.csv").read_bytes()
    mended = refused.replace(b"\xe9", b"e").replace(b'","two', b" two")
    ingest({"b.csv": mended}, "--agent=a", "--started-at=2026-12-01")
    assert [turn.text for turn in Turn.objects.order_by("index")] == ["Cafe", "One two", "Hi"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("call,", "Conversation,", 1), "--column call=NAME"),
        (CLEAN.replace("text", "Utterance"), "--column text=NAME"),
        (CLEAN.replace("note", "Label"), "2 columns are named `label`"),
        (CLEAN.replace(",no,", ",Pass,"), "--value"),
        (CLEAN.replace("81,", "1.23457E+11,"), "rounded"),
        (CLEAN.replace("10:00", "10:00 CST"), "known zone"),
        (CLEAN.replace("2026-12-25 10:00", "Dec 25"), "whole date"),
        (CLEAN.replace("Fine", "Fine, really"), "more cells"),
        (CLEAN.replace('Bye."', "Bye."), "quotes"),
        (CLEAN.replace("0.92", "92"), "less than or equal to 1"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (workbook(Data=ROWS)[:-200], "not a readable XLSX"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "",
)
def test_a_fault_is_refused_with_its_remedy(ingest, content, words):
    assert words in ingest({"a.csv": content})["errors"][0]["message"]


@pytest.mark.parametrize(
    "option", ["--column=cal=x", "--encoding=zip", "--started-at=3/4/26", "--sampled=overall"]
)
def test_a_bad_option_stops_the_command(ingest, option):
    with pytest.raises(CommandError, match=option.partition("=")[0]):
        ingest({"a.csv": CLEAN}, option)


def test_the_refused_rows_can_be_mended_and_imported(ingest, tmp_path):
    result = ingest({"a.csv": CLEAN.replace(",no,Fine", ",maybe,=1+1")})
    assert (result["stored"], len(result["errors"])) == (1, 1)
    refused = (tmp_path / "a.refused.csv").read_text()
    assert "Row 3: label:" in refused
    assert '"\'=1+1"' in refused
    assert ingest({"b.csv": refused.replace('"maybe"', "no")})["stored"] == 1
    assert Label.objects.get().note == "=1+1"


SHEET = """\
Conversation,What the bot said,Result
c1,your copay is $0,Fail
c1,We open at noon,Pass
c9,Hello,Pass
c1,Hello there,
"""
SHEET_OPTIONS = (
    *("--column=call=conversation", "--column=quote=What the bot said", "--column=label=Result"),
    *("--value=yes=fail", "--value=no=pass", "--reviewer=ana"),
)
CALL = call("c1", said("Hello there."), asked(), said("Let me look. Your copay is $0."))


def test_the_preview_shows_where_each_label_lands_and_stores_nothing(ingest, tmp_path):
    store(CALL)
    preview = ingest({"qa.csv": SHEET}, "--dry-run", *SHEET_OPTIONS)
    [landing] = preview["matched"]
    assert (landing["turn"], landing["text"]) == (2, "Let me look. Your copay is $0.")
    assert [landing["line"] for landing in preview["unmatched"]] == [3, 4]
    assert (preview["labels_unmatched"], preview["skipped"]) == (2, 1)
    assert (Label.objects.count(), Call.objects.count()) == (0, 1)
    assert ingest({"qa.csv": SHEET}, *SHEET_OPTIONS) == preview
    assert Label.objects.get(hallucination=True).turn.index == 2


def test_a_dry_run_sees_its_own_earlier_files_and_batches(ingest, monkeypatch):
    monkeypatch.setattr(file_import, "BATCH_ENTRIES", 1)
    files = {"a.csv": CLEAN, "b.csv": CLEAN, "qa.csv": "call,turn,reviewer,label\n81,1,ben,y"}
    preview = ingest(files, "--dry-run")
    assert (preview["stored"], preview["unchanged"], preview["labels_matched"]) == (3, 2, 1)
    assert not Call.objects.exists()
    assert ingest(files) == preview


def test_a_sheet_with_its_own_numbering_is_caught_by_its_quotes(ingest):
    store(call("c1", said("Hello there."), said("It is $0.")))
    sheet = {"qa.csv": "call,turn,quote,reviewer,label\nc1,1,Hello there,ana,no"}
    assert "--first-turn 1" in ingest(sheet)["errors"][0]["message"]
    assert ingest(sheet, "--first-turn=1")["matched"][0]["text"] == "Hello there."


def test_a_declared_sample_is_weighed_and_only_when_it_is_whole(ingest, api):
    store(*traffic(100, flagged=10))
    wrong = {0, 1, 2, 3, 10}
    rows = [[f"c{n}", 1, "ana", n in wrong] for n in (*range(5), *range(10, 20))]
    sheet = table([["call", "turn", "reviewer", "label"], *rows])
    design = ["--sampled=within-classes", "--agent=benefits"]
    design += ["--since=2026-12-01", "--until=2026-12-01"]
    assert ingest({"qa.csv": sheet + "lost,1,ana,no"}, *design)["errors"][0]["field"] == "sampled"
    assert api.get("/rates").json()["basis"] == "none"
    for _ in range(2):
        assert ingest({"qa.csv": sheet}, *design)["errors"] == []
    assert api.get("/rates").json()["prevalence"]["estimate"] == pytest.approx((8 + 9) / 100)


def test_a_lead_previews_a_sheet_and_then_imports_it(browse):
    store(CALL)
    page = browse("lee", "/admin/upload/")
    sheet = b"call,quote,reviewer,label\nc1,copay is $0,ana,yes\nc1,<b>x</b>,ana,no\nc1,Hi,ana,eh"
    page.set_input_files(
        "[name=files]", {"name": "qa.csv", "mimeType": "text/csv", "buffer": sheet}
    )
    assert page.input_value("[name=agent]") == ""
    page.click("[name=preview]")
    page.get_by_text("Let me look. Your copay is $0.").wait_for()
    assert page.get_by_text("Labels that match nothing: 1").is_visible()
    assert not Label.objects.exists()
    with page.expect_download() as download:
        page.get_by_text("Download qa.refused.csv").click()
    assert "neither yes nor no" in download.value.path().read_text()
    page.click("[name=import]")
    page.get_by_text("Stored 2").wait_for()
    assert Label.objects.count() == 2


def test_a_reviewer_may_not_upload(login):
    assert login("ana").get("/admin/upload/").status_code == 403
    assert "Choose a file" in login("olu").post("/admin/upload/").text


@given(
    st.datetimes(datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2060-01-01")),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d-%m-%y", "%d.%m.%Y", "%d %B %Y", "%Y/%m/%d"]),
)
def test_a_date_is_read_rightly_or_refused_and_never_guessed(moment, spelling):
    text, right = moment.strftime(f"{spelling} %H:%M"), moment.replace(second=0, microsecond=0)
    assert cells.moment(text, "mdy" if spelling.startswith("%m") else "dmy") == right
    try:
        outcome = cells.moment(text)
    except ValueError as error:
        outcome = right if "--date-order" in str(error) else error
    assert outcome == right


@pytest.mark.parametrize("first_row", ["", "c,0,nobody,Hi\n"])
def test_rows_refused_for_their_encoding_are_imported_by_giving_it(ingest, tmp_path, first_row):
    given = "--agent=a", "--started-at=2026-12-01"
    rows = f"call,turn,role,text\n{first_row}c,1,agent,Café €4\nc,2,nobody,Hi\n"
    ingest({"a.csv": rows.encode("cp1252")}, *given)
    mended = (tmp_path / "a.refused.csv").read_bytes().replace(b'"nobody"', b"caller")
    assert ingest({"b.csv": mended}, *given, "--encoding=cp1252")["errors"] == []
    assert Turn.objects.get(index=1).text == "Café €4"


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("csv", "call,agent,started_at,role,text\nc,a,2026-12-01,nobody,Café"),
        ("jsonl", json.dumps(call("c", said("Café", role="nobody")), ensure_ascii=False)),
    ],
)
def test_refused_rows_read_the_same_with_the_same_encoding(ingest, tmp_path, suffix, content):
    ingest({f"a.{suffix}": content.encode("cp1252")}, "--encoding=cp1252")
    mended = (tmp_path / f"a.refused.{suffix}").read_bytes().replace(b"nobody", b"agent")
    ingest({f"b.{suffix}": mended}, "--encoding=cp1252")
    assert Turn.objects.get().text == "Café"


def test_a_mark_that_overrules_the_given_encoding_is_named(ingest):
    [error] = ingest({"a.csv": b"\xef\xbb\xbf" + CLEAN.encode("cp1252")}, "--encoding=cp1252")[
        "errors"
    ]
    assert "byte-order mark" in error["message"]


def merged(rows, *ranges):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells_merged in ranges:
        book.active.merge_cells(cells_merged)
    book.save(out)
    return out.getvalue()


def test_a_cell_merged_down_holds_for_each_of_its_rows(ingest, api):
    content = merged([["December"], *ROWS, [], ["", *ROWS[1][1:]]], "A1:L1", "A3:A5", "B3:B4")
    result = ingest({"a.xlsx": content})
    assert [(error["line"], error["field"]) for error in result["errors"]] == [(6, "call")]
    assert api.get("/calls/81").json() == EXPECTED


def test_a_text_merged_over_the_rows_of_two_reviewers_is_one_turn(ingest):
    rows = [
        ["call", "role", "text", "reviewer", "label"],
        ["c", "agent", "It is $0.", "ana", "yes"],
        ["", "", "", "ben", "no"],
        ["", "caller", "Thanks."],
    ]
    content = merged(rows, "A2:A4", "B2:B3", "C2:C3")
    assert ingest({"a.xlsx": content}, "--agent=a", "--started-at=2026-12-01")["errors"] == []
    turns = Turn.objects.order_by("index")
    assert [(turn.index, turn.labels.count()) for turn in turns] == [(0, 2), (1, 0)]


TIMED = [
    ["call", "agent", "started_at", "role", "text", "turn"],
    ["c", "a", "2026-12-20 10:00:00", "caller", "Hi", 0],
    ["c", "a", "2026-12-20T11:00:05+01:00", "agent", "Hello", 1],
]


@pytest.mark.parametrize("rows", [TIMED, [TIMED[0], *TIMED[:0:-1]], [row[:-1] for row in TIMED]])
def test_a_time_on_each_row_is_the_time_of_its_turn(ingest, api, rows):
    assert ingest({"a.csv": table(rows)})["errors"] == []
    read = api.get("/calls/c").json()
    assert read["started_at"] == "2026-12-20T10:00:00Z"
    assert [(t["text"], t["offset_ms"]) for t in read["turns"]] == [("Hi", 0), ("Hello", 5000)]


@pytest.mark.parametrize("time", [TIMED[2][2], ""])
def test_a_refused_row_takes_the_start_of_its_call_along(ingest, tmp_path, time):
    ingest({"a.csv": table([*TIMED[:2], ["c", "", time, "nobody", "Hello", 1]])})
    mended = (tmp_path / "a.refused.csv").read_text().replace('"nobody"', "agent")
    assert ingest({"b.csv": mended})["stored"] == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (table(row[:-1] for row in [TIMED[0], *TIMED[:0:-1]]), "Sort them by time"),
        (table(TIMED).replace("20T", "22T"), "its own id"),
    ],
    ids=["newest first", "days apart"],
)
def test_times_that_leave_a_call_in_doubt_refuse_all_its_rows(ingest, content, words):
    assert [words in error["message"] for error in ingest({"a.csv": content})["errors"]] == [1, 1]


def test_a_row_of_no_known_call_or_shape_is_kept_as_it_came(ingest, tmp_path):
    rows = [
        "call,role,text,started_at",
        "c,caller,Hi,2026-12-01",
        "c,agent,One,two,2026-12-01",
        ",agent,Three,2026-12-03",
        ",agent,Four,2026-12-04",
    ]
    ingest({"a.csv": "\n".join(rows)}, "--agent=a")
    refused = list(csv.reader(io.StringIO((tmp_path / "a.refused.csv").read_text())))
    assert [",".join(row[2:]) for row in refused[1:]] == rows[2:]


GIVEN = "--agent=a", "--started-at=2026-12-01"


@pytest.mark.parametrize("again", ["a.csv", "a.refused.csv"])
def test_a_file_of_refused_rows_goes_once_they_are_stored(ingest, tmp_path, again):
    ingest({"a.csv": CLEAN.replace("caller", "nobody"), "ab.csv": "call,role,text\nc,x,y"}, *GIVEN)
    mended = {again: (tmp_path / again).read_bytes().replace(b"nobody", b"caller")}
    ingest(mended, "--dry-run")
    assert (tmp_path / "a.refused.csv").exists()
    assert "removed" in ingest(mended)["notes"][-1]
    assert [path.name for path in tmp_path.glob("*.refused.*")] == ["ab.refused.csv"]


@pytest.mark.parametrize(
    "header", ["call,turn,role,Words,reviewer,label", "call,turn,Speaker,Words,reviewer,label"]
)
def test_a_table_of_turns_without_its_text_is_not_taken_for_labels(ingest, header):
    rows = [header.split(","), ["c", 0, "agent", "It is $0.", "ana", "yes"]]
    for content in (table(rows), workbook(Turns=rows, Others=ROWS)):
        [error] = ingest({"a": content}, *GIVEN)["errors"]
        assert "`text`" in error["message"]
        assert "'Words'" in error["message"]
    assert not Call.objects.filter(key="c").exists()


@pytest.mark.parametrize("text", ["", "#NAME?"])
def test_a_call_whose_words_are_gone_is_refused(ingest, text):
    [error] = ingest({"a.csv": f"call,role,text\nc,agent,{text}"}, *GIVEN)["errors"]
    assert (error["field"], Call.objects.count()) == ("text", 0)


@pytest.mark.parametrize(
    ("value", "style", "typed"),
    [
        (40, '"$"#,##0_);[Red]\\("$"#,##0\\)', "$40"),
        (9.5, "#,##0.00\\ [$€-407]", "9.50 €"),
        (0.07, "0%", "7%"),
        (123, "00000", "00123"),
        (30, '0 "days"', "30 days"),
        (1200, "#,##0", "1200"),
        ("=) Thanks", "General", "=) Thanks"),
    ],
)
def test_a_workbooks_cell_is_read_as_it_was_typed(ingest, value, style, typed):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in (["call", "role", "text"], ["c", "agent", value]):
        book.active.append(row)
    book.active["C2"].number_format = style
    book.save(out)
    ingest({"a.xlsx": out.getvalue()}, *GIVEN)
    assert Turn.objects.get().text == typed


SPELLINGS = ["Benefits", "benefits", "benefits ", "ＢＥＮＥＦＩＴＳ", "\u200bbenefits."]


def test_every_spelling_of_an_agent_is_the_one_that_was_seen_first(ingest, api):
    rows = [[f"c{at}", name, "agent", "Hi"] for at, name in enumerate(SPELLINGS)]
    ingest({"a.csv": table([["call", "agent", "role", "text"], *rows])}, GIVEN[1])
    for name in SPELLINGS:
        assert store(call("c0", agent=name, started_at="2026-12-01")).unchanged == 1
        api.post("/documents", {"id": "d", "content": "Hi", "agent": name})
        api.post("/prompts", {"agent": name, "version": "1", "text": "Hi"})
    assert [
        (agent.name, Call.objects.filter(agent=agent).count()) for agent in Agent.objects.all()
    ] == [("Benefits", 5)]


def test_agents_that_were_stored_apart_keep_their_own_calls(db):
    for name in SPELLINGS[:2]:
        Agent.objects.create(name=name)
    store(*(call(f"c{at}", agent=name) for at, name in enumerate(SPELLINGS[:3])))
    assert [c.agent.name for c in Call.objects.order_by("key")] == ["Benefits", *["benefits"] * 2]


def test_a_reviewer_or_detector_in_another_spelling_is_the_same_one(ingest):
    ingest({"a.csv": CLEAN})
    assert ingest({"b.csv": CLEAN.replace("judge", "Judge").replace("ana", "Ana")})["stored"] == 0


TWICE = "It is $0. We open at six. Bye."
STRETCHES = {
    "rows": "call,turn,span,reviewer,label\nc,0,$0,ana,yes\nc,0,Bye,ben,yes\nc,0,at six,ana,yes",
    "lines": 'call,turn,span,reviewer,label\nc,0,"$0\nat six",ana,yes',
    "bullets": 'call,turn,spans,reviewer,label\nc,0,"- “$0”\n\n- “at six”",ana,yes',
    "a list": 'call,turn,spans,reviewer,label\nc,0,"[""$0"", ""at six""]",ana,yes',
    "quotes": "call,quote,reviewer,label\nc,$0,ana,yes\nc,Bye,ana,no\nc,at six,ana,yes",
    "one quote": "call,quote,span,reviewer,label\nc,It is,$0,ana,yes\nc,It is,at six,ana,yes",
    "turns": table(
        [["call", "turn", "role", "text", "span", "reviewer", "label"]]
        + [["c", 0, "agent", TWICE, span, "ana", "yes"] for span in ("$0", "at six")]
    ),
}


@pytest.mark.parametrize("how", STRETCHES)
def test_several_false_stretches_are_one_label(ingest, api, how):
    store(call("c", said(TWICE), agent="a", started_at="2026-12-01"))
    assert ingest({"qa.csv": STRETCHES[how]}, *GIVEN)["errors"] == []
    assert ingest({"qa.csv": STRETCHES[how]}, *GIVEN)["stored"] == 0
    labels = api.get("/calls/c").json()["turns"][0]["labels"]
    [spans] = [label["spans"] for label in labels if label["reviewer"] == "ana"]
    assert [span if isinstance(span, str) else span["text"] for span in spans] == ["$0", "at six"]


def test_the_rows_of_one_label_keep_every_note_and_the_gravest_harm(ingest):
    store(call("c", said(TWICE)))
    rows = "call,turn,span,label,harm,note\nc,0,$0,yes,minor,Is 40\nc,0,six,yes,serious,At 9"
    ingest({"qa.csv": rows}, "--reviewer=ana")
    assert Label.objects.values_list("harm", "note").get() == ("serious", "Is 40\nAt 9")


def test_a_table_may_say_what_was_heard(ingest):
    rows = "call,role,text,heard\nc,agent,It is $0.,It is\nc,agent,Bye.,\nc,agent,Free.,(nothing)"
    ingest({"a.csv": rows}, *GIVEN)
    assert [turn.heard for turn in Turn.objects.order_by("index")] == ["It is", None, ""]
