"""The findings: those written out in `findings/`, one for each feature of each site, and family histories."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from ddxkit.knowledge.blocks import FOLDER, Block, read_blocks, read_folder

KINDS = ("symptom", "sign", "course", "illness", "medicine", "exposure")
PHRASING_KEYS = ("noun", "is", "says", "note", "denial", "adjective", "at")
FAMILY = "family_"

# What can be found at a site: the finding's name, and its question.
FEATURES = {
    "pain": ("{} pain", "Do you have pain in the {}?"),
    "tenderness": ("{} tenderness", "Does it hurt to press on the {}?"),
    "radiation": ("pain spreading to the {}", "Does the pain spread to the {}?"),
    "swelling": ("{} swelling", "Is there swelling of the {}?"),
    "rash": ("rash on the {}", "Is there a rash or other skin change on the {}?"),
    "itch": ("itching of the {}", "Is there itching of the {}?"),
    "numbness": ("{} numbness or tingling", "Is there numbness or tingling in the {}?"),
    "weakness": ("{} weakness", "Is there weakness of the {}?"),
    "lump": ("lump in the {}", "Is there a lump in the {}?"),
    "redness": ("{} redness", "Is there redness of the {}?"),
    "stiffness": ("{} stiffness", "Is there stiffness of the {}?"),
    "injury": ("{} injury", "Was there an injury to the {}?"),
    "ulcer": ("sore on the {}", "Is there an open sore on the {}?"),
}
IMPLIED_FEATURE = {"tenderness": "pain", "ulcer": "rash"}


@dataclass(frozen=True, slots=True)
class Site:
    id: str
    parents: tuple[str, ...]
    features: tuple[str, ...]
    sides: str | None
    nouns: tuple[str, ...]
    plurals: tuple[str, ...]
    adjectives: tuple[str, ...]
    sex: str | None


@dataclass(frozen=True, slots=True)
class Concept:
    """A finding as the vocabulary defines it, apart from any patient."""

    id: str
    name: str
    kind: str
    question: str
    parents: tuple[str, ...] = ()
    site: str | None = None
    feature: str | None = None
    sex: str | None = None
    ages: tuple[float, float] | None = None
    block: Block | None = field(default=None, repr=False, compare=False)

    def phrasings(self, key: str) -> list[str]:
        return self.block.items(key) if self.block else []


class Vocabulary:
    """All findings by id. A key is an id with an optional side, such as `leg_swelling@both`."""

    def __init__(self) -> None:
        self.sites = {site.id: site for site in _read_sites()}
        self.concepts = {concept.id: concept for concept in self._site_concepts()}
        for block in read_folder("findings", ("name", "kind", "ask", "parent", "sex", "ages", *PHRASING_KEYS)):
            self.concepts[block.title] = self._written(block)
        self.concepts = {concept.id: concept for concept in self._family_concepts()} | self.concepts
        self._implied: dict[str, frozenset[str]] = {}

    def __contains__(self, key: str) -> bool:
        finding, _, side = key.partition("@")
        if finding not in self.concepts:
            return False
        return not side or (side in ("left", "right", "one", "both") and self.has_sides(finding))

    def __getitem__(self, key: str) -> Concept:
        return self.concepts[key.partition("@")[0]]

    def has_sides(self, finding: str) -> bool:
        site = self.concepts[finding].site
        return site is not None and self.sites[site].sides is not None

    def name(self, key: str) -> str:
        side = key.partition("@")[2]
        sides = {"": "", "one": " (one side)", "both": " (both sides)"}
        return self[key].name + sides.get(side, f" ({side})")

    def parents(self, key: str) -> tuple[str, ...]:
        finding, _, side = key.partition("@")
        concept = self.concepts[finding]
        if not side:
            return concept.parents
        wider = f"{finding}@one" if side in ("left", "right") else finding
        return (wider, *(f"{parent}@{side}" for parent in concept.parents if self.has_sides(parent)))

    def implied(self, key: str) -> frozenset[str]:
        """The key and everything that must be present when it is."""
        if key not in self._implied:
            self._implied[key] = frozenset([key]).union(*map(self.implied, self.parents(key)))
        return self._implied[key]

    def at_site(self, site: str, feature: str) -> list[str]:
        """The finding for a feature at a site or, where the site has none, at the nearest wider sites."""
        if feature in self.sites[site].features:
            return [f"{site}_{feature}"]
        return [finding for parent in self.sites[site].parents for finding in self.at_site(parent, feature)]

    def _site_concepts(self) -> Iterator[Concept]:
        for site in self.sites.values():
            for feature in site.features:
                name, question = (pattern.format(site.nouns[0]) for pattern in FEATURES[feature])
                parents = [finding for parent in site.parents for finding in self.at_site(parent, feature)] or [feature]
                if feature in IMPLIED_FEATURE:
                    parents += self.at_site(site.id, IMPLIED_FEATURE[feature])
                kind = "sign" if feature == "tenderness" else "symptom"
                yield Concept(f"{site.id}_{feature}", name, kind, question, tuple(parents), site.id, feature, site.sex)

    def _written(self, block: Block) -> Concept:
        name, question, parents = block.required("name"), block.required("ask"), tuple(block.items("parent"))
        if known := self.concepts.get(block.title):
            if known.block:
                raise block.error(f"already defined in {known.block.place}")
            parents = tuple(dict.fromkeys(known.parents + parents))
            return replace(known, name=name, question=question, parents=parents, block=block)
        if (kind := block.required("kind")) not in KINDS:
            raise block.error(f"`kind:` must be one of {', '.join(KINDS)}")
        ages = block.range("ages")
        return Concept(block.title, name, kind, question, parents, sex=block.fields.get("sex"), ages=ages, block=block)

    def _family_concepts(self) -> Iterator[Concept]:
        illnesses = {c.id: c for c in self.concepts.values() if c.kind == "illness" and not c.id.startswith(FAMILY)}
        for illness in illnesses.values():
            name = illness.name.removeprefix("past ").removeprefix("previous ").removeprefix("history of ")
            parents = tuple(FAMILY + parent for parent in illness.parents if parent in illnesses)
            question = f"Has a close relative had {name}?"
            yield Concept(FAMILY + illness.id, f"family history of {name}", "illness", question, parents)


def _read_sites() -> Iterator[Site]:
    for block in read_blocks(FOLDER / "sites.txt", ("parent", "has", "sides", "noun", "plural", "adjective", "sex")):
        parents, features, nouns, plurals, adjectives = (
            tuple(block.items(key)) for key in ("parent", "has", "noun", "plural", "adjective")
        )
        sides, sex = block.fields.get("sides"), block.fields.get("sex")
        yield Site(block.title, parents, features, sides, nouns, plurals, adjectives, sex)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
