// The features, and how they hang together.
import { h } from "preact";
import { here, link } from "./address.js";
import { counted } from "./format.js";
import { typedIn } from "./forms.js";
import { Graph } from "./graph.js";
import { toFeature } from "./links.js";
import { title } from "./live.js";
import { anchor, card, empty, listed, note, table } from "./parts.js";
import { meaningOf } from "./values.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Feature } from "./answers.js" */
/** @import { Page } from "./app.js" */

/** @type {[param: string, namesOf: (feature: Feature) => string[]][]} */
const FILTERS = [
  ["feature", ({ name }) => [name]],
  ["source", ({ sources }) => sources],
  ["service", ({ services }) => services],
  ["publication", ({ publications }) => publications],
];

/** @param {Feature} feature */
function usersOf({ derived, services, scorers, ruled, publications }) {
  /** @param {string} scorer */
  const toScorer = (scorer) => anchor(link("models", { scorer }), scorer);
  /** @type {[string, ComponentChildren[]][]} */
  const groups = [
    ["Features", derived.map(toFeature)],
    ["Services", services.map((service) => anchor(link("catalog", { service }), service))],
    ["Scorers", scorers.map(toScorer)],
    ["Rules of", ruled.map(toScorer)],
    ["Publications", publications.map((publication) => anchor(link("catalog", { publication }), publication))],
  ];
  const used = groups.filter(([, users]) => users.length > 0);
  return used.length
    ? used.map(([kind, users]) => h("p", {}, h("span", { class: "muted" }, kind), " ", listed(users)))
    : note("Only reads by its name");
}

/** @param {Page} page */
export default function Catalog({ catalog, params }) {
  const search = params.get("search") ?? "";
  const words = search.toLowerCase().split(/\s+/);
  const filters = FILTERS.filter(([param]) => params.has(param));
  const found = catalog.features.filter((feature) => {
    const text = Object.values(feature).join(" ").toLowerCase();
    return (
      words.every((word) => text.includes(word)) &&
      filters.every(([param, namesOf]) => namesOf(feature).includes(params.get(param) ?? ""))
    );
  });
  /** @param {Event} event */
  const onInput = (event) => {
    // At once, so that the field is never drawn with an earlier text.
    history.replaceState(null, "", here({ search: typedIn(event) }));
    dispatchEvent(new HashChangeEvent("hashchange"));
  };
  const only = filters.map(([param]) => `the ${param} “${params.get(param)}”`).join(" and ");
  const rows = found.map((feature) => [toFeature(feature.name), feature.type, meaningOf(feature), usersOf(feature)]);
  return [
    title(
      "Catalog",
      `${counted(catalog.features.length, "feature")} from ${counted(catalog.sources.length, "source")}`,
    ),
    card(
      null,
      h("label", {}, "Search", h("input", { name: "search", type: "search", value: search, onInput })),
      only && note(`Only ${only}. `, anchor("#catalog", "Show all")),
      rows.length
        ? table(["Feature", "Type", "Meaning", "Used by"], rows)
        : empty("No feature matches. ", anchor("#catalog", "Show every feature")),
    ),
    found.length > 0 && card("From sources to scorers", h(Graph, { ...catalog, features: found })),
  ];
}
