import { $ } from "./dom.js";

let token = "";
let signingIn = null;

function askForToken() {
  signingIn ??= new Promise((resolve, reject) => {
    const dialog = $("#sign-in");
    $("#wrong-token").hidden = !token;
    dialog.onclose = () => dialog.open || reject(new Error("This server needs its token."));
    dialog.onsubmit = (event) => {
      event.preventDefault();
      token = $("#token").value.trim();
      resolve();
      dialog.close();
    };
    dialog.showModal();
  }).finally(() => (signingIn = null));
  return signingIn;
}

// Half of a surrogate pair is not Unicode. Its replacement is as long, so offsets still hold.
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

/** GET, or POST a form or JSON. A refusal is thrown with the server's own words. */
export async function send(path, body) {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: isJson ? JSON.stringify(body, wellFormed) : body,
    headers: { ...(isJson && { "Content-Type": "application/json" }), ...(token && { Authorization: `Bearer ${token}` }) },
  }).catch(() => {
    throw new Error("The server cannot be reached. Is ddx serve still running?");
  });
  if (response.status === 401) return askForToken().then(() => send(path, body));
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new Error(problem.detail);
}

export const call = async (path, body) => (await send(path, body)).json();

const lists = new Map();
/** A list that does not change while the server runs. */
export async function list(path) {
  if (!lists.has(path)) lists.set(path, await call(path));
  return lists.get(path);
}
