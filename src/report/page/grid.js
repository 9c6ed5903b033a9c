// Passes against resources: accesses, lifetimes and barriers.

const cellWidth = 15;
const cellHeight = 17;

/** The live passes and the used resources that the search finds, each with those of the other kind that it touches. */
function gridAxes() {
  const passes = new Set(data.order.filter(isFound));
  const resources = new Set();
  for (const use of data.uses) {
    if (data.passes[use.pass].position >= 0 && (isFound(use.pass) || isFound(resourceId(use.resource)))) {
      passes.add(use.pass);
      resources.add(use.resource);
    }
  }
  const rows = [...data.resources.keys()].filter((index) => resources.has(index));
  rows.sort((a, b) => data.resources[a].first - data.resources[b].first);
  return {columns: data.order.filter((id) => passes.has(id)), rows};
}

/**
 * How many of the columns come before each place in the order of passes.
 * @param {number[]} columns
 */
function columnsBefore(columns) {
  const counts = [0];
  data.order.forEach((id, position) => counts.push(counts[position] + Number(columns[counts[position]] === id)));
  return counts;
}

/**
 * A cell for each pass and resource that meet. Reads colour its upper left half, and writes its lower right.
 * @param {Map<number, number>} columnOf
 * @param {Map<number, number>} rowOf
 */
function gridCells(columnOf, rowOf) {
  /** @type {Map<string, Use[]>} */
  const cells = new Map();
  for (const use of data.uses.filter((each) => columnOf.has(each.pass) && rowOf.has(each.resource))) {
    const place = `${use.pass} ${use.resource}`;
    (cells.get(place) ?? cells.set(place, []).get(place))?.push(use);
  }
  return [...cells.values()].map((uses) => {
    const {pass, resource} = uses[0];
    const corner = `${(columnOf.get(pass) ?? 0) * cellWidth + 4} ${(rowOf.get(resource) ?? 0) * cellHeight + 3}`;
    const reads = uses.some((use) => use.reads);
    const accesses = uses.map((use) => use.access).join(", ");
    return svg("g", {"data-id": pass}, [
      svg("path", {class: uses.some((use) => use.writes) ? "write" : "read", d: `M${corner}h11v11h-11z`}),
      ...(reads ? [svg("path", {class: "read", d: `M${corner}h11l-11 11z`})] : []),
      tooltip(`${data.cards[pass].title}\n${data.cards[resourceId(resource)].title}: ${accesses}`),
    ]);
  });
}

/** @returns {View} */
function gridView() {
  const {columns, rows} = gridAxes();
  if (rows.length === 0) return emptyView(state.query ? "The search finds nothing live." : "No resource is used.");
  const columnOf = new Map(columns.map((id, i) => [id, i]));
  const rowOf = new Map(rows.map((index, i) => [index, i]));
  const before = columnsBefore(columns);
  const xOf = (/** @type {number} */ position) => before[position] * cellWidth;
  const names = rows.map((index) => fitted(data.cards[resourceId(index)].title, 230));
  const side = 20 + 6.7 * greatest(names.map((name) => name.length));
  const top = 24 + 5.9 * greatest(columns.map((id) => data.passes[id].label.length));
  const width = columns.length * cellWidth + 40;
  const height = rows.length * cellHeight;

  const lives = rows.map((index, row) => {
    const {first, end, heap} = data.resources[index];
    const shape = {x: xOf(first), width: xOf(end) - xOf(first) + 2, y: row * cellHeight + 2, height: cellHeight - 4};
    const imported = {x: 0, width: columns.length * cellWidth, y: (row + 0.5) * cellHeight - 1.5, height: 3};
    return svg("rect", {"class": "life", "data-id": resourceId(index), ...(heap < 0 ? imported : shape)});
  });
  const calls = data.steps.filter((step) => step.barriers > 0).map((step) => `M${xOf(step.first) + 1.5} 0V${height}`);
  const marks = data.barriers.flatMap((barrier, index) => {
    const row = rowOf.get(barrier.resource);
    const step = data.steps[barrier.step];
    const pass = barrier.after < 0 ? undefined : data.passes[data.uses[barrier.after].pass];
    const x = xOf(pass?.step === barrier.step ? pass.position : step.first) + 1.5;
    return row === undefined ? [] : [barrierMark(index, x, (row + 0.5) * cellHeight)];
  });
  const bands = svg("g");
  const viewBox = (/** @type {number} */ tall) => `-4 0 ${width} ${tall}`;
  const sheet = html("div", {class: "sheet"}, [
    svg("svg", {class: "corner", width: side, height: top}),
    svg("svg", {class: "top", width, height: top, viewBox: viewBox(top)}, columns.map((id, i) => svg("text", {
      "class": "small", "data-id": id, "transform": `translate(${i * cellWidth + 9} ${top - 5}) rotate(-62)`,
    }, [data.passes[id].label, passTooltip(id)]))),
    svg("svg", {class: "side", width: side, height}, rows.map((index, i) => svg("text", {
      "class": "small end", "data-id": resourceId(index), "x": side - 6, "y": (i + 0.5) * cellHeight,
    }, [names[i], tooltip(data.cards[resourceId(index)].title)]))),
    svg("svg", {width, height, viewBox: viewBox(height)},
        [svg("path", {class: "rule", d: calls.join("")}), ...lives, bands, ...gridCells(columnOf, rowOf), ...marks]),
  ]);

  /** @param {number} id */
  const band = (id) => {
    const column = columnOf.get(id);
    const row = rowOf.get(id - resourceId(0));
    if (column !== undefined) {
      return [svg("rect", {class: "band", x: column * cellWidth + 1.5, width: cellWidth, height})];
    }
    return row === undefined ? [] : [svg("rect", {class: "band", y: row * cellHeight, width, height: cellHeight})];
  };
  return {
    content: [sheet],
    legend: [key("read", "reads"), key("write", "writes"), key("life", "lifetime"),
             key("life", "import", "M0 6h18v3h-18z"), barrierKey(), key("rule", "barrier call", "M9 0v15"),
             html("span", {}, ["Passes run from left to right."])],
    mark: (id) => {
      const barrier = barrierOf(id);
      refill(bands, (barrier ? partiesOf(barrier) : [id]).flatMap(band));
    },
  };
}
