// Reading the DOM safely. A form's fields shadow its built-in properties
// (<input name="firstChild">), in an isolated world too.
/* exported builtin, getterOf, attributeOf, tagOf, matchesSelector, selectAll, squeeze, truncate, isElement, isText, elementPrototype */
/* exported parentElementOf, firstElementOf, styleOf, styleBefore, styleAfter */

// Cached, because looking up a window's globals is slow.
const formPrototype = HTMLFormElement.prototype;
const elementPrototype = Element.prototype;

/**
 * Like builtin, and faster, for the few properties that are read of every node.
 * @template {Node} N
 * @template {keyof N} K
 * @param {N} prototype
 * @param {K} property
 * @returns {(node: N) => N[K]}
 */
function getterOf(prototype, property) {
  const {get} = /** @type {{get: () => N[K]}} */ (Object.getOwnPropertyDescriptor(prototype, property));
  return Function.prototype.call.bind(get);
}

const tagOf = getterOf(elementPrototype, 'localName');
const parentElementOf = getterOf(Node.prototype, 'parentElement');
const firstElementOf = getterOf(elementPrototype, 'firstElementChild');
const nodeTypeOf = getterOf(Node.prototype, 'nodeType');

/**
 * @template {Node} N
 * @template {keyof N} K
 * @param {N} node
 * @param {K} property
 * @returns {N[K]}
 */
function builtin(node, property) {
  return Object.getPrototypeOf(node) === formPrototype ? Reflect.get(formPrototype, property, node) : node[property];
}

/**
 * @param {Element} element
 * @param {string} name
 * @returns {string} empty if the attribute is missing
 */
function attributeOf(element, name) {
  return elementPrototype.getAttribute.call(element, name) ?? '';
}

/** @param {Node} node @returns {node is Element} */
function isElement(node) {
  return nodeTypeOf(node) === 1;
}

/** @param {Node} node @returns {node is Text} */
function isText(node) {
  return nodeTypeOf(node) === 3;
}

/** @param {Element} element @param {string} selector @returns {boolean} */
function matchesSelector(element, selector) {
  return elementPrototype.matches.call(element, selector);
}

/** @param {Element | Document | ShadowRoot} scope @param {string} selector @returns {Element[]} */
function selectAll(scope, selector) {
  return [...builtin(scope, 'querySelectorAll').call(scope, selector)];
}

/**
 * Collapses white space.
 * @param {string} text
 */
function squeeze(text) {
  return text.replace(/\s{2,}|[^\S ]/g, ' ').trim(); // skips single spaces, the common case
}

/**
 * Cuts text to a length, never within a surrogate pair.
 * @param {string} text
 * @param {number} length
 */
function truncate(text, length) {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, '') + '…';
}

/**
 * Caches computed styles, which are live objects. Creating and collecting one costs as much as five reads.
 * @param {string} [pseudo]
 * @returns {(element: Element) => CSSStyleDeclaration}
 */
function styleGetter(pseudo) {
  /** @type {WeakMap<Element, CSSStyleDeclaration>} */
  const styles = new WeakMap();
  return element => {
    let style = styles.get(element);
    if (!style) styles.set(element, style = getComputedStyle(element, pseudo));
    return style;
  };
}

const styleOf = styleGetter();
const styleBefore = styleGetter('::before');
const styleAfter = styleGetter('::after');
