// What the pages about a scorer share.
import { h } from "preact";
import { address, go, link } from "./address.js";
import { NOTHING } from "./format.js";
import { choice } from "./forms.js";
import { toModel } from "./links.js";
import { title, useLive } from "./live.js";
import { anchor, badge, card, code, command, empty, listed, problem, warning } from "./parts.js";

/** @import { ComponentChildren, FunctionComponent } from "preact" */
/** @import { Policy, Scorer } from "./answers.js" */
/** @import { Page } from "./app.js" */

/** @typedef {Page & { scorer: Scorer, path: string, picker: ComponentChildren }} ScorerPage */

/**
 * A scorer with the thresholds and rules of a policy. Those of the pipeline's own are in plain words already.
 * @param {Scorer} scorer
 * @param {Policy | undefined} policy
 * @returns {Scorer}
 */
export function under(scorer, policy) {
  if (!policy || policy.version === 1) return scorer;
  return {
    ...scorer,
    thresholds: policy.otherwise == null ? [] : [{ from: null, decision: policy.otherwise }, ...policy.thresholds],
    rules: policy.rules.map(({ name, when, decision, overrule = false }) => ({
      reason: name,
      condition: when,
      decision,
      overrules: overrule,
    })),
  };
}

/**
 * A page about the scorer that the address names, or else about the first.
 * @param {string} heading
 * @param {FunctionComponent<ScorerPage>} draw
 * @returns {FunctionComponent<Page>}
 */
export function withScorer(heading, draw, ranksToo = false) {
  return function ScorerPage(page) {
    const all = page.catalog.scorers.filter((scorer) => ranksToo || scorer.event.length > 0);
    const names = all.map(({ name }) => name);
    const wanted = page.params.get("scorer")?.trim();
    const scorer = wanted ? all.find(({ name }) => name === wanted) : all.at(0);
    const path = encodeURIComponent(scorer?.name ?? "");
    const policy = useLive(scorer?.event.length ? `v1/policies/${path}` : null, { every: 5000 });
    /** @param {string} name */
    const toScorer = (name) => link(address().page, { scorer: name });
    if (scorer) {
      const picker = all.length > 1 && choice("Scorer", names, scorer.name, (name) => go(toScorer(name)), "scorer");
      return h(draw, { ...page, scorer: under(scorer, policy.data), picker, key: scorer.name, path });
    }
    return [
      title(heading, null),
      all.length === 0
        ? card(null, empty("This pipeline scores no events. ", code("define.scorer(...)"), " adds a scorer."))
        : problem(
            `There is no scorer “${wanted}” here. Choose `,
            listed(
              names.map((name) => anchor(toScorer(name), name)),
              " or ",
            ),
            ".",
          ),
    ];
  };
}

/** @param {string} scorer */
export const noModel = (scorer) =>
  warning(
    `Nothing is being scored by ${scorer}, since it has no model. Deploy one:`,
    command(`model deploy ${scorer} FILE.onnx`),
  );

/** @param {string} source */
export const sendEvents = (source) => command(`load ${source} FILE`);

/**
 * @param {Scorer} scorer
 * @param {string | null} live
 */
export const liveOf = ({ name, rules }, live) => (live ? toModel(name, live) : rules.length ? "rules alone" : "none");

/**
 * The thresholds but the first, which has no lower end.
 * @param {Scorer} scorer
 */
export function stepsOf({ thresholds }) {
  return thresholds.flatMap(({ from, decision }) => (from == null ? [] : [{ from, decision }]));
}

/**
 * @param {Scorer} scorer
 * @param {string | null} decision
 */
export function toneOf({ thresholds }, decision) {
  const place = thresholds.findLastIndex((step) => step.decision === decision);
  return place === 0 ? "good" : place === thresholds.length - 1 && place > 0 ? "bad" : "warn";
}

/**
 * @param {Scorer} scorer
 * @param {string | null} decision
 */
export function verdict(scorer, decision) {
  return decision == null ? NOTHING : badge(decision, toneOf(scorer, decision));
}

/**
 * @param {Scorer} scorer
 * @param {Scorer["rules"][number]} rule
 */
export const ruleCells = (scorer, { reason, condition, overrules, decision }) => [
  reason,
  condition,
  [overrules ? "always " : "at least ", verdict(scorer, decision)],
];
