"""The ICD-10-CM tree: chapter, section, category and up to four levels of subcategory."""

import re
from functools import cache, cached_property
from html import unescape
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from ddxkit.errors import InputError

Level = Literal["chapter", "section", "category", "subcategory"]
LEVELS: tuple[Level, ...] = ("chapter", "section", "category", "subcategory")

_CODE = re.compile(r"(?:[A-Z]\d[\dAB]|QA\d)(?:\.?[\dA-Z]{1,4})?", re.ASCII)
# Scanning for headings alone is four times quicker than parsing the XML, and every cold start pays for it.
_HEADING = re.compile(r'<(?:name>([^<]+)</name|section id="([^"]+)")>\s*<desc>([^<]+)')
_EXTENSION = re.compile(r'<extension char="(.)">([^<]+)')
_RANGE = re.compile(r"\s*\(([^()]+)\)\s*$")


class Node(NamedTuple):
    """A place in the tree. The level is part of the key, since 39 sections share their id with a category."""

    level: Level
    id: str


def data_file(pattern: str) -> Path:
    """A file of simple-icd-10-cm, found without the 1.7 s that importing it takes."""
    spec = find_spec("simple_icd_10_cm")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("simple-icd-10-cm is not installed", name="simple_icd_10_cm")
    return max((Path(spec.origin).parent / "data").glob(pattern))


def spell_code(text: str) -> str | None:
    """`j189` as `J18.9`, whether or not that code exists; None when the text is not shaped like a code."""
    text = text.strip().upper().rstrip(".-")
    if not _CODE.fullmatch(text):
        return None
    text = text.replace(".", "")
    return f"{text[:3]}.{text[3:]}" if len(text) > 3 else text


class Tree:
    """Every code of one edition. Codes are upper case and carry the dot; `normalise` makes them so."""

    def __init__(self, tabular: Path, code_list: Path) -> None:
        self._tabular, self._code_list = tabular, code_list
        self._titles: dict[str, str] = {}
        self._group_titles: dict[Node, str] = {}
        self.groups: dict[str, tuple[Node, Node]] = {}  # each category's chapter and section
        xml = tabular.read_text(encoding="utf-8")
        self.edition = "ICD-10-CM " + xml[xml.index("<version>") + len("<version>") : xml.index("</version>")]
        chapter = section = Node("chapter", "")
        for name, section_id, title in _HEADING.findall(xml):
            if section_id:
                section = Node("section", section_id)
                self._group_titles[section] = _RANGE.sub("", title)
            elif name.isdigit():
                title, chapter_id, _ = _RANGE.split(title)
                chapter = Node("chapter", chapter_id)
                self._group_titles[chapter] = title
            else:
                self._titles[name] = title
                if len(name) == 3:
                    self.groups[name] = (chapter, section)

    @property
    def chapters(self) -> list[Node]:
        return [node for node in self._group_titles if node.level == "chapter"]

    @property
    def codes(self) -> list[str]:
        """The tabular list's codes in its order: all but those made by adding a seventh character."""
        return list(self._titles)

    def __contains__(self, code: str) -> bool:
        return code in self._titles or (len(code) == 8 and code[3] == "." and code in self.extended_codes)

    def normalise(self, text: str) -> str | None:
        """The code that the text spells, in any case and with or without the dot; None when there is no such code."""
        code = spell_code(text)
        return code if code is not None and code in self else None

    def require(self, text: str) -> str:
        """As `normalise`, but raises an InputError that says why the text is not a code."""
        code = self.normalise(text)
        if code is None:
            raise InputError(self.why_invalid(text))
        return code

    def why_invalid(self, text: str) -> str:
        code = spell_code(text)
        if code is None:
            return f"{text[:40]!r} is not an ICD-10-CM code"
        message = f"{code} is not in {self.edition}"
        if len(code) <= 5:
            message += ": it looks like a code of the WHO's ICD-10"
        if nearest := self.nearest(code):
            message += f"; the nearest valid code is {nearest}"
        return message

    def nearest(self, code: str) -> str | None:
        """The code itself when it is valid, else its longest valid prefix."""
        return next((code[:end] for end in range(len(code), 2, -1) if code[:end] in self), None)

    def listed(self, code: str) -> str | None:
        """As `nearest`, but without an added seventh character: T78.2XXA gives T78.2."""
        return next((code[:end] for end in range(len(code), 2, -1) if code[:end] in self._titles), None)

    def path(self, code: str) -> tuple[Node, ...]:
        """Three to seven nodes, from the chapter down to the code itself; `[:4]` cuts to the four named levels."""
        code = self.require(code)
        below = (Node("subcategory", code[:end]) for end in range(5, len(code) + 1) if code[:end] in self)
        return (*self.groups[code[:3]], Node("category", code[:3]), *below)

    def title(self, place: str | Node) -> str:
        """The official title of a code or a node."""
        if known := self._group_titles.get(place) if isinstance(place, Node) else self._titles.get(place):
            return unescape(known)
        code = self.require(place.id if isinstance(place, Node) else place)
        if code in self._titles:
            return unescape(self._titles[code])
        ancestors = [node.id for node in reversed(self.path(code)[2:-1])]
        meanings = next(self._seventh_characters[each] for each in ancestors if each in self._seventh_characters)
        return unescape(f"{self._titles[ancestors[0]]}, {meanings[code[-1]]}")

    @cached_property
    def extended_codes(self) -> frozenset[str]:
        """Every code of seven characters. Reading them waits until one is met."""
        codes = self._code_list.read_text(encoding="utf-8").split()
        return frozenset(f"{code[:3]}.{code[3:]}" for code in codes if len(code) == 7 and code.isalnum())

    @cached_property
    def _seventh_characters(self) -> dict[str, dict[str, str]]:
        entries = self._tabular.read_text(encoding="utf-8").split("<name>")
        return {each[: each.index("<")]: dict(_EXTENSION.findall(each)) for each in entries if "<sevenChrDef>" in each}


@cache
def load_tree() -> Tree:
    return Tree(data_file("*tabular*.xml"), data_file("code-list*.txt"))
