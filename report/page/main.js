// The header, the tabs, and the choice of an asset, which the address remembers so that it can be shared.

const VIEWS = { contents: contentsView, levels: levelsView, chunks: chunksView, timeline: timelineView };
const tabs = [...byId("tabs").children];
const opened = new Map(); // by view, the function that marks an asset in it, if it has one

function openTab(tab) {
  for (const other of tabs) {
    Object.assign(other, { ariaSelected: String(other === tab), tabIndex: other === tab ? 0 : -1 });
    byId(other.getAttribute("aria-controls")).hidden = other !== tab;
  }
  const name = tab.getAttribute("aria-controls");
  if (!opened.has(name)) opened.set(name, VIEWS[name](byId(name)));
}

function show(asset) {
  if (asset === undefined) showOverview();
  else showAsset(asset);
  for (const mark of opened.values()) mark?.(asset);
}

const addressOf = (asset) => `#${encodeURIComponent(data.name[asset])}`;

function choose(asset) {
  show(asset);
  location.replace(addressOf(asset));
}

// follow is choose for a link: the browser's Back button returns.
function follow(asset) {
  show(asset);
  location.hash = addressOf(asset);
  byId("detail").focus();
}

const addressed = () => (location.hash ? assetByName().get(new URLSearchParams(`name=${location.hash.slice(1)}`).get("name")) : undefined);

function showHeader() {
  const total = sizeOf(shipped);
  const figure = (title, value, note) => el("div", el("dt", title), el("dd", value, note && el("small", ` ${note}`)));
  const having = (status) => numbers.format(data.status.filter((other) => other === status).length);
  document.title = `${data.project} · ${data.profile}-${data.level} · Galley report`;
  byId("project").textContent = data.project;
  byId("failure").hidden = !data.error;
  byId("failure").lastChild.textContent = data.error;
  byId("config").append(el("span.tag.strong", data.level), el("span.tag", `profile ${data.profile}`));
  byId("figures").append(
    figure("Size", el(data.budget && total > data.budget ? "span.grew" : "span", bytes(total)), data.budget > 0 && `of ${bytes(data.budget)}`),
    figure("Files", numbers.format(shipped.length)), figure("Excluded", having(EXCLUDED)), figure("Unused", having(UNUSED)));
}

for (const tab of tabs) tab.onclick = () => openTab(tab);
byId("tabs").onkeydown = (event) => {
  const move = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!move) return;
  const tab = tabs.at((tabs.indexOf(document.activeElement) + move) % tabs.length);
  openTab(tab);
  tab.focus();
};
byId("detail").onkeydown = (event) => {
  if (event.key === "Escape") document.querySelector("section:not([hidden]) .rows")?.focus();
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  openTab(tabs[0]);
  byId("search").focus();
  byId("search").select();
};
window.onhashchange = () => {
  if (data.name[addressed()] !== byId("detail").querySelector("h2").textContent) show(addressed());
};

showHeader();
openTab(tabs[0]);
show(addressed());
