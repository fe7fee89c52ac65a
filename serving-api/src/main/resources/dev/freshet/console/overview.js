// Is everything running, is it fresh, and what has changed?
import { call } from "./api.js";
import { chart, GAP } from "./charts.js";
import { duration, NOTHING, number } from "./format.js";
import { badge, card, code, el, note, refill, stamp, table, tile, title } from "./parts.js";

/** @import { DeadLetter, Instance, Moment, Overview, Revision, Role, Source, Speed } from "./answers.js" */
/** @import { Page } from "./app.js" */
/** @import { Plot } from "./charts.js" */

/** @param {Source} source */
const isLagging = (source) => source.lag_ms == null || source.lag_ms > source.max_lag_ms;

/**
 * @param {Overview} overview
 * @param {DeadLetter[] | null} letters
 */
function tiles({ sources, calls, cluster }, letters) {
  const lags = sources.map((source) => source.lag_ms);
  const lag = lags.every((millis) => millis !== null) ? Math.max(...lags) : null;
  /** @type {(label: string, speed?: Partial<Speed>) => HTMLElement} */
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
      letters == null ? NOTHING : number(letters.length),
      el("a", { href: "#letters" }, "among the latest"),
      letters?.length ? "warn" : "",
    ),
    tile(
      "Instances",
      `${answering} of ${cluster.instances.length}`,
      `${cluster.partitions} partitions`,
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
      [code(source.name), " ", isLagging(source) && badge("LAGGING", "bad")],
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
      it.features.join(", "),
    ]),
  );
}

/** @param {Overview} overview */
function instanceTable({ cluster: { instances }, sources }) {
  const limit = Math.min(...sources.map((source) => source.max_lag_ms));
  /** @param {number | null} lag */
  const toneOf = (lag) => (lag == null ? "warn" : lag > limit ? "bad" : "good");
  /** @type {(instance: Instance, role: Role) => HTMLElement[]} */
  const copies = (instance, role) =>
    instance.replicas
      .filter((copy) => copy.role === role)
      .map((copy) => badge(`${copy.partition}: ${duration(copy.lag_ms)}`, toneOf(copy.lag_ms)));
  /** @param {HTMLElement[]} badges */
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

/** @param {Page} page */
export default async function overview({ every }) {
  const [heading, figures] = [el("div"), el("div", { class: "tiles" })];
  const [sources, instances, changes] = [el("div"), el("div"), el("div", { class: "tall" })];
  const revisions = el("div");
  const events = chart("Events a second, by source");
  const latency = chart("The 99th percentile of reads and Score calls");
  /** @type {DeadLetter[] | null} */
  let letters = null;
  // The other figures matter most when Kafka is down, so they never wait for these.
  every(
    5000,
    () =>
      void call("console/dead-letters").then(
        (all) => (letters = all),
        () => (letters = null),
      ),
  );
  await every(2000, async () => {
    const now = await call("console/overview");
    const outage = el(
      "p",
      { class: "problem", role: "alert" },
      "Kafka does not answer. Reads give the last values that were committed.",
    );
    refill(
      heading,
      title("Overview", `Deployment ${now.name}, version ${now.version}, over all instances`),
      !now.kafka_answers && outage,
    );
    refill(figures, tiles(now, letters));
    refill(revisions, now.revisions.length > 1 && card("Revisions", revisionTable(now)));
    refill(sources, sourceTable(now));
    refill(instances, instanceTable(now));
    refill(
      changes,
      table(
        ["When (UTC)", "What"],
        now.changes.map((change) => [stamp(change.at), change.text]),
        "Nothing yet.",
      ),
    );
    events.draw(
      lines(
        now,
        "events/s",
        now.sources.map(({ name }) => [name, (moment) => moment.events[name]]),
      ),
    );
    latency.draw(
      lines(
        now,
        "p99, ms",
        ["read", "score"].map((name) => [name, (moment) => moment.calls[name]?.tail_ms]),
      ),
    );
  });
  const legend =
    "The watermark is the event time before which a source is settled. Counts are since each instance started.";
  return [
    heading,
    figures,
    revisions,
    el("div", { class: "columns" }, card("Events", events), card("Latency of calls", latency)),
    card("Sources", sources, note(legend)),
    el("div", { class: "columns" }, card("Instances", instances), card("What changed", changes)),
  ];
}
