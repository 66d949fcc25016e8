"""Reads a table, with one row for each turn, label or verdict."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO

from backoffice.spreadsheets import inert
from detection_logs.importers.files import cells, grids
from detection_logs.importers.files.entries import Entry, Unreadable, require_decoded
from detection_logs.importers.files.grids import Row
from detection_logs.importers.files.headers import Header, find_header
from detection_logs.importers.files.options import Options
from detection_logs.importers.files.rows import RowReader
from detection_logs.write_path import Refused

PROBLEM_COLUMN = "refused because"

Note = Callable[[str], None]


def read_delimited(file: IO[bytes], options: Options, note: Note) -> Iterator[Entry]:
    if header := find_header(grids.delimited(file, options.encoding), options):
        if not header.places and "\0" in "".join(header.row.cells):
            raise Unreadable("This is not UTF-8 text. If it is UTF-16, give --encoding utf-16-le.")
        yield from _entries(header, "", options, note)


def read_workbook(file: IO[bytes], options: Options, note: Note) -> Iterator[Entry]:
    """Every sheet that holds one of our tables. The others may be a cover or a summary."""
    with grids.sheets(file) as sheets:
        if options.sheet and options.sheet not in sheets:
            raise Unreadable(f"There is no sheet {options.sheet!r}, only {', '.join(sheets)}.")
        tables, faults, meant = {}, {}, []
        for name in [options.sheet] if options.sheet else sheets:
            if header := find_header([sheets[name]], options):
                try:
                    header.check(options)
                    tables[name] = header
                except Unreadable as fault:
                    faults[name] = len(header.places), fault
                    meant += [name] * ("call" in header.places and header.names_speakers)
        if faults and not tables:
            raise max(faults.values(), key=lambda fault: fault[0])[1]
        for name, header in tables.items():
            yield from _entries(header, name if len(sheets) > 1 else "", options, note)
        for name, (_, why) in faults.items():
            if name not in meant:
                note(f"The sheet {name!r} was not read. {why}")
        if meant:
            why = faults[meant[0]][1]
            raise Unreadable(f"The sheet {meant[0]!r} was not read. {why} Or give --sheet NAME.")


def _entries(header: Header, sheet: str, options: Options, note: Note) -> Iterator[Entry]:
    header.check(options)
    names = header.row.cells
    if unread := [name for name in header.unread if name != PROBLEM_COLUMN]:
        note(f"Columns that were not read: {', '.join(unread)[:500]}.")
    order = options.date_order or _date_order(header)
    reader = RowReader(options, order, header)
    if header.has_turns or header.places.keys() & {"span", "spans"}:
        for _, texts in _numbered(header, options):
            reader.note(texts)
    ours = {at: name for name, (at,) in header.places.items()}
    fields = [ours.get(at, "") for at in range(len(names))]
    for row, texts in _numbered(header, options):
        entry = Entry(row.number, row.cells, header=names, fields=fields, sheet=sheet)
        try:
            require_decoded("".join(row.cells), options.encoding)
            if row.problem:
                raise Refused("", row.problem)
            if any(cell.strip() for cell in row.cells[len(names) :]):
                raise Refused(
                    "", "This row has more cells than the header. Put its text in quotes."
                )
            entry.item = reader.read(texts)
        except Refused as refused:
            entry.refused = refused
        if header.has_turns:
            _make_whole(
                entry, row, header, reader.shared_cells(texts, entry.refused), texts["turn"]
            )
        yield entry


def _numbered(header: Header, options: Options) -> Iterator[tuple[Row, dict[str, str]]]:
    rows_of_call: Counter[str] = Counter()
    for row in _body(header):
        texts = _texts(header, row)
        if header.has_turns and "turn" not in texts:
            # A refused row takes its number with it, so that mending it moves no other turn.
            key, same_turn = texts["call"], header.places["text"][0] in row.continued
            rows_of_call[key] += not (same_turn and rows_of_call[key])
            texts["turn"] = str(options.first_turn + rows_of_call[key] - 1)
        yield row, texts


def _make_whole(entry: Entry, row: Row, header: Header, shared: dict[str, str], turn: str) -> None:
    """If the row is refused, it is imported again without the rest of its call."""
    if not row.problem and not any(row.cells[len(header.row.cells) :]):
        for name, (at,) in header.places.items():
            if name in shared and at < len(row.cells):
                row.cells[at] = shared[name]
    if "turn" not in header.places:
        entry.header, entry.source = ["turn", *entry.header], [turn, *row.cells]
        entry.fields = ["turn", *entry.fields]


def _body(header: Header) -> Iterator[Row]:
    """Without blank rows, a closing code fence, or the header again, as joined files have it."""
    names = [name.strip() for name in header.row.cells]
    for row in header.grid():
        shown = [cell.strip().lstrip("\ufeff") for cell in row.cells]
        if row.number > header.row.number and "".join(shown).strip("`") and shown != names:
            if PROBLEM_COLUMN in names:  # Our own file of refused rows, with its formulas disarmed.
                row.cells[:] = [cell[1:] if inert(cell[1:]) == cell else cell for cell in row.cells]
            yield row


def _texts(header: Header, row: Row) -> dict[str, str]:
    return {
        name: row.cells[at].strip() if at < len(row.cells) else ""
        for name, (at,) in header.places.items()
    }


def _date_order(header: Header) -> str:
    """The order of day and month, if the table's own dates allow only one."""
    if not header.places.keys() & {"started_at", "labelled_at"}:
        return ""
    allowed = {"dmy", "mdy", "ymd"}
    for row in _body(header):
        texts = _texts(header, row)
        for name in ("started_at", "labelled_at"):
            allowed &= set(cells.possible_orders(texts.get(name, ""))) or allowed
    return allowed.pop() if len(allowed) == 1 else ""
