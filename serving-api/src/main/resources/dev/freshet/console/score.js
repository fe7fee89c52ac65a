// One score, with all that it was made from.
import { h } from "preact";
import { link } from "./address.js";
import { exact, NOTHING, number } from "./format.js";
import { toModel } from "./links.js";
import { useLive } from "./live.js";
import { anchor, badge, code, listed, note, stamp, table, tile } from "./parts.js";
import { ruleCells, stepsOf, toneOf, under } from "./scorers.js";
import { featureTable } from "./values.js";

/** @import { Catalog, Score, Scorer } from "./answers.js" */

/** @param {Score} score */
export function marks(score) {
  const all = {
    late: score.late,
    fallback: score.fallback,
    "timed out": score.timed_out,
    stale: score.stale,
    "roll-out": score.rollout,
  };
  return Object.entries(all)
    .filter(([, holds]) => holds)
    .map(([name]) => badge(name, "warn"));
}

/**
 * @param {Scorer} scorer
 * @param {Score} score
 */
function ruleTable(scorer, { reasons = [], shadow_rules: inShadow = [], undecided_rules: undecided = [] }) {
  /** @param {string} name */
  const otherwise = (name) =>
    inShadow.includes(name)
      ? badge("held in shadow", "warn")
      : undecided.includes(name)
        ? "could not tell"
        : "did not hold";
  const others = reasons.filter((reason) => !scorer.rules.some((rule) => rule.reason === reason));
  const held = () => badge("held", "bad");
  const rows = [
    ...scorer.rules.map((rule) => [
      ...ruleCells(scorer, rule),
      reasons.includes(rule.reason) ? held() : otherwise(rule.reason),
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
export const scoreDetails = (score, scorer, catalog) => h(ScoreDetails, { score, name: scorer.name, catalog });

/**
 * Without the conditions of the pipeline's rules.
 * @param {Score} score
 */
const otherFeatures = ({ also_read: read = {} }) =>
  Object.fromEntries(Object.entries(read).filter(([name]) => !name.startsWith("rule ")));

/** @param {{ score: Score, name: string, catalog: Catalog }} props */
function ScoreDetails({ score, name, catalog }) {
  const { shadow, policy: version = 1 } = score;
  const { data: policy } = useLive(version > 1 ? `v1/policies/${encodeURIComponent(name)}?version=${version}` : null);
  const defined = /** @type {Scorer} */ (catalog.scorers.find((one) => one.name === name));
  const scorer = version > 1 && !policy ? { ...defined, rules: [] } : under(defined, policy);
  const own = Object.entries(policy?.models ?? {}).findLast(([model]) => `${score.model}@`.startsWith(`${model}@`));
  const steps = (version > 1 && !policy ? [] : (own?.[1].thresholds ?? stepsOf(scorer))).map(
    ({ from, decision }) => `${decision} from ${from}`,
  );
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
      ", under ",
      anchor(link("policy", { scorer: name }), `policy ${version}`),
      version > 1 ? ". Meanings are as defined now." : ". Thresholds, rules and meanings are as defined now.",
    ),
    ruleTable(scorer, score),
    featureTable(catalog, { ...score.features, ...otherFeatures(score) }, score.statuses),
    score.fields &&
      note(
        "The event: ",
        listed(Object.entries(score.fields).map(([field, value]) => [code(field), " ", exact(value)])),
      ),
  );
}
