// The view is all in the address, so any view can be bookmarked or sent to someone.

/** @typedef {Record<string, string | null | undefined>} Params those without a value are left out */

export function address() {
  const [, page, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s) ?? [];
  return { page: page || "overview", params: new URLSearchParams(query) };
}

/** @param {Params} params */
export function queryOf(params) {
  return String(new URLSearchParams(Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []))));
}

/**
 * @param {string} page
 * @param {Params} params
 */
export function link(page, params = {}) {
  const query = queryOf(params);
  return query ? `#${page}?${query}` : `#${page}`;
}

/**
 * The present view with some changes.
 * @param {Params} changes
 */
export function here(changes) {
  const { page, params } = address();
  return link(page, { ...Object.fromEntries(params), ...changes });
}

/** @param {string} hash */
export function go(hash) {
  location.hash = hash;
}
