// The case on the page: the note, what was read from it, and the user's changes.
// Offsets here count UTF-16 units, as the browser does. The server's count code points.

export const keyOf = (finding) => `${finding.id}@${finding.side ?? ""}`;
export const hasSpan = (finding) => Number.isInteger(finding.start);

export class Case {
  text = "";
  findings = [];
  given = [];
  removed = [];
  skipped = new Set();

  get isChanged() {
    return this.given.length + this.removed.length > 0;
  }

  undo() {
    this.given = [];
    this.removed = [];
    this.skipped.clear();
  }

  /** Spans move with the text, and a correction goes when its words do. True if this is another patient's note. */
  edit(text) {
    const old = this.text;
    const most = Math.min(old.length, text.length);
    let head = 0;
    let tail = 0;
    while (head < most && old[head] === text[head]) head++;
    while (tail < most - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const shift = text.length - old.length;
    const moved = (finding) => {
      if (!hasSpan(finding) || finding.end <= head) return [finding];
      return finding.start < old.length - tail ? [] : [{ ...finding, start: finding.start + shift, end: finding.end + shift }];
    };
    for (const name of ["findings", "given", "removed"]) this[name] = this[name].flatMap(moved);
    this.text = text;
    return head + tail < old.length / 2;
  }

  set(finding, status) {
    this.#overrule(finding);
    this.given.push({ ...finding, status });
  }

  remove(finding) {
    this.#overrule(finding);
    if (hasSpan(finding)) this.removed.push(finding);
  }

  // The server overrules by id, so the same finding on the other side must be stated too.
  #overrule(finding) {
    const isOther = (each) => keyOf(each) !== keyOf(finding);
    const stated = new Set([...this.given, ...this.removed].map(keyOf));
    const otherSides = this.findings.filter((each) => each.id === finding.id && !stated.has(keyOf(each)));
    this.given = [...this.given, ...otherSides].filter(isOther);
  }

  isGiven(finding) {
    return this.given.some((each) => keyOf(each) === keyOf(finding));
  }

  request() {
    const points = (offset) => [...this.text.slice(0, offset)].length;
    return {
      text: this.text,
      findings: this.given.map((each) => (hasSpan(each) ? { ...each, start: points(each.start), end: points(each.end) } : each)),
      ignore: this.removed.map((finding) => finding.id),
    };
  }

  /** Takes the findings of the answer to `request()`. */
  read(findings) {
    const units = [0];
    for (const character of this.text) units.push(units.at(-1) + character.length);
    this.findings = findings.map((each) => (hasSpan(each) ? { ...each, start: units[each.start], end: units[each.end] } : each));
  }
}
