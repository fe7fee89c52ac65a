// One score, with all that it was made from.
import { h } from "preact";
import { exact, NOTHING, number } from "./format.js";
import { toModel } from "./links.js";
import { badge, note, stamp, table, tile } from "./parts.js";
import { ruleCells, stepsOf, toneOf } from "./scorers.js";
import { featureTable } from "./values.js";

/** @import { Catalog, Score, Scorer } from "./answers.js" */

/** @param {Score} score */
export function marks(score) {
  const all = { late: score.late, fallback: score.fallback, "timed out": score.timed_out, stale: score.stale };
  return Object.entries(all)
    .filter(([, holds]) => holds)
    .map(([name]) => badge(name, "warn"));
}

/**
 * @param {Scorer} scorer
 * @param {string[]} reasons
 */
function ruleTable(scorer, reasons) {
  const others = reasons.filter((reason) => !scorer.rules.some((rule) => rule.reason === reason));
  const held = () => badge("held", "bad");
  const rows = [
    ...scorer.rules.map((rule) => [
      ...ruleCells(scorer, rule),
      reasons.includes(rule.reason) ? held() : "did not hold",
    ]),
    ...others.map((reason) => [reason, NOTHING, NOTHING, held()]),
  ];
  return rows.length > 0 && table(["Rule or reason", "Condition", "Decision", "For this event"], rows);
}

/**
 * @param {Score} score
 * @param {Scorer} scorer
 * @param {Catalog} catalog
 */
export function scoreDetails(score, scorer, catalog) {
  const { shadow } = score;
  const steps = stepsOf(scorer).map(({ from, decision }) => `${decision} from ${from}`);
  return h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "tiles" },
      tile(
        "Decision",
        score.decision ?? NOTHING,
        [stamp(score.event_time), " UTC ", marks(score)],
        toneOf(scorer, score.decision),
      ),
      tile("Score", number(score.score), steps.join(", ")),
      shadow &&
        tile("Shadow", shadow.decision ?? NOTHING, [
          exact(shadow.score),
          " by ",
          toModel(scorer.name, shadow.model),
          " ",
          shadow.error,
        ]),
    ),
    note(
      score.score == null ? "Decided without a score, by " : `Scored ${score.score} by `,
      toModel(scorer.name, score.model),
      ". Thresholds, rules and meanings are as defined now.",
    ),
    ruleTable(scorer, score.reasons ?? []),
    featureTable(catalog, score.features, score.statuses),
  );
}
