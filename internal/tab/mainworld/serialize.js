/* exported serialize */

/**
 * Turns a script's result into JSON. A long text is returned inside an array,
 * which Go receives as a handle and reads in slices, so that it does not block the CDP pipe.
 * It follows the rules of JSON.stringify without calling it, because pages replace JSON and add toJSON to built-in types.
 * @param {unknown} result
 * @returns {Promise<string | [string]>}
 */
async function serialize(result) {
  /** @type {Record<string, string>} */
  const SHORT_ESCAPES = {'"': '\\"', '\\': '\\\\', '\b': '\\b', '\f': '\\f', '\n': '\\n', '\r': '\\r', '\t': '\\t'};
  const NEEDS_ESCAPE = /["\\]|[^ -\ud7ff\ue000-\u{10ffff}]/gu; // the second part is control characters and lone surrogates
  const escape = (/** @type {string} */ unit) => SHORT_ESCAPES[unit] ?? `\\u${(0x10000 + unit.charCodeAt(0)).toString(16).slice(1)}`;
  const quote = (/** @type {string} */ string) => `"${string.replace(NEEDS_ESCAPE, escape)}"`;
  const [addedToArrays, addedToObjects] = /** @type {{toJSON?: unknown}[]} */ ([[], {}]).map(empty => empty.toJSON);
  /** @type {unknown[]} */
  const ancestors = [];

  /** The value that stands for an object in JSON. @param {any} object @param {string} key */
  function standIn(object, key) {
    if (object instanceof Number || object instanceof String || object instanceof Boolean) return object.valueOf();
    const {toJSON} = object;
    if (typeof toJSON !== 'function' || toJSON === addedToArrays || toJSON === addedToObjects) return object;
    if (toJSON === Date.prototype.toJSON && object.getTime) return isNaN(object.getTime()) ? null : object.toISOString();
    return object.toJSON(key);
  }

  /** @param {any} value @param {string | number} key @returns {string | undefined} */
  function write(value, key) {
    if (typeof value === 'object' && value !== null) value = standIn(value, `${key}`);
    switch (typeof value) {
      case 'string': return quote(value);
      case 'number': return value > -Infinity && value < Infinity ? `${value}` : 'null';
      case 'boolean': case 'bigint': return `${value}`;
      case 'object': return value === null ? 'null' : writeMembers(value);
      default: return undefined;
    }
  }

  /** @param {any} object */
  function writeMembers(object) {
    if (ancestors.includes(object)) throw new TypeError('Converting circular structure to JSON');
    ancestors.push(object);
    const isArray = Array.isArray(object);
    const members = [];
    if (isArray) {
      for (let i = 0; i < object.length; i++) members.push(write(object[i], i) ?? 'null');
    } else {
      for (const key in object) {
        const member = {}.hasOwnProperty.call(object, key) && write(object[key], key);
        if (member) members.push(`${quote(key)}:${member}`);
      }
    }
    ancestors.pop();
    return isArray ? `[${members.join()}]` : `{${members.join()}}`;
  }

  const text = write(await result, '') ?? 'undefined';
  return text.length > 200_000 ? [text] : text;
}
