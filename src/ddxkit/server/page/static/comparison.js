// The user's own differential against the model's.
import { call, list } from "./api.js";
import { $, element, fill, quiet } from "./dom.js";
import { urgencyBadge } from "./results.js";
import { percent } from "./words.js";

const WORTH_LISTING = 0.02;

/** One a line; a single line is split at its commas. */
function namesIn(text) {
  const parts = text.trim().split(/[\n;]/.test(text.trim()) ? /[\n;]/ : ",");
  return parts.map((part) => part.replace(/^\s*(\d+[.)]\s|[-*•])/, "").trim()).filter(Boolean);
}

export async function compare(assessment, isStale) {
  const names = namesIn($("#own").value);
  if (!names.length || !assessment?.differential.length) return fill($("#comparison"));
  let drawn;
  try {
    const conditions = await list(`v1/conditions?${new URLSearchParams({ model: assessment.model })}`);
    drawn = comparison(await call("v1/code", { terms: names }), assessment, conditions);
  } catch (error) {
    drawn = element("p", { className: "notice" }, error.message);
  }
  if (!isStale()) fill($("#comparison"), drawn);
}

function comparison(codings, { differential, do_not_miss: beyond }, conditions) {
  const theirs = [...differential, ...beyond];
  // One category may hold a harmless and a deadly disease, so it makes two diagnoses related but not the same.
  const isRelated = (coding, { icd10 }) => icd10 && coding.code?.slice(0, 3) === icd10.slice(0, 3);
  const isSame = (coding, { name, icd10 }) => {
    const others = conditions.find((each) => each.name === name)?.other_names ?? [];
    const isNamed = [name, ...others].some((each) => each.toLowerCase() === coding.text.toLowerCase());
    return isNamed || (icd10 && coding.code === icd10);
  };
  const lacking = theirs
    .filter((each) => (each.probability ?? 1) >= WORTH_LISTING || each.urgency === "emergency")
    .filter((each) => !codings.some((coding) => isSame(coding, each)));
  const lack = (diagnosis) => {
    const related = codings.find((coding) => isRelated(coding, diagnosis));
    const title = [diagnosis.name, quiet(percent(diagnosis.probability), "span"), urgencyBadge(diagnosis.urgency)];
    return element("li", {}, element("span", { className: "title" }, title), related && quiet(`Related to your ${related.text}`));
  };
  const own = (coding) => {
    const same = theirs.find((each) => isSame(coding, each));
    const related = theirs.find((each) => isRelated(coding, each));
    const place = same && differential.includes(same) ? `Ranked ${differential.indexOf(same) + 1}` : "Under do not miss";
    const absent = coding.code ? "Not in the model's list" : "Not recognised as a diagnosis";
    const title = element("span", { className: "title" }, coding.text, coding.code && element("code", { title: coding.title }, coding.code));
    return element("li", {}, title, quiet(same ? place : related ? `Related to ${related.name}` : absent));
  };
  const column = (id, title, items) => element("div", {}, element("h3", {}, title), element("ul", { id }, items));
  return [
    column("lacking", "Your list lacks", lacking.length ? lacking.map(lack) : quiet("No likely diagnosis or emergency of the model's.", "li")),
    column("listed", "In your list", codings.map(own)),
  ];
}
