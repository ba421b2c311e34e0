// IndexedDB values as JSON. Plain data stays as it is. Anything else takes Playwright's encoding, in which an object's one
// field names its type, extended here by dv (DataView), bl (Blob and File) and ck (an extractable CryptoKey).
/* exported isPlainData, encodeValue, decodeValue */

/** Thrown for a value that cannot be copied. */
class Uncopyable extends Error {
  /** @param {'key' | 'type' | 'size'} reason */
  constructor(reason) {
    super(reason);
    this.reason = reason;
  }
}

/** @type {Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>} */
const typedArrays = {
  i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array, ui32: Uint32Array,
  f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
};

/** @type {Record<string, unknown>} */
const specialValues = {undefined, null: null, NaN, Infinity, '-Infinity': -Infinity, '-0': -0};

/**
 * @param {unknown} value
 * @param {Set<unknown>} seen
 * @returns {boolean} Whether JSON holds the value exactly.
 */
function isPlainData(value, seen = new Set()) {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object') return typeof value === 'string' || typeof value === 'boolean';
  if (value === null) return seen.size > 0; // Playwright takes a null at the top for a missing value
  if (seen.has(value)) return false;
  seen.add(value);
  if (Array.isArray(value)) return Array.from(value).every(each => isPlainData(each, seen));
  return Object.getPrototypeOf(value) === Object.prototype && Object.values(value).every(each => isPlainData(each, seen));
}

/** @param {Uint8Array} bytes */
function bytesToBase64(bytes) {
  let binary = '';
  for (let i = 0; i < bytes.length; i += 8192) binary += String.fromCharCode(...bytes.subarray(i, i + 8192));
  return btoa(binary);
}

/** @param {string} encoded */
const base64ToBuffer = encoded => Uint8Array.from(atob(encoded), char => char.charCodeAt(0)).buffer;

/** @param {unknown[]} parts Keys and values in turn. */
const pairsOf = parts => Array.from({length: parts.length / 2}, (_, i) => ({k: parts[2 * i], v: parts[2 * i + 1]}));

/**
 * @param {unknown} root
 * @param {number} mostBytes The most binary data that is worth reading.
 */
async function encodeValue(root, mostBytes) {
  /** @type {Map<unknown, number>} */
  const ids = new Map();
  /** @param {number} bytes */
  const spend = bytes => {
    if ((mostBytes -= bytes) < 0) throw new Uncopyable('size');
  };
  /** @param {Iterable<unknown>} values */
  const each = async values => {
    const encoded = [];
    for (const value of values) encoded.push(await one(value));
    return encoded;
  };
  /**
   * @param {unknown} value
   * @returns {Promise<unknown>}
   */
  const one = async value => {
    const special = Object.keys(specialValues).find(name => Object.is(specialValues[name], value));
    if (special) return {v: special};
    if (typeof value === 'bigint') return {bi: String(value)};
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof Date) return {d: value.toJSON()};
    if (value instanceof RegExp) return {r: {p: value.source, f: value.flags}};
    if (value instanceof Error) return {e: {n: value.name, m: value.message, s: value.stack ?? ''}};
    if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) {
      spend(value.byteLength);
      if (value instanceof ArrayBuffer) return {ab: {b: bytesToBase64(new Uint8Array(value))}};
      const b = bytesToBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
      const k = Object.keys(typedArrays).find(name => value instanceof typedArrays[name]);
      if (k) return {ta: {b, k}};
      if (value instanceof DataView) return {dv: {b}};
    }
    if (value instanceof Blob) {
      spend(value.size);
      const file = value instanceof File && {name: value.name, lastModified: value.lastModified};
      return {bl: {b: bytesToBase64(new Uint8Array(await value.arrayBuffer())), type: value.type, ...file}};
    }
    if (globalThis.CryptoKey && value instanceof CryptoKey) {
      if (!value.extractable) throw new Uncopyable('key');
      return {ck: {jwk: await crypto.subtle.exportKey('jwk', value), algorithm: await one(value.algorithm), usages: value.usages}};
    }
    if (ids.has(value)) return {ref: ids.get(value)};
    const id = ids.size + 1;
    ids.set(value, id);
    if (Array.isArray(value)) return {a: await each(value), id};
    if (value instanceof Set) return {s: await each(value), id};
    if (value instanceof Map) return {m: pairsOf(await each([...value].flat())), id};
    if (Object.getPrototypeOf(value) !== Object.prototype) throw new Uncopyable('type');
    const values = await each(Object.values(value));
    return {o: Object.keys(value).map((k, i) => ({k, v: values[i]})), id};
  };
  return one(root);
}

/**
 * @param {any} encoded
 * @param {Map<number, unknown>} byId
 * @returns {Promise<any>}
 */
async function decodeValue(encoded, byId = new Map()) {
  if (typeof encoded !== 'object' || encoded === null) return encoded;
  if (Array.isArray(encoded)) { // Playwright's newer form: the type, then the parts. Containers are numbered as they come
    const [type, ...parts] = encoded;
    encoded = {[type]: type === 'o' || type === 'm' ? pairsOf(parts) : parts, id: byId.size + 1};
  }
  /** @param {unknown} part */
  const one = part => decodeValue(part, byId);
  /**
   * @template T
   * @param {T} container
   */
  const remember = container => {
    byId.set(encoded.id, container);
    return container;
  };
  const {ab, ta, dv, bl, ck, e, r} = encoded;
  if ('v' in encoded) return specialValues[encoded.v];
  if ('ref' in encoded) return byId.get(encoded.ref);
  if ('bi' in encoded) return BigInt(encoded.bi);
  if ('d' in encoded) return new Date(encoded.d ?? NaN);
  if (r) return new RegExp(r.p, r.f);
  if (e) return Object.assign(new Error(e.m), {name: e.n, stack: e.s});
  if (ab) return base64ToBuffer(ab.b);
  if (ta) return new typedArrays[ta.k](base64ToBuffer(ta.b));
  if (dv) return new DataView(base64ToBuffer(dv.b));
  if (bl) return 'name' in bl ? new File([base64ToBuffer(bl.b)], bl.name, bl) : new Blob([base64ToBuffer(bl.b)], bl);
  if (ck) return crypto.subtle.importKey('jwk', ck.jwk, await one(ck.algorithm), true, ck.usages);
  if (encoded.a) {
    const array = remember(/** @type {unknown[]} */ ([]));
    for (const part of encoded.a) array.push(await one(part));
    return array;
  }
  if (encoded.s) {
    const set = remember(new Set());
    for (const part of encoded.s) set.add(await one(part));
    return set;
  }
  if (encoded.m) {
    const map = remember(new Map());
    for (const {k, v} of encoded.m) map.set(await one(k), await one(v));
    return map;
  }
  const object = remember({});
  for (const {k, v} of encoded.o) Object.defineProperty(object, k, {value: await one(v), enumerable: true, writable: true, configurable: true});
  return object;
}
