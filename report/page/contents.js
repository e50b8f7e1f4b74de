// The Contents view: the treemap, and below it the assets that the zoom and the search leave.

function contentsView() {
  const haystack = once(() => assets.map((asset) => `${data.name[asset]}\n${data.path[asset] ?? ""}`.toLowerCase()));
  const lowerTexts = once(() => data.texts.map((text) => text.toLowerCase()));
  const largest = shipped.reduce((most, asset) => Math.max(most, data.size[asset]), 0);
  let zoomed = null;
  let status;

  const table = new Table(byId("assets"), {
    sortBy: 1,
    onChoose: choose,
    empty: "No asset matches.",
    columns: [
      assetColumn,
      { ...sizeColumn("Size", shippedSize), width: "84px", cell: (asset) => (data.status[asset] === SHIPS ? bytes(data.size[asset]) : statusTag(asset)) },
      { title: "", width: "minmax(0, 0.45fr)", cell: (asset) => meter([[types[asset], data.size[asset]]], largest) },
      textColumn("Chunks", "minmax(0, 0.6fr)", (asset) => chunksOf(asset).join(", ")),
      textColumn("Rule", "minmax(0, 1.4fr)", ruleOf),
    ],
  });

  function filter() {
    if (status === undefined) return;
    const words = byId("search").value.normalize().toLowerCase().split(/\s+/).filter(Boolean);
    const has = (asset, word) => haystack()[asset].includes(word) || lowerTexts()[data.rule[asset]].includes(word);
    // The treemap holds only what ships, so its zoom does not narrow what is left out.
    const found = (zoomed && (status === null || status === SHIPS) ? zoomed : assets).filter((asset) =>
      (status === null || data.status[asset] === status) && words.every((word) => has(asset, word)));
    byId("matches").textContent = `${count(found.length, "asset")}, ${bytes(sizeOf(found))}`;
    table.show(found);
  }

  const treemap = new Treemap(byId("treemap"), byId("crumbs"), (members) => {
    zoomed = members;
    filter();
  });
  choice(byId("grouping"), GROUPINGS, (split) => treemap.group(split));
  const present = ["Ships", "Embedded", "Excluded", "Unused"].map((label, value) => [label, value]).filter(([, value]) => data.status.includes(value));
  choice(byId("showing"), [["All", null], ...present], (value) => {
    status = value;
    filter();
  });
  byId("legend").append(...sizesByType(shipped).map(([type]) => el("li", dot(type), TYPES[type][0])));
  byId("search").oninput = filter;
  byId("search").onkeydown = (event) => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    table.choose(0);
  };
  return (asset) => {
    table.reveal(asset);
    treemap.mark(asset);
  };
}
