// Precision, recall and money, as Quality and a backtest show them.
import { NOTHING, number, percent } from "./format.js";
import { table, warning } from "./parts.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Figures } from "./answers.js" */

/** @param {number | null} ratio */
export const share = (ratio) => (ratio == null ? NOTHING : percent(ratio));

/** @param {Figures} figures */
export const oneSided = ({ events, labelled, positives }) =>
  2 * positives > labelled &&
  2 * labelled < events &&
  warning(
    "Few events are labelled, and most of those as fraud, which flatters precision. Say above after how many days an event without a label is genuine.",
  );

/**
 * @param {string} subject
 * @param {[name: ComponentChildren, figures: Figures][]} rows
 */
export function figuresTable(subject, rows) {
  const withMoney = rows.some(([, { money }]) => money);
  const ofRules = rows.some(([, { fired }]) => fired != null);
  const headings = [
    subject,
    "#Events",
    ofRules ? "#Fired" : "#Flagged",
    "#Labelled",
    "#Precision",
    "#Recall",
    "#AUC",
    "#Avg. precision",
  ];
  const cells = rows.map(([name, { money, ...figures }]) => [
    name,
    ...[figures.events, figures.fired ?? figures.flagged, figures.labelled].map((count) => number(count, 12)),
    share(figures.precision),
    share(figures.recall),
    number(figures.auc, 3),
    number(figures.average_precision, 3),
    ...(money
      ? [money.caught, ofRules ? money.wrongly_flagged : money.missed, money.wrongly_declined].map((sum) => number(sum))
      : []),
  ]);
  return table(
    withMoney ? [...headings, "#Caught", ofRules ? "#Wrongly flagged" : "#Missed", "#Wrongly declined"] : headings,
    cells,
  );
}
