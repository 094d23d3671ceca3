"""A patient's findings with the hierarchy applied: what follows from them, and which denials still stand."""

from collections.abc import Iterable

from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.schema import Finding, Side


class Picture:
    """`present` has the stated findings and `implied` adds their ancestors. `sides` merges left and right into both.

    `complaints` has the stated symptoms and signs.
    """

    def __init__(self, findings: Iterable[Finding]) -> None:
        known = vocabulary()
        self.present: dict[str, None] = {}
        self.sides: dict[str, Side] = {}
        uncertain, absent = {}, {}
        for finding in findings:
            if finding.status == "present":
                self.present[finding.id] = None
                if side := finding.side:
                    other = self.sides.get(finding.id, side)
                    self.sides[finding.id] = side if other in (side, "one") else other if side == "one" else "both"
            elif finding.status == "uncertain":
                if finding.start is not None:  # An answer of "don't know" is no evidence; "may have" in a note is some.
                    uncertain[finding.id] = True
            elif finding.side in (None, "both"):  # "No pain in the left leg" says nothing of the right one.
                absent[finding.id] = True
        self.implied = frozenset[str]().union(*map(known.implied, self.present))
        self.uncertain = [finding for finding in uncertain if finding not in self.implied]
        self.denied = denied = absent.keys() - self.implied
        self.absent = [finding for finding in absent if known.implied(finding) & denied == {finding}]
        self.complaints = [finding for finding in self.present if known.concepts[finding].kind in ("symptom", "sign")]

    def is_denied(self, finding: str) -> bool:
        return not self.denied.isdisjoint(vocabulary().implied(finding))
