// A key's features, with the events and windows behind them.
import { h } from "preact";
import { go, link } from "./address.js";
import { Chart, colour, GAP } from "./charts.js";
import { counted, duration, exact, sentence, time } from "./format.js";
import { form } from "./forms.js";
import { toEvent } from "./links.js";
import { shown, title, useLive } from "./live.js";
import { anchor, badge, card, empty, listed, note, stamp, table } from "./parts.js";
import { featureTable } from "./values.js";

/** @import { Catalog, EntityView, Json, Timeline, TimelineEvent, TimelineWindow } from "./answers.js" */
/** @import { Page } from "./app.js" */
/** @import { Plot } from "./charts.js" */
/** @import { XAXisComponentOption } from "echarts" */

const LANE = 28;

/** @param {Json} cell a text, if it is a number of more digits than a double holds */
const heightOf = (cell) => (typeof cell === "number" || typeof cell === "string" ? cell : GAP);

/**
 * The events are newest first.
 * @param {TimelineWindow} window
 * @param {TimelineEvent[]} events
 */
function startOf({ after, through, session, most, since }, events) {
  const byTime =
    session == null
      ? (after ?? events.at(-1)?.[0] ?? through)
      : events.reduce((start, [at]) => (start - at < session ? at : start), through);
  const oldest = most == null ? undefined : events.filter(([at]) => at <= through)[most - 1];
  const restart = since == null ? undefined : events.find(([at, , ...cells]) => at <= through && cells[since] === true);
  return Math.max(byTime, oldest?.[0] ?? byTime, restart?.[0] ?? byTime);
}

/**
 * @param {Timeline} timeline
 * @param {TimelineEvent[]} events
 * @param {number} asOf
 */
function plot({ title: about, columns, categories, windows }, events, asOf) {
  const drawn = columns.findIndex(
    (_, index) => !categories.includes(index) && events.some((event) => typeof event[index + 2] === "number"),
  );
  const starts = windows.map((window) => startOf(window, events));
  const first = Math.min(...starts, events[events.length - 1][0], asOf - 1000);
  /** @type {XAXisComponentOption} */
  const xAxis = {
    type: "time",
    min: first - (asOf - first) / 50,
    max: asOf + (asOf - first) / 50,
    splitLine: { show: false },
    splitNumber: 4,
    axisLabel: { formatter: { month: "{MMM} {d}", day: "{MMM} {d}" } },
  };
  /** @type {Plot} */
  const points = {
    xAxis: { ...xAxis, name: "event time (UTC)" },
    yAxis: drawn < 0 ? { show: false, max: 2 } : { type: "value", name: columns[drawn] },
    grid: { left: 76, right: 20, top: 12, bottom: 44 },
    tooltip: {
      renderMode: "richText",
      confine: true,
      formatter: (point) => {
        const [at, value] = /** @type {{ value: number[] }} */ (point).value;
        return `${time(at)}  ${drawn < 0 ? "" : value}`;
      },
    },
    series: [
      {
        type: "scatter",
        symbolSize: 7,
        data: events.map(([at, , ...cells]) => [at, drawn < 0 ? 1 : heightOf(cells[drawn])]),
        markArea: {
          silent: true,
          itemStyle: { color: colour("accent"), opacity: 0.08 },
          data: windows.map((window, index) => [{ xAxis: starts[index] }, { xAxis: window.through }]),
        },
      },
    ],
  };
  return [
    lanes(windows, starts, xAxis),
    h(Chart, { description: about, plot: points, height: drawn < 0 ? "7rem" : undefined }),
  ];
}

/**
 * Each window as a bar over the same axis as the events.
 * @param {TimelineWindow[]} windows
 * @param {number[]} starts
 * @param {XAXisComponentOption} xAxis
 */
