// Follows a running program, over the WebSocket of the server that sent the page.

const pollMillis = 500;
const retryMillis = 2000;

/**
 * @typedef {{ok: boolean, error?: string, revision: number, report?: Data, frame: number, gpu_micros: number,
 *            passes?: (Time & {name: string})[]}} Answer
 */

/** @param {Answer} answer */
function takeTimes(answer) {
  const times = new Map(answer.passes?.map((pass) => [pass.name, pass]));
  const hadTimes = data.passes.some((pass) => pass.time);
  data.passes.forEach((pass, id) => pass.time = times.get(data.cards[id].title) ?? null);
  data.timedFrame = answer.frame;
  data.gpuMicros = answer.gpu_micros;
  showFigures();
  // Building a view under a held button would lose the click.
  if ((shownView.timed || !hadTimes) && !pointerDown) showView();
}

function followProgram() {
  const socket = new WebSocket(`ws://${location.host}/`);
  const ask = (/** @type {string} */ cmd) => socket.send(JSON.stringify({cmd}));
  let revision = -1;
  socket.onopen = () => ask("report");
  socket.onmessage = (event) => {
    const began = performance.now();
    /** @type {Answer} */
    const answer = JSON.parse(event.data);
    byId("status").textContent = answer.ok ? "● live" : answer.error ?? "";
    if (answer.report) {
      revision = answer.revision;
      load(answer.report);
    } else if (answer.ok && answer.revision === revision) {
      takeTimes(answer);
    }
    const stale = revision < 0 || (answer.ok && answer.revision !== revision);
    // A large frame takes long to draw, so it is drawn less often.
    setTimeout(() => ask(stale ? "report" : "profile.passes"), pollMillis + 10 * (performance.now() - began));
  };
  socket.onclose = () => {
    byId("status").textContent = "The program does not answer.";
    setTimeout(followProgram, retryMillis);
  };
}
