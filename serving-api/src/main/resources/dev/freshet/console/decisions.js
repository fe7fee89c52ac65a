// A scorer's decisions, by id, key, outcome and time.
import { h } from "preact";
import { go, link, queryOf } from "./address.js";
import { differs, keptSince } from "./decision.js";
import { number } from "./format.js";
import { form } from "./forms.js";
import { labelBadge } from "./labels.js";
import { toEvent, toKeys, toModel } from "./links.js";
import { lagWarning, shown, title, useLive, usePointer } from "./live.js";
import { anchor, badge, card, empty, pager, stamp, table } from "./parts.js";
import { marks } from "./score.js";
import { liveOf, noModel, sendEvents, verdict } from "./scorers.js";

/** @import { Decision, Scorer } from "./answers.js" */
/** @import { Field } from "./forms.js" */
/** @import { ScorerPage } from "./scorers.js" */

/**
 * @param {Scorer} scorer
 * @returns {Field[]}
 */
function filtersOf({ entities, thresholds, rules }) {
  const options = [...new Set([...thresholds, ...rules].map(({ decision }) => decision))];
  return [
    { name: "id", label: "Event id" },
    ...entities.map((entity) => ({ name: `key.${entity}`, label: entity })),
    ...(options.length ? [{ name: "outcome", label: "Decision", options }] : []),
    ...(rules.length ? [{ name: "rule", label: "Rule", options: rules.map(({ reason }) => reason) }] : []),
    { name: "from", label: "From (UTC)", kind: "time", hint: "2024-05-01 12:00" },
    { name: "to", label: "Before (UTC)", kind: "time" },
  ];
}

/**
 * @param {Scorer} scorer
 * @param {Decision} decision
 */
function row(scorer, decision) {
  const { id, event_time: at, returned, in_stream: inStream } = decision;
  const score = returned[0] ?? inStream[0];
  const notes = [
    ...(score.token ? [badge("returned")] : []),
    ...(differs(decision) ? [badge(`the stream: ${inStream[0].decision}`, "warn")] : []),
    ...marks(score),
    ...(decision.label == null ? [] : [labelBadge(decision.label)]),
    ...(score.reasons ? [score.reasons.join("; ")] : []),
  ];
  return [
    toEvent(scorer.name, id, at),
    verdict(scorer, decision.decision),
    number(score.score, 3),
    stamp(at),
    toKeys(decision.keys, at),
    notes,
    toModel(scorer.name, score.model),
  ];
}

/** @param {ScorerPage} page */
export default function Decisions({ scorer, path, picker, params }) {
  const fields = filtersOf(scorer).map((field) => ({ ...field, value: params.get(field.name) }));
  const search = [...params].filter(([name]) => !["scorer", "paused"].includes(name));
  const { held, listeners } = usePointer();
  const found = useLive(`v1/scores/${path}/search?${queryOf(Object.fromEntries(search))}`, { every: 2000, held });
  const { data: models } = useLive(`v1/models/${path}`, { every: 5000 });
  const none = search.length
    ? ["No decision matches. ", anchor(link("decisions", { scorer: scorer.name }), "Show all")]
    : ["Nothing has been scored yet. To send events:", sendEvents(scorer.source ?? "SOURCE")];
  /** @param {Record<string, string>} given */
  const action = (given) => go(link("decisions", { scorer: scorer.name, ...given }));
  const about = models && [
    ". Live: ",
    liveOf(scorer, models.live),
    models.shadow && [". Shadow: ", toModel(scorer.name, models.shadow)],
  ];
  return [
    title("Decisions", [`Of the scorer ${scorer.name}, on all instances`, about], found),
    models && !models.live && scorer.rules.length === 0 && noModel(scorer.name),
    card(null, picker, form({ name: `decisions ${scorer.name}`, fields, button: "Find", action })),
    h(
      "div",
      { class: "stack", id: "decisions", ...listeners },
      shown(found, (answer) => [
        lagWarning(answer.index),
        card(
          null,
          answer.decisions.length
            ? table(
                ["Event", "Decision", "#Score", "Time (UTC)", "Keys", "Notes", "Model"],
                answer.decisions.map((decision) => row(scorer, decision)),
                answer.decisions.map(({ id, event_time: at }) => at + id),
              )
            : empty(answer.next ? "None so far. There are older decisions to search." : none),
          pager(answer.next),
          keptSince(answer),
        ),
      ]),
    ),
  ];
}