function lanes(windows, starts, xAxis) {
  /** @type {Plot} */
  const bars = {
    xAxis: { ...xAxis, show: false },
    yAxis: { show: false, min: 0, max: windows.length, inverse: true },
    grid: { left: 76, right: 20, top: 0, bottom: 0 },
    tooltip: { show: false },
    series: windows.map((window, index) => ({
      type: "line",
      symbol: "circle",
      symbolSize: 6,
      color: colour("accent"),
      lineStyle: { width: 3 },
      data: [
        [starts[index], index + 0.85],
        {
          value: [window.through, index + 0.85],
          label: {
            show: true,
            position: [0, -14],
            align: "right",
            color: colour("text"),
            formatter: window.features.join(", "),
          },
        },
      ],
    })),
  };
  return h(Chart, { description: "Where the windows fall", plot: bars, height: `${windows.length * LANE}px` });
}

/**
 * @param {Timeline} timeline
 * @param {number} asOf
 * @param {Catalog} catalog
 */
function timelineCard(timeline, asOf, catalog) {
  const { columns, windows, events, limit } = timeline;
  const heading = sentence(timeline.title);
  if (events == null) return card(heading, empty("No instance has a copy of this key right now."));
  if (events.length === 0) return card(heading, empty("No events are kept for this key up to that time."));
  const scorer = catalog.scorers.find(({ source }) => source === timeline.source);
  const hasIds = events.some(([, id]) => id != null);
  const list = table(
    [...(hasIds ? ["Event"] : []), "Time (UTC)", ...columns],
    events.map(([at, id, ...cells]) => [
      ...(hasIds ? [scorer && id != null ? toEvent(scorer.name, id, at) : id] : []),
      stamp(at),
      ...cells.map((cell) => h("span", { class: "value" }, exact(cell))),
    ]),
  );
  const count = note(events.length < limit ? "" : "The newest ", counted(events.length, "event"));
  return card(heading, windows.length > 0 && plot(timeline, events, asOf), count, h("div", { class: "tall" }, list));
}

/**
 * @param {Record<string, string>} keys
 * @param {Catalog} catalog
 * @param {EntityView} view
 */
function details(keys, catalog, view) {
  const entries = Object.entries(keys);
  const freshness =
    view.lag_ms == null ? "No instance could answer. " : `The state was ${duration(view.lag_ms)} behind. `;
  const params = Object.fromEntries(entries.map(([name, key]) => [`key.${name}`, key]));
  const decisions = catalog.scorers
    .filter(({ entities }) => entries.every(([name]) => entities.includes(name)))
    .map(({ name }) => anchor(link("decisions", { scorer: name, ...params }), `Its decisions by ${name}`));
  return [
    card(
      entries.map(([name, key]) => `${name} = ${key}`).join(", "),
      note(
        `As of ${time(view.as_of)} UTC. ${freshness}`,
        view.stale && badge("from a standby", "warn"),
        listed(decisions),
      ),
      featureTable(catalog, view.values, view.statuses),
    ),
    view.timelines.map((timeline) => timelineCard(timeline, view.as_of, catalog)),
  ];
}

/** @param {Page} page */
export default function Entity({ params, catalog }) {
  const keys = Object.fromEntries(
    [...params].flatMap(([name, key]) => (name.startsWith("key.") ? [[name.slice(4), key]] : [])),
  );
  const asOf = params.get("as_of")?.trim().replace(/^now$/i, "") || null;
  const isAsked = Object.keys(keys).length > 0;
  const view = useLive(isAsked ? "console/entity" : null, {
    body: { keys, as_of: asOf },
    every: asOf ? undefined : 3000,
  });
  const fields = [
    ...catalog.entities.map(({ name, type }) => ({ name: `key.${name}`, label: name, hint: type })),
    { name: "as_of", label: "As of (UTC)", hint: "now, or 2024-05-01 12:00" },
  ].map((field) => ({ ...field, value: params.get(field.name) }));
  /** @param {Record<string, string>} given */
  const action = (given) => (link("entity", given) === location.hash ? view.reload() : go(link("entity", given)));
  return [
    title("Entities", "The features of a key, now or as of a time. A composite key needs all its parts.", view),
    card(null, form({ name: "entity", fields, button: "Look up", action })),
    isAsked
      ? shown(view, (answer) => details(keys, catalog, answer))
      : card(
          null,
          empty(
            "Give a key to see its features and events, or follow one from a ",
            anchor("#decisions", "decision"),
            ".",
          ),
        ),
  ];
}
