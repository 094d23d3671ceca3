"""The patient's age and sex, when the note gives them."""

import re

from ddxkit.reading.numerals import GAP, NUMBER, number
from ddxkit.schema import MAX_AGE, Sex

_FEMALE = "female|woman|lady|girl|gal|schoolgirl|housewife|primigravida|multigravida|primip|multip"
_MALE = "male|man|gentleman|gent|boy|guy|bloke|lad|schoolboy|dude"
PERSON = re.compile(f"(?:an? )?(?:{_FEMALE}|{_MALE})")
_HER_KIN = "daughter|wife|mother|mum|mom|sister|girlfriend|grandmother|grandma|granny|granddaughter|aunt|niece"
_HIS_KIN = "son|husband|hubby|father|dad|brother|boyfriend|grandfather|grandpa|grandad|grandson|uncle|nephew"
RELATIONS = f"{_HER_KIN}|{_HIS_KIN}|partner|friend|roommate|flatmate"
_KIN = f"{RELATIONS}|girl|boy|baby|child|kid|toddler|infant|newborn|teenager|little one"
_DECADES = "twent|thirt|fort|fift|sixt|sevent|eight|ninet"
_UNIT = r"(?P<unit>y(?:ea)?rs?|y|mo(?:nth)?s?|mths?|w(?:ee)?ks?|m(?=[/.]o\b)|days?|hours?)"
_COUNT = rf"(?<![\w./])(?P<count>{NUMBER})"
_NO_MEASURE = (
    r"(?![\w/%°'\"]|[.,-][0-9]| ?(?:out of|weeks?|wks?|days?|hours?|months?|min|kg|lbs?|pounds|cm|f(?:ee|oo)?t"
    r"|stone|times|percent|hundred|of\b|miles?\b|km|met(?:re|er)s?\b|inch|m[gl]\b|tall\b|over [0-9]))"
)

# "My son", "our 3 year old", "my elderly mother".
RELATIVE = re.compile(
    rf"(?<!\w)(?:my |our |^(?=(?:{RELATIONS})\b))"
    r"(?:(?:little|elderly|young(?:e\w+)?|old(?:e\w+)?|baby|teenage|newborn) )?"
    rf"(?:(?:{NUMBER}[ -]?(?:[a-z]+[ -]old|y/?o)\b)(?: (?:baby )?(?P<aged>{_KIN})\b)?|(?P<kin>{_KIN})\b)"
)
_SOMEONE_ELSES = re.compile(
    rf"\b(?:(?:my|our|her|his|their|has an?|have an?|with an?) |(?:{RELATIONS})\W+(?:\w+ ){{0,3}})$"
)
_OTHER_AGE = re.compile(r"\b(?:at|since|from|until|by|before|after|when \w+ was|gestational|bone)(?: the)? $")
_THING = re.compile(
    r" (?:cut|wound|bruise|burn|bite|injury|scar|fracture|tattoo|piercing|rice|food|leftovers|chicken|meat|milk"
    r"|house|building|car|dog|cat|puppy|kitten)\b(?! (?:bite|scratch|accident|crash|poisoning|pox|allergy))"
)
_READING = r"bp|hr|rr|t|p|pulse|temp\w*|sats?|spo2|bmi|gcs|glucose|weigh\w*|wt|height|ht|bed|room|took"
# Narrow unless the unit is "year": "for 3 days. Old scar" gives no age.
_BEFORE_OLD = rf"(?:[ –-]?|(?<=r)(?<!\b1 year)(?<!\b1 yr)(?<!hour)(?:(?<=yr)\.)?{GAP})"
# Here and below, a leading look-behind is only for speed: most places are inside a word.
_STATED_AGE = re.compile(
    rf"(?<!\w)(?=\w)(?:{_COUNT}(?:{GAP}{_UNIT})?{_BEFORE_OLD}"
    r"(?:old\b|of age\b|y(?:[/.]|\. )?o(?:\b|(?=[mf]\b))|(?<=m)[/.]o\b"
    rf"|(?<=[a-z])(?=[ ,]+(?:{_FEMALE}|{_MALE}|[mf])\b))"
    rf"|{_COUNT.replace('count', 'bare')}(?:(?:, ?|[ /])?[mf]\b(?!/)| ?[♂♀]|[ ,]+(?:{_FEMALE}|{_MALE})\b)"
    rf"|aged?(?: \(y(?:ea)?rs\))?\W{{1,4}}(?:is )?(?![0-9]+/[0-9]+/)(?P<labelled>{NUMBER})"
    rf"(?:[ -]?{_UNIT.replace('unit', 'labelled_unit')}\b)?"
    rf"|(?:(?:{_FEMALE}|{_MALE})(?: (?!(?:{_READING})\b)\w+)?[ ,(]+|^[mf][ /,]{{0,2}})"
    rf"(?P<after>[0-9]{{1,3}}){_NO_MEASURE}"
    rf"|in (?:her|his|my) (?:early |late |mid[- ]?)?(?P<decade>[2-9]0|(?:{_DECADES})(?=ies))(?:'?|ie)s)"
)
_IS_AGED = (
    rf" (?:only |just |now |almost |nearly |an? )?(?P<count>{NUMBER})(?:[ -]?{_UNIT}\b(?! (?:pregnant|along"
    rf"|late|post|in|out|ago|sober|clean|after|past|overdue))|{_NO_MEASURE})"
)
_OWN_AGE = re.compile(rf"i(?<!\wi)(?:['’]?m| am| (?:just )?turned){_IS_AGED}")
_THEIR_AGE = re.compile(rf"\b(?:s?he|patient|pt|who|baby|child)(?: is|['’]?s){_IS_AGED}")
_RELATIVES_AGE = re.compile(rf"(?: \w+)??(?:,| is| aged?| who is|, aged?){_IS_AGED}| ?\((?P<bracketed>[0-9]{{1,3}})")
_YEARS_AND_MONTHS = re.compile(
    r"([0-9](?<!\w.)[0-9]?)[ -]?y(?:ea)?r?s?[ ,-]*(?:and )?([0-9]{1,2})[ -]?m(?:o|onth)?s?[ -]old"
)
_NEWBORN = re.compile(r"^\W*(?:an? |my |our )?(?:\w+ )?(?:newborn|neonate)\b")
_MEASURED = re.compile(r"\b(?:t|temp\w*|fever\w*|of|to|walk\w*|ran|run\w*|after|for|is|was)\W{1,3}$")
_YEARS = {"y": 1, "m": 1 / 12, "w": 7 / 365, "d": 1 / 365, "h": 1 / 8760}

