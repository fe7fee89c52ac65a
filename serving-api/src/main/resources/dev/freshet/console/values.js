// Features' values, with what they mean.
import { h } from "preact";
import { exact, sentence } from "./format.js";
import { toFeature } from "./links.js";
import { badge, note, table } from "./parts.js";

/** @import { Catalog, Feature, Json, Status } from "./answers.js" */
/** @import { Tone } from "./parts.js" */

/** @type {Record<Status, [Tone, string]>} */
const STATUSES = {
  MISSING: ["", "There is nothing to make it from."],
  EXPIRED: ["warn", "Its row is past its time to live."],
  WARMING: ["warn", "Its window reaches back before the source's known history, so events may be lacking."],
  BACKFILLING: ["warn", "It is new, and has no value until its history has been read."],
  TRUNCATED: ["warn", "Its key has more links than their cap, so it is of those that were met last."],
  LAGGING: ["bad", "Its source is further behind than its definition allows, so it may lack new events."],
  UNAVAILABLE: ["bad", "No instance could answer for this key, so it is not known."],
};

/** @param {Feature | undefined} feature */
export function meaningOf(feature) {
  return feature && [feature.description && h("p", {}, feature.description), note(`${sentence(feature.meaning)}.`)];
}

/**
 * @param {Catalog} catalog
 * @param {Record<string, Json>} values
 * @param {Record<string, Status>} statuses
 */
export function featureTable(catalog, values, statuses) {
  const rows = Object.entries(values).map(([name, value]) => [
    toFeature(name),
    h("span", { class: "value" }, exact(value)),
    Object.hasOwn(statuses, name) && badge(statuses[name], STATUSES[statuses[name]][0]),
    meaningOf(catalog.features.find((feature) => feature.name === name)),
  ]);
  const legend = [...new Set(Object.values(statuses))].map((it) =>
    note(badge(it, STATUSES[it][0]), " ", STATUSES[it][1]),
  );
  return h("div", {}, rows.length > 0 && table(["Feature", "Value", "Status", "Meaning"], rows), legend);
}
