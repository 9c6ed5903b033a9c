// The frame around the views: tabs, search, the card of what is selected, and the address, which holds both.

/** @type {Map<string, {label: string, build: () => View}>} */
const tabs = new Map([
  ["graph", {label: "Graph", build: graphView}],
  ["grid", {label: "Resources", build: gridView}],
  ["memory", {label: "Memory", build: memoryView}],
  ["queues", {label: "Queues", build: queuesView}],
  ["passes", {label: "Passes", build: passesView}],
  ["barriers", {label: "Barriers", build: barriersView}],
]);
const mostResults = 200;

/** @type {View} */
let shownView = {content: [], legend: []};
let pointerDown = false;
/** What was just clicked in the view, which therefore must not scroll. */
let clicked = -1;

function showFigures() {
  const figure = (/** @type {string | number} */ value, /** @type {string} */ words) =>
      html("span", {}, [html("b", {}, [String(value)]), ` ${words}`]);
  refill(byId("figures"), [
    figure(data.order.length, "passes"),
    figure(data.passes.length - data.order.length, "culled"),
    figure(data.barrierCalls, "barrier calls"),
    figure(bytesText(data.transientBytes), "transient"),
    ...(data.timedFrame > 0 ? [figure(microsText(data.gpuMicros), `on the GPU in frame ${data.timedFrame}`)] : []),
  ]);
}

/** @param {Card} card */
function cardNodes(card) {
  return [
    html("h2", {}, [card.title]),
    html("div", {class: "kind"}, [card.kind]),
    html("div", {class: "source"}, [card.source]),
    ...card.sections.flatMap(([heading, lines]) => [
      ...(heading ? [html("h3", {}, [heading])] : []),
      ...lines.map((line) => html("p", {}, lineNodes(line))),
    ]),
  ];
}

function foundIds() {
  return [...data.cards.keys()].filter(isFound);
}

function showCard() {
  const aside = byId("card");
  if (state.selected >= 0) {
    const close = html("a", {class: "close", href: `#${state.tab}`}, ["× close"]);
    refill(aside, [close, ...cardNodes(data.cards[state.selected])]);
  } else if (state.query) {
    const found = foundIds();
    const result = (/** @type {number} */ id) =>
        html("p", {}, [link(id), " ", html("span", {class: "kind"}, [data.cards[id].kind])]);
    refill(aside, [html("h3", {}, [`${found.length} found`]), ...found.slice(0, mostResults).map(result),
                   ...(found.length > mostResults ? [html("p", {}, ["Type more to see the others."])] : [])]);
  } else {
    refill(aside, cardNodes(data.overview));
  }
}

/**
 * The elements of something; or if the view has none, those of a barrier's passes or of a resource's users.
 * @param {number} id
 */
function standIns(id) {
  const own = [...byId("view").querySelectorAll(`[data-id="${id}"]:not(a)`)];
  if (own.length > 0) return own;
  const barrier = barrierOf(id);
  const users = data.uses.filter((use) => resourceId(use.resource) === id).map((use) => use.pass);
  const ids = new Set(barrier ? partiesOf(barrier) : users);
  return [...byId("view").querySelectorAll("[data-id]:not(a)")].filter(
      (element) => ids.has(Number(element.getAttribute("data-id"))));
}

function markSelection() {
  for (const element of byId("view").querySelectorAll(".selected")) element.classList.remove("selected");
  for (const element of standIns(state.selected)) element.classList.add("selected");
  shownView.mark?.(state.selected);
}

/**
 * Scrolls to something, or else to something close to it, unless it can be seen already.
 * @param {number} id
 */
function reveal(id) {
  // The grid's headings are always in sight, so they do not count.
  const targets = standIns(id).filter((element) => !element.closest(".top, .side"));
  const frame = byId("view").getBoundingClientRect();
  const margin = 60;
  const inSight = (/** @type {Element} */ element) => {
    const {left, right, top, bottom} = element.getBoundingClientRect();
    return right > frame.left + margin && left < frame.right - margin && bottom > frame.top + margin &&
           top < frame.bottom - margin;
  };
  if (!targets.some(inSight)) targets[0]?.scrollIntoView({block: "center", inline: "center"});
}

/**
 * Zooms about a point of the view, by default its middle.
 * @param {number} wanted
 * @param {number} [x]
 * @param {number} [y]
 */
function zoomTo(wanted, x = byId("view").clientWidth / 2, y = byId("view").clientHeight / 2) {
  const view = byId("view");
  const zoom = Math.max(Math.min(shownView.fit ?? 1, state.tab === "graph" ? 0.2 : 1), Math.min(wanted, 64));
  const across = (view.scrollLeft + x) / view.scrollWidth;
  const down = (view.scrollTop + y) / view.scrollHeight;
  state.zoom[state.tab] = zoom;
  showView();
  view.scrollTo(across * view.scrollWidth - x, down * view.scrollHeight - y);
}

