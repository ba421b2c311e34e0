// Reading the DOM safely. A form's fields shadow its built-in properties
// (<input name="firstChild">), in an isolated world too.
/* exported builtin, attributeOf, tagOf, matchesSelector, selectAll, squeeze, abridge */

/**
 * @template {Node} N
 * @template {keyof N} K
 * @param {N} node
 * @param {K} property
 * @returns {N[K]}
 */
function builtin(node, property) {
  const shadowed = node instanceof HTMLFormElement || node === /** @type {Node} */ (document);
  return shadowed ? Reflect.get(Object.getPrototypeOf(node), property, node) : node[property];
}

/**
 * @param {Element} element
 * @param {string} name
 * @returns {string} empty if the attribute is missing
 */
function attributeOf(element, name) {
  return Element.prototype.getAttribute.call(element, name) ?? '';
}

/** @param {Element} element */
function tagOf(element) {
  return builtin(element, 'localName');
}

/**
 * @param {Element} element
 * @param {string} selector
 * @returns {boolean}
 */
function matchesSelector(element, selector) {
  return Element.prototype.matches.call(element, selector);
}

/**
 * @param {Element | Document | ShadowRoot} scope
 * @param {string} selector
 * @returns {Element[]}
 */
function selectAll(scope, selector) {
  return [...builtin(scope, 'querySelectorAll').call(scope, selector)];
}

/**
 * Collapses white space.
 * @param {string} text
 */
function squeeze(text) {
  return text.replace(/\s+/g, ' ').trim();
}

/**
 * Cuts text to a length, never within a surrogate pair.
 * @param {string} text
 * @param {number} length
 */
function abridge(text, length) {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, '') + '…';
}
