// The lists of passes and of barriers.

/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {(id: number) => (Node | string)[]} cell
 * @property {(id: number) => string | number} key What it is sorted by.
 * @property {boolean} [number]
 */

/** More rows than this take the browser too long, and nobody scrolls through them. */
const mostRows = 4000;

/**
 * @param {string} heading
 * @param {(id: number) => string} text
 * @returns {Column}
 */
function textColumn(heading, text) {
  return {heading, cell: (id) => [text(id)], key: text};
}

/**
 * A column of numbers, with an empty cell for a negative one.
 * @param {string} heading
 * @param {(id: number) => number} value
 * @param {(value: number) => string} text
 * @returns {Column}
 */
function numberColumn(heading, value, text = String) {
  return {heading, cell: (id) => [value(id) < 0 ? "" : text(value(id))], key: value, number: true};
}

/**
 * @param {string} heading
 * @param {(id: number) => number} target
 * @returns {Column}
 */
function linkColumn(heading, target) {
  return {
    heading,
    cell: (id) => target(id) < 0 ? [] : [link(target(id))],
    key: (id) => data.cards[target(id)]?.title ?? "",
  };
}

/**
 * @param {number[]} ids
 * @param {Column[]} columns
 * @returns {View}
 */
function tableView(ids, columns) {
  if (ids.length === 0) return emptyView(state.query ? "The search finds none." : "There are none.");
  const sorting = state.sorting[state.tab];
  const sortKey = sorting && columns[sorting.column]?.key;
  if (sortKey) {
    const sign = sorting.rising ? 1 : -1;
    ids.sort((a, b) => sign * (Number(sortKey(a) > sortKey(b)) - Number(sortKey(a) < sortKey(b))));
  }
  const headings = columns.map(({heading, number}, column) => {
    const cell = html("th", {class: number ? "number" : ""}, [heading]);
    const current = sorting?.column === column;
    if (current) cell.setAttribute("aria-sort", sorting.rising ? "ascending" : "descending");
    cell.onclick = () => {
      state.sorting[state.tab] = {column, rising: current ? !sorting.rising : !number};
      showView();
    };
    return cell;
  });
  const rows = ids.slice(0, mostRows).map((id) => html("tr", {"data-id": id},
      columns.map(({cell, number}) => html("td", {class: number ? "number" : ""}, cell(id)))));
  const shown = ids.length > mostRows ? `The first ${mostRows} of ${ids.length}: search for the others. ` : "";
  const table = html("table", {}, [html("tr", {}, headings), ...rows]);
  return {content: [table], legend: [`${shown}Click a heading to sort.`]};
}

/** @returns {View} */
function passesView() {
  const culled = [...data.passes.keys()].filter((id) => data.passes[id].position < 0);
  const timed = data.passes.some((pass) => pass.time);
  /** @type {Column} */
  const notes = {
    heading: "note",
    cell: (id) => {
      if (data.passes[id].position >= 0) return [data.passes[id].critical ? "on the critical path" : ""];
      const [, reasons] = data.cards[id].sections[0];
      return reasons.flatMap((line) => [...lineNodes(line), " "]);
    },
    key: (id) => data.passes[id].position < 0 ? 0 : data.passes[id].critical ? 1 : 2,
  };
  const times = [
    numberColumn("GPU", (id) => data.passes[id].time?.micros ?? -1, microsText),
    numberColumn("CPU", (id) => data.passes[id].time?.cpu_micros ?? -1, (cpu) => cpu ? microsText(cpu) : "kept"),
  ];
  const source = textColumn("source", (id) => data.cards[id].source.split(/[/\\]/).pop() ?? "");
  const view = tableView([...data.order, ...culled].filter(isFound), [
    numberColumn("#", (id) => data.passes[id].position, (position) => String(position + 1)),
    linkColumn("pass", (id) => id),
    textColumn("kind", (id) => data.passes[id].kind),
    textColumn("queue", (id) => data.passes[id].queue || "culled"),
    numberColumn("step", (id) => data.passes[id].step),
    ...(timed ? times : []),
    notes,
    ...(data.cards.some((card) => card.source) ? [source] : []),
  ]);
  return {...view, timed};
}

/** @returns {View} */
function barriersView() {
  const at = (/** @type {number} */ id) => data.barriers[id - barrierId(0)];
  /**
   * @param {"before" | "after"} side
   * @returns {Column}
   */
  const useColumn = (side) => {
    const column = linkColumn(side, (id) => data.uses[at(id)[side]]?.pass ?? -1);
    const access = (/** @type {number} */ id) =>
        html("span", {class: "kind"}, [data.uses[at(id)[side]]?.access ?? "–"]);
    return {...column, cell: (id) => [...column.cell(id), " ", access(id)]};
  };
  const ids = data.barriers.map((_, index) => barrierId(index));
  return tableView(ids.filter((id) => isFound(id) || partiesOf(at(id)).some(isFound)), [
    numberColumn("#", (id) => id - barrierId(0)),
    numberColumn("step", (id) => at(id).step),
    linkColumn("resource", (id) => at(id).resource < 0 ? -1 : resourceId(at(id).resource)),
    textColumn("cause", (id) => data.cards[id].kind),
    useColumn("before"),
    useColumn("after"),
  ]);
}
