// The view of one query: its text, counters, stage graph and log.

import { badge, bar, bytes, count, duration, killButton, make, percent, tile, time } from "./elements.js";

const SHOWN_TASKS = 64;
/** A task this many times slower than the median is pointed out, unless it was quick anyway. */
const SKEW_RATIO = 2;
const SKEW_SECONDS = 0.05;

export function queryView(query) {
  const stages = query.stages ?? [];
  return [
    make("div.title", make("h1", "Query"), badge(query.state), make("code.muted", query.id), query.active && killButton(query.id)),
    make("pre.card.sql", query.sql.trim()),
    make("div", query.error && make("pre.card.error", query.error)),
    counters(query, stages),
    make("section", stages.length > 0 && [make("h2", "Stages ", make("small", "with the rows and time of each operator")), graph(stages)]),
    make("section", query.log.length > 0 && [make("h2", "Log"), make("pre.card.log", query.log.join("\n"))]),
  ];
}

function counters(query, stages) {
  const sum = (name) => stages.reduce((total, stage) => total + stage[name], 0);
  const operators = stages.flatMap((stage) => stage.phases).flatMap((phase) => phase.operators);
  const note = (text) => make("small", text);
  return make(
    "div.tiles",
    tile("User", query.user, note(`started ${time(query.started)}`)),
    tile("Time", duration(query.seconds), query.progress == null ? note(`${duration(sum("cpuSeconds"))} of CPU`) : bar(query.progress)),
    stages.length > 0 && [
      tile("Read", bytes(sum("bytesRead")), note(`${count(sum("filesRead"))} files`)),
      tile("Rows shuffled", count(sum("rowsShuffled")), note(`${bytes(operators.reduce((total, it) => total + it.spilledBytes, 0))} spilled`)),
      query.modifiedRows != null && tile("Written", bytes(sum("bytesWritten")), note(`${count(query.modifiedRows)} rows`)),
    ],
  );
}

/** Each stage stands one column to the right of the last that it waits for. */
function graph(stages) {
  const [depths, columns] = [new Map(), []];
  for (const stage of stages) {
    const depth = Math.max(-1, ...stage.dependsOn.map((id) => depths.get(id) ?? -1)) + 1;
    depths.set(stage.id, depth);
    (columns[depth] ??= []).push(stageCard(stage));
  }
  return make("div.scrolls", make("div.graph", make("canvas"), columns.map((cards) => make("div.column", cards))));
}

function stageCard(stage) {
  const started = stage.phases[0].total > 0;
  const state = stage.finished ? "finished" : started ? "running" : "waiting";
  return make(
    `div.card.stage.${state}`,
    { "data-stage": stage.id, "data-after": stage.dependsOn.join() },
    make("div.line", make("h3", `Stage-${stage.id}`), make("span.muted", started ? duration(stage.seconds) : state)),
    stage.phases.map((phase) => phaseBlock(phase, stage.finished)),
    stage.decisions.map((decision) => make("p.decision", decision)),
  );
}

function phaseBlock(phase, finished) {
  const share = finished ? 1 : phase.progress;
  const tasks = phase.total ? `${phase.tasks.length} of ${phase.total} tasks` : "";
  return make(
    "div.phase",
    make("div.line", make("h4", phase.name), make("span.muted", tasks), make("span.share", percent(share))),
    bar(share),
    make("div.operators", phase.operators.map(operatorLine)),
    phase.tasks.length > 1 && taskChart(phase.tasks),
  );
}

function operatorLine({ name, isRoot, depth, rows, seconds, spilledBytes }) {
  return [
    make(isRoot ? "span.root" : "span.next", { style: { marginLeft: `${depth}em` }, title: name }, name, spilledBytes > 0 && make("em", ` spilled ${bytes(spilledBytes)}`)),
    make("span.number", { title: "rows" }, count(rows)),
    make("span.number.muted", { title: "time in this operator, over all tasks" }, duration(seconds)),
  ];
}

/** One bar for each task, slowest first, so that skew shows as a cliff. */
function taskChart(tasks) {
  const sorted = tasks.toSorted((a, b) => b.seconds - a.seconds);
  const [slowest, median] = [sorted[0].seconds, sorted[sorted.length >> 1].seconds];
  const isSkewed = (seconds) => seconds > SKEW_SECONDS && seconds > SKEW_RATIO * median;
  const bars = sorted.slice(0, SHOWN_TASKS).map(({ seconds, rows }) =>
    make(isSkewed(seconds) ? "div.skewed" : "div", {
      style: { height: percent(seconds / slowest) },
      title: `${duration(seconds)}, ${count(rows)} rows`,
    }),
  );
  const caption = `slowest task ${duration(slowest)}, median ${duration(median)}`;
  return make("div.tasks", make("div.chart", bars), make(isSkewed(slowest) ? "small.skewed" : "small", caption));
}

/** Joins the stages by arrows, once the browser has placed them. */
export function drawEdges() {
  const canvas = document.querySelector(".graph canvas");
  if (!canvas) return;
  const { offsetWidth, offsetHeight } = canvas.parentElement;
  [canvas.width, canvas.height] = [offsetWidth * devicePixelRatio, offsetHeight * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.strokeStyle = pen.fillStyle = getComputedStyle(canvas).color;
  pen.lineWidth = 1.5;
  for (const to of document.querySelectorAll("[data-stage]")) {
    for (const id of to.dataset.after.split(",")) {
      const from = document.querySelector(`[data-stage="${id}"]`);
      if (!from) continue;
      const [x1, y1, x2, y2] = [from.offsetLeft + from.offsetWidth, from.offsetTop + 24, to.offsetLeft, to.offsetTop + 24];
      pen.stroke(new Path2D(`M${x1} ${y1} C${x1 + 28} ${y1} ${x2 - 32} ${y2} ${x2 - 6} ${y2}`));
      pen.fill(new Path2D(`M${x2} ${y2} l-8 -4.5 v9 z`));
    }
  }
}
