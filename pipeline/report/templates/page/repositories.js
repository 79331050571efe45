// Sorts the table of repositories, and shows its first rows or all of them.
const FIRST_REPOS = 8;
const repoTable = byId("repo-table");
const repoRows = [...repoTable.tBodies[0].rows];
const repoHeadings = [...repoTable.tHead.rows[0].cells];
const WORST_FIRST = { column: repoHeadings.length - 1, descending: true, all: false };
let repoView = WORST_FIRST;

function showRepos(view) {
  repoView = view;
  const valueOf = (row) => row.cells[view.column].dataset.value;
  const compare = (a, b) => (view.column ? valueOf(a) - valueOf(b) : valueOf(a).localeCompare(valueOf(b)));
  const rows = [...repoRows].sort((a, b) => (view.descending ? compare(b, a) : compare(a, b)));
  // A button that hides one row would save nothing.
  const isShort = rows.length <= FIRST_REPOS + 1;
  rows.forEach((row, index) => row.classList.toggle("beyond", !view.all && !isShort && index >= FIRST_REPOS));
  repoTable.tBodies[0].replaceChildren(...rows);
  repoHeadings.forEach((heading) => heading.removeAttribute("aria-sort"));
  repoHeadings[view.column].setAttribute("aria-sort", view.descending ? "descending" : "ascending");
  byId("all-repos").hidden = isShort;
  byId("all-repos").textContent = view.all ? `Show only the first ${FIRST_REPOS}` : `Show all ${number(rows.length)} repositories`;
}

repoHeadings.forEach((heading, column) => heading.firstChild.addEventListener("click", () => {
  showRepos({ ...repoView, column, descending: column === repoView.column ? !repoView.descending : column > 0 });
}));
byId("all-repos").addEventListener("click", () => showRepos({ ...repoView, all: !repoView.all }));
for (const bar of repoTable.querySelectorAll(".bar")) bar.style.width = `${bar.dataset.percent}%`;
