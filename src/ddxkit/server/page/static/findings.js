// The findings: highlighted in the note, listed below it, and corrected in a small menu.
import { hasSpan, keyOf } from "./case.js";
import { $, button, choices, element, fill, quiet } from "./dom.js";
import { openFinder } from "./finder.js";
import { STATUSES } from "./words.js";

const UNREAD_SHOWN = 6;

export class FindingsView {
  #opener = null;

  constructor(patient, changed) {
    this.patient = patient;
    this.changed = changed;
    $("#note").onclick = (event) => this.#clickNote(event);
    $("#add").onclick = () => this.#add($("#note").value.slice($("#note").selectionStart, $("#note").selectionEnd));
    for (const kind of ["pointerdown", "focusin", "input"]) {
      addEventListener(kind, (event) => $("#menu").contains(event.target) || ($("#menu").hidden = true));
    }
    addEventListener("keydown", (event) => event.key === "Escape" && !$("#menu").hidden && this.#closeMenu());
  }

  drawMarks() {
    const { text, findings } = this.patient;
    const marked = findings.filter(hasSpan);
    const cuts = [...new Set([0, text.length, ...marked.flatMap((each) => [each.start, each.end])])].sort((a, b) => a - b);
    const pieces = cuts.slice(1).map((end, place) => {
      const start = cuts[place];
      const here = marked.filter((each) => each.start <= start && end <= each.end);
      here.sort((a, b) => a.end - a.start - (b.end - b.start));
      return here.length ? element("mark", { className: here[0].status, findings: here }, text.slice(start, end)) : text.slice(start, end);
    });
    fill($("#marks"), pieces, "\n");
  }

  drawList(unread = []) {
    const group = (title, chips) => chips.length > 0 && element("div", {}, element("h3", {}, title), choices(title, chips));
    const groups = Object.entries(STATUSES).map(([status, { title }]) =>
      group(title, this.patient.findings.filter((each) => each.status === status).map((each) => this.#chip(each))),
    );
    const phrases = unread.slice(0, UNREAD_SHOWN).map((phrase) =>
      button(phrase.length > 80 ? `${phrase.slice(0, 80)}…` : phrase, () => this.#add(phrase), { className: "chip unread" }),
    );
    const more = unread.length > UNREAD_SHOWN ? [quiet(`and ${unread.length - UNREAD_SHOWN} more`, "span")] : [];
    const hint = this.patient.findings.length
      ? "Select a finding, here or in the note, to correct it."
      : "What is read from the note appears here. Unmentioned does not count as absent.";
    fill($("#findings"), groups, group("Not read: select to add a finding", [...phrases, ...more]), quiet(hint));
    $("#undo").hidden = !this.patient.isChanged;
  }

  #chip(finding) {
    const sign = element("b", { ariaHidden: "true" }, STATUSES[finding.status].sign);
    const parts = [sign, finding.name, this.patient.isGiven(finding) && element("i", {}, " set by you")];
    const chip = button(parts, () => this.#openMenu([finding], chip, chip.getBoundingClientRect()).focus(), {
      className: `chip ${finding.status}`,
      data: { key: keyOf(finding) },
    });
    return chip;
  }

  // The caret stays in the note, so that typing goes on and closes the menu.
  #clickNote({ clientX: x, clientY: y, target: note }) {
    if (note.selectionStart !== note.selectionEnd) return;
    const mark = document.elementsFromPoint(x, y).find((each) => each.findings);
    if (mark) this.#openMenu(mark.findings, note, { left: x - 24, bottom: y + 12 });
  }

  /** Gives the menu's first choice. */
  #openMenu(findings, opener, { left, bottom }) {
    const menu = $("#menu");
    const choice = (title, change, properties) =>
      button(title, () => (this.#closeMenu(), change(), this.changed()), properties);
    const rows = findings.map((finding) => [
      element("b", {}, finding.name),
      choices(
        finding.name,
        Object.entries(STATUSES).map(([status, { title }]) =>
          choice(title, () => this.patient.set(finding, status), { ariaPressed: `${status === finding.status}` }),
        ),
        choice("Remove", () => this.patient.remove(finding)),
      ),
    ]);
    fill(menu, rows);
    this.#opener = opener;
    menu.hidden = false;
    menu.style.top = `${scrollY + bottom + 4}px`;
    menu.style.left = `${Math.max(8, Math.min(left, document.documentElement.clientWidth - menu.offsetWidth - 8))}px`;
    return menu.querySelector("button");
  }

  #closeMenu() {
    $("#menu").hidden = true;
    this.#opener.focus({ preventScroll: true });
  }

  #add(words) {
    openFinder(words, (finding, status) => {
      this.patient.set(finding, status);
      this.changed();
    });
  }
}
