"use strict";
// The page's data, and the tables that show it a page at a time.

const { texts, tables } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en-US");
const distinct = (rows, key) => Array.from(new Set(rows.map((row) => row[key]))).filter(Boolean).sort();

function rowsOf(name) {
  const columns = Object.entries(tables[name] ?? {});
  const rowAt = (_, i) => Object.fromEntries(columns.map(([key, places]) => [key, texts[places[i]]]));
  return (columns[0]?.[1] ?? []).map(rowAt);
}

function groupBy(rows, keyOf) {
  const result = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!result.has(key)) result.set(key, []);
    result.get(key).push(row);
  }
  return result;
}

const [findings, groups, paused, pauses, clusters, modules] = ["findings", "groups", "paused", "pauses", "clusters", "modules"].map(rowsOf);
const groupsById = new Map(groups.map((group, rank) => [group.id, { ...group, rank }]));
const cards = new Map(Array.from(document.querySelectorAll(".card"), (card) => [card.dataset.outlook, card]));
const outlooks = Array.from(cards.keys());
const labelOf = (outlook) => cards.get(outlook)?.querySelector(".outlook").textContent.trim() ?? outlook;
const stateOf = (finding) => cards.get(finding.outlook).dataset.is;
// A finding has several users where only an audit log names them.
for (const finding of findings) finding.users = finding.users ? JSON.parse(finding.users) : [finding.user];
const usersOf = (rows) => Array.from(new Set(rows.flatMap((row) => row.users ?? [row.user]))).sort();
findings.sort((a, b) => outlooks.indexOf(a.outlook) - outlooks.indexOf(b.outlook));

// Text only ever enters the page through append, which makes text nodes.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// pages has the page that each table is at, by its section's id.
let pages = {};
const turners = new Map();

// showTable fills a section's table with one page of rows. cellsOf returns each cell's children.
function showTable(id, rows, total, pageSize, cellsOf) {
  const section = byId(id);
  const headings = Array.from(section.querySelectorAll("th"), (th) => th.textContent);
  const lastPage = Math.max(Math.ceil(rows.length / pageSize), 1);

  function cellOf(children, i) {
    const cell = element("td", "", ...[children].flat());
    cell.dataset.heading = headings[i];
    return cell;
  }

  function turnTo(wanted) {
    const page = Math.min(Math.max(Math.floor(wanted) || 1, 1), lastPage);
    const shown = rows.slice((page - 1) * pageSize, page * pageSize);
    pages[id] = page;
    section.querySelector("tbody").replaceChildren(...shown.map((row) => element("tr", "", ...cellsOf(row).map(cellOf))));
    section.querySelector("nav input").value = page;
    // A disabled button would lose the focus.
    section.querySelector(".previous").ariaDisabled = page === 1;
    section.querySelector(".next").ariaDisabled = page === lastPage;
  }

  section.hidden = total === 0;
  section.querySelector("output").textContent = rows.length === total ? number(total) : `${number(rows.length)} of ${number(total)}`;
  section.querySelector(".none").hidden = rows.length > 0;
  section.querySelector("nav").hidden = lastPage === 1;
  section.querySelector("nav span").textContent = ` of ${number(lastPage)}`;
  turners.set(id, turnTo);
  turnTo(pages[id] ?? 1);
}
