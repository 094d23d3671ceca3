"""An interview: ask what would tell the most, until an answer would no longer change the list."""

from ddxkit.errors import InputError
from ddxkit.files.demographics import parse_age, parse_sex
from ddxkit.models.protocol import Model
from ddxkit.schema import Assessment, Case, Finding, Presence, Question

MOST_QUESTIONS = 20
_SURE_ENOUGH = 0.85

_ANSWERS: dict[str, Presence] = {
    **dict.fromkeys(("y", "yes"), "present"),
    **dict.fromkeys(("n", "no"), "absent"),
    **dict.fromkeys(("", "?", "d", "dk", "don't know", "dont know", "not sure", "unsure", "skip"), "uncertain"),
}


class Interview:
    def __init__(self, model: Model, case: Case, most_questions: int = MOST_QUESTIONS) -> None:
        self._model, self._case, self._most = model, case.model_copy(deep=True), most_questions
        self._asked: set[str] = set()
        self.assessment = self._assess()

    def next_question(self) -> Question | None:
        """None once the leader is clear, no question would tell much, or enough have been asked."""
        questions = [question for question in self.assessment.questions if question.finding not in self._asked]
        if not questions or not self.assessment.differential or len(self._asked) >= self._most:
            return None
        is_sure = (self.assessment.differential[0].probability or 0) >= _SURE_ENOUGH
        return None if is_sure and questions[0].finding not in ("age", "sex") else questions[0]

    def answer(self, question: Question, reply: str) -> None:
        """Raises InputError, and changes nothing, when the reply does not fit the question."""
        status = _ANSWERS.get(reply.strip().lower().replace("’", "'"))
        if question.finding == "age":
            self._case.age = None if status == "uncertain" else parse_age(reply)
        elif question.finding == "sex":
            self._case.sex = None if status == "uncertain" else parse_sex(reply)
        elif status:
            self._case.findings.append(Finding(id=question.finding, status=status))
        else:
            raise InputError("answer yes, no or don't know")
        self._asked.add(question.finding)
        self.assessment = self._assess()

    def _assess(self) -> Assessment:
        [assessment] = self._model.assess([self._case])
        if assessment.status == "error":
            raise InputError(assessment.reason)
        return assessment
