// Why was this event decided as it was?
import { call, link } from "./api.js";
import { time } from "./format.js";
import { card, el, empty, note, title } from "./parts.js";
import { chosenScorer, noScorer, scoreCard } from "./scorers.js";

/** @import { Page } from "./app.js" */

/** @param {{ prompt?: boolean }} decision */
function originOf({ prompt }) {
  if (prompt === undefined) return "Returned to the caller";
  return prompt ? "Decided as it was read" : "Left to the stream to decide";
}

/** @param {Page} page */
export default async function decision(page) {
  const { scorer, path } = chosenScorer(page, "decisions");
  if (!scorer) return noScorer();
  const id = page.params.get("id") ?? "";
  const found = await call(`console/decisions/${path}?id=${encodeURIComponent(id)}`);
  const cards = [
    ...found.returned.map((score) => scoreCard(originOf(score), score, scorer, page.catalog)),
    ...found.in_stream.map((score) => scoreCard("Scored in the stream", score, scorer, page.catalog)),
  ];
  const why = "It may still be waiting, have been loaded without scoring, or be among the ";
  return [
    title(
      `Event ${id}`,
      el("a", { href: link("decisions", { scorer: scorer.name }) }, `All decisions of ${scorer.name}`),
    ),
    cards.length
      ? cards
      : card(
          null,
          empty("No decision was found for this id. ", why, el("a", { href: "#letters" }, "dead letters"), "."),
        ),
    found.back_to != null &&
      note(`The search stopped at ${time(found.back_to)} UTC. 'freshet scores' and 'freshet decisions' print all.`),
  ];
}
