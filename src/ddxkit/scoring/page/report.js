"use strict";
// Names come from users' files, so they only ever enter the page as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const $ = (selector) => document.querySelector(selector);
const MAX_AUDIT_ROWS = 300;
const MAX_SUGGESTED_IDS = 2000;
const SOURCES = {
  given: "its author",
  invalid: "not a valid code",
  label: "the DDXPlus labels",
  coder: "the coder",
  override: "your overrides",
  gold: "the gold's code for this name",
};
let order = [];
let current = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const percent = (value) => (100 * value).toFixed(1);
const answer = (index) => data.systems[$("#system").selectedIndex].lists[index];
const nodesOf = (list) => new Set(list.flatMap((term) => data.terms[term].path));
const coded = (code, title) => element("div", "", element("code", "", code ?? "unmapped"), ` ${title}`);
const origin = (term) => SOURCES[term.source] + (term.code && term.confidence !== null ? `, confidence ${term.confidence}` : "");

function overlap(index) {
  const gold = nodesOf(data.gold[index]);
  const predicted = nodesOf(answer(index));
  const both = [...gold].filter((node) => predicted.has(node)).length;
  return { gold, predicted, both, f1: (2 * both) / (gold.size + predicted.size || 1) };
}

function namesAt(node, list) {
  const cell = element("td", "name");
  list.forEach((number, place) => {
    const term = data.terms[number];
    if (term.path.at(-1) !== node) return;
    const others = term.alternatives.map(([code, title]) => coded(`or ${code}`, title));
    const summary = element("summary", "", `${place + 1}. ${term.name}`);
    cell.append(element("details", "", summary, coded(term.code, term.title), element("div", "", `From ${origin(term)}`), ...others));
  });
  return cell;
}

function showCase() {
  const { gold, predicted, both } = overlap(current);
  const root = new Map();
  for (const term of [...data.gold[current], ...answer(current)]) {
    let level = root;
    for (const node of data.terms[term].path) level = level.get(node) ?? level.set(node, new Map()).get(node);
  }
  const rows = [];
  // `open` says, for each ancestor below the chapter, whether its line runs on to a later sibling.
  function draw(level, open, isTop) {
    const sorted = [...level].sort(([a], [b]) => (data.nodes[a][0] || "ZZ").localeCompare(data.nodes[b][0] || "ZZ"));
    sorted.forEach(([node, children], place) => {
      const isLast = place === level.size - 1;
      const [id, title] = data.nodes[node];
      const state = !predicted.has(node) ? "gold" : gold.has(node) ? "both" : "predicted";
      const lines = open.map((runsOn) => element("i", runsOn ? "" : "clear"));
      if (!isTop) lines.push(element("i", isLast ? "fork last" : "fork"));
      const branch = element("div", "branch", ...lines, element("span", `node ${state}`, element("code", "", id), ` ${title}`));
      const cells = [element("td", "name", branch), namesAt(node, data.gold[current]), namesAt(node, answer(current))];
      rows.push(element("tr", isTop ? "top" : "", ...cells));
      draw(children, isTop ? [] : [...open, !isLast], false);
    });
  }
  draw(root, [], true);
  $("#tree tbody").replaceChildren(...rows);
  $("#case").value = data.ids[current];
  const truth = data.terms[data.truths[current]];
  const precision = predicted.size ? `HDP ${percent(both / predicted.size)} (${both} of ${predicted.size} nodes)` : "No answer: HDP 0";
  const scores = gold.size ? `${precision}, HDR ${percent(both / gold.size)} (${both} of ${gold.size} nodes).` : "No gold list.";
  $("#case-summary").textContent = (truth ? `True disease: ${truth.name} (${truth.code ?? "unmapped"}). ` : "") + scores;
}

function sortCases() {
  order = data.ids.map((_, index) => index);
  const direction = { file: 0, worst: 1, best: -1 }[$("#order").value];
  if (!direction) return;
  const scores = order.map((index) => overlap(index).f1);
  order.sort((a, b) => direction * (scores[a] - scores[b]));
}

function goTo(index) {
  current = index;
  showCase();
}

const step = (by) => goTo(order.at((order.indexOf(current) + by) % order.length));
const certainty = (term) => (term.code ? (term.confidence ?? 2) : -1);
const byDoubt = Object.values(data.terms).sort((a, b) => certainty(a) - certainty(b) || b.uses - a.uses);

function showAudit() {
  const wanted = $("#find").value.trim().toLowerCase();
  const found = byDoubt.filter((term) => `${term.name} ${term.code ?? ""}`.toLowerCase().includes(wanted));
  const rows = found.slice(0, MAX_AUDIT_ROWS).map((term) => {
    const others = term.alternatives.map(([code, title]) => coded(code, title));
    const cells = [element("td", "name", term.name), element("td", "", `${term.uses}`), element("td", "name", coded(term.code, term.title))];
    return element("tr", "", ...cells, element("td", "name", origin(term)), element("td", "name", ...others));
  });
  $("#audit tbody").replaceChildren(...rows);
  $("#found").textContent = `${rows.length} of ${found.length} names shown`;
}

$("#system").append(...data.systems.map((system) => new Option(system.name)));
$("#case-ids").append(...data.ids.slice(0, MAX_SUGGESTED_IDS).map((id) => new Option(id)));
$("#system").onchange = () => (sortCases(), showCase());
$("#order").onchange = () => (sortCases(), goTo(order[0]));
$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#find").oninput = showAudit;
$("#case").onchange = () => {
  const index = data.ids.indexOf($("#case").value.trim());
  if (index >= 0) return goTo(index);
  $("#case-summary").textContent = "No case has that id.";
  $("#tree tbody").replaceChildren();
};
sortCases();
showCase();
showAudit();
