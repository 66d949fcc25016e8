"""CSV downloads in which nobody's text can become a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

FORMULA_STARTS = tuple("=+-@＝＋－＠")


def inert(cell: object) -> object:
    if isinstance(cell, str) and (
        cell.lstrip().startswith(FORMULA_STARTS) or cell.startswith(("\t", "\r"))
    ):
        return f"'{cell}"
    return cell


def csv_response(
    name: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> StreamingHttpResponse:
    response = StreamingHttpResponse(
        csv_lines(chain([header], rows)), content_type="text/csv; charset=utf-8"
    )
    response["Content-Disposition"] = str(content_disposition_header(True, f"{name}.csv"))
    return response


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield "\ufeff"  # Without the mark, Excel reads the file in a legacy encoding.
    for row in rows:
        line = io.StringIO()
        # Quoting all text keeps a semicolon from starting a cell where that is the separator.
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(inert, row))
        yield line.getvalue()
