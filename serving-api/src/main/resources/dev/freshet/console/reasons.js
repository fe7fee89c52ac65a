// What made a score what it is?
import { h } from "preact";
import { queryOf } from "./address.js";
import { Chart, colour } from "./charts.js";
import { exact, number } from "./format.js";
import { toFeature } from "./links.js";
import { shown, useLive } from "./live.js";
import { card, note, table } from "./parts.js";

/** @import { Explanation, Json } from "./answers.js" */
/** @import { Plot } from "./charts.js" */

const SHOWN = 8;

/**
 * @param {[name: string, part: number][]} parts
 * @returns {Plot}
 */
function bars(parts) {
  return {
    grid: { left: 24, right: 20, top: 8, bottom: 30, containLabel: true },
    xAxis: { type: "value", name: "change in the score", splitNumber: 3 },
    yAxis: { type: "category", inverse: true, data: parts.map(([name]) => name), axisLabel: { interval: 0 } },
    series: [
      {
        type: "bar",
        data: parts.map(([, value]) => ({ value, itemStyle: { color: colour(value > 0 ? "bad" : "good") } })),
      },
    ],
  };
}

/** @param {Json} value */
function brief(value) {
  if (Array.isArray(value)) return `${value.length} numbers`;
  return typeof value === "number" ? number(value) : exact(value);
}

/** @param {Explanation} why */
function explained(why) {
  const all = Object.entries(why.contributions).sort(([, one], [, other]) => Math.abs(other) - Math.abs(one));
  const largest = all.slice(0, SHOWN);
  const rest = all.slice(SHOWN).reduce((sum, [, part]) => sum + part, 0);
  const rows = largest.map(([name, part]) => [
    toFeature(name),
    ...[why.features[name], why.baseline_features[name]].map(brief),
    number(part, 3),
  ]);
  return [
    note(
      `From ${number(why.baseline)} for the baseline to ${number(why.score)}. The baseline is ${why.baseline_origin}.`,
      why.contributions_error > 0 &&
        ` The parts are estimates, with a standard error of up to ${number(why.contributions_error, 2)}.`,
    ),
    h(
      "div",
      { class: "columns" },
      h(Chart, { description: "Each feature's part in the score", plot: bars(largest) }),
      table(
        ["Input", "#This event", "#Baseline", "#Part"],
        all.length > SHOWN ? [...rows, [`${all.length - SHOWN} more`, "", "", number(rest, 3)]] : rows,
      ),
    ),
  ];
}

/** @param {{ path: string, id: string, at: string }} props */
export function Reasons({ path, id, at }) {
  const to = new Date(Date.parse(at) + 1).toISOString();
  const why = useLive(`v1/scores/${path}/explain?${queryOf({ id, from: at, to })}`);
  return card(
    "Why this score",
    shown(why, (answer) =>
      answer.unexplained ? note(`There are no reasons: ${answer.unexplained}.`) : explained(answer),
    ),
  );
}
