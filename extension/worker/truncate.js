// Shortens an event that is too large for a native message, as internal/browser/cdp/truncate.go does for smaller ones.

// Both are multiples of 4, so that base64 stays valid.
const longString = 64 << 10;
const shortString = 256;
/** After this many characters, strings are cut to shortString, and a list keeps only its first element. */
const maxKept = 512 << 10;
const base64Keys = ['bytes', 'data', 'payloadData'];

/**
 * @param {object} params
 * @returns {object} a copy with all its fields, and with the approximate size of the original as truncatedFrom
 */
export function truncateParams(params) {
  let kept = 0;
  let truncatedFrom = 0;
  /** @type {(value: any, key: string) => any} */
  const copy = (value, key) => {
    kept += key.length + 1;
    if (typeof value === 'string') {
      const room = kept < maxKept ? longString : shortString;
      kept += Math.min(value.length, room);
      truncatedFrom += value.length;
      return value.length <= room ? value : value.slice(0, room).toWellFormed() + (base64Keys.includes(key) ? '' : '... <truncated>');
    }
    if (Array.isArray(value)) {
      return value.flatMap((element, i) => {
        const fits = i === 0 || kept < maxKept;
        const copied = copy(element, ''); // also counts what is dropped
        return fits ? [copied] : [];
      });
    }
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, copy(member, name)]));
  };
  return {...copy(params, ''), truncatedFrom};
}
