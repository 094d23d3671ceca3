// Search for a finding to add.
import { list } from "./api.js";
import { $, button, choices, element, fill, quiet, toast } from "./dom.js";
import { STATUSES } from "./words.js";

const MATCHES_SHOWN = 8;
const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
let index = null;

/** By the letters of the query that a name accounts for, less a little for each word that the name has beyond it. */
function search(query) {
  const wanted = wordsOf(query);
  const fit = (words, place) => {
    const found = wanted.filter((each) => words.some((word) => word.startsWith(each)));
    return found.length && found.join("").length - (words.length - found.length) / 10 - (place ? 0.15 : 0);
  };
  return index
    .map(({ finding, names }) => ({ finding, score: Math.max(...names.map(fit)) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MATCHES_SHOWN)
    .map(({ finding }) => finding);
}

export async function openFinder(words, onPick) {
  try {
    index ??= (await list("v1/findings")).map((finding) => ({ finding, names: [finding.name, ...finding.other_names].map(wordsOf) }));
  } catch (error) {
    return toast(error.message);
  }
  const [dialog, field] = [$("#finder"), $("#search")];
  const row = ({ id, name }) => {
    const choice = (status) => button(STATUSES[status].title, () => (dialog.close(), onPick({ id, name }, status)));
    return element("li", {}, element("span", {}, name), choices(name, choice("present"), choice("absent")));
  };
  field.oninput = () => {
    const rows = search(field.value).map(row);
    fill($("#matches"), rows.length || !field.value.trim() ? rows : quiet("No finding has that name. Try other words.", "li"));
  };
  field.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    $("#matches button")?.click();
  };
  $("#finder-close").onclick = () => dialog.close();
  field.value = words.trim().slice(0, 100);
  field.oninput();
  dialog.showModal();
}
