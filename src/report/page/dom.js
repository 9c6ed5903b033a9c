// Makes elements. Strings only ever become text nodes and attribute values, so a name cannot become markup.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function filled(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  for (const child of children) element.append(child);
  return element;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, children = []) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes = {}, children = []) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Element} parent
 * @param {(Node | string)[]} children
 */
function refill(parent, children) {
  parent.replaceChildren();
  filled(parent, {}, children);
}

/** @param {number} id */
function link(id) {
  const kind = id >= resourceId(0) && id < barrierId(0) ? "resource" : "";
  return html("a", {"href": `#${state.tab}/${id}`, "data-id": id, "class": kind}, [data.cards[id].title]);
}

/** @param {Line} line */
function lineNodes(line) {
  return line.map((piece) => typeof piece === "number" ? link(piece) : piece);
}

/** @param {string} text */
function tooltip(text) {
  return svg("title", {}, [text]);
}

/**
 * @param {number} x
 * @param {number} y
 * @param {string} text
 * @param {string} classes
 */
function caption(x, y, text, classes = "note") {
  return svg("text", {x, y, class: classes}, [text]);
}

/**
 * `text`, cut to fit a width in small letters; or nothing if too little would be left.
 * @param {string} text
 * @param {number} width
 */
function fitted(text, width) {
  const letters = [...text];
  const room = Math.floor(width / 6.7);
  if (letters.length <= room) return text;
  return room < 5 ? "" : "…" + letters.slice(letters.length - room + 1).join("");
}

/**
 * A rectangle that selects `id`, and fades if the search does not find that.
 * @param {number} id
 * @param {string} classes
 * @param {Attributes} shape
 * @param {Node[]} more
 */
function box(id, classes, shape, more) {
  return svg("g", {"class": isFound(id) ? classes : `${classes} unmatched`, "data-id": id},
             [svg("rect", shape), ...more]);
}

/**
 * A pass's name, and its times if it has any.
 * @param {number} id
 */
function passTooltip(id) {
  const time = data.passes[id].time;
  return tooltip(data.cards[id].title + (time ? `\n${microsText(time.micros)} on the GPU` : ""));
}

/**
 * A small mark that selects a barrier.
 * @param {number} index
 * @param {number} x
 * @param {number} y
 */
function barrierMark(index, x, y) {
  const {title, kind} = data.cards[barrierId(index)];
  const resource = data.barriers[index].resource;
  const subject = resource < 0 ? "" : ` on ${data.cards[resourceId(resource)].title}`;
  return svg("path", {"class": "barrier", "d": `M${x - 3.5} ${y}l3.5 -5l3.5 5l-3.5 5z`, "data-id": barrierId(index)},
             [tooltip(`${title}: ${kind}${subject}`)]);
}

/** The definition that `marker-end: url(#arrow)` refers to. */
function arrowhead() {
  const size = {markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse", refX: 6, refY: 3.5, orient: "auto"};
  return svg("marker", {id: "arrow", ...size}, [svg("path", {class: "arrow", d: "M0 0L7 3.5L0 7z"})]);
}

/**
 * An entry of the legend, with a sample that is a rectangle unless `path` is given.
 * @param {string} classes
 * @param {string} text
 * @param {string} [path]
 */
function key(classes, text, path) {
  const sample = path ? svg("path", {class: classes, d: path}) :
                        svg("g", {class: classes}, [svg("rect", {x: 1, y: 2, width: 16, height: 11, rx: 2})]);
  return html("span", {}, [svg("svg", {width: 18, height: 15}, [sample]), text]);
}

function kindKeys() {
  return ["raster", "compute", "copy"].map((kind) => key(kind, kind));
}

function barrierKey() {
  return key("barrier", "barrier", "M5.5 7.5l3.5 -5l3.5 5l-3.5 5z");
}

/**
 * A view that only says why there is nothing to see.
 * @param {string} text
 * @returns {View}
 */
function emptyView(text) {
  return {content: [html("p", {}, [text])], legend: []};
}
