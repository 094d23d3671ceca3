// How an assessment is worded, on the page and when it is copied.

export const STATUSES = {
  present: { title: "Present", sign: "+" },
  absent: { title: "Absent", sign: "−" },
  uncertain: { title: "Uncertain", sign: "?" },
};
export const SEXES = { F: "Female", M: "Male" };
const URGENCIES = { emergency: "Emergency", same_day: "Same day", routine: "Routine", self_care: "Self-care" };

export const urgencyTitle = (urgency) => URGENCIES[urgency] ?? "Urgency not known";

export function percent(chance) {
  if (chance === null) return "";
  return chance < 0.005 ? "<1%" : chance > 0.99 ? ">99%" : `${Math.round(100 * chance)}%`;
}

/** The findings of these ids, as a phrase. */
export function reasons(ids, findings) {
  const phrase = (id) => {
    const same = findings.filter((each) => each.id === id);
    const { status, name } = same.find((each) => each.status === "present") ?? same[0];
    return { present: "", absent: "no ", uncertain: "possible " }[status] + name;
  };
  return ids.map(phrase).join(", ");
}

export function asText(assessment, disclaimer) {
  const { age, sex, findings } = assessment;
  const line = (title, text) => text && `${title}: ${text}`;
  const block = (title, lines) => lines.length > 0 && `\n${title}\n${lines.filter(Boolean).join("\n")}`;
  const entry = (diagnosis, bullet) => {
    const facts = [diagnosis.icd10, percent(diagnosis.probability), URGENCIES[diagnosis.urgency]?.toLowerCase()];
    return [
      `${bullet} ${[diagnosis.name, ...facts].filter(Boolean).join(", ")}`,
      line("   For", reasons(diagnosis.for, findings)),
      line("   Against", reasons(diagnosis.against, findings)),
    ];
  };
  const named = (status) => findings.filter((each) => each.status === status).map((each) => each.name);
  return [
    line("Patient", `${age === null ? "age not given" : `${age} years`}, ${SEXES[sex]?.toLowerCase() ?? "sex not given"}`),
    ...Object.entries(STATUSES).map(([status, { title }]) => line(title, named(status).join(", "))),
    line("Urgency", URGENCIES[assessment.urgency] ?? "not known"),
    line("Red flags", assessment.red_flags.join("; ")),
    assessment.reason,
    block("Differential", assessment.differential.flatMap((each, place) => entry(each, `${place + 1}.`))),
    block("Do not miss", assessment.do_not_miss.flatMap((each) => entry(each, "-"))),
    block("Ask next", assessment.questions.map((question) => `- ${question.text}`)),
    `\nddxkit, model ${assessment.model}. ${disclaimer}`,
  ]
    .filter(Boolean)
    .join("\n");
}
