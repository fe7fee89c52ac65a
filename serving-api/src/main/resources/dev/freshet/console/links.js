// Where a key, an event, a feature and a model lead.
import { link } from "./address.js";
import { anchor, code, listed } from "./parts.js";

/** @import { Keys } from "./answers.js" */

/** @param {string} name of a key in a decision */
const entityOf = (name) => name.split(".")[0];

/** @param {string} name */
export const toFeature = (name) => anchor(link("catalog", { feature: name }), code(name));

/** @param {string} name */
export const toSource = (name) => anchor(link("catalog", { source: name }), code(name));

/** @type {(scorer: string, model: string) => import("preact").ComponentChildren} */
export const toModel = (scorer, model) => anchor(link("models", { scorer, model }), model);

/**
 * @param {string} scorer
 * @param {string} id
 * @param {string | number} at
 */
export const toEvent = (scorer, id, at) => anchor(link("decision", { scorer, id, at: new Date(at).toISOString() }), id);

/**
 * An event's keys, each as it was at the event.
 * @param {Keys} keys
 * @param {string} at
 */
export function toKeys(keys, at) {
  return listed(
    Object.entries(keys).map(([name, key]) =>
      anchor(link("entity", { [`key.${entityOf(name)}`]: String(key), as_of: at }), `${name} ${key}`),
    ),
  );
}

/**
 * The same together, for the features of composite keys.
 * @param {Keys} keys
 * @param {string} at
 */
export function toAllKeys(keys, at) {
  const params = Object.fromEntries(Object.entries(keys).map(([name, key]) => [`key.${entityOf(name)}`, String(key)]));
  const count = Object.keys(params).length;
  return (
    count > 1 &&
    count === Object.keys(keys).length && [", ", anchor(link("entity", { ...params, as_of: at }), "all together")]
  );
}
