// The next questions, each answered with one click.
import { $, button, choices, element, fill } from "./dom.js";
import { SEXES } from "./words.js";

const ANSWERS = { Yes: "present", No: "absent", "Don't know": "uncertain" };

function answers({ finding }, patient, changed) {
  const choice = (title, change) => button(title, () => (change(), changed()), { data: { key: `${finding} ${title}` } });
  const skip = choice("Don't know", () => patient.skipped.add(finding));
  if (finding === "sex") return [...Object.entries(SEXES).map(([sex, title]) => choice(title, () => ($("#sex").value = sex))), skip];
  if (finding !== "age") return Object.entries(ANSWERS).map(([title, status]) => choice(title, () => patient.set({ id: finding }, status)));
  const years = element("input", { type: "number", min: 0, max: $("#age").max, step: "any", placeholder: "Years", label: "Years" });
  const set = choice("Set", () => ($("#age").value = years.value));
  years.onkeydown = (event) => event.key === "Enter" && set.click();
  return [years, set, skip];
}

export function drawQuestions(questions, patient, changed) {
  const open = questions.filter((question) => !patient.skipped.has(question.finding));
  $("#questions").hidden = open.length === 0;
  fill(
    $("#questions ul"),
    open.map((each) => element("li", {}, element("p", {}, each.text), choices(each.text, answers(each, patient, changed)))),
  );
}
