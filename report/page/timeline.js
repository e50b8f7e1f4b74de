// The Timeline view: the steps of the last cook, a lane for each that ran at once.

function timelineView(panel) {
  if (data.steps.length === 0) {
    panel.append(el("p.empty", "The last cook ran no steps."));
    return;
  }
  const steps = data.steps.map(([asset, name, start, length, lane]) => ({ asset: data.texts[asset], name: data.texts[name], start, length, lane }));
  const end = steps.reduce((latest, step) => Math.max(latest, step.start + step.length), 1);
  const lanes = steps.reduce((most, step) => Math.max(most, step.lane + 1), 1);
  const work = steps.reduce((sum, step) => sum + step.length, 0);
  const critical = data.critical.map((index) => steps[index]);
  const [AXIS, laneHeight] = [22, Math.max(4, Math.min(34, Math.floor(220 / lanes)))];
  const height = AXIS + lanes * laneHeight;
  const canvas = el("canvas", { role: "img", ariaLabel: "The steps over time; the table below lists them", style: { height: `${height}px` } });
  const filters = el("div.choice", { role: "group", ariaLabel: "Show" });
  let current;

  // A canvas cannot read the style sheet's colours itself.
  const colour = (name) => {
    canvas.style.color = `var(${name})`;
    return getComputedStyle(canvas).color;
  };

  function draw() {
    const width = canvas.clientWidth;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const power = 10 ** Math.floor(Math.log10(end / 5));
    const tick = [1, 2, 5, 10].map((factor) => factor * power).find((size) => end / size <= 10);
    for (let time = 0; time < end; time += tick) {
      pen.fillStyle = colour("--line");
      pen.fillRect((time / end) * width, 0, 1, height);
      pen.fillStyle = colour("--quiet");
      pen.fillText(time ? duration(time) : "0", (time / end) * width + 5, 11);
    }
    const bars = (list, fill, least) => {
      pen.fillStyle = fill;
      for (const step of list) {
        pen.fillRect((step.start / end) * width, AXIS + step.lane * laneHeight, Math.max(least, (step.length / end) * width - 1), laneHeight * 0.85);
      }
    };
    bars(steps, "#7aa7f2", 0.5);
    bars(critical, "#e8703a", 2);
    if (current) bars([current], colour("--text"), 2);
  }

  function stepAt(event) {
    const [time, slack] = [(event.offsetX / canvas.clientWidth) * end, (2 * end) / canvas.clientWidth];
    const lane = Math.floor((event.offsetY - AXIS) / laneHeight);
    return steps.findLastIndex((step) => step.lane === lane && step.start <= time && time <= step.start + step.length + slack);
  }

  function pick(index) {
    current = steps[index];
    draw();
    if (assetByName().has(current?.asset)) choose(assetByName().get(current.asset));
  }

  panel.append(
    el("div.cards",
      card("Last cook", duration(end), el("p.quiet", count(steps.length, "step"))),
      card("Work", duration(work), el("p.quiet", `${(work / end).toFixed(1)} steps at once, on average`)),
      card("Critical path", duration(critical.reduce((sum, step) => sum + step.length, 0)), el("p.quiet", "the slowest chain, in orange"))),
    el("div.card", canvas), el("div.bar", filters));
  const timeColumn = (title, field) => ({ title, width: "96px", number: true, key: (i) => steps[i][field], cell: (i) => duration(steps[i][field]) });
  const table = new Table(panel.appendChild(el("div", { ariaLabel: "Steps" })), {
    onChoose: pick,
    columns: [
      { title: "Asset", width: "minmax(0, 3fr)", key: (i) => steps[i].asset, cell: (i) => steps[i].asset },
      textColumn("Step", "minmax(0, 1.5fr)", (i) => steps[i].name), timeColumn("Start", "start"), timeColumn("Time", "length"),
    ],
  });
  const slowest = [...steps.keys()].sort((a, b) => steps[b].length - steps[a].length);
  choice(filters, [["Critical path", data.critical], ["All steps, slowest first", slowest]], (list) => table.show(list));
  canvas.onmousemove = (event) => {
    const step = steps[stepAt(event)];
    canvas.title = step ? `${step.asset}: ${step.name}, ${duration(step.length)}` : "";
  };
  canvas.onclick = (event) => {
    const index = stepAt(event);
    table.reveal(index);
    pick(index);
  };
  new ResizeObserver(draw).observe(canvas);
}
