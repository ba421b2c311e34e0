// The values of CSS counters, which no computed style gives.
/* exported counterValue */

/** Counting reads three styles of every element, so it stops early on a large page. */
const MAX_COUNTED_ELEMENTS = 5000;

/** @typedef {Map<string, {value: number}>} Counters Those in scope, by name. */

/** @type {Map<CSSStyleDeclaration, Map<string, number>> | undefined} lasts for one call from Go */
let countersByStyle;

/**
 * @param {CSSStyleDeclaration} style a pseudo-element's, from styleBefore or styleAfter
 * @param {string} name
 * @returns {string} empty if it is not known
 */
function counterValue(style, name) {
  if (!countersByStyle) {
    countersByStyle = countDocument();
    queueMicrotask(() => countersByStyle = undefined);
  }
  return String(countersByStyle.get(style)?.get(name) ?? '');
}

function countDocument() {
  /** @type {Map<CSSStyleDeclaration, Map<string, number>>} */
  const found = new Map();
  let elementsLeft = MAX_COUNTED_ELEMENTS;
  /** @param {CSSStyleDeclaration} style @param {Counters} counters */
  const visitPseudo = (style, counters) => {
    if (style.content === 'none' || style.display === 'none') return;
    applyCounters(style, counters);
    if (style.content.includes('counter(')) found.set(style, new Map([...counters].map(([name, {value}]) => [name, value])));
  };
  /** @param {Element} element @param {Counters} counters shared with its later siblings @param {number} depth */
  const visit = (element, counters, depth) => {
    if (--elementsLeft < 0 || depth > MAX_WALK_DEPTH || styleOf(element).display === 'none') return;
    applyCounters(styleOf(element), counters);
    const inner = new Map(counters);
    visitPseudo(styleBefore(element), inner);
    for (const child of renderedChildren(element)) if (isElement(child)) visit(child, inner, depth + 1);
    if (elementsLeft >= 0) visitPseudo(styleAfter(element), inner);
  };
  visit(document.documentElement, new Map(), 0);
  return found;
}

/** @param {CSSStyleDeclaration} style @param {Counters} counters */
function applyCounters({counterReset, counterIncrement, counterSet}, counters) {
  const changes = (/** @type {string} */ list) => [...list.matchAll(/(\S+) (-?\d+)/g)].slice(0, 10);
  const inScope = (/** @type {string} */ name) => {
    const counter = counters.get(name) ?? {value: 0};
    counters.set(name, counter);
    return counter;
  };
  for (const [, name, value] of changes(counterReset)) counters.set(name, {value: Number(value)});
  for (const [, name, step] of changes(counterIncrement)) inScope(name).value += Number(step);
  for (const [, name, value] of changes(counterSet)) inScope(name).value = Number(value);
}
