const DEFAULTS = { capacity: 60, floor: 24, threads: 3, batchSize: 12, pace: 0.6 };
const EXPERIMENTS = {
  slowly: { ...DEFAULTS, capacity: 16, floor: 4, threads: 1, batchSize: 6, pace: 2 },
  starved: { ...DEFAULTS, threads: 1, pace: 4 },
  full: { ...DEFAULTS, threads: 6, pace: 0.4 },
};
const player = new Player(showMoment);
let settings, run, movePlayhead, started = false;

function momentAt(time) {
  if (!started) return { read: 0, hands: [], queued: [], done: 0, awaited: run.unfinished, inHand: [] };
  const read = run.records.filter((record) => record.read <= time);
  const done = countUpTo(run.batches, time, (batch) => batch.done);
  const next = run.batches[done] ?? run.unfinished, awaited = next.asked <= time ? next : null;
  return {
    read: read.length,
    hands: read.filter((record) => time < record.queued),
    queued: read.filter((record) => record.queued <= time && time < record.taken).map((record) => record.id),
    done,
    awaited,
    inHand: (awaited?.members ?? []).filter((id) => run.records[id].taken <= time),
    isClosed: time >= run.closed,
    hasEnded: time >= run.ended,
  };
}

function storyOf({ queued, done, isClosed, hasEnded }, time) {
  const { floor, batchSize, threads, speed } = settings;
  if (!started) return "`sess.run` has asked for a batch, but the runners have not started. No thread fills the queue, so it would wait for ever.";
  if (hasEnded) {
    const rest = run.dropped.length ? `The last ${count(run.dropped.length, "example")} cannot make a batch: dropped.` : "Every example was delivered.";
    return `\`sess.run\` raises \`OutOfRangeError\`: the data has ended. ${rest}`;
  }
  if (isClosed) return "The files are used up and the queue has closed. `min_after_dequeue` no longer holds, so the queue drains.";
  if (!done && queued.length < floor) return `The threads put examples in, one at a time. None may leave until more than ${floor} are there to choose from.`;
  if (!done) return `Now each arrival lets one example, picked at random, move to the batch. \`sess.run\` returns when it has ${batchSize}.`;
  if (run.records.some((record) => record.ready < record.queued - 1e-9 && record.ready <= time)) {
    return "The queue keeps filling up, and then the threads must wait. Each batch makes room for more.";
  }
  return threads * READS_A_SECOND < speed * batchSize
    ? "The consumer asks again before a batch is ready, so it waits while the examples trickle in."
    : `While the consumer trains on a batch, the threads read ahead. Its next ${count(batchSize, "example")} will be picked at random.`;
}

function showMoment(time) {
  if (!started && time > 0) setStarted(true);
  const moment = momentAt(time), { capacity, floor, batchSize } = settings;
  const story = storyOf(moment, time);
  if (byId("story").dataset.text !== story) byId("story").replaceChildren(el("span", {}, words(story)));
  byId("story").dataset.text = story;
  showInput(moment, time);

  const note = moment.isClosed ? " · closed" : floor ? ` · underlined: min_after_dequeue ${floor}` : "";
  setText(byId("queue-status"), `${moment.queued.length} of ${capacity}${note}`);
  byId("queue-cells").className = `cells ${capacity > 120 ? "small" : capacity <= 70 ? "large" : ""}`;
  paintCells(byId("queue-cells"), moment.queued.map(lookOf), capacity, moment.isClosed ? 0 : floor);

  const members = moment.awaited ? moment.inHand : run.batches[moment.done - 1].members;
  setText(byId("out-title"), moment.hasEnded ? "No more batches" : `Batch ${moment.done + (moment.awaited ? 1 : 0)}`);
  setText(byId("out-status"), moment.hasEnded ? `${count(moment.done, "batch")} delivered` :
    moment.awaited ? `${members.length} of ${batchSize} · the consumer waits` : "The consumer trains on it");
  paintCells(byId("out-cells"), members.map(lookOf), batchSize);
  movePlayhead(time);
  byId("fill").classList.toggle("unstarted", !started);
}

function showInput({ read, hands }, time) {
  setText(byId("files-status"), `${RECORDS - read} records to go`);
  byId("files").replaceChildren(...CLASS_LOOKS.map((look, n) => {
    const left = clamp((n + 1) * PER_CLASS - read, 0, PER_CLASS), bar = el("span");
    Object.assign(bar.style, { width: `${(left / PER_CLASS) * 100}%`, background: look.colour });
    return el("div", { class: "file" }, cellsOf([look]), el("span", { class: "bar" }, bar), el("span", { class: "left" }, String(left)));
  }));
  byId("hands").replaceChildren(...range(settings.threads).map((thread) => {
    const record = hands.find((each) => each.thread === thread);
    const state = !started ? "not started" : !record ? "finished" : record.ready <= time ? "waits for room" : "decodes";
    return el("div", { class: "hand" }, paintCells(el("span", { class: "cells" }), record ? [lookOf(record.id)] : [], 1), state);
  }));
}

function setStarted(value) {
  const hadFocus = document.activeElement === byId("start");
  started = value;
  byId("start").hidden = started;
  byId("play").hidden = !started;
  if (hadFocus) byId("play").focus();
}

function drawChart() {
  movePlayhead = drawFill(byId("fill"), { ...settings, sizes: run.sizes, closed: run.closed }, run.ended);
  player.seek(player.time);
}

// TensorFlow refuses a min_after_dequeue that is not below the capacity, so one slider pushes the other.
function update(moved) {
  const value = (id) => Number(byId(id).value);
  if (value("floor") >= value("capacity")) {
    if (moved === "floor") byId("capacity").value = value("floor") + 1;
    else byId("floor").value = value("capacity") - 1;
  }
  for (const id of Object.keys(DEFAULTS)) {
    setText(byId(id).parentNode.querySelector("output"), byId(id).value + (id === "pace" ? "/s" : ""));
  }
  const [capacity, floor, threads, batchSize, speed] = Object.keys(DEFAULTS).map(value);
  settings = { capacity, floor, threads, batchSize, speed, keepLast: byId("keepLast").checked };
  run = simulate(settings);
  Object.assign(player, { time: (player.time / player.span) * run.ended, span: run.ended });
  showCode(settings);
  showCounts(run, settings);
  showBalance(settings);
  showMixing(run, settings);
  drawChart();
}

function apply(values) {
  for (const [id, value] of Object.entries(values)) byId(id).value = value;
  update();
}

function experiment(name) {
  apply(EXPERIMENTS[name] ?? {});
  setStarted(name !== "unstarted");
  player.jump(name === "ending" ? run.closed - 2 : 0);
  if (started) player.play();
  byId(started ? "play" : "start").focus({ preventScroll: true });
  byId("simulator").scrollIntoView({ block: "start" });
}

for (const id of [...Object.keys(DEFAULTS), "keepLast"]) byId(id).oninput = () => update(id);
for (const button of document.querySelectorAll("[data-try]")) button.onclick = () => experiment(button.dataset.try);
byId("start").onclick = () => {
  setStarted(true);
  player.play();
};
byId("legend").append(...legendOf(CLASS_LOOKS));
addEventListener("resize", drawChart);
apply(DEFAULTS);
