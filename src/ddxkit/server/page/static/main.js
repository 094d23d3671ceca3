import { call, list } from "./api.js";
import { Case } from "./case.js";
import { compare } from "./comparison.js";
import { $, fill, keepingFocus, latest, showError, toast } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { FindingsView } from "./findings.js";
import { drawQuestions } from "./questions.js";
import { drawResults } from "./results.js";
import { showReport } from "./scoring.js";
import { asText, SEXES } from "./words.js";

const patient = new Case();
const findings = new FindingsView(patient, changed);
let assessment = null;

function request() {
  if (!$("#age").validity.valid) throw new Error(`The age must be a number of years from 0 to ${$("#age").max}.`);
  return {
    ...patient.request(),
    age: $("#age").value ? $("#age").valueAsNumber : null,
    sex: $("#sex").value || null,
    model: $("#model").value,
    threshold: $("#threshold").valueAsNumber,
  };
}

async function drawModels() {
  const models = await list("v1/models");
  if (!$("#model").length) fill($("#model"), models.map(({ name }) => new Option(name)));
  const { name, labels } = models[$("#model").selectedIndex];
  $("#threshold-field").hidden = !labels;
  $("#threshold-value").textContent = $("#threshold").valueAsNumber.toFixed(2);
  $("#scope").textContent = labels ? `Knows only ${labels} conditions.` : name.startsWith("llm:") ? "The note is sent to this LLM." : "";
}

const compareSoon = latest((isStale) => compare(assessment, isStale));

function draw(answer, error) {
  assessment = answer;
  patient.read(answer?.findings ?? []);
  showError($("#error"), error);
  $("#age").placeholder = Number.isFinite(answer?.age) ? `${+answer.age.toFixed(2)} (note)` : "Not given";
  $("#sex").options[0].text = answer?.sex && !$("#sex").value ? `${SEXES[answer.sex]} (note)` : "Not given";
  keepingFocus(() => {
    findings.drawMarks();
    findings.drawList(answer?.unread);
    drawResults(answer);
    drawQuestions(answer?.questions ?? [], patient, changed);
  });
  $("#results").ariaBusy = "false";
  compareSoon();
}

const assessSoon = latest(async (isStale) => {
  let [answer, error] = [null, null];
  try {
    await drawModels();
    if (patient.text.trim() || patient.given.length) answer = await call("v1/diagnose", request());
  } catch (failure) {
    error = failure;
  }
  if (!isStale()) draw(answer, error);
});

function changed() {
  $("#results").ariaBusy = "true";
  assessSoon();
}

/** One patient's answers must never carry over to the next. */
function forgetPatient() {
  const hadChanges = patient.isChanged || $("#age").value || $("#sex").value;
  if (hadChanges) toast("New note: the age, sex, answers and corrections were cleared.");
  patient.undo();
  $("#age").value = $("#sex").value = "";
  draw(null);
}

function startCase(text) {
  patient.edit(text);
  $("#note").value = text;
  $("#own").value = "";
  forgetPatient();
  changed();
}

async function copy(what, makeText) {
  try {
    if (!navigator.clipboard) throw new Error("The browser allows copying only over HTTPS or on localhost.");
    await navigator.clipboard.writeText(await makeText());
    toast(`Copied as ${what}.`);
  } catch (error) {
    toast(error.message);
  }
}

const tabs = [...document.querySelectorAll("[role=tab]")];
function showTab(chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = `${tab === chosen}`;
    tab.tabIndex = tab === chosen ? 0 : -1;
    $(`#${tab.getAttribute("aria-controls")}`).hidden = tab !== chosen;
  }
  chosen.focus();
}
for (const tab of tabs) {
  tab.onclick = () => showTab(tab);
  tab.onkeydown = ({ key }) => ["ArrowLeft", "ArrowRight"].includes(key) && showTab(tabs.find((other) => other !== tab));
}

$("#note").oninput = () => {
  if (patient.edit($("#note").value)) forgetPatient();
  $("#examples").value = "";
  findings.drawMarks();
  changed();
};
for (const field of ["#age", "#sex", "#model", "#threshold"]) $(field).oninput = changed;
$("#own").oninput = compareSoon;
$("#examples").append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
$("#examples").onchange = ({ target }) => startCase(EXAMPLES[target.value] ?? "");
$("#clear").onclick = () => (startCase(""), ($("#examples").value = ""), $("#note").focus());
$("#undo").onclick = () => (patient.undo(), changed());
$("#copy-text").onclick = () => copy("text", () => asText(assessment, $("#disclaimer").textContent));
$("#copy-fhir").onclick = () => copy("FHIR", async () => JSON.stringify(await call("v1/diagnose/fhir", request()), null, 2));
$("#glance").onclick = () => ($("#results").focus({ preventScroll: true }), $("#results").scrollIntoView());
$("#files").onsubmit = showReport;
startCase($("#note").value);
