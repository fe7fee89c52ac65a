// What would a change to the policy have done, and shall it hold?
import { h } from "preact";
import { call } from "./api.js";
import { Chart, GAP } from "./charts.js";
import { figuresTable, oneSided } from "./figures.js";
import { counted, number } from "./format.js";
import { form } from "./forms.js";
import { toEvent } from "./links.js";
import { shown, useLive } from "./live.js";
import { card, empty, listed, note, stamp, table, tile, warning } from "./parts.js";
import { verdict } from "./scorers.js";

/** @import { Backtest, Figures, Policy, Scorer } from "./answers.js" */
/** @import { Plot } from "./charts.js" */

/**
 * @typedef {object} Proposal
 * @property {string} summary
 * @property {Policy} policy with the version that it is to replace
 * @property {string} [rule] the one that it is about
 */

const LONGEST = 90_000;

/**
 * @param {Backtest["thresholds"]} steps
 * @returns {Plot}
 */
function tradeOff(steps) {
  /** @type {("precision" | "recall")[]} */
  const ratios = ["precision", "recall"];
  return {
    xAxis: { type: "value", name: "flagging from this score", scale: true },
    yAxis: { type: "value", min: 0, max: 1 },
    series: ratios.map((name) => ({
      name,
      type: "line",
      step: "start",
      showSymbol: false,
      data: steps.map((step) => [step.from, step[name] == null ? GAP : Number(step[name].toFixed(3))]),
    })),
  };
}

/**
 * @param {Scorer} scorer
 * @param {Backtest} report
 * @param {string | undefined} rule
 */
function findings(scorer, report, rule) {
  const { before, money } = report;
  const own = Object.entries(report.rules).filter(([name]) => name === rule);
  /** @param {(sums: NonNullable<Figures["money"]>) => number} of */
  const gain = (of) => {
    const change = money && before.money ? of(money) - of(before.money) : 0;
    return `${change > 0 ? "+" : ""}${number(Number(change.toFixed(2)))}`;
  };
  const changes = report.changes.map((change) => [
    [verdict(scorer, change.from), " → ", verdict(scorer, change.to)],
    ...[change.events, change.labelled, change.positives, change.amount].map((count) => number(count)),
    listed(change.examples.map(({ id, event_time: at }) => toEvent(scorer.name, id, at))),
  ]);
  return [
    oneSided(report),
    report.lacking_inputs > 0 &&
      warning(
        `${counted(report.lacking_inputs, "event")} were logged without some fields or features, so rules on those cannot tell.`,
      ),
    h(
      "div",
      { class: "tiles" },
      tile("Decisions that change", number(report.changed), [
        `of ${number(report.events, 12)}, from `,
        stamp(report.first_event?.slice(0, 19).concat("Z") ?? null),
      ]),
      money &&
        tile(
          "Fraud caught",
          gain(({ caught }) => caught),
          `${number(money.missed)} is still missed`,
        ),
      money &&
        tile(
          "Wrongly declined",
          gain((sums) => sums.wrongly_declined),
          `${number(money.wrongly_declined)} in all`,
        ),
    ),
    changes.length > 0 && table(["Change", "#Events", "#Labelled", "#Fraud", "#Amount", "Such as"], changes),
    own.length > 0 && figuresTable("Rule", own),
    figuresTable("Policy", [
      ["As decided", before],
      ["With this change", report],
    ]),
    report.positives > 0 &&
      report.thresholds.length > 1 &&
      h(Chart, {
        description: "Precision and recall at each threshold of the score",
        plot: tradeOff(report.thresholds),
      }),
  ];
}

/** @param {HTMLElement | null} element */
const bringIntoView = (element) => element?.scrollIntoView({ block: "start" });

/** @param {{ scorer: Scorer, path: string, proposal: Proposal, amount?: string, scope?: Record<string, string>, close: () => void }} props */
export function Proposed({ scorer, path, proposal: { summary, policy, rule }, amount, scope = {}, close }) {
  const days = /^\d+$/.test(scope.days ?? "") ? Number(scope.days) : scope.days;
  const report = useLive(`v1/backtests/${path}`, {
    body: { policy, amount, from: scope.from, genuine_after_days: days },
    timeout: LONGEST,
  });
  /** @param {Record<string, string>} given */
  const action = async ({ why, by }) => {
    await call(`v1/policies/${path}`, { method: "PUT", body: { ...policy, replaces: policy.version, why, by } });
    close();
  };
  const fields = [
    { name: "why", label: "Why", required: true, wide: true },
    { name: "by", label: "Your name" },
  ];
  return h(
    "div",
    { id: "proposal", ref: bringIntoView },
    card(
      `Backtest: ${summary}`,
      shown(report, (answer) => [
        answer.warnings.map((text) => warning(`Note that ${text}.`)),
        !answer.complete && warning("The index is behind, so the latest decisions or labels are absent."),
        answer.events ? findings(scorer, answer, rule) : empty("There are no decisions to try it on."),
      ]),
      note("Nothing has changed yet. Once it is turned on, it decides on every instance within seconds."),
      form({ name: `change ${scorer.name}`, fields, button: "Turn on", action }),
      h("button", { class: "quiet", onClick: close }, "Discard"),
    ),
  );
}
