// Calls to the instance that served the page.

/** @import { Answer, Problem } from "./answers.js" */

const TIMEOUT = 10_000;
const TOKENS = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * A number of more digits than a double holds, such as a 64-bit id, stays the text that it was.
 * @param {string} json
 * @returns {unknown}
 */
function parse(json) {
  /** @param {string} token */
  const isExact = (token) => token[0] === '"' || token.length < 16 || String(Number(token)) === token;
  return JSON.parse(json.replace(TOKENS, (token) => (isExact(token) || /[.eE]/.test(token) ? token : `"${token}"`)));
}

export const isSignedIn = () => sessionStorage.getItem("token") != null;

/**
 * Keeps a token for this tab, if the instance takes it.
 * @param {string} pasted
 */
export async function signIn(pasted) {
  const token = pasted.replace(/^(authorization:\s*)?bearer\s+/i, "");
  if (!/^[!-~]+$/.test(token)) throw new Refusal(401, "A token has only ASCII characters, and no spaces.");
  await call("console/catalog", { token });
  sessionStorage.setItem("token", token);
}

/** Forgets the token, and all that was typed. */
export function signOut() {
  sessionStorage.clear();
  location.reload();
}

/**
 * With a body it is a POST, unless a method is given.
 * @template {string} Path
 * @param {Path} path
 * @param {{ body?: object, method?: string, token?: string | null, timeout?: number }} options
 * @returns {Promise<Answer<Path>>}
 */
export async function call(path, { body, method, token = sessionStorage.getItem("token"), timeout = TIMEOUT } = {}) {
  let response, text;
  try {
    response = await fetch(path, {
      method: method ?? (body ? "POST" : "GET"),
      body: body && JSON.stringify(body),
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      signal: AbortSignal.timeout(timeout),
    });
    text = await response.text();
  } catch {
    throw new Refusal(0, "This instance does not answer. Any other instance has the same console.");
  }
  if (!response.headers.get("Content-Type")?.includes("json")) {
    throw new Refusal(response.status, `Something other than Freshet answered, with status ${response.status}.`);
  }
  const answer = parse(text);
  if (!response.ok) {
    const { detail } = /** @type {Problem} */ (answer);
    throw new Refusal(response.status, detail[0].toUpperCase() + detail.slice(1) + (detail.endsWith("?") ? "" : "."));
  }
  return /** @type {Answer<Path>} */ (answer);
}
