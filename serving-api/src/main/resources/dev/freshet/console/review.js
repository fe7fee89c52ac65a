// The decisions that wait for a person.
import { h } from "preact";
import { go, link, queryOf } from "./address.js";
import { number } from "./format.js";
import { choice } from "./forms.js";
import { Labeller } from "./labels.js";
import { toEvent, toKeys } from "./links.js";
import { lagWarning, shown, title, useLive, usePointer } from "./live.js";
import { card, empty, pager, stamp, table } from "./parts.js";

/** @import { Decision } from "./answers.js" */
/** @import { ScorerPage } from "./scorers.js" */

/** @param {ScorerPage} page */
export default function Review({ scorer, path, picker, params }) {
  const outcomes = [...new Set([...scorer.thresholds, ...scorer.rules].map(({ decision }) => decision))];
  const outcome = params.get("outcome") ?? outcomes.find((name) => /review/i.test(name)) ?? outcomes.at(-1) ?? "";
  const { held, listeners } = usePointer();
  const query = queryOf({ outcome, labelled: "false", before: params.get("before") });
  const found = useLive(`v1/scores/${path}/search?${query}`, { every: 2000, held });
  /** @param {Decision} decision */
  const row = (decision) => {
    const { id, event_time: at, keys } = decision;
    const score = decision.returned[0] ?? decision.in_stream[0];
    return [
      toEvent(scorer.name, id, at),
      number(score.score, 3),
      stamp(at),
      toKeys(keys, at),
      score.reasons?.join("; "),
      h(Labeller, { path, decision }),
    ];
  };
  /** @param {string} chosen */
  const choose = (chosen) => go(link("review", { scorer: scorer.name, outcome: chosen }));
  return [
    title("Review", `The decisions of ${scorer.name} that have no label yet. A verdict becomes one.`, found),
    card(null, h("div", { class: "row" }, picker, choice("Decision", outcomes, outcome, choose, "outcome"))),
    h(
      "div",
      { class: "stack", id: "queue", ...listeners },
      shown(found, ({ decisions, next, index }) => [
        lagWarning(index),
        card(
          null,
          decisions.length
            ? table(
                ["Event", "#Score", "Time (UTC)", "Keys", "Rules", "Verdict"],
                decisions.map(row),
                decisions.map(({ id, event_time: at }) => at + id),
              )
            : empty(next ? "None so far. There are older decisions to search." : "Nothing waits for a verdict."),
          pager(next),
        ),
      ]),
    ),
  ];
}
