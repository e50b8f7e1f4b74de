// Small pieces of the page. Everything is built by `el`, whose strings become text nodes, never markup.

const byId = (id) => document.getElementById(id);

// el("p.quiet", {title: "…"}, "text", child). The properties may be left out, and empty children are skipped.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    const { style, ...properties } = children.shift();
    Object.assign(element, properties);
    Object.assign(element.style, style);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const dot = (type) => el(`span.dot.${type}`);
const statusTag = (asset) => el(`span.tag.${STATUSES[data.status[asset]]}`, STATUSES[data.status[asset]]);

// nameParts returns an asset's folder and the rest. Where room is short, the folder gives way first.
function nameParts(asset) {
  const name = data.name[asset];
  const cut = name.startsWith("//") ? 0 : name.lastIndexOf("/") + 1;
  return [el("span.folder", name.slice(0, cut)), el("span", name.slice(cut))];
}

const assetName = (asset) => el("span.name", { title: data.name[asset] }, dot(types[asset]), nameParts(asset));
const assetLink = (asset) => el("button.name.link", { title: data.name[asset], onclick: () => follow(asset) }, nameParts(asset));

function sizeChange(change) {
  if (change === 0) return el("span.quiet", "same size");
  return el(change > 0 ? "span.grew" : "span.shrank", (change > 0 ? "+" : "−") + bytes(Math.abs(change)));
}

// meter draws [type, size] pairs as parts of a whole.
function meter(parts, whole) {
  return el("div.meter", parts.map(([type, size]) =>
    el(`span.${type}`, { title: `${TYPES[type][0]}: ${bytes(size)}`, style: { width: `${(100 * size) / (whole || 1)}%` } })));
}

// choice fills a container with buttons of which one is pressed, and presses the first.
function choice(container, options, onChange) {
  const press = (button, value) => {
    for (const other of container.children) other.ariaPressed = String(other === button);
    onChange(value);
  };
  container.append(...options.map(([label, value]) => el("button", { onclick: (event) => press(event.currentTarget, value) }, label)));
  press(container.firstChild, options[0][1]);
}
