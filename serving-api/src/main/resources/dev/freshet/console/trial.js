// A Score call to try.
import { h } from "preact";
import { call } from "./api.js";
import { form } from "./forms.js";
import { toAllKeys, toKeys } from "./links.js";
import { title } from "./live.js";
import { card, note } from "./parts.js";
import { scoreDetails } from "./score.js";

/** @import { Score } from "./answers.js" */
/** @import { Field } from "./forms.js" */
/** @import { ScorerPage } from "./scorers.js" */

/** @param {HTMLElement | null} heading */
const bringIntoView = (heading) => heading?.nextElementSibling?.firstElementChild?.scrollIntoView({ block: "nearest" });

/** @param {ScorerPage} page */
export default function Trial({ scorer, path, picker, catalog }) {
  /** @type {Field[]} */
  const fields = scorer.event.map(({ name, type, required }) => ({
    name,
    label: name,
    hint: type,
    required,
    ...(type === "time" && { kind: "time", value: required ? "now" : "" }),
  }));
  /** @param {Score} score */
  const answer = (score) => {
    const { keys = {}, event_time: at } = score;
    return h(
      "div",
      { id: "answer" },
      h("h2", { ref: bringIntoView }, "The answer"),
      scoreDetails(score, scorer, catalog),
      Object.keys(keys).length > 0 && note("Without this event: ", toKeys(keys, at), toAllKeys(keys, at)),
    );
  };
  /** @param {Record<string, string>} event */
  const action = (event) => call(`v1/score/${path}`, { body: { event } });
  return [
    title("Try a score", `A Score call to ${scorer.name}. The event is not recorded, so it changes nothing.`),
    card(null, picker, form({ name: `trial ${scorer.name}`, fields, button: "Score", action, answer })),
  ];
}
