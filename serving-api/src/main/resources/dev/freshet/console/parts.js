// The parts that pages are made of. Text only ever becomes a text node, so no event can add markup.
import { h } from "preact";
import { address, here } from "./address.js";
import { time } from "./format.js";

/** @import { ComponentChildren as Content } from "preact" */

/** @typedef {"" | "good" | "warn" | "bad"} Tone */

/** @param {Content[]} text */
export const note = (...text) => h("p", { class: "muted" }, ...text);
/** @param {Content[]} text */
export const empty = (...text) => h("div", { class: "empty" }, ...text);
/** @param {Content[]} text */
export const problem = (...text) => h("div", { class: "problem", role: "alert" }, ...text);
/** @param {Content[]} text */
export const warning = (...text) => h("div", { class: "problem warn", role: "status" }, ...text);
/** @param {string} text */
export const code = (text) => h("code", {}, text);
/** @type {(href: string, text: Content) => Content} */
export const anchor = (href, text) => h("a", { href }, text);
/** @type {(text: string, tone?: Tone) => Content} */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
/** @param {number | string | null} instant */
export const stamp = (instant) => h("time", {}, time(instant));
/** @type {(heading: Content, ...children: Content[]) => Content} */
export const card = (heading, ...children) =>
  h("section", { class: "card" }, heading && h("h2", {}, heading), ...children);
/** @type {(items: Content[], between?: string) => Content} */
export const listed = (items, between = ", ") => items.map((item, index) => [index > 0 && between, item]);

/**
 * A command to copy, aimed at this instance.
 * @param {string} words
 */
export const command = (words) => h("pre", { class: "command" }, `freshet ${words} --server ${location.origin}`);

/**
 * @param {string} label
 * @param {Content} value
 * @param {Content} detail
 * @param {Tone} tone
 */
export function tile(label, value, detail, tone = "") {
  return h(
    "div",
    { class: "card tile" },
    h("span", { class: "muted" }, label),
    h("strong", { class: tone }, value),
    note(detail),
  );
}

/**
 * A heading that starts with # is that of a column of numbers.
 * @param {string[]} headings
 * @param {Content[][]} rows
 * @param {string[]} [keys] by which a row keeps its selection and what is open in it, when others come
 */
export function table(headings, rows, keys) {
  const labels = headings.map((text) => text.replace(/^#/, ""));
  /** @param {number} index */
  const align = (index) => (headings[index].startsWith("#") ? "number" : undefined);
  const head = labels.map((text, index) => h("th", { scope: "col", class: align(index) }, text));
  /** @type {(cell: Content, index: number) => Content} */
  const cellOf = (cell, index) => h("td", { class: align(index), "data-label": labels[index] }, cell);
  const body = rows.map((row, index) => h("tr", { key: keys?.[index] }, row.map(cellOf)));
  return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/**
 * The way through a list that has the newest first.
 * @param {string | null} next
 */
export function pager(next) {
  return h(
    "div",
    { class: "row" },
    address().params.has("before") && anchor(here({ before: null }), "Newest"),
    next != null && anchor(here({ before: next }), "Older"),
  );
}
