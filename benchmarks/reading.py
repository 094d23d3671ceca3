"""The reader against the labelled notes that it was not trained on.

python benchmarks/reading.py
"""

from collections import Counter

from ddxkit.knowledge.markup import parse
from ddxkit.knowledge.picture import Picture
from ddxkit.knowledge.vocabulary import FAMILY, FEATURES, vocabulary
from ddxkit.reading.reader import bundled_reader
from ddxkit.schema import Case, Finding
from ddxkit.training.reader.labelled_notes import labelled_notes


def marked_findings(marked: str) -> list[Finding]:
    findings = []
    for span in parse(marked)[1]:
        for key in span.keys:
            finding = key.partition("@")[0]
            finding = FAMILY + finding if span.someone_else and FAMILY + finding in vocabulary() else finding
            if span.polarity != "hypothetical":
                findings.append(Finding(id=finding, status=span.polarity, start=span.start))
    return findings


def hits(findings: list[Finding], other: Picture, counts: Counter[str], name: str) -> None:
    """A finding is matched by itself, by a narrower one or by its own parent, with the same status."""
    for finding in {f.id: f for f in findings if f.id not in FEATURES and f.status != "uncertain"}.values():
        nearby = {finding.id, *vocabulary().parents(finding.id)} - FEATURES.keys()
        present = finding.id in other.implied or not nearby.isdisjoint(other.present)
        absent = any(finding.id in vocabulary().implied(denied) or denied in nearby for denied in other.denied)
        counts[name] += 1
        counts[f"{name} right"] += present if finding.status == "present" else absent
        counts[f"{name} flipped"] += (
            (absent and not present) if finding.status == "present" else (present and not absent)
        )


def main() -> None:
    notes = [note for note in labelled_notes() if note.held_out and note.diagnosis != "none"]
    counts: Counter[str] = Counter()
    for note, reading in zip(notes, bundled_reader().read([Case(text=parse(n.marked)[0]) for n in notes]), strict=True):
        gold = marked_findings(note.marked)
        # Parsed numbers are not marked in the notes.
        read = [finding for finding in reading.findings if finding.value is None]
        hits(gold, Picture(reading.findings), counts, "gold")
        hits(read, Picture(gold), counts, "read")
    print(f"{len(notes)} notes, {counts['gold']} marked findings")
    print(f"recall {counts['gold right'] / counts['gold']:.3f}, precision {counts['read right'] / counts['read']:.3f}")
    print(f"read with the opposite status {counts['gold flipped'] / counts['gold']:.3f}")


if __name__ == "__main__":
    main()
