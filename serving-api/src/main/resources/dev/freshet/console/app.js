// Shows the page that the address names.
import { h, render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { address } from "./address.js";
import { isSignedIn, Refusal, signIn, signOut } from "./api.js";
import { messageOf } from "./format.js";
import { form } from "./forms.js";
import { shown, useLive } from "./live.js";
import { card, note, problem } from "./parts.js";
import { withScorer } from "./scorers.js";
import catalog from "./catalog.js";
import decision from "./decision.js";
import decisions from "./decisions.js";
import entity from "./entity.js";
import health from "./health.js";
import letters from "./letters.js";
import lists from "./lists.js";
import models from "./models.js";
import overview from "./overview.js";
import policy from "./policy.js";
import quality from "./quality.js";
import review from "./review.js";
import trial from "./trial.js";

/** @import { FunctionComponent } from "preact" */
/** @import { Catalog } from "./answers.js" */

/** @typedef {{ params: URLSearchParams, catalog: Catalog }} Page what a page is given */

/** @type {{ name: string, label: string, draw: FunctionComponent<Page>, under?: string }[]} */
const PAGES = [
  { name: "overview", label: "Overview", draw: overview },
  { name: "catalog", label: "Catalog", draw: catalog },
  { name: "entity", label: "Entities", draw: entity },
  { name: "decisions", label: "Decisions", draw: withScorer("Decisions", decisions) },
  { name: "decision", label: "Decision", draw: withScorer("Decision", decision), under: "decisions" },
  { name: "review", label: "Review", draw: withScorer("Review", review) },
  { name: "policy", label: "Policy", draw: withScorer("Policy", policy) },
  { name: "lists", label: "Lists", draw: lists },
  { name: "quality", label: "Quality", draw: withScorer("Quality", quality) },
  { name: "models", label: "Models", draw: withScorer("Models", models, true) },
  { name: "trial", label: "Try a score", draw: withScorer("Try a score", trial) },
  { name: "health", label: "Feature health", draw: withScorer("Feature health", health) },
  { name: "letters", label: "Dead letters", draw: letters },
];

/** @param {{ onSignedIn: () => void }} props */
function SignIn({ onSignedIn }) {
  const tries = useRef(0);
  /** @param {Record<string, string>} given */
  const action = ({ token }) =>
    signIn(token ?? "").then(onSignedIn, (failure) => {
      throw new Error(`${messageOf(failure)}${++tries.current > 1 ? ` That was try ${tries.current}.` : ""}`);
    });
  return card(
    "Sign in",
    note("This deployment needs a token with the right to read. It is kept only in this tab."),
    form({
      name: "sign-in",
      fields: [{ name: "token", label: "Token", kind: "password", required: true }],
      button: "Sign in",
      action,
    }),
  );
}

/** @returns {[theme: string, toggle: () => void]} */
function useTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? preferred);
  // Before the pages are drawn, since charts take their colours from the style.
  document.documentElement.dataset.theme = theme;
  const other = theme === "dark" ? "light" : "dark";
  const toggle = () => {
    localStorage.setItem("theme", other);
    setTheme(other);
  };
  return [theme, toggle];
}

function Console() {
  const [{ page: name, params }, setAddress] = useState(address);
  const [theme, toggleTheme] = useTheme();
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const defined = useLive("console/catalog", { every: 15_000 });
  const page = PAGES.find((known) => known.name === name);
  useEffect(() => {
    addEventListener("hashchange", () => setAddress(address()));
    setAddress(address());
  }, []);
  useEffect(() => {
    document.title = `${page?.label ?? "No such page"} · Freshet`;
    main.current?.focus({ preventScroll: true });
  }, [name]);
  useEffect(() => scrollTo(0, 0), [name, params.get("before")]);
  const isRefused = defined.failure instanceof Refusal && [401, 403].includes(defined.failure.status);
  const tabs = PAGES.filter(({ under }) => !under).map((tab) =>
    h(
      "a",
      { href: `#${tab.name}`, "aria-current": tab.name === (page?.under ?? name) ? "page" : undefined },
      tab.label,
    ),
  );
  const content = () => {
    if (isRefused) return h(SignIn, { onSignedIn: defined.reload });
    if (!page) return problem(`The console has no page “${name}”. Choose one above.`);
    return defined.data ? h(page.draw, { params, catalog: defined.data }) : shown(defined, () => null);
  };
  return [
    h(
      "header",
      {},
      h("a", { class: "brand", href: "#overview" }, h("img", { src: "console/assets/icon.svg", alt: "" }), "Freshet"),
      h("nav", { "aria-label": "Pages" }, tabs),
      h(
        "div",
        { class: "row" },
        isSignedIn() && h("button", { class: "quiet", onClick: signOut }, "Sign out"),
        h("button", { class: "quiet", onClick: toggleTheme }, theme === "dark" ? "Light" : "Dark"),
      ),
    ),
    h("main", { ref: main, tabindex: -1 }, content()),
  ];
}

render(h(Console, {}), /** @type {HTMLElement} */ (document.querySelector("#console")));
