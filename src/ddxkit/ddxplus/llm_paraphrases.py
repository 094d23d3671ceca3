"""Paraphrases of report sentences from an LLM."""

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel

from ddxkit.ddxplus.catalogue import Evidence
from ddxkit.ddxplus.modifications import plain_paraphrases
from ddxkit.llm.client import Failure, LlmClient, Request, object_schema

_INSTRUCTIONS = (
    "You reword one sentence that a patient says to a doctor. Give five different paraphrases in the first person. "
    'Keep the meaning, the side of the body and every number. Reply with JSON: {"paraphrases": ["...", "..."]}'
)
_SCHEMA = object_schema(paraphrases={"type": "array", "items": {"type": "string"}})
_LONGEST = 300


class _Answer(BaseModel):
    paraphrases: list[str]


class LlmParaphraser:
    """Asks once for each distinct sentence, of which there are about a thousand however many patients there are."""

    def __init__(self, client: LlmClient) -> None:
        self._client = client
        self._known: dict[Evidence, Sequence[str]] = {}
        self.failures: list[str] = []

    def __call__(self, wanted: Sequence[Evidence]) -> dict[Evidence, Sequence[str]]:
        """Where the LLM gives no valid answer, our own phrasings stand in."""
        new = [evidence for evidence in wanted if evidence not in self._known]
        for evidence, answer in zip(new, self._client.ask([_request(evidence) for evidence in new]), strict=True):
            if isinstance(answer, Failure):
                self.failures.append(answer.reason)
            self._known[evidence] = plain_paraphrases(evidence) if isinstance(answer, Failure) else answer.paraphrases
        return self._known


def _request(evidence: Evidence) -> Request[_Answer]:
    def read(text: str) -> _Answer:
        offered = _Answer.model_validate(json.loads(text[text.find("{") : text.rfind("}") + 1])).paraphrases
        lines = (" ".join(sentence.split()) for sentence in offered)
        kept = [line for line in lines if 0 < len(line) <= _LONGEST and line != evidence.sentence]
        if evidence.scale:
            kept = [line for line in kept if re.search(rf"\b{evidence.scale[1]}\b", line)]
        if not kept:
            raise ValueError("no usable paraphrase")
        return _Answer(paraphrases=kept)

    return Request(_INSTRUCTIONS, evidence.sentence, _SCHEMA, read)
