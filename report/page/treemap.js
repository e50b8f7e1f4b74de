// The size treemap. A node is {name, size, type} and either an `asset` or `members`, whose children are found on demand.

function groupNode(name, members, split) {
  const parts = sizesByType(members).sort((a, b) => b[1] - a[1]);
  return { name, members, size: sizeOf(members), type: parts[0]?.[0] ?? "other", children: once(() => split(members).sort((a, b) => b.size - a.size)) };
}

// byFolder splits assets whose paths all start with the same `skip` characters. A folder that holds only one other joins it.
const byFolder = (skip) => (members) => {
  const folderOf = (asset, from) => pathOf(asset).slice(from, pathOf(asset).indexOf("/", from) + 1);
  const groups = groupBy(members, (asset) => [folderOf(asset, skip)]);
  const nodes = (groups.get("") ?? []).map((asset) => ({ name: pathOf(asset).slice(skip), asset, size: data.size[asset], type: types[asset] }));
  groups.delete("");
  for (let [name, inside] of groups) {
    for (let next; (next = folderOf(inside[0], skip + name.length)) && inside.every((asset) => pathOf(asset).startsWith(next, skip + name.length)); ) {
      name += next;
    }
    nodes.push(groupNode(name.slice(0, -1), inside, byFolder(skip + name.length)));
  }
  return nodes;
};

const byKeys = (keysOf) => (members) => [...groupBy(members, keysOf)].map(([name, inside]) => groupNode(name, inside, byFolder(0)));

const GROUPINGS = [
  ["Folder", byFolder(0)],
  ["Type", byKeys((asset) => [extensionOf(asset) ? `.${extensionOf(asset)}` : "no extension"])],
  ["Chunk", byKeys(chunksOf)],
];

// visibleChildren gathers the children that would be smaller than `least` square pixels into one node.
function visibleChildren(node, area, least) {
  const children = node.children().filter((child) => child.size > 0);
  const total = children.reduce((sum, child) => sum + child.size, 0);
  const most = Math.floor(area / least);
  const cut = children.findIndex((child) => (child.size / total) * area < least);
  if (cut < 0 || cut === children.length - 1) return children;
  // Thousands of equal files would otherwise be one tile that zooms to itself.
  const parts = cut === 0 ? Math.max(1, Math.min(12, most)) : 1;
  const rest = children.slice(cut);
  const length = Math.ceil(rest.length / parts);
  const gathered = [];
  for (let start = 0; start < rest.length; start += length) {
    const some = rest.slice(start, start + length);
    const name = parts > 1 ? `${numbers.format(start + 1)}–${numbers.format(start + some.length)} by size` : `${numbers.format(some.length)} smaller`;
    gathered.push({ ...groupNode(name, some.flatMap((child) => child.members ?? child.asset), () => some), rest: true });
  }
  return [...children.slice(0, cut), ...gathered];
}