_STATED_SEX = re.compile(
    rf"(?<!\w)(?:(?:sex|gender)\W{{1,4}}(?P<field>female|male|[mf])\b"
    rf"|(?:(?<![\w./])[0-9]{{1,3}}(?:[ -]?(?:y[/.]?o\.?|y|yrs?))?(?:, ?|[ /])?|^)"
    r"(?P<letter>[mf♂♀])(?!/?[a-z]|['’]|[.-][a-z])"
    rf"|\b(?P<noun>{_FEMALE}|{_MALE}|mr|mrs|ms(?=\. )|miss(?= [a-z]+ is))\b"
    r"(?! (?:partner|friend|pattern|doctor|relative|cousin|colleague|flu)))"
)
_IS_FEMALE = re.compile(rf"(?:f|♀|mrs|ms|miss|she|her|{_FEMALE}|{_HER_KIN})")
_IS_MALE = re.compile(rf"(?:m|♂|mr|he|his|him|{_MALE}|{_HIS_KIN})")
_PRONOUN = re.compile(r"\b(she|he|her|his)\b")
FIRST_PERSON = re.compile(r"(?:i(?<!\wi)(?:|['’]?m|['’]?ve)|m(?<!\wm)y)\b")
_KIN_WORD = re.compile(rf"\b(?:{RELATIONS})\b")


def read_age(note: str, relative: re.Match[str] | None) -> float | None:
    """Years, from a lower-case note. `relative` is where the writer names the patient, if that is someone else."""
    if found := _YEARS_AND_MONTHS.search(note):
        return round(int(found[1]) + int(found[2]) / 12, 3)
    if relative:
        found = _STATED_AGE.search(relative[0]) or _RELATIVES_AGE.match(note, relative.end())
        if found := found or _THEIR_AGE.search(note, relative.end()):
            return _years(found)
    elif found := _OWN_AGE.search(note):
        return _years(found)
    for found in _STATED_AGE.finditer(note):
        before = note[max(found.start() - 40, 0) : found.start()]
        measured = found["bare"] and (_MEASURED.search(before) or not found["bare"].isalnum() or _years(found) > 99)
        if _THING.match(note, found.end()) and found[0].endswith("old"):
            continue
        measured = measured or (found["after"] and _years(found) > MAX_AGE)
        own = relative and FIRST_PERSON.search(before[-10:])
        if not (measured or own or _OTHER_AGE.search(before) or (not relative and _SOMEONE_ELSES.search(before))):
            return _years(found)
    if not FIRST_PERSON.search(note) and (found := _THEIR_AGE.search(note)):
        return _years(found)
    return 0 if _NEWBORN.match(note) else None


def _years(found: re.Match[str]) -> float:
    groups = {name: text for name, text in found.groupdict().items() if text}
    unit = groups.pop("unit", None) or groups.pop("labelled_unit", "y")
    [(name, count)] = groups.items()
    if name == "decade":
        return number(count if count.isdecimal() else count + "y") + 5
    return round(number(count) * _YEARS[unit[0]], 3)


def read_sex(note: str, relative: re.Match[str] | None) -> Sex | None:
    """From a lower-case note: a stated sex, else the relative's, else that of the pronouns."""
    if relative:
        pronoun = _PRONOUN.search(note, relative.end())
        return _sex(relative["kin"] or relative["aged"] or "") or (_sex(pronoun[0]) if pronoun else None)
    pronoun = None if FIRST_PERSON.search(note) else _PRONOUN.search(note)
    for found in _STATED_SEX.finditer(note):
        before = note[max(found.start() - 40, 0) : found.start()]
        someone_else = found["noun"] and re.search(
            r"\b(?:with|by|from|my|her|his|met|to)(?: an?| another)?(?: [\w-]+)? $", before
        )
        measured = found["letter"] and (_MEASURED.search(before) or re.match(r"1[01][0-9]", found[0]))
        if not (someone_else or measured):
            return _sex(found[found.lastgroup or 0])
    if pronoun and not (pronoun[0] in ("she", "he") and _KIN_WORD.search(note, 0, pronoun.start())):
        return _sex(pronoun[0])
    return None


def _sex(word: str) -> Sex | None:
    return "F" if _IS_FEMALE.fullmatch(word) else "M" if _IS_MALE.fullmatch(word) else None
