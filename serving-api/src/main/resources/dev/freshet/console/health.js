// Do the scored features still look as they did?
import { h } from "preact";
import { useState } from "preact/hooks";
import { call } from "./api.js";
import { Chart, colour } from "./charts.js";
import { NOTHING, number, percent, time } from "./format.js";
import { form, Question } from "./forms.js";
import { toFeature } from "./links.js";
import { shown, title, useLive } from "./live.js";
import { badge, card, command, empty, note, table } from "./parts.js";
import { sendEvents } from "./scorers.js";

/** @import { Distribution, DriftReport, FeatureDrift } from "./answers.js" */
/** @import { Plot } from "./charts.js" */
/** @import { ScorerPage } from "./scorers.js" */
/** @import { BarSeriesOption } from "echarts" */

/** @typedef {{ label: string, bins: number[] }} Bar with the bins that it stands for */

/** @param {Distribution} distribution */
const totalOf = ({ counts }) =>
  Math.max(
    1,
    counts.reduce((sum, count) => sum + count, 0),
  );

/** @param {number | null} psi */
function grade(psi) {
  if (psi == null) return NOTHING;
  return psi < 0.1 ? badge("stable", "good") : psi < 0.25 ? badge("moved", "warn") : badge("drifted", "bad");
}

/**
 * @param {Distribution} distribution
 * @returns {Bar[]}
 */
function barsOf({ edges, categories, counts }) {
  const missing = { label: "missing", bins: [counts.length - 1] };
  if (edges.length === 0) {
    const others = [...counts.keys()].slice(categories.length, -1);
    return [
      ...categories.map((text, bin) => ({ label: `“${text}”`, bins: [bin] })),
      { label: "others", bins: others },
      missing,
    ];
  }
  /**
   * An edge just under the next gives that value a bin of its own.
   * @param {number} bin
   */
  const isUnder = (bin) => bin === 0 || edges[bin + 1] - edges[bin] <= Math.abs(edges[bin]) * 1e-15 + 1e-300;
  const values = edges.map((edge) => (Math.abs(edge) < 1e-300 ? 0 : Number(edge.toPrecision(14))));
  /** @param {number} digits */
  const tellsApart = (digits) => new Set(values.map((value) => number(value, digits))).size === new Set(values).size;
  const digits = [3, 4, 5, 6, 8].find(tellsApart) ?? 14;
  /** @param {number} bin */
  const sign = (bin) => (isUnder(bin) ? "<" : values[bin] === values[bin - 1] ? "=" : "≤");
  const labels = [
    ...values.map((value, bin) => `${sign(bin)} ${number(value, digits)}`),
    `> ${number(values.at(-1), digits)}`,
  ];
  return [...labels.map((label, bin) => ({ label, bins: [bin] })), missing];
}

/**
 * @param {FeatureDrift} feature
 * @returns {Plot}
 */
function bars({ type, latest, reference }) {
  /** @type {(of: Distribution | null, bins: number[]) => number} */
  const countIn = (of, bins) => bins.reduce((sum, bin) => sum + (of?.counts[bin] ?? 0), 0);
  const used = barsOf(latest).filter(({ bins }) => countIn(latest, bins) + countIn(reference, bins) > 0);
  /** @type {(name: string, of: Distribution, color: string) => BarSeriesOption} */
  const series = (name, of, color) => ({
    name,
    color,
    type: "bar",
    barGap: 0,
    barMaxWidth: 40,
    data: used.map(({ bins }) => Number(((100 * countIn(of, bins)) / totalOf(of)).toFixed(1))),
  });
  const measure = type.startsWith("vector") ? "length of the vector" : /^(list|counts)/.test(type) ? "items" : "value";
  const axisLabel = {
    interval: 0,
    hideOverlap: false,
    rotate: used.length > 3 ? 45 : 0,
    width: 64,
    overflow: /** @type {const} */ ("truncate"),
    fontSize: 11,
  };
  return {
    xAxis: { type: "category", name: measure, nameGap: 56, data: used.map(({ label }) => label), axisLabel },
    yAxis: { type: "value", name: "% of events", nameGap: 36 },
    grid: { left: 52, right: 8, top: 34, bottom: 72 },
    series: [
      ...(reference ? [series("reference", reference, colour("muted"))] : []),
      series("latest", latest, colour("accent")),
    ],
  };
}

