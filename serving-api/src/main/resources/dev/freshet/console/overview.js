// Is everything running, is it fresh, and what has changed?
import { h } from "preact";
import { link } from "./address.js";
import { Chart, GAP } from "./charts.js";
import { counted, duration, number } from "./format.js";
import { toFeature, toModel, toSource } from "./links.js";
import { isBehind, shown, title, useLive } from "./live.js";
import {
  anchor,
  badge,
  card,
  code,
  command,
  empty,
  listed,
  note,
  problem,
  stamp,
  table,
  tile,
  warning,
} from "./parts.js";
import { noModel } from "./scorers.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Catalog, Instance, Moment, Overview, Revision, Role, Source, Speed } from "./answers.js" */
/** @import { Page } from "./app.js" */
/** @import { Plot } from "./charts.js" */

/** @param {Source} source */
const isLagging = (source) => source.lag_ms == null || source.lag_ms > source.max_lag_ms;

/** @param {Overview} overview */
function tiles({ sources, calls, cluster, dead_letters: byReason, dead_letter_index: index }) {
  const letters = Object.values(byReason).reduce((sum, count) => sum + count, 0);
  const lags = sources.map((source) => source.lag_ms);
  const lag = lags.every((millis) => millis !== null) ? Math.max(...lags) : null;
  /** @type {(label: string, speed?: Partial<Speed>) => ComponentChildren} */
  const speed = (label, { rate = 0, tail_ms, median_ms } = {}) =>
    tile(label, duration(tail_ms), rate ? `p50 ${duration(median_ms)}, ${number(rate, 2)}/s` : "no calls in a minute");
  const answering = cluster.instances.filter((instance) => instance.reachable).length;
  return [
    tile(
      "Events/s",
      number(
        sources.reduce((sum, source) => sum + source.rate, 0),
        3,
      ),
      "over the last minute",
    ),
    tile("Lag", lag == null ? "unknown" : duration(lag), "of the slowest source", sources.some(isLagging) ? "bad" : ""),
    speed("Read p99", calls.read),
    speed("Score p99", calls.score),
    tile(
      "Dead letters",
      index.lag_ms == null ? "unknown" : number(letters),
      anchor("#letters", isBehind(index) ? "still being counted" : "open"),
      letters || isBehind(index) ? "warn" : "",
    ),
    tile(
      "Instances",
      `${answering} of ${cluster.instances.length}`,
      counted(cluster.partitions, "partition"),
      answering < cluster.instances.length ? "bad" : "",
    ),
  ];
}

/** @param {Overview} overview */
function sourceTable({ sources, kafka_answers: kafka }) {
  return table(
    [
      "Source",
      "#Events/s",
      "#Counted",
      "#Lag",
      "Watermark (UTC)",
      "Held back by",
      "#Late",
      "#Mean lateness",
      "#Greatest in a minute",
    ],
    sources.map((source) => [
      [toSource(source.name), " ", isLagging(source) && badge("LAGGING", "bad")],
      number(source.rate, 3),
      number(source.events),
      duration(source.lag_ms),
      stamp(source.watermark),
      !kafka ? badge("Kafka", "bad") : source.held_back_by ? badge(source.held_back_by, "warn") : "nothing",
      number(source.late),
      duration(source.mean_lateness_ms),
      duration(source.greatest_lateness_ms),
    ]),
  );
}

/** @param {Revision} revision */
function progressOf({ state, read, total, seconds_left: left, kept_until: until }) {
  if (state === "backfilling") {
    const time = left == null ? "" : `, about ${duration(left * 1000)} left`;
    return `${number(read)} of about ${number(total)} records${time}`;
  }
  return state === "waiting" ? "until every instance runs it" : until ? ["until ", stamp(until)] : "";
}

/** @param {Overview} overview */
function revisionTable({ revisions }) {
  return table(
    ["Revision", "State", "Progress", "Features that wait"],
    revisions.map((it) => [
      [String(it.revision), " ", code(it.fingerprint)],
      badge(it.state, it.state === "in force" ? "good" : it.state === "kept" ? "" : "warn"),
      progressOf(it),
      listed(it.features.map(toFeature)),
    ]),
  );
}

/** @param {Overview} overview */
function instanceTable({ cluster: { instances }, sources }) {
  const limit = Math.min(...sources.map((source) => source.max_lag_ms));
  /** @param {number | null} lag */
  const toneOf = (lag) => (lag == null ? "warn" : lag > limit ? "bad" : "good");
  /** @type {(instance: Instance, role: Role) => ComponentChildren[]} */
  const copies = (instance, role) =>
    instance.replicas
      .filter((copy) => copy.role === role)
      .map((copy) => badge(`${copy.partition}: ${duration(copy.lag_ms)}`, toneOf(copy.lag_ms)));
  /** @param {ComponentChildren[]} badges */
  const orNone = (badges) => (badges.length ? badges : "none");
  return table(
    ["Instance", "Partitions, with lag", "Standbys", "Restoring"],
    instances.map((instance) => [
      [code(instance.address), " ", !instance.reachable && badge("does not answer", "bad")],
      orNone(copies(instance, "active")),
      orNone(copies(instance, "standby")),
      orNone(
        instance.restores.map((it) =>
          badge(`${it.stage} ${it.partition}: ${number(it.restored)} of ${number(it.total)}`, "warn"),
        ),
      ),
    ]),
  );
}

