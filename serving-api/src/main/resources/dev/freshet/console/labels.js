// An analyst's verdict, which becomes the event's label.
import { h } from "preact";
import { call } from "./api.js";
import { messageOf } from "./format.js";
import { useAction } from "./live.js";
import { badge, problem } from "./parts.js";

/** @import { Decision } from "./answers.js" */

/** @param {0 | 1} label */
export const labelBadge = (label) => (label ? badge("fraud", "bad") : badge("genuine", "good"));

/** @param {{ path: string, decision: Decision }} props */
export function Labeller({ path, decision }) {
  const { run, busy, result, failure } = useAction(async (/** @type {0 | 1 | null} */ label) => {
    await call(`v1/labels/${path}`, { body: { id: decision.id, label: label ?? "unknown" } });
    return { label, over: decision.label };
  });
  // The index hears of it a moment later.
  const label = result && result.over === decision.label ? result.label : decision.label;
  /** @type {(text: string, value: 0 | 1 | null) => import("preact").ComponentChildren} */
  const button = (text, value) => h("button", { class: "quiet", disabled: busy, onClick: () => run(value) }, text);
  return [
    h(
      "div",
      { class: "row label" },
      label == null ? [button("Fraud", 1), button("Genuine", 0)] : [labelBadge(label), button("Withdraw", null)],
    ),
    failure != null && problem(messageOf(failure)),
  ];
}
