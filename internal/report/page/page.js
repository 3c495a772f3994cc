"use strict";
const words = document.getElementById("words");
const outlook = document.getElementById("outlook");
const rows = Array.from(document.querySelectorAll("#findings tbody tr"), (row) => ({ row, text: Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase() }));

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const { row, text } of rows) {
    row.hidden = !wanted.every((word) => text.includes(word)) || (outlook.value !== "" && row.dataset.outlook !== outlook.value);
    if (!row.hidden) shown++;
  }
  document.getElementById("shown").textContent = `${shown} of ${rows.length}`;
}

// The filter lives in the address, so a view can be passed on as a link.
function readAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  words.value = state.get("words") ?? "";
  outlook.value = state.get("outlook") ?? "";
  filter();
}

for (const control of [words, outlook]) {
  control.addEventListener("input", () => {
    filter();
    history.replaceState(null, "", "#" + new URLSearchParams({ words: words.value, outlook: outlook.value }));
  });
}
addEventListener("hashchange", () => {
  readAddress();
  words.scrollIntoView({ block: "center" });
});
readAddress();