/**
 * @param {Overview} overview
 * @param {string} unit
 * @param {[name: string, valueOf: (moment: Moment) => number | null | undefined][]} series
 * @returns {Plot}
 */
function lines({ moments, now }, unit, series) {
  const first = Math.min(moments[0]?.at ?? now, now - 120_000);
  return {
    xAxis: { type: "time", name: "time (UTC)", min: first, max: now, splitLine: { show: false }, splitNumber: 4 },
    yAxis: { type: "value", name: unit },
    series: series.map(([name, valueOf]) => ({
      name,
      type: "line",
      symbol: "circle",
      symbolSize: 4,
      data: moments.map((moment) => {
        const value = valueOf(moment);
        return [moment.at, value == null ? GAP : Number(value.toPrecision(3))];
      }),
    })),
  };
}

/** @param {Overview} overview */
const modelsIn = ({ cluster }) => cluster.instances.flatMap((instance) => instance.models);

/**
 * What is wrong or not yet begun, and what to do about it.
 * @param {Overview} overview
 * @param {Catalog} catalog
 */
function advice(overview, { scorers }) {
  const { sources, cluster } = overview;
  const silent = cluster.instances.filter((instance) => !instance.reachable).map((instance) => instance.address);
  return [
    !overview.kafka_answers && problem("Kafka does not answer. Reads give the last values that were committed."),
    silent.length > 0 &&
      problem(
        `No answer comes from ${silent.join(", ")}, so these figures lack its part. Unless it comes back, the other instances take over its partitions.`,
      ),
    scorers
      .filter(({ name }) => !modelsIn(overview).some(({ scorer }) => scorer === name))
      .map(({ name }) => noModel(name)),
    sources.length > 0 &&
      sources.every((source) => source.events === 0) &&
      warning(
        "No events have come since the instances started. Write some to a source's topic, or load a file:",
        command(`load ${scorers.at(0)?.source ?? sources[0].name} FILE`),
      ),
  ];
}

/**
 * @param {Overview} overview
 * @param {Catalog} catalog
 */
function scorerTable(overview, { scorers }) {
  /** @type {(scorer: string, role: "live" | "shadow") => ComponentChildren} */
  const inUse = (scorer, role) => {
    const names = new Set(modelsIn(overview).flatMap((used) => (used.scorer === scorer && used[role]) || []));
    return names.size ? listed([...names].map((name) => toModel(scorer, name))) : "none";
  };
  return table(
    ["Scorer", "Live", "Shadow"],
    scorers.map(({ name, source }) => [
      anchor(link(source ? "decisions" : "models", { scorer: name }), name),
      inUse(name, "live"),
      inUse(name, "shadow"),
    ]),
  );
}

/** @param {Overview} overview */
function charts(overview) {
  const events = lines(
    overview,
    "events/s",
    overview.sources.map(({ name }) => [name, (moment) => moment.events[name]]),
  );
  const latency = lines(
    overview,
    "p99, ms",
    ["read", "score"].map((name) => [name, (moment) => moment.calls[name]?.tail_ms]),
  );
  return h(
    "div",
    { class: "columns" },
    card("Events", h(Chart, { description: "Events a second, by source", plot: events })),
    card("Latency of calls", h(Chart, { description: "The 99th percentile of reads and Score calls", plot: latency })),
  );
}

/** @param {Page} page */
export default function OverviewPage({ catalog }) {
  const live = useLive("console/overview", { every: 2000 });
  const legend =
    "The watermark is the event time before which a source is settled. Counts are since each instance started.";
  return [
    title(
      "Overview",
      live.data && `Deployment ${live.data.name}, version ${live.data.version}, over all instances`,
      live,
    ),
    shown(live, (now) => [
      advice(now, catalog),
      h("div", { class: "tiles" }, tiles(now)),
      now.revisions.length > 1 && card("Revisions", revisionTable(now)),
      charts(now),
      card("Sources", sourceTable(now), note(legend)),
      catalog.scorers.length > 0 && card("Scorers", scorerTable(now, catalog)),
      h(
        "div",
        { class: "columns" },
        card("Instances", instanceTable(now)),
        card(
          "What changed",
          now.changes.length
            ? h(
                "div",
                { class: "tall" },
                table(
                  ["When (UTC)", "What"],
                  now.changes.map(({ at, text }) => [stamp(at), text]),
                ),
              )
            : empty("Nothing yet."),
        ),
      ),
    ]),
  ];
}
