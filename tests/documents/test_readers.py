import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection_logs.documents import readers
from detection_logs.documents.outline import PASSAGE_LENGTH, outline, split_passages
from detection_logs.documents.readers import Reading, read_file, read_path

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def read(name, data):
    reading = Reading()
    read_file(name, io.BytesIO(data), reading)
    return reading


def docx(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{WORD}">{body}</w:document>')
    return file.getvalue()


def pdf(text):
    drawn = f"BT /F 12 Tf 9 99 Td ({text}) Tj ET"
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Resources{font}/Contents 4 0 R>>",
        f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", b"Parking is $12."),
        ("a.TXT", "Parking is $12.\r\n".encode("utf-16")),
        ("a.html", b"<nav>Home</nav><script>x()</script><p>Parking is $12.</p>"),
        ("a.docx", docx("Parking is $12.")),
        ("a.pdf", pdf("Parking is $12.")),
        ("a.csv", b"\xef\xbb\xbfID;Title;Content\r\n7;Parking;Parking is $12.\r\n"),
        ("a.jsonl", b'{"id": 7, "title": null, "content": "Parking is $12."}\n\n'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_format_gives_the_same_text(name, data):
    reading = read(name, data)
    assert reading.problems == []
    assert [article.content for article in reading.articles.values()] == ["Parking is $12."]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", "Plan,Copay\nSilver,€40\n".encode("cp1252")),
        ("a.csv", "Prices\n\nPlan;Copay;\nSilver;€40;\n;;\n".encode()),
        ("a.csv", "```csv\nPlan,Copay\nSilver,€40\n```\n".encode()),
        ("a.html", "<table><tr><td>Plan<td>Copay</tr><tr><td>Silver<td>€40</tr></table>".encode()),
    ],
)
def test_a_cell_keeps_its_header(name, data):
    [article] = read(name, data).articles.values()
    [row] = [block for block in outline(article.content) if block.cells]
    assert (row.header, row.cells) == (("Plan", "Copay"), ("Silver", "€40"))


def test_an_unreadable_file_is_named_and_the_rest_go_on(tmp_path):
    (tmp_path / "plans").mkdir()
    (tmp_path / "plans/silver.md").write_text("# Silver plan\nThe copay is $40.")
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 cut short")
    (tmp_path / "scan.pdf").write_bytes(pdf(""))
    (tmp_path / "export.jsonl").touch()
    (tmp_path / "logo.png").write_bytes(b"\x89PNG")
    (tmp_path / "more.jsonl").write_text('{"id": "a", "content": "x"}\n{oops\n{"id": "b"}\n')

    reading = read_path(tmp_path)

    assert {key: a.title for key, a in reading.articles.items()} == {
        "a": "",
        "plans/silver.md": "Silver plan",
    }
    places = [problem.split(":")[0] for problem in reading.problems]
    assert places == [
        "broken.pdf",
        "export.jsonl",
        "more.jsonl, line 2",
        "more.jsonl, line 3",
        "scan.pdf",
    ]
    assert "OCR" in reading.problems[-1]
    assert reading.skipped == ["logo.png"]


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(readers, "MAX_FILE_BYTES", 10)
    assert "over the limit of 10 bytes" in read("a.md", b"x" * 11).problems[0]


@given(st.text("ab #|-*>1.:\n", max_size=200))
def test_blocks_are_quoted_exactly(content):
    assert all(block.text in content for block in outline(content))


def test_a_code_block_can_be_searched():
    assert split_passages("Router", "```\nreset --hard\n```") == [("Router", "reset --hard")]


def test_long_text_is_cut_into_passages_and_none_is_lost():
    passages = split_passages("Fees", "## Late\n" + "A fee is due. " * 300)
    assert {caption for caption, _ in passages} == {"Fees › Late"}
    assert max(len(text) for _, text in passages) <= PASSAGE_LENGTH + 2
    assert sum(text.count("A fee is due.") for _, text in passages) == 300
