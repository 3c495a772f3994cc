// Moving between views. Each view is an entry in the browser's history, which keeps its pages, its scroll position and its focus.

const sections = Array.from(document.querySelectorAll("section[id]"));
let shownAddress = null;
let isTyping = false;

// focusPlace describes the focused link, which the next rendering replaces.
function focusPlace() {
  const focused = document.activeElement;
  const part = focused?.closest("section[id], #overview");
  return focused?.matches("a") && part ? { id: part.id, index: Array.from(part.querySelectorAll("a")).indexOf(focused) } : null;
}

function savePlace() {
  history.replaceState({ pages, scroll: scrollY, focus: focusPlace() }, "");
}

function showAddress(savedPages = {}) {
  shownAddress = location.hash;
  filters = new URLSearchParams(location.hash.slice(1));
  pages = { ...savedPages };
  showAll();
}

function goToResults() {
  if (filters.size === 0) {
    scrollTo(0, 0);
    byId("cluster").focus({ preventScroll: true });
    return;
  }
  byId("findings").scrollIntoView();
  byId("findings").querySelector("h2").focus({ preventScroll: true });
}

function returnTo(place) {
  if (place.focus) byId(place.focus.id).querySelectorAll("a")[place.focus.index]?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}

// arrive handles a link, and Back and Forward. Only those two come with a saved place.
function arrive() {
  if (location.hash === shownAddress) return;
  const place = history.state;
  isTyping = false;
  showAddress(place?.pages);
  if (place) {
    returnTo(place);
    return;
  }
  goToResults();
  savePlace();
}

// jumpTo makes an entry in the history with the same address, because the address belongs to the filters.
function jumpTo(id) {
  savePlace();
  history.pushState(null, "");
  byId(id).scrollIntoView();
  byId(id).querySelector("h2").focus({ preventScroll: true });
  savePlace();
}

// keepingInView keeps the section that is being read on the screen, while those around it change their size.
// Below the findings it goes back to them, since they are what a filter is for.
function keepingInView(change) {
  const bar = byId("filters").getBoundingClientRect();
  const isStuck = scrollY > 0 && bar.top <= 0 && bar.bottom > 0;
  const middle = (bar.bottom + innerHeight) / 2;
  const anchors = sections.slice(0, sections.indexOf(byId("findings")) + 1);
  const section = isStuck && anchors.findLast((s) => !s.hidden && s.getBoundingClientRect().top < middle);
  const top = section && Math.max(section.getBoundingClientRect().top, bar.bottom);
  change();
  if (section) scrollBy(0, section.getBoundingClientRect().top - top);
}

// uncover moves what has the focus out from behind the filter bar.
function uncover({ target }) {
  const covered = byId("filters").getBoundingClientRect().bottom - target.getBoundingClientRect().top;
  if (covered > 0 && !byId("filters").contains(target)) scrollBy(0, -covered - 8);
}

function changeFilter({ target }) {
  const address = addressWith({ [target.id]: target.value });
  // A word that is being typed is one step back, and not one for each letter.
  if (isTyping && target.id === "words") {
    history.replaceState(null, "", address);
  } else {
    savePlace();
    history.pushState(null, "", address);
  }
  isTyping = target.id === "words";
  keepingInView(showAddress);
  if (target.parentNode.hidden) byId("outlook").focus({ preventScroll: true });
  savePlace();
}

function connectPager(section) {
  const input = section.querySelector("nav input");
  const turnBy = (step) => () => {
    turners.get(section.id)(Number(input.value) + step);
    if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
    savePlace();
  };
  section.querySelector(".previous").onclick = turnBy(-1);
  section.querySelector(".next").onclick = turnBy(1);
  input.onchange = turnBy(0);
}

addOptions();
sections.forEach(connectPager);
byId("filters").addEventListener("input", changeFilter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll(".copy")) {
  button.onclick = () => {
    getSelection().selectAllChildren(button.nextElementSibling);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  };
}
document.addEventListener("click", (event) => {
  const followed = event.target.closest("a");
  if (followed?.dataset.jump) {
    event.preventDefault();
    jumpTo(followed.dataset.jump);
  } else if (followed?.hash === location.hash) goToResults();
  else if (followed) savePlace();
});
addEventListener("scrollend", () => location.hash === shownAddress && savePlace());
addEventListener("hashchange", arrive);
addEventListener("popstate", ({ state }) => state && location.hash === shownAddress && returnTo(state));
addEventListener("focusin", uncover);
history.scrollRestoration = "manual";
if (history.state || location.hash) arrive();
else showAddress();