/** @param {DriftReport} report */
function summary({ rows, since, reference, features }) {
  const lines = features.map(({ name, type, missing, psi, reference: before }) => [
    toFeature(name),
    grade(psi),
    psi == null ? NOTHING : psi.toFixed(3),
    percent(missing),
    before ? percent(before.counts[before.counts.length - 1] / totalOf(before)) : NOTHING,
    type,
  ]);
  const against = reference ? `against ${reference}.` : "with no reference to measure drift against.";
  return [
    note(
      `A sample: the latest ${number(rows)} scores, since ${time(since)} UTC, ${against}`,
      rows < 200 && " Drift needs 200.",
    ),
    table(["Feature", "Drift", "#PSI", "#Missing", "#Missing in the reference", "Type"], lines),
    note("PSI is the population stability index. Below 0.1 a feature is taken as stable, and from 0.25 as drifted."),
  ];
}

/** @param {{ report: DriftReport, path: string, reload: () => void }} props */
function Reference({ report, path, reload }) {
  const [asked, ask] = useState(/** @type {{ to: string, route: string, body: object } | null} */ (null));
  const [isChanged, setChanged] = useState(false);
  const change = async () => {
    await call(`v1/drift/${path}/${asked?.route}`, { body: asked?.body, timeout: 60_000 });
    ask(null);
    setChanged(true);
    reload();
  };
  const undo = () => ask({ to: report.replaced ?? "", route: "reference/undo", body: {} });
  const period = form({
    name: `reference ${report.scorer}`,
    fields: [
      { name: "from", label: "Scored from (UTC)", kind: "time", required: true, hint: "2024-05-01 12:00" },
      { name: "to", label: "To (UTC)", kind: "time", value: "now" },
    ],
    button: "Use as the reference",
    action: (body) => ask({ to: `the scores from ${body.from} to ${body.to ?? "now"}`, route: "reference", body }),
    answer: () => null,
  });
  const question = `Change the reference of ${report.scorer} to ${asked?.to}? That holds for everyone, and for the alerts.`;
  return card(
    "Reference",
    h(
      "div",
      { class: "row" },
      h(
        "span",
        { role: "status", class: isChanged ? "good" : "" },
        isChanged && "It has been changed. ",
        report.reference == null ? "None has been chosen." : `It is ${report.reference}.`,
      ),
      report.replaced != null && h("button", { class: "quiet", onClick: undo }, "Undo the last change"),
    ),
    note("To take a training set:"),
    command(`drift ${report.scorer} --reference FILE`),
    note("Or take an earlier period:"),
    h(
      "div",
      { class: "stack" },
      period,
      asked && h(Question, { key: question, question, button: "Change it", action: change, cancel: () => ask(null) }),
    ),
  );
}

/** @param {ScorerPage} page */
export default function Health({ scorer, path, picker }) {
  const drift = useLive(`v1/drift/${path}`, { every: 5000 });
  /** @param {FeatureDrift} feature */
  const plot = (feature) =>
    card(
      toFeature(feature.name),
      h(Chart, { description: `The distribution of ${feature.name}`, plot: bars(feature) }),
    );
  return [
    title("Feature health", `What the scorer ${scorer.name} is given, on all instances`, drift),
    picker && card(null, picker),
    shown(drift, (report) => [
      card(
        null,
        report.rows
          ? summary(report)
          : empty("Nothing has been scored in the stream yet. To send events:", sendEvents(scorer.source ?? "SOURCE")),
      ),
      h(Reference, { report, path, reload: drift.reload }),
      report.rows > 0 && h("div", { class: "small" }, report.features.map(plot)),
    ]),
  ];
}
