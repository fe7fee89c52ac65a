// Are the models and the rules right?
import { h } from "preact";
import { go, link, queryOf } from "./address.js";
import { Chart, colour, GAP } from "./charts.js";
import { figuresTable, oneSided, share } from "./figures.js";
import { counted, number, time } from "./format.js";
import { form } from "./forms.js";
import { toModel } from "./links.js";
import { lagWarning, shown, title, useLive } from "./live.js";
import { anchor, badge, card, command, empty, note, tile, warning } from "./parts.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Figures, Quality } from "./answers.js" */
/** @import { Plot } from "./charts.js" */
/** @import { ScorerPage } from "./scorers.js" */

const FILTERS = ["amount", "from", "to", "genuine_after_days"];

/**
 * @param {Quality["days"]} days
 * @returns {Plot}
 */
function ratios(days) {
  /** @type {(name: string, of: (day: Figures) => number | null) => import("echarts").LineSeriesOption} */
  const line = (name, of) => ({
    name,
    type: "line",
    data: days.map((day) => Number(of(day)?.toFixed(3) ?? NaN)).map((y) => (Number.isNaN(y) ? GAP : y)),
  });
  return {
    xAxis: { type: "category", data: days.map(({ day }) => day) },
    yAxis: { type: "value", min: 0, max: 1 },
    series: [
      line("precision", (day) => day.precision),
      line("recall", (day) => day.recall),
      line("AUC", (day) => day.auc),
      {
        ...line("labelled", (day) => day.labelled / day.events),
        lineStyle: { type: "dashed" },
        color: colour("muted"),
      },
    ],
  };
}

/**
 * @param {Quality["days"]} days
 * @param {string} amount
 * @returns {Plot}
 */
function money(days, amount) {
  /** @type {[name: string, field: "caught" | "missed" | "wrongly_declined", tone: string][]} */
  const kinds = [
    ["caught", "caught", "good"],
    ["missed", "missed", "bad"],
    ["wrongly declined", "wrongly_declined", "second"],
  ];
  return {
    xAxis: { type: "category", data: days.map(({ day }) => day) },
    yAxis: { type: "value", name: amount },
    series: kinds.map(([name, field, tone]) => ({
      name,
      type: "bar",
      color: colour(tone),
      data: days.map((day) => day.money?.[field] ?? GAP),
    })),
  };
}

/**
 * @param {string} scorer
 * @param {Quality} report
 * @param {string | undefined} amount
 */
function parts(scorer, report, amount) {
  /** @type {(byName: Record<string, Figures>, name: (name: string) => ComponentChildren) => [ComponentChildren, Figures][]} */
  const rows = (byName, name) => Object.entries(byName).map(([key, figures]) => [name(key), figures]);
  /** @param {string} rule */
  const toRule = (rule) => anchor(link("decisions", { scorer, rule }), rule);
  const rules = [
    ...rows(report.rules, toRule),
    ...rows(report.shadow_rules, (name) => [toRule(name), " ", badge("shadow", "warn")]),
  ];
  const models = [
    ...rows(report.models, (name) => toModel(scorer, name)),
    ...rows(report.shadows, (name) => [toModel(scorer, name), " ", badge("shadow", "warn")]),
  ];
  const counting = report.mature_before
    ? `${number(report.assumed_genuine)} without a label count as genuine; days from ${report.mature_before} are left out`
    : `${number(report.labelled, 12)} of ${counted(report.events, "event")}; only these are in the ratios`;
  return [
    h(
      "div",
      { class: "tiles" },
      tile("Labelled", share(report.events ? report.labelled / report.events : null), counting),
      tile("Precision", share(report.precision), "of the flagged are fraud"),
      tile("Recall", share(report.recall), `of ${counted(report.positives, "fraud")} are flagged`),
      tile("AUC", number(report.auc, 3), `average precision ${number(report.average_precision, 3)}`),
      report.money &&
        tile(
          "Missed",
          number(report.money.missed),
          `${number(report.money.caught)} caught, ${number(report.money.wrongly_declined)} wrongly declined`,
        ),
    ),
    report.labelled === 0 &&
      warning(
        "No event has a label yet. Give verdicts in ",
        anchor(link("review", { scorer }), "Review"),
        ", or send a file:",
        command(`labels ${scorer} FILE`),
      ),
    oneSided(report),
    h(
      "div",
      { class: "columns" },
      card(
        "By day",
        h(Chart, { description: "Precision, recall, AUC and the labelled share by day", plot: ratios(report.days) }),
      ),
      amount &&
        card(
          "Money by day",
          h(Chart, {
            description: "Money caught, missed and wrongly declined by day",
            plot: money(report.days, amount),
          }),
        ),
    ),
    card(
      "Models",
      note("In a roll-out, each arm is the row of the model that decided."),
      figuresTable("Model", models),
    ),
    card(
      "Policies",
      figuresTable(
        "Version",
        rows(report.policies, (version) => version),
      ),
    ),
    rules.length > 0 && card("Rules", figuresTable("Rule", rules)),
  ];
}

/**
 * The numbers of a scorer's events that may be money, the likeliest first.
 * @param {string} path
 */
export const useAmounts = (path) => useLive(`v1/quality/${path}?from=9999-01-01&wait_ms=0`);

/** @param {ScorerPage} page */
export default function QualityPage({ scorer, path, picker, params }) {
  const known = useAmounts(path);
  const amounts = known.data?.amounts ?? [];
  const given = Object.fromEntries(FILTERS.map((name) => [name, params.get(name)]));
  const amount = given.amount ?? amounts.at(0);
  const report = useLive(known.data ? `v1/quality/${path}?${queryOf({ ...given, amount, wait_ms: "0" })}` : null, {
    every: 3000,
  });
  const fields = [
    ...(amounts.length ? [{ name: "amount", label: "Money", options: amounts, required: true, value: amount }] : []),
    { name: "from", label: "From (UTC)", hint: "2024-05-01", value: given.from },
    { name: "to", label: "Before (UTC)", value: given.to },
    { name: "genuine_after_days", label: "No label means genuine after (days)", value: given.genuine_after_days },
  ];
  /** @param {Record<string, string>} typed */
  const action = (typed) => go(link("quality", { scorer: scorer.name, ...typed }));
  return [
    title("Quality", `How the decisions of ${scorer.name} agree with the labels, by the day of the event`, report),
    card(null, picker, form({ name: `quality ${scorer.name}`, fields, button: "Show", action })),
    shown(known.data ? report : known, (answer) => [
      lagWarning(answer.index),
      answer.unmatched_labels > 0 &&
        warning(`${counted(answer.unmatched_labels, "label")} name ids that have no decision here.`),
      answer.refused_labels > 0 &&
        warning(`${counted(answer.refused_labels, "record")} of the topic of labels could not be read.`),
      answer.days.length
        ? parts(scorer.name, answer, amount)
        : card(null, empty("Nothing has been decided on these days.")),
      note(`It has the decisions that were written since ${time(answer.kept_since).slice(0, 16)} UTC.`),
    ]),
  ];
}
