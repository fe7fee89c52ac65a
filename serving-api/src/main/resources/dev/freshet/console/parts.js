// The parts that pages are made of. Text only ever becomes a text node, so no event can add markup.
import * as format from "./format.js";

/** @import { Catalog, Feature, Json, Status } from "./answers.js" */

/** @typedef {Node | string | false | null | undefined | Content[]} Content */
/** @typedef {Record<string, string | number | boolean | null | EventListener>} Attributes a function is a listener */
/** @typedef {"" | "good" | "warn" | "bad"} Tone */

/**
 * @template {Element} Made
 * @param {Made} node
 * @param {Attributes} attributes
 * @param {Content[]} children
 */
function made(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, String(value));
  }
  node.append(...present(children));
  return node;
}

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function present(content) {
  if (Array.isArray(content)) return content.flatMap(present);
  return content == null || content === false ? [] : [content];
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Content[]} children
 */
export function el(tag, attributes = {}, ...children) {
  return made(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Content[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return made(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Element} node
 * @param {Content[]} children
 */
export function fill(node, ...children) {
  node.replaceChildren(...present(children));
}

/**
 * For live content. It stands still while the user has the focus or a selection in it, and keeps its scrolling.
 * @param {Element} node
 * @param {Content[]} children
 */
export function refill(node, ...children) {
  const selection = getSelection();
  const isSelected = selection?.isCollapsed === false && node.contains(selection.anchorNode);
  if (node.contains(document.activeElement) || isSelected) return;
  const scrolled = [...node.querySelectorAll(".scroll")].map((pane) => ({
    left: pane.scrollLeft,
    top: pane.scrollTop,
  }));
  fill(node, children);
  node.querySelectorAll(".scroll").forEach((pane, index) => pane.scrollTo(scrolled[index] ?? { left: 0, top: 0 }));
}

/** @type {(text: string, about?: Content) => HTMLElement} */
export const title = (text, about) => el("div", {}, el("h1", {}, text), note(about));
/** @param {Content[]} text */
export const note = (...text) => el("p", { class: "muted" }, text);
/** @param {Content[]} text */
export const empty = (...text) => el("p", { class: "empty" }, text);
/** @param {string} text */
export const code = (text) => el("code", {}, text);
/** @type {(text: string, tone?: Tone) => HTMLElement} */
export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);
/** @param {number | string | null} instant */
export const stamp = (instant) => el("time", {}, format.time(instant));
/** @type {(heading: string | null, ...children: Content[]) => HTMLElement} */
export const card = (heading, ...children) =>
  el("section", { class: "card" }, heading && el("h2", {}, heading), children);

/**
 * @param {string} label
 * @param {string} value
 * @param {Content} detail
 * @param {Tone} tone
 */
export function tile(label, value, detail, tone = "") {
  const figure = el("strong", { class: tone }, value);
  return el("div", { class: "card tile" }, el("span", { class: "muted" }, label), figure, note(detail));
}

/**
 * A heading that starts with # is that of a column of numbers.
 * @param {string[]} headings
 * @param {Content[][]} rows
 * @param {string} [whenEmpty]
 */
export function table(headings, rows, whenEmpty) {
  if (rows.length === 0) return empty(whenEmpty);
  /** @param {number} index */
  const align = (index) => (headings[index].startsWith("#") ? "number" : null);
  const head = headings.map((text, index) => el("th", { scope: "col", class: align(index) }, text.replace(/^#/, "")));
  const body = rows.map((row) =>
    el(
      "tr",
      {},
      row.map((cell, index) => el("td", { class: align(index) }, cell)),
    ),
  );
  return el("div", { class: "scroll" }, el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body)));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Attributes} attributes
 */
export function field(label, name, attributes = {}) {
  return el("label", {}, label, el("input", { name, autocomplete: "off", spellcheck: "false", ...attributes }));
}

/** @param {Event} event of a field or a choice */
export function typedIn(event) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (event.target).value;
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {string} chosen
 * @param {(option: string) => void} change
 */
export function choice(label, options, chosen, change) {
  const items = options.map((option) => el("option", { selected: option === chosen }, option));
  return el("label", {}, label, el("select", { change: (event) => change(typedIn(event)) }, items));
}

/**
 * The action gets the fields that are filled in. What it throws is shown under the form.
 * @param {Content} fields
 * @param {string} button
 * @param {(given: Record<string, string>) => unknown} action
 */
export function form(fields, button, action) {
  const problem = el("p", { class: "bad", role: "alert" });
  /** @param {Event} event */
  const submit = async (event) => {
    event.preventDefault();
    try {
      fill(problem);
      const entries = [...new FormData(/** @type {HTMLFormElement} */ (event.target))];
      const filled = entries.filter(([, value]) => value !== "");
      await action(Object.fromEntries(filled.map(([name, value]) => [name, String(value)])));
    } catch (refusal) {
      fill(problem, format.messageOf(refusal));
    }
  };
  return el("div", {}, el("form", { submit }, fields, el("button", {}, button)), problem);
}

/** @type {Partial<Record<Status, Tone>>} */
const TONES = { WARMING: "warn", BACKFILLING: "warn", EXPIRED: "warn", LAGGING: "bad", UNAVAILABLE: "bad" };

/**
 * @param {Catalog} catalog
 * @param {Record<string, Json>} values
 * @param {Record<string, Status>} statuses
 */
export function featureTable(catalog, values, statuses) {
  const rows = Object.entries(values).map(([name, value]) => [
    code(name),
    format.exact(value),
    Object.hasOwn(statuses, name) && badge(statuses[name], TONES[statuses[name]]),
    el("span", { class: "muted" }, meaningOf(catalog.features.find((feature) => feature.name === name))),
  ]);
  return table(["Feature", "Value", "Status", "Meaning"], rows, "It has no features.");
}

/** @param {Feature | undefined} feature */
function meaningOf(feature) {
  return feature && (feature.description || format.definition(feature.definition));
}
