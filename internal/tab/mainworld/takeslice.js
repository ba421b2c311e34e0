/* exported takeSlice */

/**
 * Removes and returns the start of a long text from serialize.js, without splitting a surrogate pair.
 * @this {[string]}
 * @param {number} size
 */
function takeSlice(size) {
  const end = Number(this[0].codePointAt(size - 1)) > 0xffff ? size + 1 : size;
  const slice = this[0].slice(0, end);
  this[0] = this[0].slice(end);
  return slice;
}
