// Calls to the REST API. The browser adds the password that it asked for.

// Relative to the page, so that a proxy may serve the worker under a prefix.
const ROOT = new URL('..', location.origin + location.pathname);

/** A tag for templates, which percent-encodes each value: path`connectors/${name}`. */
export function path(parts, ...values) {
  // A browser resolves these even when they are encoded, which would address something else.
  if (values.some(value => value === '.' || value === '..')) {
    throw new Error('A browser cannot address a connector named "." or "..".');
  }
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** As JSON.parse, but a number that JavaScript would alter is kept as it was written. */
export function parseExactly(text) {
  return JSON.parse(text, (key, value, {source}) => {
    return typeof value === 'number' && String(value) !== source ? JSON.rawJSON(source) : value;
  });
}

function complaint(response, text) {
  const isJson = response.headers.get('Content-Type')?.startsWith('application/json');
  return (isJson && JSON.parse(text).message) || `The worker answered ${response.status}.`;
}

/** Gives the reply's JSON, or null without one. Throws an Error with the worker's message. */
export async function call(method, target, {body, signal, parse = JSON.parse} = {}) {
  let response, text;
  try {
    response = await fetch(new URL(target, ROOT), {
      method,
      signal,
      cache: 'no-store',
      headers: {'Accept': 'application/json', 'Content-Type': 'application/json'},
      body: body && JSON.stringify(body),
    });
    text = await response.text();
  } catch (cause) {
    throw new Error('The worker does not answer.', {cause});
  }
  if (!response.ok) throw new Error(complaint(response, text));
  return text ? parse(text) : null;
}
