// The events that were not counted or not scored.
import { h } from "preact";
import { go, link, queryOf } from "./address.js";
import { number } from "./format.js";
import { choice } from "./forms.js";
import { toSource } from "./links.js";
import { lagWarning, shown, title, useLive, usePointer } from "./live.js";
import { anchor, badge, card, command, empty, note, pager, stamp, table, tile } from "./parts.js";

/** @import { DeadLetter, Reason } from "./answers.js" */
/** @import { Page } from "./app.js" */

/** @type {Record<Reason, string>} */
const MEANINGS = {
  INVALID: "could not be decoded",
  TOO_OLD: "no window reaches back",
  CONFLICT: "same id, other content",
  UNSCORED: "counted, with no result",
  DELETED: "lost from a topic",
};

/** @param {DeadLetter} letter */
function row({ reported_at: at, source, reason, detail, ...rest }) {
  const evidence = Object.entries(rest).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return [
    stamp(at),
    toSource(source),
    badge(reason, reason === "UNSCORED" ? "warn" : "bad"),
    h("details", {}, h("summary", {}, detail), h("pre", {}, evidence.join("\n"))),
  ];
}

/**
 * Letters have no id, and two may be alike.
 * @param {DeadLetter[]} letters
 */
function keysOf(letters) {
  const texts = letters.map((letter) => JSON.stringify(letter));
  return texts.map((text, index) => texts.lastIndexOf(text) - index + text);
}

/** @param {Page} page */
export default function Letters({ params }) {
  const [reason, before] = [params.get("reason") ?? "", params.get("before")];
  const { held, listeners } = usePointer();
  const open = useLive(`console/dead-letters?${queryOf({ reason, before })}`, { every: 2000, held });
  const picker = choice(
    "Reason",
    ["", ...Object.keys(MEANINGS)],
    reason,
    (chosen) => go(link("letters", { reason: chosen })),
    "reason",
  );
  return [
    title("Dead letters", "The events that were not counted or not scored, and have not been replayed since", open),
    shown(open, ({ counts, letters, next, index }) => [
      lagWarning(index),
      h(
        "div",
        { class: "tiles" },
        Object.entries(counts).map(([name, count]) =>
          tile(
            name,
            count ? anchor(link("letters", { reason: name }), number(count)) : "0",
            MEANINGS[/** @type {Reason} */ (name)],
          ),
        ),
      ),
      card(
        null,
        picker,
        h(
          "div",
          { id: "letters", ...listeners },
          letters.length
            ? table(["Reported (UTC)", "Source", "Reason", "Detail"], letters.map(row), keysOf(letters))
            : empty(
                before ? "There are no older ones." : `There are no open dead letters${reason && " with this reason"}.`,
              ),
        ),
        pager(next),
        counts.INVALID > 0 && [
          note("Once the pipeline can decode the invalid ones, try them again:"),
          command("replay"),
        ],
        letters.length > 0 && [note("To print them all, with nothing cut short:"), command("dead-letters")],
      ),
    ]),
  ];
}
