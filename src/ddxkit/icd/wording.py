"""One spelling for a diagnosis name, used alike in training and in coding."""

import re
import unicodedata
from hashlib import blake2b

_POSSESSIVE = re.compile(r"['’`´]s\b|['’`´]")
_WORD = re.compile(r"[^\W_]+")
_AMERICAN = {
    "aem": "em", "oedem": "edem", "oesoph": "esoph", "rrhoe": "rrhe", "pnoe": "pne", "paed": "ped", "coel": "cel",
    "foet": "fet", "faec": "fec", "caec": "cec", "naec": "nec", "aesth": "esth", "oestr": "estr", "amoeb": "ameb",
    "tumour": "tumor", "behaviour": "behavior", "labour": "labor", "colour": "color", "goitre": "goiter",
    "leuco": "leuko", "isation": "ization", "alised": "alized", "α": " alpha ", "β": " beta ", "&": " and ",
}  # fmt: skip
_BRITISH = re.compile("|".join(_AMERICAN))
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "one": "1", "two": "2"}
_NUMBERED = frozenset({"type", "stage", "grade", "mobitz"})
_FILLER = frozenset({"of", "the", "an", "in", "on", "to", "by", "due", "caused", "nos", "nec", "unspecified"})
# Words that mean the same in a diagnosis; the first stands for the rest.
SYNONYMS = tuple(group.split("|") for group in (
    "kidney|renal", "liver|hepatic", "heart|cardiac", "lung|pulmonary", "stomach|gastric", "brain|cerebral",
    "skin|cutaneous", "bowel|intestinal|intestine", "eye|ocular", "mouth|oral", "nose|nasal", "uterus|uterine",
    "ovary|ovarian", "testis|testicular|testicle", "esophagus|esophageal", "pancreas|pancreatic", "spleen|splenic",
    "larynx|laryngeal", "rectum|rectal", "anus|anal", "colon|colonic", "vagina|vaginal", "vulva|vulvar",
    "penis|penile", "spine|spinal", "artery|arterial", "vein|venous", "muscle|muscular", "cornea|corneal",
    "retina|retinal", "pelvis|pelvic", "abdomen|abdominal", "aorta|aortic", "virus|viral", "bacteria|bacterial",
    "hemorrhage|bleeding|bleed", "calculus|stone", "cancer|carcinoma|malignancy", "tumor|neoplasm",
    "disease|disorder", "infectious|infective", "tendinitis|tendonitis|tendinopathy", "rupture|tear|ruptured",
    "perforation|perforated", "obstruction|blockage", "stenosis|stricture", "newborn|neonatal", "drug|medication",
    "poisoning|toxicity|overdose", "hereditary|inherited|familial", "disc|disk", "fracture|fractured|broken",
    "dislocation|dislocated", "contusion|bruise", "infection|infected", "injury|trauma", "childhood|pediatric",
))  # fmt: skip
_USUAL_WORD = {word: group[0] for group in SYNONYMS for word in group}
_ENDING = re.compile(r"(?<=\w{4})(?:ical|[ie]?al|t?ic|ous|ary?|ed|ing|i?um|us|[ia]s|i?a|[eyi])$")


def plain(text: str) -> str:
    """Lower-case words in American spelling, without accents, punctuation or possessives."""
    letters = unicodedata.normalize("NFKD", _POSSESSIVE.sub("", text.lower()))
    if not letters.isascii():
        letters = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))
    words = _WORD.findall(_BRITISH.sub(lambda match: _AMERICAN[match[0]], letters))
    if _NUMBERED.isdisjoint(words):
        return " ".join(words)
    return " ".join(
        _NUMERALS.get(word, word) if before in _NUMBERED else word
        for before, word in zip(["", *words], words, strict=False)
    )


def stem(word: str) -> str:
    """The singular, roughly. Short words are left alone: AIDS is not AID."""
    if len(word) < 5 or not word.endswith("s") or word.endswith(("ss", "is", "us")):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]


def stems(plain_text: str) -> list[str]:
    return [stem(word) for word in plain_text.split() if word not in _FILLER]


def name_key(plain_text: str) -> str:
    """The same for names that differ only in word order, number and filler words."""
    return " ".join(sorted(stems(plain_text)))


def loose_key(plain_text: str) -> str:
    """As `name_key`, but also the same across synonyms."""
    return " ".join(sorted([_USUAL_WORD.get(word, word) for word in stems(plain_text)]))


def fingerprint(text: str) -> int:
    """A 63-bit hash that is the same on every run and platform."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1


def roots(plain_text: str) -> list[str]:
    """The distinct words without their endings, so that `pancreatic duct` shares them with `duct of pancreas`."""
    return list(dict.fromkeys(_ENDING.sub("", _USUAL_WORD.get(word, word)) for word in stems(plain_text)))
