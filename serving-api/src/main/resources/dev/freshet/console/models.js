// Which model decides, and how does its shadow compare?
import { h } from "preact";
import { Chart, colour, GAP } from "./charts.js";
import { counted, number, percent } from "./format.js";
import { toModel } from "./links.js";
import { shown, title, useLive } from "./live.js";
import { badge, card, command, empty, note, table, warning } from "./parts.js";
import { liveOf, noModel, sendEvents, stepsOf, verdict } from "./scorers.js";

/** @import { Comparison, Models, Scorer } from "./answers.js" */
/** @import { Plot } from "./charts.js" */
/** @import { ScorerPage } from "./scorers.js" */
/** @import { BarSeriesOption, MarkLineComponentOption } from "echarts" */

const BINS = 25;
// On a log scale bars rise from 1, where a single event would have no height.
const TENFOLD = 10;

/**
 * @param {Scorer} scorer
 * @param {number[]} scores
 * @param {number[]} shadows
 * @returns {Plot}
 */
function histogram(scorer, scores, shadows) {
  const steps = stepsOf(scorer);
  const all = [0, 1, ...scores, ...shadows, ...steps.map(({ from }) => from)];
  const [least, greatest] = [Math.min(...all), Math.max(...all)];
  const width = (greatest - least) / BINS;
  /** @type {(name: string, values: number[]) => BarSeriesOption} */
  const bars = (name, values) => {
    /** @type {number[]} */
    const counts = Array(BINS).fill(0);
    values.forEach((value) => counts[Math.min(BINS - 1, Math.floor((value - least) / width))]++);
    return {
      name,
      type: "bar",
      barGap: 0,
      data: counts.map((count, bin) => [least + (bin + 0.5) * width, TENFOLD * count || GAP]),
    };
  };
  /** @param {unknown} height */
  const events = (height) => number(Number(height) / TENFOLD || 0);
  /** @type {MarkLineComponentOption} */
  const markLine = {
    symbol: "none",
    silent: true,
    lineStyle: { color: colour("bad") },
    label: { color: colour("text"), formatter: ({ name }) => name },
    data: steps.map(({ from, decision }) => ({ name: decision, xAxis: from })),
  };
  return {
    xAxis: {
      type: "value",
      name: "score",
      min: least,
      max: greatest,
      splitLine: { show: false },
      axisLabel: { formatter: (/** @type {number} */ value) => number(value, 3) },
    },
    // Rare high scores are the ones that matter.
    yAxis: { type: "log", name: "events (log scale)", min: 1, axisLabel: { showMinLabel: false, formatter: events } },
    tooltip: { trigger: "axis", renderMode: "richText", confine: true, valueFormatter: events },
    series: [{ ...bars("live", scores), markLine }, ...(shadows.length ? [bars("shadow", shadows)] : [])],
  };
}

/**
 * @param {Scorer} scorer
 * @param {Comparison} comparison
 */
function agreement(scorer, { live, shadow, pairs }) {
  const total = pairs.reduce((sum, pair) => sum + pair.count, 0);
  const agreed = pairs.reduce((sum, pair) => sum + (pair.live === pair.shadow ? pair.count : 0), 0);
  const rows = pairs.map((pair) => [
    verdict(scorer, pair.live),
    verdict(scorer, pair.shadow),
    number(pair.count),
    percent(pair.count / total),
  ]);
  return [
    note(
      toModel(scorer.name, live),
      " and its shadow ",
      toModel(scorer.name, shadow),
      ` agree on ${percent(agreed / total)} of ${counted(total, "event")} in the sample.`,
    ),
    table(["Live", "Shadow", "#Events", "#Share"], rows),
  ];
}

/** @param {{ scorer: Scorer, path: string, shadow: string | null }} props */
function Scores({ scorer, path, shadow }) {
  return shown(useLive(`console/sample/${path}`, { every: 3000 }), ({ rows, scores, comparisons }) => {
    const none = rows
      ? ["The latest decisions were made without a score."]
      : ["Nothing has been scored yet. To send events:", sendEvents(scorer.source ?? "SOURCE")];
    const noShadow = shadow
      ? ["The shadow has scored none of the sample yet."]
      : [
          "No shadow has scored any of the sample. To add one:",
          command(`model deploy ${scorer.name} FILE.onnx --shadow`),
        ];
    const plot = histogram(
      scorer,
      scores,
      comparisons.flatMap((both) => both.scores),
    );
    return h(
      "div",
      { class: "columns" },
      card(
        "Scores",
        scores.length
          ? [
              note(`A sample: the latest ${number(rows)} in the stream`),
              h(Chart, { description: "A histogram of the latest scores, with the thresholds", plot }),
            ]
          : empty(none),
      ),
      card(
        "Live against shadow",
        comparisons.length ? comparisons.map((both) => agreement(scorer, both)) : empty(noShadow),
      ),
    );
  });
}

/**
 * @param {Scorer} scorer
 * @param {Models} models
 * @param {string | null} asked the model that the address names
 */
function modelTable(scorer, { live, shadow, stored }, asked) {
  const names = [...new Set([live, shadow, ...stored].filter((name) => name != null))];
  const rows = names.map((name) => [
    name === asked ? h("strong", {}, name) : name,
    name === live || name === shadow
      ? [name === live && badge("live", "good"), name === shadow && badge("shadow", "warn")]
      : "stored",
  ]);
  return [
    note("Live: ", liveOf(scorer, live), ". Shadow: ", shadow ?? "none", "."),
    asked &&
      asked !== "rules" &&
      !names.includes(asked) &&
      note(`The model ${asked} is not stored for the scorer's present features.`),
    rows.length > 0 && table(["Model", "Role"], rows),
    shadow && [
      note("To make the shadow live:"),
      command(`model promote ${scorer.name}`),
      note("To give it a share of the keys first:"),
      command(`model share ${scorer.name} 5%`),
    ],
  ];
}

/** @param {ScorerPage} page */
export default function ModelsPage({ scorer, path, picker, params }) {
  const models = useLive(`v1/models/${path}`, { every: 3000 });
  return [
    title("Models", `Of the scorer ${scorer.name}`, models),
    picker && card(null, picker),
    shown(models, (answer) => [
      !answer.live && scorer.rules.length === 0
        ? noModel(scorer.name)
        : answer.behind.length > 0 &&
          warning(`These instances use other models, or do not answer: ${answer.behind.join(", ")}.`),
      card("In use", modelTable(scorer, answer, params.get("model"))),
    ]),
    models.data && scorer.event.length > 0 && h(Scores, { scorer, path, shadow: models.data.shadow }),
  ];
}
