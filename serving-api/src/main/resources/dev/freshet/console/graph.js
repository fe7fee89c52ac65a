// Draws a pipeline in four columns. Pointing at a node, or tabbing to it, lights all that leads to it and from it.
import { h } from "preact";
import { useState } from "preact/hooks";
import { link } from "./address.js";

/** @import { Catalog, Feature } from "./answers.js" */

/** @typedef {{ name: string, href: string, from: string[] }} Item with the names of its inputs in the column before */
/** @typedef {Item & { id: string, x: number, y: number }} Box */
/** @typedef {{ from: Box, to: Box }} Edge */

const [WIDTH, HEIGHT, COLUMN, ROW, TOP] = [180, 24, 280, 32, 30];
const LONGEST_LABEL = 25;

/**
 * @param {Catalog} catalog
 * @returns {[heading: string, items: Item[]][]}
 */
function layersOf({ sources, features, services, scorers }) {
  /** @type {(usersOf: (feature: Feature) => string[], item: (user: string) => Omit<Item, "from">) => Item[]} */
  const users = (usersOf, item) =>
    [...new Set(features.flatMap(usersOf))].map((user) => ({
      ...item(user),
      from: features.filter((feature) => usersOf(feature).includes(user)).map(({ name }) => name),
    }));
  return [
    ["Sources", sources.map((name) => ({ name, href: link("catalog", { source: name }), from: [] }))],
    ["Features", features.map(({ name, sources: from }) => ({ name, href: link("catalog", { feature: name }), from }))],
    [
      "Services, rules and publications",
      [
        ...services.map(({ name, features: from }) => ({ name, href: link("catalog", { service: name }), from })),
        ...users(
          ({ ruled }) => ruled,
          (scorer) => ({ name: `rules of ${scorer}`, href: link("models", { scorer }) }),
        ),
        ...users(
          ({ publications }) => publications,
          (name) => ({ name: `publication ${name}`, href: link("catalog", { publication: name }) }),
        ),
      ],
    ],
    [
      "Scorers",
      scorers.map(({ name, service }) => ({
        name,
        href: link("models", { scorer: name }),
        from: [service, `rules of ${name}`],
      })),
    ],
  ];
}

/**
 * The edges that are reached from a node in one direction.
 * @type {(edges: Edge[], id: string, near: keyof Edge, far: keyof Edge) => Edge[]}
 */
const reached = (edges, id, near, far) =>
  edges.filter((edge) => edge[near].id === id).flatMap((edge) => [edge, ...reached(edges, edge[far].id, near, far)]);

/** @param {Edge} edge */
function curve({ from, to }) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
  return `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`;
}

/** @param {Catalog} catalog */
export function Graph(catalog) {
  const [pointed, point] = useState("");
  const layers = layersOf(catalog);
  const rows = Math.max(...layers.map(([, items]) => items.length));
  const columns = layers.map(([, items], column) =>
    items.map((item, row) => ({
      ...item,
      id: `${column} ${item.name}`,
      x: 2 + column * COLUMN,
      y: TOP + ((row + 0.5) * rows * ROW) / items.length - ROW / 2,
    })),
  );
  const edges = columns.flatMap((boxes, column) =>
    boxes.flatMap((to) =>
      (columns[column - 1] ?? []).filter(({ name }) => to.from.includes(name)).map((from) => ({ from, to })),
    ),
  );
  const litEdges = new Set([...reached(edges, pointed, "from", "to"), ...reached(edges, pointed, "to", "from")]);
  const lit = new Set([pointed, ...[...litEdges].flatMap(({ from, to }) => [from.id, to.id])]);
  /** @param {Box} box */
  const node = ({ id, name, href, x, y }) => {
    const [light, dim] = [() => point(id), () => point("")];
    return h(
      "a",
      { href, class: lit.has(id) ? "lit" : "", onMouseEnter: light, onFocus: light, onMouseLeave: dim, onBlur: dim },
      h("title", {}, name),
      h("rect", { x, y, width: WIDTH, height: HEIGHT, rx: 5 }),
      h("text", { x: x + 8, y: y + 16 }, name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}…` : name),
    );
  };
  return h(
    "div",
    { class: "scroll" },
    h(
      "svg",
      { class: "graph", viewBox: `0 0 ${3 * COLUMN + WIDTH + 4} ${TOP + rows * ROW}` },
      layers.map(([heading], column) => h("text", { class: "heading", x: 2 + column * COLUMN, y: 14 }, heading)),
      edges.map((edge) => h("path", { d: curve(edge), class: litEdges.has(edge) ? "lit" : "" })),
      columns.flat().map(node),
    ),
  );
}