// squarify lays nodes in rows along the shorter side, and ends a row when one more would make its tiles less square.
function squarify(nodes, { x, y, width, height }) {
  const scale = (width * height) / nodes.reduce((sum, node) => sum + node.size, 0);
  const placed = [];
  for (let start = 0, end; start < nodes.length; start = end) {
    const side = Math.min(width, height);
    let [area, smallest, largest, worst] = [0, Infinity, 0, Infinity];
    for (end = start; end < nodes.length; end++) {
      const next = nodes[end].size * scale;
      [smallest, largest] = [Math.min(smallest, next), Math.max(largest, next)];
      const squared = ((area + next) / side) ** 2;
      const ratio = Math.max(largest / squared, squared / smallest);
      if (ratio > worst) break;
      [area, worst] = [area + next, ratio];
    }
    const thickness = area / side;
    const upright = width >= height;
    let along = 0;
    for (const node of nodes.slice(start, end)) {
      const length = (node.size * scale) / thickness;
      placed.push([node, upright ? { x, y: y + along, width: thickness, height: length } : { x: x + along, y, width: length, height: thickness }]);
      along += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return placed;
}

class Treemap {
  constructor(container, crumbs, onZoom) {
    Object.assign(this, { container, crumbs, onZoom, trail: [], tiles: [] });
    container.onkeydown = (event) => this.onKey(event);
    new ResizeObserver(() => this.draw()).observe(container);
  }

  group(split) {
    this.zoom([groupNode("Everything", shipped, split)]);
  }

  zoom(trail) {
    const left = this.trail[trail.length];
    const hadFocus = this.container.contains(document.activeElement) || this.crumbs.contains(document.activeElement);
    this.trail = trail;
    this.crumbs.replaceChildren(...trail.map((node, depth) => el("button.link", { onclick: () => this.zoom(trail.slice(0, depth + 1)) }, node.name)));
    this.draw();
    if (hadFocus) this.focus(this.tiles.find(({ node }) => node.name === left?.name) ?? this.tiles[0]);
    this.onZoom(trail.length > 1 ? trail.at(-1).members : null);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.container;
    if (width === 0 || this.trail.length === 0) return;
    const focused = this.tiles.findIndex(({ element }) => element === document.activeElement);
    this.tiles = squarify(visibleChildren(this.trail.at(-1), width * height, 500), { x: 0, y: 0, width, height }).map(([node, box], index) => {
      const element = this.tile(node, box, "button");
      Object.assign(element, { tabIndex: index === 0 ? 0 : -1, ariaLabel: element.title, onclick: (event) => this.open(node, event) });
      return { node, box, element };
    });
    this.container.replaceChildren(...this.tiles.map(({ element }) => element));
    if (this.tiles.length === 0) this.container.append(el("p.empty", "Nothing here has a size."));
    this.focus(this.tiles[focused]);
    this.mark(this.current);
  }

  tile(node, box, tag) {
    const [HEADER, PAD] = [22, 3];
    const gap = tag === "button" ? 2 : 0.75;
    const [width, height] = [Math.max(1, box.width - 2 * gap), Math.max(1, box.height - 2 * gap)];
    const opened = node.members && !node.rest && width > 64 && height > 54;
    const element = el(`${tag}.tile.${node.type}.${opened ? "group" : "leaf"}${node.rest ? ".rest" : ""}`, {
      title: node.members ? `${node.name}: ${bytes(node.size)} in ${count(node.members.length, "file")}` : `${pathOf(node.asset)}: ${bytes(node.size)}`,
      style: { left: `${box.x + gap}px`, top: `${box.y + gap}px`, width: `${width}px`, height: `${height}px` },
    });
    if (!node.members) element.dataset.asset = node.asset;
    if (width > 260 && height > 140 && !opened) element.classList.add("large");
    if (width > 54 && height > 21) {
      element.append(el("span.label", el("b", node.name), (opened ? width > 130 : height > 38) && el("span", bytes(node.size))));
    }
    if (opened) {
      const inner = { x: PAD, y: HEADER, width: width - 2 * PAD, height: height - HEADER - PAD };
      for (const [child, at] of squarify(visibleChildren(node, inner.width * inner.height, 140), inner)) {
        if (at.width >= 2 && at.height >= 2) element.append(this.tile(child, at, "span"));
      }
    }
    return element;
  }

  // A click on a file inside a folder's tile zooms in and chooses the file.
  open(node, event) {
    const asset = event.target.closest("[data-asset]")?.dataset.asset;
    if (node.members) this.zoom([...this.trail, node]);
    if (asset !== undefined) choose(Number(asset));
  }

  mark(asset) {
    this.current = asset;
    for (const tile of this.container.querySelectorAll(".current")) tile.classList.remove("current");
    for (const tile of this.container.querySelectorAll(`[data-asset="${asset}"]`)) tile.classList.add("current");
  }

  focus(tile) {
    if (!tile) return;
    for (const { element } of this.tiles) element.tabIndex = element === tile.element ? 0 : -1;
    tile.element.focus();
  }

  onKey(event) {
    const at = this.tiles.findIndex(({ element }) => element === document.activeElement);
    const move = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (move) this.focus(this.tiles[at + move]);
    else if ((event.key === "Backspace" || event.key === "Escape") && this.trail.length > 1) this.zoom(this.trail.slice(0, -1));
    else return;
    event.preventDefault();
  }
}
