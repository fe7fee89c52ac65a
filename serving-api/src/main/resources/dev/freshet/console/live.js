// How every page gets its data and keeps it fresh, and says how old it is.
import { Fragment, h } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { address, here } from "./address.js";
import { call, Refusal } from "./api.js";
import { duration, messageOf, number } from "./format.js";
import { empty, note, problem, warning } from "./parts.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Answer, IndexLag } from "./answers.js" */

/**
 * @template Data
 * @typedef {object} Live
 * @property {Data} [data] the last answer to the present request
 * @property {number} [at] when that was asked for
 * @property {unknown} [failure] of the last try
 * @property {boolean} repeats
 * @property {boolean} held
 * @property {() => void} reload
 */

const RETRY = 2000;

const isPaused = () => address().params.has("paused");

/** @param {unknown} failure */
const isFinal = (failure) => failure instanceof Refusal && failure.status >= 400 && failure.status < 429;

/**
 * Asks now, again after a failure that may pass, and with `every` for as long as the request is the same. An answer to
 * an earlier request is never shown.
 * @template {string} Path
 * @param {Path | null} path null while there is nothing to ask
 * @param {{ every?: number, body?: object, held?: boolean, timeout?: number }} options while it is held, what is shown stays
 * @returns {Live<Answer<Path>>}
 */
export function useLive(path, { every, body, held = false, timeout } = {}) {
  const request = JSON.stringify([path, body]);
  /** @type {{ request?: string, data?: Answer<Path>, at?: number, failure?: unknown }} */
  const nothing = {};
  const [state, setState] = useState(nothing);
  const [reloads, setReloads] = useState(0);
  const isHeld = useRef(held);
  isHeld.current = held;
  useEffect(() => {
    if (path == null) return;
    let [isCurrent, isShown, timer] = [true, false, 0];
    const standsStill = () => isShown && (isHeld.current || isPaused() || document.hidden);
    const update = async () => {
      let wait = every;
      try {
        const at = Date.now();
        const data = standsStill() ? null : await call(path, { body, timeout });
        if (isCurrent && data != null && !standsStill()) setState({ request, data, at });
        isShown = true;
      } catch (failure) {
        if (isCurrent) setState((last) => ({ ...(last.request === request ? last : { request }), failure }));
        if (!isFinal(failure)) wait = RETRY;
      }
      if (isCurrent && wait) timer = setTimeout(update, wait);
    };
    update();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [request, every, reloads]);
  const reload = () => setReloads((count) => count + 1);
  return { ...(state.request === request && state), repeats: Boolean(every), held, reload };
}

/** For a list whose rows must not move under the pointer: whether that is on it, and its element's listeners. */
export function usePointer() {
  const [held, hold] = useState(false);
  return { held, listeners: { onPointerMove: () => hold(true), onPointerLeave: () => hold(false) } };
}

/**
 * Runs what a user asks for. Only the last run's outcome counts.
 * @template Input, Result
 * @param {(input: Input) => Result | Promise<Result>} action
 */
export function useAction(action) {
  /** @type {{ busy?: boolean, result?: Result, failure?: unknown }} */
  const idle = {};
  const [state, setState] = useState(idle);
  const runs = useRef(0);
  /** @param {Input} input */
  const run = async (input) => {
    const own = ++runs.current;
    setState({ busy: true });
    try {
      const result = await action(input);
      if (own === runs.current) setState({ result });
    } catch (failure) {
      if (own === runs.current) setState({ failure });
    }
  };
  return { ...state, run };
}

/** @param {{ at: number }} props */
function Age({ at }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return h("span", { class: "age" }, duration(1000 * Math.max(1, Math.round((Date.now() - at) / 1000))));
}

/** @param {Live<unknown>} live */
function freshness({ at, repeats, held, reload }) {
  const toggle = () => location.replace(here({ paused: isPaused() ? null : "yes" }));
  const state = !repeats ? "" : isPaused() ? "Paused. " : held ? "Paused under the pointer. " : "";
  return (
    at != null &&
    h(
      "div",
      { class: "row" },
      h("span", { class: state ? "warn" : "muted" }, state, "Updated ", h(Age, { at }), " ago"),
      h(
        "button",
        { class: "quiet", onClick: repeats ? toggle : reload },
        !repeats ? "Refresh" : isPaused() ? "Resume" : "Pause",
      ),
    )
  );
}

/**
 * A page's heading, with the age of its data and the way to pause it.
 * @param {string} text
 * @param {ComponentChildren} about
 * @param {Live<unknown>} [live]
 */
export function title(text, about, live) {
  return h("div", { class: "row top" }, h("div", {}, h("h1", {}, text), note(about)), live && freshness(live));
}

/**
 * What is drawn from an answer, or why there is none. After a failure the last answer stays, marked as old.
 * @template Data
 * @param {Live<Data>} live
 * @param {(data: Data) => ComponentChildren} draw
 */
export function shown({ data, at, failure }, draw) {
  const age = at != null && [" What is shown is ", h(Age, { at }), " old."];
  return h(
    Fragment,
    {},
    failure != null && problem(messageOf(failure), age),
    data === undefined
      ? failure == null && h("div", { "aria-busy": true }, empty("Loading…"))
      : h("div", { class: failure == null ? "stack" : "stack outdated" }, draw(data)),
  );
}

/** @param {IndexLag} lag */
export const isBehind = ({ lag_ms: lag }) => lag == null || lag > 10_000;

/**
 * Says so if an index lacks what has been written lately.
 * @param {IndexLag} lag
 */
export function lagWarning(lag) {
  const state = lag.lag_ms == null ? "is still being read from Kafka" : `is ${duration(lag.lag_ms)} behind Kafka`;
  const left = lag.remaining > 0 && `, with about ${number(lag.remaining)} records to go`;
  return isBehind(lag) && warning(`The index ${state}`, left, ". What is shown may be incomplete.");
}
