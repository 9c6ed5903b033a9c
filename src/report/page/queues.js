// The queues side by side: batches, waits, barrier calls and passes; and above them the measured times.

const laneGap = 56;
const slotHeight = 22;
const marksInLine = 24;

function usedQueues() {
  return ["graphics", "compute", "transfer"].filter((queue) => data.batches.some((batch) => batch.queue === queue));
}

/**
 * Each timed pass as a bar on its queue's line.
 * @param {number} width
 */
function timeline(width) {
  const queues = usedQueues();
  const left = 76;
  const scale = (width - left - 30) / data.gpuMicros;
  const parts = queues.map((queue, i) => caption(left - 8, 48 + 32 * i, queue, "note end"));
  const rough = 10 ** Math.ceil(Math.log10(90 / scale));
  const tick = [rough / 5, rough / 2].find((each) => each * scale >= 90) ?? rough;
  for (let time = 0; time <= data.gpuMicros; time += tick) {
    parts.push(svg("path", {class: "rule", d: `M${left + time * scale} 26v${32 * queues.length + 8}`}),
               caption(left + time * scale, 17, microsText(time), "note middle"));
  }
  for (const id of data.order) {
    const {time, queue, kind, label} = data.passes[id];
    if (!time) continue;
    const shape = {x: left + time.start_micros * scale, y: 36 + 32 * queues.indexOf(queue), height: 24};
    const length = Math.max(time.micros * scale, 0.5);
    const name = caption(shape.x + length / 2, shape.y + 12, fitted(label, length - 4), "small middle");
    parts.push(box(id, kind, {...shape, width: length}, [name, passTooltip(id)]));
  }
  return svg("svg", {width, height: 44 + 32 * queues.length}, parts);
}

/**
 * Draws a batch from `top` down, and gives its lower edge.
 * @param {number} index
 * @param {{x: number, top: number, width: number}} lane
 * @param {SVGElement[]} parts
 */
function drawBatch(index, {x, top, width}, parts) {
  const batch = data.batches[index];
  const inner = [svg("text", {"class": "small", "x": x + 10, "y": top + 14, "data-id": batchId(index)},
                     [data.cards[batchId(index)].title])];
  let y = top + 28;
  for (let at = batch.firstStep; at < batch.endStep; ++at) {
    const step = data.steps[at];
    inner.push(caption(x + 10, y + (step.barriers > 0 ? 7 : 10), `step ${at}`));
    for (let i = 0; i < step.barriers; ++i) {
      inner.push(barrierMark(step.firstBarrier + i, x + 78 + 10 * (i % marksInLine), y + 7));
      y += (i + 1) % marksInLine === 0 || i + 1 === step.barriers ? 15 : 0;
    }
    for (const id of data.order.slice(step.first, step.end)) {
      const {kind, label, time} = data.passes[id];
      inner.push(box(id, kind, {x: x + 72, y, width: width - 82, height: slotHeight - 3, rx: 3}, [
        caption(x + 80, y + 10, label, ""), passTooltip(id),
        caption(x + width - 16, y + 10, time ? microsText(time.micros) : "", "note end"),
      ]));
      y += slotHeight;
    }
  }
  parts.push(svg("rect", {class: "heap", x, y: top, width, height: y + 6 - top, rx: 6}), svg("g", {}, inner));
  return y + 6;
}

/** @returns {View} */
function queuesView() {
  const queues = usedQueues();
  const timed = data.gpuMicros > 0 && data.passes.some((pass) => pass.time);
  const width = Math.max(330, (timed ? 165 : 105) + 7.3 * greatest(data.passes.map((pass) => pass.label.length)));
  const xOf = (/** @type {string} */ queue) => 16 + queues.indexOf(queue) * (width + laneGap);
  const parts = queues.map((queue) => caption(xOf(queue) + width / 2, 20, `${queue} queue`, "middle"));
  /** @type {Record<string, number>} */
  const free = {};
  /** @type {number[]} */
  const bottoms = [];
  data.batches.forEach((batch, index) => {
    const waits = batch.waits.filter((other) => other >= 0);
    const top = 14 + greatest([free[batch.queue] ?? 24, ...waits.map((other) => bottoms[other])]);
    const x = xOf(batch.queue);
    bottoms.push(free[batch.queue] = drawBatch(index, {x, top, width}, parts));
    for (const other of waits) {
      const from = xOf(data.batches[other].queue);
      const [start, end] = from < x ? [from + width, x] : [from, x + width];
      const turn = end + (from < x ? -laneGap : laneGap) / 2;
      const d = `M${start} ${bottoms[other] - 3}H${turn}V${top + 14}H${end}`;
      parts.push(svg("path", {"class": "edge critical", d, "marker-end": "url(#arrow)"}));
    }
  });
  const size = {width: queues.length * (width + laneGap) - laneGap + 32, height: greatest(bottoms) + 20};
  const lanes = svg("svg", size, [arrowhead(), ...parts]);
  return {
    content: timed ? [timeline((byId("view").offsetWidth - 18) * (state.zoom.queues ?? 1)), lanes] : [lanes],
    legend: [...kindKeys(), barrierKey(), key("edge critical", "wait for another queue", "M0 8h18"),
             html("span", {}, ["The passes of one step may run at the same time."])],
    fit: timed ? 1 : undefined,
    timed,
  };
}
