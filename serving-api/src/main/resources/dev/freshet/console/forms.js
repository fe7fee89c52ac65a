// Forms whose input outlives a refresh, and the question before a change for everyone.
import { h } from "preact";
import { useState } from "preact/hooks";
import { isSignedIn, Refusal } from "./api.js";
import { messageOf } from "./format.js";
import { useAction } from "./live.js";
import { problem } from "./parts.js";

/** @import { ComponentChildren } from "preact" */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string | null} [value] what it starts with
 * @property {string} [hint]
 * @property {boolean} [required] a choice then has no empty option
 * @property {boolean} [wide]
 * @property {"time" | "password"} [kind] a time may be "now", and a password is never stored
 * @property {string[]} [options] to choose from, besides none
 */

/** @typedef {Record<string, string>} Given the fields that are filled in, without spaces around them */

/** @param {Event} event of a field or a choice */
export const typedIn = (event) => /** @type {HTMLInputElement | HTMLSelectElement} */ (event.target).value;

/**
 * @param {string} label
 * @param {string[]} options
 * @param {string} value
 * @param {(option: string) => void} change
 */
export function choice(label, options, value, change, name = "") {
  const items = options.map((option) => h("option", { value: option }, option || "any"));
  return h(
    "label",
    {},
    label,
    h("select", { name, value, onChange: (/** @type {Event} */ event) => change(typedIn(event)) }, items),
  );
}

/**
 * What is typed is kept in the tab, for as long as the fields would start with the same values.
 * @param {string} name
 * @param {Field[]} fields
 * @returns {[typed: Given, change: (typed: Given | null) => void]}
 */
function useDraft(name, fields) {
  const start = Object.fromEntries(fields.map((field) => [field.name, field.value ?? ""]));
  const [key, base] = [`draft ${name}`, JSON.stringify(start)];
  const [draft, setDraft] = useState(
    () => /** @type {{ base: string, typed: Given } | null} */ (JSON.parse(sessionStorage.getItem(key) ?? "null")),
  );
  /** @param {Given | null} typed */
  const change = (typed) => {
    const next = typed && { base, typed };
    if (fields.every(({ kind }) => kind !== "password")) sessionStorage.setItem(key, JSON.stringify(next));
    setDraft(next);
  };
  return [draft?.base === base ? draft.typed : start, change];
}

/** @param {unknown} failure */
function refusal(failure) {
  const lacksRight = failure instanceof Refusal && failure.status === 403 && isSignedIn();
  return failure != null && problem(messageOf(failure), lacksRight && " Sign out to use another token.");
}

/**
 * @template Result
 * @typedef {object} FormProps
 * @property {string} name tells its draft from those of other forms
 * @property {Field[]} fields
 * @property {string} button
 * @property {(given: Given) => Result | Promise<Result>} action
 * @property {(result: Result) => ComponentChildren} [answer] without one, the action takes the input over
 */

/** @type {<Result>(props: FormProps<Result>) => import("preact").VNode} */
function Form({ name, fields, button, action, answer }) {
  const [typed, change] = useDraft(name, fields);
  const { run, busy, result, failure } = useAction(async (/** @type {Given} */ given) => {
    const outcome = await action(given);
    if (!answer) change(null);
    return outcome;
  });
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const entries = fields.map(({ name: field, kind }) => {
      const text = typed[field].trim();
      return [field, kind === "time" && /^now$/i.test(text) ? new Date().toISOString() : text];
    });
    run(Object.fromEntries(entries.filter(([, text]) => text !== "")));
  };
  /** @param {Field} field */
  const input = ({ name: field, label, hint, required, kind, options, wide }) => {
    /** @param {string} text */
    const set = (text) => change({ ...typed, [field]: text });
    if (options) return choice(label, required ? options : ["", ...options], typed[field], set, field);
    return h(
      "label",
      { class: wide ? "wide" : undefined },
      label,
      h("input", {
        name: field,
        type: kind === "password" ? "password" : "text",
        value: typed[field],
        placeholder: hint,
        required,
        autocomplete: "off",
        spellcheck: false,
        onInput: (event) => set(typedIn(event)),
      }),
    );
  };
  return h(
    "div",
    { class: "stack", "aria-busy": busy },
    h(
      "form",
      { onSubmit },
      fields.map(input),
      h("button", {}, button),
      busy && h("span", { role: "status" }, "Working…"),
    ),
    refusal(failure),
    result !== undefined && answer?.(result),
  );
}

/**
 * @template Result
 * @param {FormProps<Result>} props
 */
export const form = (props) => h(/** @type {typeof Form<Result>} */ (Form), { ...props, key: props.name });

/** @param {{ question: string, button: string, action: () => Promise<void>, cancel: () => void }} props */
export function Question({ question, button, action, cancel }) {
  const { run, busy, failure } = useAction(action);
  return h(
    "div",
    { class: "stack", role: "alertdialog", "aria-label": question, "aria-busy": busy },
    h(
      "div",
      { class: "problem warn row" },
      question,
      h("button", { disabled: busy, onClick: () => run(undefined) }, busy ? "Working…" : button),
      h("button", { disabled: busy, class: "quiet", onClick: cancel }, "Cancel"),
    ),
    refusal(failure),
  );
}
