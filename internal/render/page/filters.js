// The filters. They pick what the command's flags pick, and live in the address, so that a view can be passed on as a link.

const choices = ["cluster", "component", "user", "manager", "outlook", "group"];
const modulesOf = groupBy(modules, (row) => row.component);
let filters = new URLSearchParams();

function addressWith(changes) {
  const next = new URLSearchParams(filters);
  for (const [key, value] of Object.entries(changes)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  return "#" + next;
}

function fits(row, key, value) {
  if (row[key] === value) return true;
  if (key === "user") return row.users?.includes(value);
  if (key === "outlook") return stateOf(row) === value;
  return key === "component" && (modulesOf.get(row.component) ?? []).some(({ module }) => module === value);
}

function matcher(keys) {
  const wanted = keys.filter((key) => filters.get(key)).map((key) => [key, filters.get(key)]);
  const words = (filters.get("words") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const hasWord = (row, word) => `${row.object} ${row.path ?? ""}`.toLowerCase().includes(word);
  return (row) => wanted.every(([key, value]) => fits(row, key, value)) && words.every((word) => hasWord(row, word));
}

function groupName(id) {
  const group = groupsById.get(id);
  return group ? `${group.object} ${group.path} (${group.manager})` : "a group that this report does not have";
}

function addOptions() {
  const everything = [...findings, ...paused, ...pauses];
  const options = {
    cluster: distinct(clusters, "cluster"),
    component: new Set([...distinct(modules, "module"), ...distinct(everything, "component")]),
    user: new Set([...usersOf(everything), ...distinct(everything, "user")]),
    manager: distinct(everything, "manager"),
    outlook: ["open", "closed", ...outlooks],
  };
  for (const [key, values] of Object.entries(options)) {
    for (const value of values) byId(key).add(new Option(key === "outlook" ? labelOf(value) : value, value));
  }
}

function showFilters() {
  // There can be too many groups to list, so that control has only the one that a link has picked.
  byId("group").length = 1;
  byId("group").parentNode.hidden = !filters.get("group");
  for (const key of choices) {
    const select = byId(key);
    const value = filters.get(key) ?? "";
    // A link may name something that this report does not have. That must show as a filter with no result.
    if (!Array.from(select.options).some((option) => option.value === value)) {
      select.add(new Option(key === "group" ? groupName(value) : value, value));
    }
    select.value = value;
    select.title = select.selectedOptions[0].text;
  }
  byId("words").value = filters.get("words") ?? "";
  byId("clear").style.visibility = filters.size === 0 ? "hidden" : "";
}
