"""The named things that a knowledge base is about (plans, products, branches), learnt from it."""

import calendar
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, pairwise

from grounding.text.words import FUNCTION_WORDS
from knowledge.audit.statements import Statement
from knowledge.audit.vocabulary import GENRE_WORDS

Name = tuple[str, ...]
"""A name's words in lower case."""

WORD = re.compile(r"[^\W_]+\+?")
PROPER = r"[A-Z][^\W_]*(?:-[^\W_]+)*\+?"
RUN = rf"{PROPER}(?: {PROPER}| \d{{1,4}}(?![\w%:/-]|[.,]\d)(?! [a-z]+s\b)){{0,5}}"
INNER_RUN = re.compile(rf"(?<=[a-z,] ){RUN}(?: \([a-z]+\))?")
NAME_RUN = re.compile(rf"(?:(?<=[a-z,&] )|^(?={PROPER}(?:'s\b| [A-Z&]))){RUN}")
TITLE_PARTS = re.compile(r": | [—–|-] ")
DATES = {f"{x.lower()}{s}" for x in (*calendar.month_name, *calendar.day_name) for s in ("", "s")}
NO_NAMES = GENRE_WORDS | FUNCTION_WORDS | DATES
MAX_NAME_WORDS = 7
MIN_EVERYWHERE, MIN_COPIES = 12, 3
SHORT = 6
"""A document of so few statements may say anywhere whom it is about. Others open with it."""


def words_of(text: str) -> Name:
    return tuple(WORD.findall(text.lower()))


class Subjects:
    """Finds names in text, and gives each one spelling: "Gold Plus" is "Gold Plus Account"."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        titles = {statement.document: statement.title for statement in statements}
        prose = {s.text: s.document for s in statements if not _in_title_case(s.text)}
        self._common = _common_words(prose)
        mentions = _capitalised_in_prose(prose)
        self._index(mentions.keys() | _heads_of_titles(titles.values()))
        in_titles = Counter(name for title in titles.values() for name, _ in self._scan(title))
        self._by_core = self._choose_spellings(in_titles)
        self._index({name for name in self._names if self._core(name) in self._by_core})
        self.of_document = self._document_subjects(titles)
        # A name sets nothing apart if it heads no document, or is everywhere like the firm's own.
        everywhere = max(len({*self.of_document.values()}) / 3, MIN_EVERYWHERE)
        firm = {
            name
            for name, documents in mentions.items()
            if len({self.of_document[document] for document in documents}) > everywhere
        }
        own = {key: names - firm for key, names in self.of_document.items()}
        self.of_document = defaultdict(frozenset, own)
        leading = {self._core(name) for names in self.of_document.values() for name in names}
        self._index({name for name in self._names if self._core(name) in leading})
        self._add_owners(statements, titles)

    def _add_owners(self, statements: Sequence[Statement], titles: dict[str, str]) -> None:
        """Copies of one page, and short pages on many names, are about their name or folder."""
        copies = Counter(
            title for key, title in titles.items() if title and not self.of_document[key]
        )
        owners = {}
        for document, group in groupby(statements, lambda statement: statement.document):
            texts, is_form = [each.text for each in group], copies[titles[document]] >= MIN_COPIES
            if not self.of_document[document] and (is_form or len(texts) <= SHORT):
                owners[document] = (
                    is_form,
                    next(filter(None, map(self.proper_words, texts[:SHORT])), ()),
                )
        are_many = len({name for _, name in owners.values() if name[1:]}) > MIN_EVERYWHERE
        for document, (is_form, name) in owners.items():
            if name and (is_form or (are_many and name[1:])):
                self.of_document[document] = frozenset({name})
                if name not in self._names:
                    self._names.add(name)
                    self._by_core.setdefault(self._core(name), []).append(name)
            elif is_form:
                self.of_document[document] = frozenset({words_of(folder_of(document))} - {()})
        self._index(self._names)

    def scope(self, statement: Statement) -> frozenset[Name]:
        """What a statement is about: its document's subject and all that is named around it."""
        own = self.of_document[statement.document]
        texts = [*statement.headings, statement.lead_in, statement.text]
        if len(own) > 1:  # A comparison: the closest mention says which side this is.
            return next(filter(None, (self.named(text, own) for text in reversed(texts))), own)
        if not own:
            return own.union(*map(self.named, texts))
        return own.union(*(self._others(text, own) for text in (statement.title, *texts)))

    def _others(self, text: str, own: frozenset[Name]) -> Iterator[Name]:
        """In a document that has a subject, another counts only if it is named in earnest."""
        for name, (start, _) in self._found(text):
            spelling = self._spelling(name, own)
            is_whole = (len(name) > 1 or name == spelling) and not {*name} <= self._common
            if is_whole and text[start].isupper() and not any({*name} <= {*o} for o in own):
                yield spelling

    def named(self, text: str, near: frozenset[Name] = frozenset()) -> frozenset[Name]:
        return frozenset(self._spelling(name, near) for name, _ in self._found(text))

    def proper_words(self, text: str) -> Name:
        """The words of each name in the text, whether or not a document is about it."""
        found = [word for name, _ in self._found(text) for word in name]
        if not _in_title_case(text):
            runs = (run for run in NAME_RUN.findall(text) if not run.isupper())
            found += [word for name in filter(_can_name, map(words_of, runs)) for word in name]
        return tuple(word for word in dict.fromkeys(found) if word not in NO_NAMES)

    def blank(self, text: str) -> str:
        """The text with spaces in the place of each name, so that offsets hold."""
        for _, (start, end) in self._found(text):
            text = text[:start] + " " * (end - start) + text[end:]
        return text

    def _index(self, names: set[Name]) -> None:
        self._names = names
        self._first_words = {name[0] for name in names}
        self._found = lru_cache(maxsize=1024)(lambda text: list(self._scan(text)))

    def _scan(self, text: str) -> Iterator[tuple[Name, tuple[int, int]]]:
        matches = list(WORD.finditer(text))
        words = tuple(match[0].lower() for match in matches)
        taken = 0
        for start, word in enumerate(words):
            if start < taken or word not in self._first_words:
                continue
            for end in range(min(start + MAX_NAME_WORDS, len(words)), start, -1):
                if words[start:end] in self._names:
                    yield words[start:end], (matches[start].start(), matches[end - 1].end())
                    taken = end
                    break

    def _core(self, name: Name) -> Name:
        """A name without the everyday words at its end, which say what kind of thing it is."""
        while len(name) > 1 and name[-1] in self._common:
            name = name[:-1]
        return name

    def _choose_spellings(self, in_titles: Counter[Name]) -> dict[Name, list[Name]]:
        """For each core, the distinct things that have it, those with most documents first."""
        by_core: dict[Name, list[Name]] = defaultdict(list)
        for name in sorted(in_titles, key=lambda name: (-in_titles[name], -len(name), name)):
            others = by_core[self._core(name)]
            is_stray = bool(others) and in_titles[name] == 1 and in_titles[others[0]] > 2
            if not is_stray and not any(_nested(name, other) for other in others):
                others.append(name)
        return dict(by_core)

    def _spelling(self, name: Name, near: frozenset[Name]) -> Name:
        return max(
            self._by_core[self._core(name)],
            key=lambda other: (_nested(name, other), other in near, len({*name} & {*other})),
        )

    def _document_subjects(self, titles: dict[str, str]) -> dict[str, frozenset[Name]]:
        """The names in a title, or else the name that the document's folder is called after."""
        subjects = {document: self.named(title) for document, title in titles.items()}
        folders: dict[str, list[str]] = defaultdict(list)
        for document in titles:
            folders[folder_of(document)].append(document)
        for folder, documents in folders.items():
            counts = Counter(name for document in documents for name in sorted(subjects[document]))
            path = set(words_of(folder))
            owner = next((n for n, _ in counts.most_common(1) if path >= {*self._core(n)}), None)
            if owner is None:
                continue
            for document in documents:
                named = self.named(titles[document], frozenset({owner}))
                is_comparison = re.search(r"\b(?:vs|versus|differen\w+)\b", titles[document], re.I)
                subjects[document] = frozenset({owner, *(named if is_comparison else ())})
        return subjects


