// The urgency, the differential and what must not be missed.
import { $, element, fill, quiet } from "./dom.js";
import { percent, reasons, urgencyTitle } from "./words.js";

const OPEN_AT_FIRST = 3;
const opened = new Map();

export const urgencyBadge = (urgency) => urgency && element("span", { className: `urgency ${urgency}` }, urgencyTitle(urgency));

function row(diagnosis, rank, findings) {
  const { name, icd10, urgency, probability, membership } = diagnosis;
  const bar = element("i");
  bar.style.width = `${100 * probability}%`;
  const summary = element(
    "summary",
    { data: { key: name }, onclick: () => opened.set(name, !details.open) },
    element("span", { className: "rank" }, rank && `${rank}`),
    element("span", { className: "title" }, element("b", {}, name), element("code", {}, icd10 ?? "no code"), urgencyBadge(urgency)),
    probability === null ? element("span") : element("span", { className: "bar" }, bar),
    element("span", { className: "chance" }, percent(probability)),
  );
  const lines = {
    For: reasons(diagnosis.for, findings) || "no finding in particular",
    Against: reasons(diagnosis.against, findings),
    Membership: membership?.toFixed(2),
  };
  const terms = Object.entries(lines).map(([title, text]) => text && [element("dt", {}, title), element("dd", {}, text)]);
  const open = opened.get(name) ?? (rank > 0 && rank <= OPEN_AT_FIRST && diagnosis.for.length > 0);
  const details = element("details", { open }, summary, element("dl", { className: "reasons" }, terms));
  return element("li", {}, details);
}

function drawVerdict({ urgency, red_flags: flags, reason, differential }) {
  const said = (title, text) => text && element("p", {}, element("b", {}, `${title}: `), text);
  const [leader] = differential;
  const verdict = [urgencyTitle(urgency), leader && `${leader.name} ${percent(leader.probability)}`];
  for (const part of [$("#verdict"), $("#glance")]) part.hidden = !(urgency || leader);
  $("#verdict").className = `card ${urgency ?? "unknown"}`;
  fill($("#verdict"), element("h2", {}, urgency && "Urgency: ", urgency ? verdict[0].toLowerCase() : verdict[0]), said("Red flags", flags.join("; ")), leader && said("Uncertain", reason));
  $("#glance").className = urgency ?? "unknown";
  fill($("#glance"), element("b", {}, verdict[0]), leader && ` · ${reason ? "uncertain: " : ""}${verdict[1]}`);
  const spoken = urgency || leader ? [...verdict, reason].filter(Boolean).join(". ") : "";
  if ($("#spoken").textContent !== spoken) $("#spoken").textContent = spoken;
}

function drawDangers({ differential, do_not_miss: beyond, findings }) {
  const listed = differential.filter((each) => each.urgency === "emergency").map((each) => each.name);
  $("#dangers").hidden = listed.length + beyond.length === 0;
  fill(
    $("#dangers div"),
    beyond.length > 0 && [
      quiet("Less likely, but emergencies that the findings do not exclude."),
      element("ul", { className: "diagnoses" }, beyond.map((each) => row(each, 0, findings))),
    ],
    listed.length > 0 && [element("h3", {}, "Emergencies in the differential"), element("p", {}, listed.join(", "))],
  );
}

/** Without an assessment, nothing of an earlier one stays on the page. */
export function drawResults(assessment) {
  const shown = assessment ?? { differential: [], do_not_miss: [], red_flags: [], reason: "The differential follows as you type." };
  if (!assessment) opened.clear();
  drawVerdict(shown);
  drawDangers(shown);
  fill($("#differential"), shown.differential.map((each, place) => row(each, place + 1, shown.findings)));
  $("#empty").textContent = shown.reason;
  $("#empty").hidden = shown.differential.length > 0;
  $("#copy-text").disabled = $("#copy-fhir").disabled = shown.differential.length === 0;
}
