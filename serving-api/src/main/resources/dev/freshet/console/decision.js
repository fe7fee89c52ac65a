// Why was this event decided as it was?
import { h } from "preact";
import { link, queryOf } from "./address.js";
import { time } from "./format.js";
import { Labeller } from "./labels.js";
import { toAllKeys, toKeys } from "./links.js";
import { lagWarning, shown, title, useLive } from "./live.js";
import { anchor, card, empty, note, problem, stamp, warning } from "./parts.js";
import { Reasons } from "./reasons.js";
import { scoreDetails } from "./score.js";

/** @import { Decision, Found } from "./answers.js" */
/** @import { ScorerPage } from "./scorers.js" */

/** @param {{ prompt?: boolean }} decision */
function originOf({ prompt }) {
  if (prompt === undefined) return "Returned to the caller";
  return prompt ? "Decided as it was read" : "Left to the stream to decide";
}

/** @param {Decision} decision */
export const differs = ({ returned, in_stream: inStream }) =>
  returned.length > 0 && inStream.length > 0 && returned[0].decision !== inStream[0].decision;

/**
 * A start for a rule: that the fields other than its id are as this event's, or for a fraction at least as large.
 * @param {Decision} decision
 */
function conditionLike({ id, event_time: at, returned, in_stream: inStream }) {
  return Object.entries((inStream[0] ?? returned[0]).fields ?? {})
    .filter(([, value]) => value !== at && String(value) !== id)
    .map(([name, value]) => `${name} ${typeof value === "number" && value % 1 ? ">=" : "=="} ${JSON.stringify(value)}`)
    .join(" && ");
}

/** @param {Found} found */
export const keptSince = (found) =>
  note(`The index has the decisions that were written since ${time(found.kept_since).slice(0, 16)} UTC.`);

/** @param {ScorerPage & { id: string }} page */
function useEvent({ path, id, params }) {
  const at = Date.parse(params.get("at") ?? "");
  const [from, to] = Number.isNaN(at) ? [] : [at, at + 1].map((millis) => new Date(millis).toISOString());
  return useLive(`v1/scores/${path}/search?${queryOf({ id, from, to })}`, { every: 2000 });
}

/** @param {ScorerPage} page */
export default function DecisionPage(page) {
  const { scorer, catalog, params, path } = page;
  const id = params.get("id") ?? "";
  const found = useEvent({ ...page, id });
  const all = anchor(link("decisions", { scorer: scorer.name }), `All decisions of ${scorer.name}`);
  if (!id) return problem("The address names no event. ", all);
  /** @param {Decision} decision */
  const details = (decision) => {
    const { keys, event_time: at } = decision;
    return [
      card(
        ["At ", stamp(at), " UTC"],
        Object.keys(keys).length
          ? note("As of the event: ", toKeys(keys, at), toAllKeys(keys, at))
          : note("It names no keys."),
        h(Labeller, { path, decision }),
        h(
          "div",
          { class: "row" },
          anchor(link("policy", { scorer: scorer.name, when: conditionLike(decision) }), "Write a rule from this"),
          Object.entries(keys).map(([name, key]) =>
            anchor(
              link("lists", { list: name.replace(".", "_"), add: String(key), reason: `Event ${id}` }),
              `Put ${name} ${key} on a list`,
            ),
          ),
        ),
      ),
      h(Reasons, { path, id, at }),
      differs(decision) &&
        warning("The stream, which had every earlier event, decided otherwise than the first answer."),
      decision.returned.map((score) => card(originOf(score), scoreDetails(score, scorer, catalog))),
      decision.in_stream.map((score) => card("Scored in the stream", scoreDetails(score, scorer, catalog))),
    ];
  };
  const why = "It may still be waiting, have been loaded without scoring, have an erased key, or be among the ";
  return [
    title(`Event ${id}`, all, found),
    shown(found, (answer) => [
      lagWarning(answer.index),
      answer.decisions.length
        ? answer.decisions.map(details)
        : card(
            null,
            empty(
              "No decision was found for this id. ",
              why,
              anchor("#letters", "dead letters"),
              ".",
              keptSince(answer),
            ),
          ),
    ]),
  ];
}
