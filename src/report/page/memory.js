// Where each transient lies in its heap, over the order of passes.

const memoryLeft = 76;
const memoryRight = 16;
const curveHeight = 64;

/**
 * Round values below `most`, about one for every `spacing`.
 * @param {number} most
 * @param {number} spacing
 */
function byteTicks(most, spacing) {
  const step = 2 ** Math.ceil(Math.log2(Math.max(spacing, 1)));
  return Array.from({length: Math.ceil(most / step)}, (_, i) => i * step);
}

/**
 * @param {number} index
 * @param {{x: number, y: number, width: number, height: number}} shape
 */
function memoryBlock(index, shape) {
  const {title} = data.cards[resourceId(index)];
  const size = bytesText(data.resources[index].bytes);
  const parts = [tooltip(`${title}\n${size}`)];
  const upright = fitted(title, shape.width - 6) !== title && shape.height > shape.width;
  const [along, across] = upright ? [shape.height, shape.width] : [shape.width, shape.height];
  const x = shape.x + shape.width / 2;
  const y = shape.y + shape.height / 2;
  if (across >= 10) {
    const both = `${title} ${size}`;
    const label = caption(x, y, fitted(both, along - 6) === both ? both : fitted(title, along - 4), "small middle");
    parts.push(filled(label, upright ? {transform: `rotate(-90 ${x} ${y})`} : {}, []));
  }
  const block = box(resourceId(index), "block", {...shape, height: Math.max(shape.height, 1.5)}, parts);
  block.style.setProperty("--hue", String((index * 137.5) % 360));
  return block;
}

/**
 * The bytes that are alive at each pass, as an area that stands on `bottom`.
 * @param {(position: number) => number} xOf
 * @param {number} bottom
 */
function aliveCurve(xOf, bottom) {
  const peak = greatest(data.liveBytes);
  const outline = data.liveBytes.map((bytes, i) => `V${bottom - curveHeight * bytes / peak}H${xOf(i + 1)}`).join("");
  return [
    svg("path", {class: "alive", d: `M${xOf(0)} ${bottom}${outline}V${bottom}z`}),
    caption(memoryLeft - 6, bottom - curveHeight, bytesText(peak), "note end"),
    caption(memoryLeft - 6, bottom - curveHeight / 2, "alive", "note end"),
  ];
}

/** @returns {View} */
function memoryView() {
  if (data.heaps.length === 0) return emptyView("No transient needs memory.");
  const zoom = state.zoom.memory ?? 1;
  const view = byId("view");
  const width = (view.offsetWidth - 18) * zoom;
  const span = width - memoryLeft - memoryRight;
  const pitch = span / data.order.length;
  const xOf = (/** @type {number} */ position) => memoryLeft + position * pitch;
  const named = pitch >= 12;
  const top = 30 + curveHeight;
  const foot = named ? 20 + 6.7 * greatest(data.order.map((id) => data.passes[id].label.length)) : 30;
  const room = Math.max(view.offsetHeight - top - foot - 28 * data.heaps.length - 18, 300);
  const scale = room * zoom / data.transientBytes;

  const parts = aliveCurve(xOf, top);
  let bottom = top;
  const starts = data.heaps.map((bytes, heap) => {
    const start = bottom + 28;
    bottom = start + bytes * scale;
    parts.push(caption(memoryLeft, start - 10, `heap ${heap}, ${bytesText(bytes)}`),
               svg("rect", {class: "heap", x: xOf(0), y: start, width: span, height: bytes * scale}));
    for (const offset of byteTicks(bytes, 40 / scale)) {
      parts.push(caption(memoryLeft - 6, start + offset * scale, bytesText(offset), "note end"));
    }
    return start;
  });
  data.resources.forEach(({first, end, heap, offset, bytes}, index) => {
    if (heap < 0) return;
    const y = starts[heap] + offset * scale;
    parts.push(memoryBlock(index, {x: xOf(first), y, width: (end - first) * pitch, height: bytes * scale}));
  });
  const peak = data.steps[data.peakStep];
  const peakX = (xOf(peak.first) + xOf(peak.end)) / 2;
  parts.push(svg("path", {class: "peak", d: `M${peakX} 22V${bottom}`}), caption(peakX, 13, "peak", "note middle"));
  data.order.forEach((id, position) => {
    const place = `translate(${xOf(position + 0.5)} ${bottom + 6}) rotate(-90)`;
    if (named) {
      parts.push(svg("text", {"class": "small end", "data-id": id, "transform": place}, [data.passes[id].label]));
    } else if (position % (10 * Math.ceil(9 / pitch)) === 0) {
      parts.push(caption(xOf(position), bottom + 12, `pass ${position + 1}`));
    }
  });

  const band = svg("g");
  return {
    content: [svg("svg", {width, height: bottom + foot}, [...parts, band])],
    legend: [html("span", {}, ["Offsets grow downwards and passes run from left to right, so blocks side by side " +
                               "take turns in the same memory."])],
    fit: 1,
    mark: (id) => {
      const position = data.passes[id]?.position ?? -1;
      const shape = {x: xOf(position), y: 22, width: Math.max(pitch, 2), height: bottom - 22};
      refill(band, position < 0 ? [] : [svg("rect", {class: "band", ...shape})]);
    },
  };
}
