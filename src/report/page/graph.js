// The graph of passes, at the places that layout.cpp chose.

const nodeHeight = 24;
const rowPitch = 46;
const graphMargin = 20;

/** @param {number} row */
function rowTop(row) {
  return graphMargin + row * rowPitch;
}

/**
 * @param {Edge} edge
 * @param {string} classes
 */
function edgePath(edge, classes) {
  const from = data.passes[edge.from];
  const to = data.passes[edge.to];
  /** Edges meet a node on the side that they come from, so that they stay apart. */
  const port = (/** @type {Pass} */ pass, /** @type {number} */ towards) =>
      pass.x + Math.max(-0.35 * pass.width, Math.min(0.35 * pass.width, (towards - pass.x) / 3));
  let x = port(from, edge.way[0] ?? to.x);
  let y = rowTop(from.row) + nodeHeight;
  let d = `M${x} ${y}`;
  const curveTo = (/** @type {number} */ nextX, /** @type {number} */ nextY) => {
    const middle = (y + nextY) / 2;
    d += `C${x} ${middle} ${nextX} ${middle} ${nextX} ${nextY}`;
    [x, y] = [nextX, nextY];
  };
  edge.way.forEach((lane, i) => {
    curveTo(lane, rowTop(from.row + 1 + i));
    y += nodeHeight;
    d += `V${y}`;
  });
  const direct = edge.way.length === 0 && to.row - from.row > 1;
  if (direct && Math.abs(to.x - from.x) < 80) {
    // A straight line would hide behind the nodes in between.
    const bow = Math.max(from.x, to.x) + 90 + 3 * Math.min(to.row - from.row, 30);
    d += `C${bow} ${y + 30} ${bow} ${rowTop(to.row) - 40} ${port(to, bow)} ${rowTop(to.row)}`;
  } else {
    curveTo(port(to, edge.way.length > 0 ? x : from.x), rowTop(to.row) - 5);
    d += "v5";
  }
  return svg("path", {"class": `edge ${classes}${edge.orderOnly ? " order" : ""}`, d, "marker-end": "url(#arrow)"});
}

/**
 * @param {number} id
 * @param {number} slowest The longest time of any pass.
 */
function graphNode(id, slowest) {
  const pass = data.passes[id];
  const x = pass.x - pass.width / 2;
  const y = rowTop(pass.row);
  const label = caption(pass.x, y + nodeHeight / 2, pass.label, "middle");
  if (/[^ -~…]/.test(pass.label)) filled(label, {textLength: pass.width - 16, lengthAdjust: "spacingAndGlyphs"}, []);
  const parts = [label, passTooltip(id)];
  if (pass.time && slowest > 0) {
    const length = (pass.width - 8) * pass.time.micros / slowest;
    parts.push(svg("path", {class: "heat", d: `M${x + 4} ${y + nodeHeight - 2.5}h${length}`}));
  }
  const rx = pass.queue === "graphics" || pass.position < 0 ? 4 : nodeHeight / 2;
  return box(id, pass.position < 0 ? "culled" : pass.kind, {x, y, width: pass.width, height: nodeHeight, rx}, parts);
}

/**
 * The edges that a selection stands for: all of a pass's, or those between the users of a resource or a barrier.
 * @param {number} id
 */
function edgesOf(id) {
  const barrier = barrierOf(id);
  if (id < resourceId(0)) return data.edges.filter((edge) => edge.from === id || edge.to === id);
  const uses = data.uses.filter((use) => resourceId(use.resource) === id);
  const passes = new Set(barrier ? partiesOf(barrier) : uses.map((use) => use.pass));
  return data.edges.filter((edge) => passes.has(edge.from) && passes.has(edge.to));
}

/** @returns {View} */
function graphView() {
  if (data.passes.length === 0) return emptyView("The frame has no passes.");
  const width = data.graphWidth + 2 * graphMargin;
  const height = rowTop(data.graphRows) + graphMargin;
  const fit = (byId("view").offsetWidth - 20) / width;
  const zoom = state.zoom.graph = state.zoom.graph ?? (fit > 0.75 ? Math.min(fit, 1) : 1);
  const slowest = greatest(data.passes.map((pass) => pass.time?.micros ?? 0));
  const chain = data.order.filter((id) => data.passes[id].critical);
  const nextOnChain = new Map(chain.map((id, i) => [id, chain[i + 1]]));
  const isCritical = (/** @type {Edge} */ edge) => nextOnChain.get(edge.from) === edge.to;
  const isLong = (/** @type {Edge} */ edge) =>
      data.passes[edge.to].row - data.passes[edge.from].row > edge.way.length + 1;

  const plain = data.edges.filter((edge) => !edge.implied && !isCritical(edge));
  const chosen = svg("g");
  const viewBox = `${-graphMargin} 0 ${width} ${height}`;
  const picture = svg("svg", {width: width * zoom, height: height * zoom, viewBox}, [
    arrowhead(),
    svg("g", {}, plain.map((edge) => edgePath(edge, isLong(edge) ? "long" : ""))),
    svg("g", {}, data.edges.filter(isCritical).map((edge) => edgePath(edge, "critical"))),
    chosen,
    svg("g", {}, data.passes.map((_, id) => graphNode(id, slowest))),
  ]);
  picture.style.overflow = "visible";
  const line = "M0 8h18";
  const async = data.batches.some((batch) => batch.queue !== "graphics");
  return {
    content: [picture],
    legend: [
      ...kindKeys(), key("culled", "culled"), key("edge", "data", line), key("edge order", "order only", line),
      key("edge critical", "critical path", line), ...(slowest > 0 ? [key("heat", "GPU time", line)] : []),
      html("span", {}, [`${async ? "Round ends mean a second queue. " : ""}Select a pass to see all its edges.`]),
    ],
    fit,
    mark: (id) => refill(chosen, edgesOf(id).map((edge) => edgePath(edge, "chosen"))),
    timed: true,
  };
}
