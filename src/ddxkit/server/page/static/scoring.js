// The second tab: files in, the report out.
import { send } from "./api.js";
import { $, element, fill, quiet, showError } from "./dom.js";

export async function showReport(event) {
  event.preventDefault();
  const [submit, link, form] = [$("#files button"), $("#download"), new FormData(event.target)];
  if (!form.get("top")) form.delete("top");
  showError($("#score-error"), null);
  fill($("#report"), element("div", { role: "status" }, quiet("Scoring…")));
  submit.disabled = link.hidden = true;
  try {
    const report = await (await send("v1/score/report", form)).text();
    const frame = element("iframe", { src: "frame", title: "H-DDx report", sandbox: "allow-scripts" });
    // A sandboxed frame has no origin to name.
    frame.addEventListener("load", () => frame.contentWindow.postMessage(report, "*"), { once: true });
    fill($("#report"), frame);
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob([report], { type: "application/octet-stream" }));
    link.hidden = false;
  } catch (error) {
    fill($("#report"));
    showError($("#score-error"), error);
  }
  submit.disabled = false;
}
