"use strict";
const { texts, tables } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en-US");

function rowsOf(name) {
  const columns = Object.entries(tables[name] ?? {});
  return (columns[0]?.[1] ?? []).map((_, i) => Object.fromEntries(columns.map(([key, places]) => [key, texts[places[i]]])));
}
const [findings, groups, paused, pauses, clusters] = ["findings", "groups", "paused", "pauses", "clusters"].map(rowsOf);
const cards = Array.from(document.querySelectorAll(".card"));
const outlooks = cards.map((card) => card.dataset.outlook);
const advice = Object.fromEntries(cards.map((card) => [card.dataset.outlook, card.querySelector(".advice").textContent]));
findings.sort((a, b) => outlooks.indexOf(a.outlook) - outlooks.indexOf(b.outlook));

// Text only ever enters the page through append, which makes text nodes.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}
const small = (text) => text && element("small", "", text);
const badge = (outlook, text = outlook) => element("span", "outlook " + outlook, text);
const placeOf = (row) => small([row.cluster, row.component].filter(Boolean).join(": "));
const distinct = (rows, key) => Array.from(new Set(rows.map((row) => row[key]))).filter(Boolean).sort();
const firstOf = (names) => names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${number(names.length - 3)} more` : "");

function groupBy(rows, keyOf) {
  const result = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    (result.get(key) ?? result.set(key, []).get(key)).push(row);
  }
  return result;
}

// The filters live in the address, so a view can be passed on as a link.
const exact = ["cluster", "component", "user", "manager", "outlook"];
let state = new URLSearchParams();

function linkTo(changes) {
  const next = new URLSearchParams(state);
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  return "#" + next;
}

function link(changes, ...children) {
  return Object.assign(element("a", "", ...children), { href: linkTo(changes) });
}

function matcher(keys) {
  const wanted = keys.filter((key) => state.get(key)).map((key) => [key, state.get(key)]);
  const words = (state.get("words") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (row, [key, value]) => row[key] === value || (key === "component" && row.module === value);
  return (row) => wanted.every((pair) => fits(row, pair)) && words.every((word) => `${row.object} ${row.path ?? ""}`.toLowerCase().includes(word));
}

// show fills a section's table with one page of rows. cellsOf returns each cell's children.
function show(id, rows, total, pageSize, cellsOf) {
  const section = byId(id);
  const headings = Array.from(section.querySelectorAll("th"), (th) => th.textContent);
  const [nav, input, previous, next] = ["nav", "nav input", ".previous", ".next"].map((selector) => section.querySelector(selector));
  const pages = Math.max(Math.ceil(rows.length / pageSize), 1);
  const rowOf = (row) => element("tr", "", ...cellsOf(row).map((children, i) => {
    const cell = element("td", "", ...[children].flat());
    cell.dataset.heading = headings[i];
    return cell;
  }));
  function turnTo(wanted) {
    const page = Math.min(Math.max(Math.floor(wanted) || 1, 1), pages);
    section.querySelector("tbody").replaceChildren(...rows.slice((page - 1) * pageSize, page * pageSize).map(rowOf));
    [input.value, previous.disabled, next.disabled] = [page, page === 1, page === pages];
  }
  const turnBy = (step) => () => {
    turnTo(Number(input.value) + step);
    section.scrollIntoView();
  };
  [previous.onclick, next.onclick, input.onchange] = [turnBy(-1), turnBy(1), turnBy(0)];
  section.querySelector("output").textContent = rows.length === total ? number(total) : `${number(rows.length)} of ${number(total)}`;
  nav.querySelector("span").textContent = ` of ${number(pages)}`;
  [nav.hidden, section.hidden] = [pages === 1, total === 0];
  turnTo(1);
}

function showGroups(shown) {
  const rows = Array.from(groupBy(shown, (f) => f.group), ([id, members]) => ({ id, members, clusters: distinct(members, "cluster").length || 1 }));
  rows.sort((a, b) => b.clusters - a.clusters || a.id - b.id);
  show("groups", rows, clusters.length > 1 ? groups.length : 0, 15, ({ id, members, clusters: count }) => [
    [members[0].object, small(members[0].module)],
    link({ group: id }, element("code", "", members[0].path)),
    members[0].manager,
    `${number(count)} of ${number(Number(groups[id].of))}`,
    Array.from(groupBy(members, (f) => f.outlook), ([outlook, some]) => element("div", "", badge(outlook, `${number(some.length)} ${outlook}`))),
    firstOf(distinct(members, "user")),
  ]);
}

const writerOf = (f) => f.manager + "\n" + f.user;
const writerCount = groupBy(findings, writerOf).size;

function showAll() {
  const anyOutlook = findings.filter(matcher(["cluster", "component", "user", "manager", "group"]));
  const shown = anyOutlook.filter(matcher(["outlook"]));
  const byOutlook = groupBy(anyOutlook, (f) => f.outlook);
  for (const card of cards) {
    const count = byOutlook.get(card.dataset.outlook)?.length ?? 0;
    card.querySelector("b").textContent = number(count);
    card.classList.toggle("empty", count === 0);
    card.href = linkTo({ outlook: card.dataset.outlook });
  }
  showGroups(shown);
  show("findings", shown, findings.length, 100, (f) => [
    badge(f.outlook),
    [f.object, placeOf(f), small(f.policy)],
    [element("code", "", f.path), small(f.deed), small(f.values)],
    [f.user, small(f.manager)],
    [f.last, small(f.writes)],
    [f.evidence, element("span", "advice", advice[f.outlook])],
  ]);
  const writers = Array.from(groupBy(shown, writerOf).values()).sort((a, b) => b.length - a.length);
  show("writers", writers, writerCount, 10, (own) => [
    own[0].manager, own[0].user, link({ manager: own[0].manager, user: own[0].user }, number(own.length)), firstOf(distinct(own, "kind")),
  ]);
  const pauseMatches = matcher([...exact, "group"]);
  show("paused", paused.filter(pauseMatches), paused.length, 5, (p) => [[p.object, placeOf(p)], [p.user, small(p.manager)], p.since]);
  show("pauses", pauses.filter(pauseMatches), pauses.length, 10, (p) => [[p.object, placeOf(p)], p.event, [p.user, small(p.manager)], p.pausedBy, p.times, p.last]);
  const shownClusters = clusters.filter((c) => !state.get("cluster") || c.cluster === state.get("cluster"));
  show("clusters", shownClusters, clusters.length > 1 ? clusters.length : 0, 10, (c) => [link({ cluster: c.cluster }, c.cluster), c.state, c.first, c.last, c.scan]);
  byId("clear").hidden = state.toString() === "";
}

function readAddress() {
  state = new URLSearchParams(location.hash.slice(1));
  for (const key of exact) {
    const [select, value] = [byId(key), state.get(key) ?? ""];
    // A link may name something that this report does not have. That must show as a filter with no result.
    if (!Array.from(select.options).some((option) => option.value === value)) select.add(new Option(value, value));
    select.value = value;
  }
  byId("words").value = state.get("words") ?? "";
  showAll();
  if (state.toString() !== "") byId("findings").scrollIntoView();
}

const everything = [...findings, ...paused, ...pauses];
for (const key of exact) {
  const values = key === "outlook" ? outlooks : new Set([...(key === "component" ? distinct(findings, "module") : []), ...distinct(everything, key)]);
  for (const value of values) byId(key).add(new Option(value, value));
}
byId("filters").addEventListener("input", ({ target }) => {
  const address = linkTo({ [target.id]: target.value });
  history.replaceState(null, "", address);
  state = new URLSearchParams(address.slice(1));
  showAll();
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
history.scrollRestoration = "manual";
addEventListener("hashchange", readAddress);
readAddress();
