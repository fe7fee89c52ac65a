// The block and allow lists.
import { h } from "preact";
import { useState } from "preact/hooks";
import { go, link, queryOf } from "./address.js";
import { call } from "./api.js";
import { number } from "./format.js";
import { form, Question } from "./forms.js";
import { shown, title, useLive } from "./live.js";
import { anchor, badge, card, code, command, empty, listed, note, pager, stamp, table } from "./parts.js";

/** @import { ListChange } from "./answers.js" */
/** @import { Page } from "./app.js" */
/** @import { Field } from "./forms.js" */

/** @typedef {{ list: string, remove: boolean, entry: Record<string, string> }} Asked */

/** @param {ListChange} change */
const cells = ({ at, by, expires, reason }) => [stamp(at), by, expires ? stamp(expires) : "never", reason];

/** @param {HTMLElement | null} element */
const bringIntoView = (element) => element?.scrollIntoView({ block: "nearest" });

/** @param {{ list: string, value: string }} props */
function History({ list, value }) {
  const entry = useLive(`v1/lists/${encodeURIComponent(list)}/${encodeURIComponent(value)}`, { every: 2000 });
  return shown(entry, ({ listed: isListed, history }) =>
    card(
      [value, " ", badge(isListed ? "listed" : "not listed", isListed ? "bad" : "")],
      history.length > 0 &&
        table(
          ["Change", "At (UTC)", "By", "Expires", "Reason"],
          history.map((change) => [change.removed ? "taken off" : "put on", ...cells(change)]),
        ),
    ),
  );
}

/** @param {{ list: string, params: URLSearchParams, ask: (asked: Asked) => void }} props */
function Entries({ list, params, ask }) {
  const page = useLive(`v1/lists/${encodeURIComponent(list)}?${queryOf({ before: params.get("before") })}`, {
    every: 2000,
  });
  const value = params.get("value");
  /** @param {ListChange} entry */
  const row = (entry) => [
    anchor(link("lists", { list, value: entry.value }), entry.value),
    ...cells(entry),
    h(
      "button",
      { class: "quiet", onClick: () => ask({ list, remove: true, entry: { value: entry.value } }) },
      "Take off",
    ),
  ];
  return [
    value && h(History, { list, value }),
    shown(page, ({ entries, next }) =>
      card(
        list,
        note("A rule asks it with ", code(`listed('${list}', FIELD)`), ". Until one does, it decides nothing."),
        form({
          name: `find in ${list}`,
          fields: [{ name: "value", label: "Find a value", value }],
          button: "Find",
          action: (given) => go(link("lists", { list, ...given })),
        }),
        entries.length
          ? table(
              ["Value", "Since (UTC)", "By", "Expires", "Reason", ""],
              entries.map(row),
              entries.map((entry) => entry.value),
            )
          : empty("Nothing is on it now."),
        pager(next == null ? null : String(next)),
      ),
    ),
  ];
}

/** @param {Page} page */
export default function Lists({ params }) {
  const all = useLive("v1/lists", { every: 3000 });
  const [asked, ask] = useState(/** @type {Asked | null} */ (null));
  const chosen = params.get("list") ?? all.data?.lists.at(0)?.name;
  /** @type {Field[]} */
  const fields = [
    { name: "list", label: "List", required: true, value: chosen },
    { name: "value", label: "Value", required: true, value: params.get("add") },
    { name: "reason", label: "Reason", wide: true, value: params.get("reason") },
    { name: "expires", label: "Expires (UTC)", kind: "time", hint: "never" },
  ];
  /** @param {Asked} change */
  const question = ({ list, remove, entry }) =>
    h(Question, {
      question: `${remove ? "Take" : "Put"} ${entry.value} ${remove ? "off" : "on"} the list ${list}, for every instance?`,
      button: remove ? "Take it off" : "Put it on",
      action: async () => {
        await call(`v1/lists/${encodeURIComponent(list)}?remove=${remove}`, { body: entry });
        ask(null);
        all.reload();
        go(link("lists", { list }));
      },
      cancel: () => ask(null),
    });
  /** @param {Record<string, string>} given */
  const action = ({ list, ...entry }) => ask({ list, remove: false, entry });
  return [
    title("Lists", "Values that rules block or allow. All scorers share them.", all),
    card("Put a value on a list", form({ name: "list entry", fields, button: "Add", action })),
    asked && h("div", { ref: bringIntoView }, question(asked)),
    shown(all, ({ lists }) => [
      lists.length
        ? note(
            listed(
              lists.map(({ name, size }) => [anchor(link("lists", { list: name }), name), ` (${number(size, 12)})`]),
            ),
          )
        : card(
            null,
            empty("There are no lists yet. Add a value above, or load a file:", command("list load LIST FILE")),
          ),
      lists.some(({ name }) => name === chosen) && chosen && h(Entries, { list: chosen, params, ask }),
    ]),
  ];
}
