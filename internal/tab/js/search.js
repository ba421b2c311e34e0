/* exported rootsUnder, isSeen */

/** @typedef {{texts: string[], visible: boolean}} Search */

/** @param {string} text */
const squeezed = text => text.replace(/\s+/g, ' ');

/** @param {Document | ShadowRoot} root @returns {Generator<Document | ShadowRoot>} */
function* rootsUnder(root) {
  yield root;
  for (const element of root.querySelectorAll('*')) {
    const shadow = shadowOf(element);
    if (shadow) yield* rootsUnder(shadow);
  }
}

/** A root's text, shown or not, but never the source of its scripts and styles. @param {Document | ShadowRoot} root */
function allText(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  let text = '';
  while (walker.nextNode()) {
    const parent = walker.currentNode.parentElement;
    if (!parent || !matchesSelector(parent, 'script, style, noscript, title')) text += walker.currentNode.nodeValue;
  }
  return text;
}

/** @param {Document | ShadowRoot} root */
function shownText(root) {
  return [...root.childNodes].map(node => {
    if (node instanceof HTMLElement) return isShown(node, {}) ? builtin(node, 'innerText') : '';
    if (node instanceof Element) return seenText(node); // SVG and XML have no innerText
    return node instanceof Text && parentOf(node)?.checkVisibility({visibilityProperty: true}) ? node.data : '';
  }).join(' ');
}

/**
 * The text of shownText without what is transparent or cut off. It is slower, so it only confirms a match.
 * @param {Element} element
 * @returns {string}
 */
function seenText(element) {
  const style = styleOf(element);
  if (UNDRAWN_TAGS.has(tagOf(element)) || style.display === 'none' || style.contentVisibility === 'hidden' || isTransparent(element, style)) return '';
  const parts = hidesContent(element, style) ? escapingElements(element) : renderedChildren(element);
  const text = parts.map(part => {
    if (isElement(part)) return seenText(part);
    return isText(part) && style.visibility === 'visible' ? drawnText(part.data, style) : '';
  }).join('');
  return /^inline|^contents|^ruby/.test(style.display) && tagOf(element) !== 'br' ? text : ` ${text} `;
}

/** @param {Element} element one that is displayed */
function isSeen(element) {
  // A see-through input is seen as the styled label that it lies on.
  const start = matchesSelector(element, 'input, select') ? parentOf(element) : element;
  const hides = (/** @type {Element} */ box) => isTransparent(box, styleOf(box))
    || (hidesContent(box, styleOf(box)) && !escapingElements(box).some(part => encloses(part, element)));
  return !closestInTree(start, hides) && frontLayers().some(layer => encloses(layer, element));
}

/** Returns the first of the texts found within the page's text or as an element's whole name. @param {Search} search */
function findText({texts, visible}) {
  /** @type {string | undefined} */
  let seen;
  const isTextSeen = (/** @type {string} */ text) => (seen ??= squeezed(frontLayers().map(seenText).join(' '))).includes(squeezed(text).trim());
  for (const root of rootsUnder(document)) {
    const content = squeezed(visible ? shownText(root) : `${allText(root)} ${shownText(root)}`);
    const named = Map.groupBy([...root.querySelectorAll('[aria-label], [alt], [title], [placeholder], input[value]')]
      .filter(element => !visible || isShown(element)), nameOf);
    const found = texts.find(text => (content.includes(squeezed(text)) && (!visible || isTextSeen(text)))
      || named.get(text)?.some(element => !visible || isSeen(element))
      || (root === document && text === document.title));
    if (found !== undefined) return found;
  }
  return undefined;
}

/**
 * Searches now and after each DOM mutation, until the timeout in ms. Changes that
 * a MutationObserver misses, such as style sheet changes, are caught when Go calls again.
 * @param {Search} search
 * @param {number} timeout
 */
async function awaitText(search, timeout) {
  const deadline = performance.now() + timeout;
  for (;;) {
    const started = performance.now();
    const found = findText(search);
    const now = performance.now();
    if (found !== undefined || now >= deadline) return found;
    /** @type {MutationObserver | undefined} */
    let observer;
    const changed = new Promise(resolve => {
      observer = new MutationObserver(resolve);
      for (const root of rootsUnder(document)) observer.observe(root, {subtree: true, childList: true, characterData: true, attributes: true});
    });
    // Throttle, so that searching takes at most a fifth of a busy page's time.
    await Promise.all([Promise.race([changed, pause(deadline - now)]), pause(4 * (now - started))]);
    observer?.disconnect();
  }
}

expose({awaitText, findText});
