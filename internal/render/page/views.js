// What each part of the page shows under the filters.

const small = (text) => text && element("small", "", text);
const badge = (outlook) => element("span", "outlook " + outlook, labelOf(outlook));
const link = (changes, ...children) => Object.assign(element("a", "", ...children), { href: addressWith(changes) });
const firstOf = (names, n) => names.slice(0, n).join(", ") + (names.length > n ? ` and ${number(names.length - n)} more` : "");
const isFleet = clusters.length > 1;
const placeOf = (row) => small([isFleet || row.cluster !== "(unnamed)" ? row.cluster : "", row.component].filter(Boolean).join(": "));

// breakable lets a long name wrap after its punctuation, before it has to inside a word.
function breakable(text) {
  return element("span", "", ...text.split(/(?<=[.:@/[])/).flatMap((part) => [part, element("wbr")]));
}

// A group takes one line, so its texts may be cut. Their tooltips have all of them.
const titled = (title, ...children) => Object.assign(element("span", "", ...children), { title });

// tailOf cuts a path at its start, because its end says the most.
const tailOf = (path) => Object.assign(element("span", "tail", element("bdi", "", path)), { title: path });

function showOverview(shown) {
  const byOutlook = groupBy(shown, (f) => f.outlook);
  const byState = groupBy(shown, stateOf);
  for (const [outlook, card] of cards) {
    const count = byOutlook.get(outlook)?.length ?? 0;
    card.querySelector("b").textContent = number(count);
    card.classList.toggle("empty", count === 0);
    card.ariaCurrent = filters.get("outlook") === outlook;
    card.href = addressWith({ outlook });
  }
  for (const total of document.querySelectorAll("[data-state]")) {
    total.querySelector("b").textContent = number(byState.get(total.dataset.state)?.length ?? 0);
    total.href = addressWith({ outlook: total.dataset.state });
  }
}

function groupRow([id, members]) {
  const countOf = (some) => distinct(some, "clusterNumber").length;
  return { ...groupsById.get(id), members, openIn: countOf(members.filter((f) => stateOf(f) === "open")), clusters: countOf(members) };
}

function groupCells(group) {
  // The findings are sorted by outlook, so the gravest comes first.
  const shares = Array.from(groupBy(group.members, (f) => f.outlook));
  const outlook = element("span", "", badge(shares[0][0]), shares.length > 1 && ` +${shares.length - 1}`);
  outlook.title = shares.map(([name, some]) => `${number(some.length)} ${labelOf(name)}`).join(", ");
  const users = usersOf(group.members);
  const of = filters.get("cluster") ? group.clusters : Number(group.of);
  return [
    outlook,
    `${number(group.openIn || group.clusters)} of ${number(of)} ${group.openIn ? "open" : "closed"}`,
    titled(group.module ? `${group.object}, of ${group.module}` : group.object, group.name + " ", element("span", "faint", group.place)),
    link({ group: group.id }, element("code", "", tailOf(group.path))),
    titled(`${group.manager}, as ${firstOf(users, 10)}`, group.manager),
    titled(firstOf(users, 10), users.length > 1 ? `${number(users.length)} users` : users[0]?.replace("system:serviceaccount:", "")),
  ];
}

function showGroups(shown) {
  const rows = Array.from(groupBy(shown, (f) => f.group), groupRow);
  rows.sort((a, b) => b.openIn - a.openIn || b.clusters - a.clusters || a.rank - b.rank);
  showTable("groups", rows, isFleet ? groups.length : 0, 15, groupCells);
}

const userText = (f) => (f.users.includes(f.user) ? f.user : "perhaps " + f.users.join(" or "));

function showFindings(shown) {
  showTable("findings", shown, findings.length, 100, (f) => [
    badge(f.outlook),
    [breakable(f.object), placeOf(f), small(f.policy)],
    [element("code", "", breakable(f.path)), small(f.deed), small(f.values)],
    [breakable(userText(f)), small(f.manager), small(f.last), small(f.writes)],
    [f.evidence, element("span", "advice", cards.get(f.outlook).title)],
  ]);
}

const writerOf = (f) => f.manager + "\n" + f.user;
const writerCount = groupBy(findings, writerOf).size;

function showWriters(shown) {
  const writers = Array.from(groupBy(shown, writerOf).values()).sort((a, b) => b.length - a.length);
  showTable("writers", writers, writerCount, 10, (own) => {
    const { manager, user } = own[0];
    return [breakable(manager), breakable(user), link({ manager, user }, number(own.length)), firstOf(distinct(own, "kind"), 3)];
  });
}

// A pause has no outlook and no group, so those two filters pass it.
function showPauses() {
  const matches = matcher(["cluster", "component", "user", "manager"]);
  const object = (p) => [breakable(p.object), placeOf(p)];
  const writer = (p) => [breakable(p.user), small(p.manager)];
  const toPaused = document.querySelector("[data-jump=paused]");
  toPaused.hidden = paused.length === 0;
  toPaused.querySelector("b").textContent = number(paused.filter(matches).length);
  showTable("paused", paused.filter(matches), paused.length, 5, (p) => [object(p), writer(p), p.since]);
  showTable("pauses", pauses.filter(matches), pauses.length, 10, (p) => [object(p), p.event, writer(p), p.pausedBy, p.times, p.last]);
}

function showClusters() {
  const shown = clusters.filter((c) => !filters.get("cluster") || c.cluster === filters.get("cluster"));
  showTable("clusters", shown, isFleet ? clusters.length : 0, 10, (c) => [link({ cluster: c.cluster }, c.cluster), c.state, c.first, c.last, c.scan]);
}

function showAll() {
  const anyOutlook = findings.filter(matcher(choices.filter((key) => key !== "outlook")));
  const shown = anyOutlook.filter(matcher(["outlook"]));
  showFilters();
  showOverview(anyOutlook);
  showGroups(shown);
  showFindings(shown);
  showWriters(shown);
  showPauses();
  showClusters();
}