function zoomButtons() {
  /** @type {[string, string, () => number][]} */
  const buttons = [
    ["−", "Zoom out (Ctrl and the wheel)", () => (state.zoom[state.tab] ?? 1) / 1.5],
    ["+", "Zoom in (Ctrl and the wheel)", () => (state.zoom[state.tab] ?? 1) * 1.5],
    ["Fit", "Show the whole width", () => Math.min(shownView.fit ?? 1, 1)],
  ];
  return buttons.map(([label, title, zoom]) => {
    const button = html("button", {title}, [label]);
    button.onclick = () => zoomTo(zoom());
    return button;
  });
}

function showView() {
  const view = byId("view");
  const {scrollLeft, scrollTop} = view;
  shownView = (tabs.get(state.tab)?.build ?? graphView)();
  refill(view, shownView.content);
  refill(byId("legend"), shownView.legend);
  byId("tools").hidden = shownView.fit === undefined;
  view.scrollTo(scrollLeft, scrollTop);
  markSelection();
}

/**
 * Shows what the address says.
 * @param {boolean} rebuild
 */
function followAddress(rebuild) {
  const [name, id] = location.hash.slice(1).split("/");
  const tab = tabs.has(name) ? name : "graph";
  const fresh = tab !== state.tab || shownView.content.length === 0;
  state.tab = tab;
  state.selected = id && data.cards[Number(id)] ? Number(id) : -1;
  refill(byId("tabs"), [...tabs].map(([each, {label}]) => html("a", {
    href: state.selected < 0 ? `#${each}` : `#${each}/${state.selected}`,
    ...(each === tab ? {"aria-current": "page"} : {}),
  }, [label])));
  if (fresh || rebuild) showView(); else markSelection();
  if (fresh) byId("view").scrollTo(0, 0);
  if (fresh || (state.selected >= 0 && state.selected !== clicked)) {
    reveal(state.selected >= 0 ? state.selected : data.order[0] ?? -1);
  }
  clicked = -1;
  showCard();
  byId("card").scrollTop = 0;
}

/** @param {number} id */
function select(id) {
  location.hash = id < 0 ? state.tab : `${state.tab}/${id}`;
}

/**
 * Shows a frame. What was selected stays so, if this frame has it too.
 * @param {Data} next
 */
function load(next) {
  const old = state.selected >= 0 ? data.cards[state.selected] : undefined;
  const wasPass = old !== undefined && state.selected < resourceId(0);
  data = next;
  if (old) {
    const id = data.cards.findIndex((card, i) => card.title === old.title && i < resourceId(0) === wasPass);
    history.replaceState(null, "", id < 0 ? `#${state.tab}` : `#${state.tab}/${id}`);
  }
  document.title = `${data.overview.title} · Weft`;
  byId("title").textContent = data.overview.title;
  showFigures();
  followAddress(true);
}

function listenToSearch() {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  let timer = 0;
  const apply = () => {
    clearTimeout(timer);
    if (!data || state.query === search.value.toLowerCase()) return;
    state.query = search.value.toLowerCase();
    history.replaceState(null, "", `#${state.tab}`);
    followAddress(true);
    if (state.query) reveal(foundIds()[0] ?? -1);
  };
  search.oninput = () => {
    clearTimeout(timer);
    timer = window.setTimeout(apply, 150);
  };
  document.onkeydown = (event) => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.select();
    } else if (event.key === "Enter" && event.target === search && data) {
      apply();
      const found = state.query ? foundIds() : [];
      select(found.find((id) => data.cards[id].title.toLowerCase() === state.query) ?? found[0] ?? -1);
    } else if (event.key === "Escape") {
      select(-1);
    }
  };
}

function listenToPointer() {
  const view = byId("view");
  let dragged = 0;
  window.onpointerdown = () => {
    pointerDown = true;
    dragged = 0;
  };
  window.onpointerup = window.onpointercancel = () => pointerDown = false;
  view.onpointermove = (event) => {
    if (event.buttons !== 1 || !(event.target instanceof SVGElement)) return;
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    view.scrollBy(-event.movementX, -event.movementY);
  };
  view.onclick = (event) => {
    const target = /** @type {Element} */ (event.target);
    if (dragged > 5 || target.closest("a, th")) return;
    clicked = Number(target.closest("[data-id]")?.getAttribute("data-id") ?? -1);
    select(clicked);
  };
  view.addEventListener("wheel", (event) => {
    if (!event.ctrlKey || shownView.fit === undefined) return;
    event.preventDefault();
    const {left, top} = view.getBoundingClientRect();
    const factor = event.deltaY < 0 ? 1.2 : 1 / 1.2;
    zoomTo((state.zoom[state.tab] ?? 1) * factor, event.clientX - left, event.clientY - top);
  }, {passive: false});
}

function start() {
  refill(byId("tools"), zoomButtons());
  listenToSearch();
  listenToPointer();
  window.onhashchange = () => data && followAddress(false);
  window.onresize = () => data && showView();
  /** @type {?Data} */
  const embedded = JSON.parse(byId("data").textContent ?? "null");
  if (embedded) {
    load(embedded);
  } else {
    byId("status").textContent = "Waiting for a frame…";
    followProgram();
  }
}
