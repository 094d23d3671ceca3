// The report has its own inline style and script, which the page's policy forbids. It runs here, in a sandbox.
addEventListener("message", (event) => {
  if (event.source !== parent) return;
  document.open();
  document.write(event.data);
  document.close();
});
