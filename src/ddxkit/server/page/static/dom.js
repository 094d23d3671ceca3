export const $ = (selector) => document.querySelector(selector);

/** Strings become text nodes, and false or missing children are left out. */
export function element(tag, properties = {}, ...children) {
  const { data, label, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.dataset, data);
  if (label) made.setAttribute("aria-label", label);
  made.append(...children.flat(2).filter(Boolean));
  return made;
}

export const fill = (parent, ...children) => parent.replaceChildren(...children.flat(2).filter(Boolean));
export const quiet = (text, tag = "p") => element(tag, { className: "quiet" }, text);
export const button = (text, onclick, properties = {}) => element("button", { onclick, ...properties }, text);
export const choices = (label, ...buttons) => element("div", { className: "choices", role: "group", label }, ...buttons);

export function showError(notice, error) {
  notice.textContent = error?.message ?? "";
  notice.hidden = !error;
}

/** Redraws, and gives the keyboard's focus back to the control of the same `data-key`. */
export function keepingFocus(draw) {
  const focused = document.activeElement;
  const section = focused.closest("section");
  draw();
  if (!section || focused.checkVisibility()) return;
  const same = [...section.querySelectorAll("[data-key]")].find((each) => each.dataset.key === focused.dataset.key);
  const heirs = [same, ...section.querySelectorAll("button, input, summary"), $("#results")];
  heirs.find((each) => each?.checkVisibility()).focus({ preventScroll: true });
}

let toastTimer;
export function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("#toast").replaceChildren(), 3000);
}

/** Runs `work` once calls pause, and never twice at once. `work` is given a test of whether a newer call waits. */
export function latest(work, pause = 120) {
  let calls = 0;
  let queue = Promise.resolve();
  return () => {
    const call = ++calls;
    const isStale = () => call !== calls;
    setTimeout(() => (queue = queue.then(() => isStale() || work(isStale)).catch(reportError)), pause);
  };
}
