// The side panel: the chosen asset, or an overview until there is one.

const section = (title, ...children) => el("section", el("h3", title), ...children);
const entry = (left, right) => el("li.entry", left, right && el("span", right));

// longList shows items a few at a time.
function longList(items, draw, shown = 8) {
  const list = el("ul", items.slice(0, shown).map(draw));
  const more = () => {
    const longer = longList(items, draw, shown + 200);
    list.replaceWith(longer);
    longer.children[shown].querySelector("button")?.focus();
  };
  if (items.length > shown) list.append(el("li", el("button.link", { onclick: more }, `${numbers.format(items.length - shown)} more…`)));
  return list;
}

function references(title, refs) {
  if (!refs?.length) return null;
  return section(`${title} · ${numbers.format(refs.length)}`, longList(refs, ([asset, kind]) => {
    const note = data.status[asset] === EXCLUDED ? "excluded" : kind > 0 ? KINDS[kind] : bytes(data.size[asset]);
    return entry(assetLink(asset), note);
  }));
}

function whyChain(asset) {
  const hops = [];
  const seen = new Set();
  let root = asset;
  for (let at = asset; at !== undefined && !seen.has(at); at = data.from[at]?.[0]) {
    seen.add((root = at));
    const [, kind, via] = data.from[at] ?? [];
    const how = [data.texts[via], kind > 0 && KINDS[kind]].filter(Boolean).join(", ");
    hops.push(el("li", at === asset ? el("b.name", nameParts(at)) : assetLink(at), how && el("small", how)));
  }
  if (data.status[root] === SHIPS && ruleOf(root)) hops.push(el("li", el("code", ruleOf(root))));
  return hops.length > 1 && el("ol.chain", hops.reverse());
}

function why(asset) {
  switch (data.status[asset]) {
    case SHIPS:
      return section("Why it ships", whyChain(asset));
    case EMBEDDED:
      return section("Why it is embedded", el("p.quiet", "Its content is inside another file. Its own does not ship."), whyChain(asset));
    case EXCLUDED:
      return section("Why it is left out", el("p", "Excluded by ", el("code", ruleOf(asset))), whyChain(asset));
    default:
      return section("Why it is left out", el("p", "No rule includes it, and nothing that ships references it."));
  }
}

function showAsset(asset) {
  const ships = data.status[asset] === SHIPS;
  const picture = data.thumbnails[asset];
  const other = data.otherSize[asset];
  const compared = data.otherLevel && !data.otherError;
  byId("detail").replaceChildren(...[
    el("section",
      el("h2", nameParts(asset)),
      asset in data.path && el("p.quiet", "cooks to ", el("code", data.path[asset])),
      el("p.tags", statusTag(asset), ships && el("span.tag", bytes(data.size[asset])),
        picture?.width && el("span.tag", `${picture.width} × ${picture.height}`),
        chunksOf(asset).map((chunk) => el("span.tag", `chunk ${chunk}`)))),
    picture && el("figure", el(picture.width < 72 ? "img.tiny" : "img", { src: picture.uri, alt: `Thumbnail of ${data.name[asset]}` })),
    why(asset),
    references("References", data.refs[asset]),
    references("Referenced by", users().get(asset)),
    data.passes[asset] && section("Passes", data.passes[asset].map((pass) =>
      el("div", el("code", pass.text), el("ul.quiet.notes", (pass.notes ?? []).map((note) => el("li", note)))))),
    compared && section(`In ${data.otherLevel}`, el("p", other < 0 ? "It does not ship." : `It ships, at ${bytes(other)}.`)),
  ].filter(Boolean));
  byId("detail").scrollTop = 0;
}

function showOverview() {
  const total = sizeOf(shipped);
  const rules = [...groupBy(shipped, (asset) => [ruleOf(asset) || "no rule"])].map(([rule, list]) => [rule, list, sizeOf(list)]).sort((a, b) => b[2] - a[2]);
  const parts = sizesByType(shipped);
  byId("detail").replaceChildren(
    el("section", el("h2", "Overview"), el("p.quiet", "Choose an asset to see why it ships and what it needs.")),
    section("By type", meter(parts, total), el("ul", parts.map(([type, size]) => entry(el("span", dot(type), TYPES[type][0]), bytes(size))))),
    section("By rule", longList(rules, ([rule, list, size]) => el("li.share", el("div.entry", el("code", rule), el("span", bytes(size))), meter(sizesByType(list), total)))),
    section("Keys", el("ul.quiet", [["/", "search"], ["↑ ↓", "move"], ["Enter", "zoom in"], ["Backspace", "zoom out"]]
      .map(([key, does]) => entry(el("kbd", key), does)))));
}
