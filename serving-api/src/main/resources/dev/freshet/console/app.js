// Shows the page that the address names, and keeps it fresh.
import { call, useToken } from "./api.js";
import { closeCharts } from "./charts.js";
import { card, el, empty, field, fill, form, note } from "./parts.js";
import catalog from "./catalog.js";
import decision from "./decision.js";
import decisions from "./decisions.js";
import entity from "./entity.js";
import health from "./health.js";
import letters from "./letters.js";
import overview from "./overview.js";

const PAGES = new Map(Object.entries({ overview, catalog, entity, decisions, decision, health, letters }));
const main = document.querySelector("main");
const problem = document.querySelector("#problem");
let visits = 0;

function report(failure, more = "") {
  problem.hidden = !failure;
  fill(problem, failure && failure.message + more);
}

function askForToken(refusal) {
  visits++;
  const token = field("Token", "token", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  const signIn = form(token, "Sign in", (given) => {
    useToken(given.token.trim());
    return show();
  });
  fill(main, card("Sign in", note(refusal.message, " It is kept only in this tab."), signIn));
  main.querySelector("input").focus();
}

// Runs an update now, and again for as long as this visit lasts.
async function keepFresh(visit, millis, update) {
  await update();
  const again = async () => {
    if (visit !== visits) return;
    try {
      if (!document.hidden) await update();
      if (visit === visits) report(null);
    } catch (failure) {
      if (visit === visits) report(failure, " What is shown is out of date.");
    }
    setTimeout(again, millis);
  };
  setTimeout(again, millis);
}

async function show() {
  const visit = ++visits;
  const [, named, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const name = PAGES.has(named) ? named : "overview";
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash.startsWith(`#${name}`) ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · Freshet`;
  }
  closeCharts();
  report(null);
  fill(main, empty("Loading…"));
  try {
    const content = await PAGES.get(name)({
      params: new URLSearchParams(query),
      catalog: await call("console/catalog"),
      every: (millis, update) => keepFresh(visit, millis, update),
      go: (hash) => (hash === location.hash ? show() : (location.hash = hash)),
    });
    if (visit === visits) fill(main, content);
  } catch (failure) {
    if (visit !== visits) return;
    if (failure.status === 401 || failure.status === 403) return askForToken(failure);
    report(failure);
    fill(main, empty("This page could not be loaded. ", el("button", { click: show }, "Try again")));
  }
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  fill(document.querySelector("#theme"), theme === "dark" ? "Light" : "Dark");
}

setTheme(localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
document.querySelector("#theme").addEventListener("click", () => {
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  setTheme(localStorage.getItem("theme"));
  show();
});
addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  show();
});
show();
