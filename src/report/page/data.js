// What page.cpp sends, and the state of the page. An index of -1 refers to nothing. An id is an index into `cards`,
// which has the passes, then the resources, the barriers and the batches.

/**
 * @typedef {(string | number)[]} Line Words, and the ids of what they name.
 * @typedef {{title: string, kind: string, source: string, sections: [string, Line[]][]}} Card
 * @typedef {{start_micros: number, micros: number, cpu_micros: number}} Time
 * @typedef {{label: string, kind: string, position: number, step: number, queue: string, critical: boolean,
 *            row: number, x: number, width: number, time: ?Time}} Pass
 * @typedef {{first: number, end: number, heap: number, offset: number, bytes: number}} Resource
 * @typedef {{pass: number, resource: number, access: string, reads: boolean, writes: boolean}} Use
 * @typedef {{resource: number, step: number, before: number, after: number}} Barrier
 * @typedef {{firstBarrier: number, barriers: number, first: number, end: number}} Step
 * @typedef {{queue: string, firstStep: number, endStep: number, waits: number[]}} Batch
 * @typedef {{from: number, to: number, orderOnly: boolean, implied: boolean, way: number[]}} Edge
 * @typedef {{overview: Card, graphWidth: number, graphRows: number, transientBytes: number, barrierCalls: number,
 *            peakStep: number, timedFrame: number, gpuMicros: number, cards: Card[], passes: Pass[],
 *            resources: Resource[], uses: Use[], barriers: Barrier[], steps: Step[], batches: Batch[], edges: Edge[],
 *            order: number[], liveBytes: number[], heaps: number[]}} Data
 */

/**
 * What a tab shows.
 * @typedef {object} View
 * @property {Element[]} content
 * @property {(Node | string)[]} legend
 * @property {number} [fit] The zoom at which its width fits, if it can be zoomed.
 * @property {(id: number) => void} [mark] Draws what goes with a selection.
 * @property {boolean} [timed] It must be built again when the times change.
 */

/** @type {Data} */
let data;

const state = {
  tab: "graph",
  selected: -1,
  query: "",
  /** @type {Record<string, number>} By tab. */
  zoom: {},
  /** @type {Record<string, {column: number, rising: boolean}>} By tab. */
  sorting: {},
};

/** @param {number} resource */
function resourceId(resource) {
  return data.passes.length + resource;
}

/** @param {number} barrier */
function barrierId(barrier) {
  return resourceId(data.resources.length) + barrier;
}

/** @param {number} batch */
function batchId(batch) {
  return barrierId(data.barriers.length) + batch;
}

/**
 * The barrier with this id, if it is one.
 * @param {number} id
 * @returns {Barrier | undefined}
 */
function barrierOf(id) {
  return data.barriers[id - barrierId(0)];
}

/**
 * The ids of a barrier's resource and of its two passes.
 * @param {Barrier} barrier
 */
function partiesOf(barrier) {
  const passes = [barrier.after, barrier.before].filter((use) => use >= 0).map((use) => data.uses[use].pass);
  return barrier.resource < 0 ? passes : [...passes, resourceId(barrier.resource)];
}

/**
 * Whether the search finds this.
 * @param {number} id
 */
function isFound(id) {
  const {title, source} = data.cards[id];
  return title.toLowerCase().includes(state.query) || source.toLowerCase().includes(state.query);
}

/** @param {number[]} numbers */
function greatest(numbers) {
  return numbers.reduce((most, each) => Math.max(most, each), 0);
}

/** @param {number} bytes */
function bytesText(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** @param {number} micros */
function microsText(micros) {
  return micros < 1000 ? `${micros.toFixed(1)} µs` : `${(micros / 1000).toFixed(2)} ms`;
}
