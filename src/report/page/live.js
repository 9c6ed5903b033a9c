// Follows a running program, over the WebSocket of the server that sent the page.

const pollMillis = 500;
const pollsPerReport = 10;
const retryMillis = 2000;

/**
 * @typedef {{ok: boolean, error?: string, revision: number, report?: Data, frame: number, gpu_micros: number,
 *            passes?: (Time & {name: string})[]}} Answer
 */

/**
 * Shows newer times of the frame that is shown, and newer cards if the answer has them.
 * @param {Answer} answer
 */
function takeTimes(answer) {
  // Rebuilding would lose a click that has begun, or the text that the user has selected.
  if (pointerDown || window.getSelection()?.type === "Range") return;
  if (answer.report) {
    data = answer.report;
    showCard();
  } else {
    const times = new Map(answer.passes?.map((pass) => [pass.name, pass]));
    data.passes.forEach((pass, id) => pass.time = times.get(data.cards[id].title) ?? null);
    data.timedFrame = answer.frame;
    data.gpuMicros = answer.gpu_micros;
  }
  showFigures();
  if (shownView.timed) showView();
}

function followProgram() {
  const socket = new WebSocket(`ws://${location.host}/`);
  const ask = (/** @type {string} */ cmd) => socket.send(JSON.stringify({cmd}));
  let revision = -1;
  let polls = 0;
  socket.onopen = () => ask("report");
  socket.onmessage = (event) => {
    const began = performance.now();
    /** @type {Answer} */
    const answer = JSON.parse(event.data);
    byId("status").textContent = answer.ok ? "● live" : answer.error ?? "";
    if (answer.revision === revision) {
      takeTimes(answer);
    } else if (answer.report) {
      revision = answer.revision;
      load(answer.report);
    }
    const stale = revision < 0 || (answer.ok && answer.revision !== revision) || ++polls % pollsPerReport === 0;
    // A large frame takes long to draw, so it is drawn less often.
    setTimeout(() => ask(stale ? "report" : "profile.passes"), pollMillis + 10 * (performance.now() - began));
  };
  socket.onclose = () => {
    byId("status").textContent = "The program does not answer.";
    setTimeout(followProgram, retryMillis);
  };
}