def folder_of(document: str) -> str:
    """Ids such as `gold_plan_007` stand for a folder and a place in it."""
    return document.rpartition("/")[0] or re.sub(r"[\W_]*\d+(?:\.\w+)?$", "", document)


def _nested(name: Name, other: Name) -> bool:
    return name[: len(other)] == other[: len(name)]


def _in_title_case(text: str) -> bool:
    return not re.search(r"(?<![(\w'-])(?!with|from|your|into|over)[a-z]{4}", text)


def _common_words(prose: Iterable[str]) -> set[str]:
    counts = Counter(word for text in prose for word in WORD.findall(text)[1:])
    return {word for word in counts if word.islower() and counts[word] >= counts[word.title()] / 2}


def _capitalised_in_prose(prose: dict[str, str]) -> dict[Name, list[str]]:
    """Phrases that are capitalised within a sentence more often than not, and their documents."""
    runs: dict[Name, list[str]] = defaultdict(list)
    for text, document in prose.items():
        for run in INNER_RUN.findall(text):
            if re.search(r"[a-z]{2}| \d", run):
                runs[words_of(re.sub(r"(?: [A-Z]{3,}s?)+$", "", run))].append(document)
    words = WORD.findall(" 0 ".join(prose))
    phrases = chain(zip(words), pairwise(words), zip(words, words[1:], words[2:], strict=False))
    lower = Counter(filter(runs.__contains__, phrases))
    return {
        name: found for name, found in runs.items() if len(found) > lower[name] and _can_name(name)
    }


def _heads_of_titles(titles: Iterable[str]) -> set[Name]:
    """What opens several titles ("Gold: fees"), and titles of one series ("York branch")."""
    parts = [TITLE_PARTS.split(title) for title in set(titles)]
    openings = Counter(words_of(part[0]) for part in parts if len(part) > 1)
    names = {name for name, count in openings.items() if count > 1}
    series: dict[str, set[Name]] = defaultdict(set)
    for first, *_ in parts:
        name = words_of(first)
        if 2 <= len(name) <= 3 and not GENRE_WORDS & {*name} and not name[0].endswith("ing"):
            series[name[0] if name[-1].isdigit() else name[-1]].add(name)
    names.update(name for members in series.values() if len(members) > 1 for name in members)
    return set(filter(_can_name, names))


def _can_name(name: Name) -> bool:
    return len(name) <= MAX_NAME_WORDS and any(w not in NO_NAMES and not w.isdigit() for w in name)
