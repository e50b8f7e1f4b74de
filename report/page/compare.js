// The Levels and Chunks views.

const card = (title, figure, ...children) => el("div.card", el("h3", title), el("strong", figure), ...children);

function assetTable(panel, label, options, items) {
  const table = new Table(panel.appendChild(el("div", { ariaLabel: label })), { onChoose: choose, ...options });
  table.show(items);
  return table;
}

function levelsView(panel) {
  if (!data.otherLevel || data.otherError) {
    panel.append(el("p.empty", data.otherError ? `${data.otherLevel} does not cook, so it cannot be compared.\n\n${data.otherError}` : "This project has one level."));
    return;
  }
  const others = assets.filter((asset) => data.otherSize[asset] >= 0);
  const [here, there] = [sizeOf(shipped), sizeOf(others, data.otherSize)];
  const side = (level, list, sizes, total) => card(level, bytes(total), meter(sizesByType(list, sizes), Math.max(here, there)), el("p.quiet", count(list.length, "file")));
  const change = (asset) => Math.max(0, data.otherSize[asset]) - data.size[asset];
  const lists = [
    ["All differences", data.differs],
    [`Only in ${data.level}`, data.differs.filter((asset) => data.otherSize[asset] < 0)],
    [`Only in ${data.otherLevel}`, data.differs.filter((asset) => data.status[asset] !== SHIPS)],
    ["Changed", data.differs.filter((asset) => data.otherSize[asset] >= 0 && data.status[asset] === SHIPS)],
  ];
  const filters = el("div.choice", { role: "group", ariaLabel: "Show" });
  panel.append(
    el("div.cards", side(data.level, shipped, data.size, here), side(data.otherLevel, others, data.otherSize, there),
      card(`Going to ${data.otherLevel}`, sizeChange(there - here), el("p.quiet", `${count(data.differs.length, "difference")}`))),
    el("div.bar", filters));
  const table = assetTable(panel, "Differences", {
    sortBy: 3,
    empty: "No file differs in this way.",
    columns: [
      assetColumn,
      sizeColumn(data.level, shippedSize),
      sizeColumn(data.otherLevel, (asset) => data.otherSize[asset]),
      { title: "Change", width: "104px", number: true, key: (asset) => Math.abs(change(asset)), cell: (asset) => sizeChange(change(asset)) },
      textColumn("Rule", "minmax(0, 1.5fr)", ruleOf),
    ],
  }, []);
  choice(filters, lists.map(([label, list]) => [`${label} · ${numbers.format(list.length)}`, list]), (list) => table.show(list));
  return (asset) => table.reveal(asset);
}

function chunksView(panel) {
  const members = groupBy(shipped, chunksOf);
  const declared = new Map(data.chunks.map((chunk) => [chunk.name, chunk]));
  const names = [...new Set(["main", ...declared.keys(), ...members.keys()])];
  const largest = Math.max(...[...members.values()].map((list) => sizeOf(list)));
  const waste = duplicated().reduce((sum, asset) => sum + wasteOf(asset), 0);
  panel.append(
    el("div.cards", names.map((name) => {
      const list = members.get(name) ?? [];
      const { budget, parents } = declared.get(name) ?? {};
      const size = sizeOf(list);
      return card(name, bytes(size), meter(sizesByType(list), budget ? Math.max(budget, size) : largest),
        el("p.quiet", count(list.length, "file"), parents?.length > 0 && `, after ${parents.join(" and ")}`),
        budget > 0 && el(size > budget ? "p.grew" : "p.quiet", `${Math.round((100 * size) / budget)}% of its ${bytes(budget)} budget`));
    })),
    el("div.bar", el("h2", "In more than one chunk"), el("p.quiet", `${count(duplicated().length, "file")}; the extra copies take ${bytes(waste)}`)));
  const table = assetTable(panel, "Duplicated files", {
    sortBy: 2,
    empty: "No file is in more than one chunk.",
    columns: [assetColumn, sizeColumn("Size", shippedSize), sizeColumn("Extra", wasteOf), textColumn("Chunks", "minmax(0, 2fr)", (asset) => chunksOf(asset).join(", "))],
  }, duplicated());
  return (asset) => table.reveal(asset);
}
