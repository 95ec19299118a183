"use strict";

function sortBy(table, heading) {
  const descending = heading.getAttribute("aria-sort") !== "descending";
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    const byNumber = Number(a.dataset.n ?? -1e300) - Number(b.dataset.n ?? -1e300);
    return byNumber || a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  };
  const rows = [...table.tBodies[0].rows];
  table.tBodies[0].append(...rows.sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.tabIndex = 0;
    heading.addEventListener("click", () => sortBy(table, heading));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(table, heading));
  }
  if (table.tBodies[0].rows.length < 6) continue;
  const search = Object.assign(document.createElement("input"), { type: "search", placeholder: "Search rows", ariaLabel: "Search rows" });
  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase();
    for (const row of table.tBodies[0].rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
  table.parentNode.before(search);
}

for (const figure of document.querySelectorAll("figure")) {
  if (!figure.querySelector("[data-command]")) continue;
  const line = Object.assign(document.createElement("p"), { className: "command quiet" });
  line.textContent = "Point at a stretch for the command that cuts it out; click to copy it.";
  figure.append(line);
  const show = (event) => {
    const command = event.target.closest("[data-command]")?.dataset.command;
    if (command) line.replaceChildren(Object.assign(document.createElement("code"), { textContent: command }));
    return command;
  };
  figure.addEventListener("pointerover", show);
  figure.addEventListener("click", (event) => {
    const command = show(event);
    if (command) navigator.clipboard?.writeText(command).then(() => line.append("copied"), () => {});
  });
}
