// Detects elements that react to the pointer but have no interactive role.
/* exported pointerCue, listensForPresses, listenersAround, iconHint, isPaintedBox */

/**
 * Event listeners are visible only through CDP, so Go supplies them.
 * @type {WeakMap<Node, ListenerKind>}
 * @typedef {'presses' | 'passively' | ''} ListenerKind see listenerKind in listeners.go
 */
const pointerListeners = new WeakMap();

const MIN_BOX_SIZE = 24;

/**
 * @param {Element} element
 * @param {boolean} startsPointerCursor
 * @returns {'clickable' | 'draggable' | 'listens' | undefined} 'listens' may be event delegation for its descendants
 */
function pointerCue(element, startsPointerCursor) {
  const tag = tagOf(element);
  if (tag === 'body' || tag === 'html' || controlOf(element)) return undefined;
  if (attributeOf(element, 'draggable') === 'true') return 'draggable';
  if (startsPointerCursor) return 'clickable';
  return listensForPresses(element) || parseInt(attributeOf(element, 'tabindex')) >= 0 ? 'listens' : undefined;
}

/** @param {Element} element */
function listensForPresses(element) {
  return pointerListeners.get(element) === 'presses';
}

/**
 * The nodes with pointer listeners on a node's event path.
 * @param {Node} node
 * @returns {[Node, ListenerKind][]}
 */
function listenersAround(node) {
  /** @type {Node[]} */
  const path = [document];
  for (let at = /** @type {Node | null} */ (node); at; at = parentOf(at)) {
    const root = isElement(at) && shadowOf(at);
    path.push(at);
    if (root) path.push(root);
  }
  return path.flatMap(at => {
    const kind = pointerListeners.get(at);
    return kind ? [[at, kind]] : [];
  });
}

/**
 * A hint at the purpose of an element without text, taken from its attributes or classes.
 * @param {Element} element
 */
function iconHint(element) {
  const parts = [element, ...selectAll(element, '*').slice(0, 8)];
  /** @type {((part: Element) => string)[]} */
  const clues = [
    part => (tagOf(part) === 'title' ? part.textContent : attributeOf(part, 'title') || attributeOf(part, 'alt')),
    part => (part instanceof SVGElement ? '' : attributeOf(part, 'id').replace(/^./, '#$&')),
    part => attributeOf(part, 'data-testid') || attributeOf(part, 'name'),
    part => (tagOf(part) === 'use' ? attributeOf(part, 'href') || attributeOf(part, 'xlink:href') : ''),
  ];
  for (const clue of clues) {
    const hint = parts.map(clue).map(squeeze).find(Boolean);
    if (hint) return truncate(hint, 80);
  }
  // The innermost classes come first: they name the icon, the outer ones only its wrapper.
  const classes = new Set(parts.toReversed().flatMap(part => [...builtin(part, 'classList')]));
  return truncate([...classes].map(name => `.${name}`).join(''), 80);
}

/**
 * Whether an empty element is drawn as a box, as a drop zone is.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isPaintedBox(element, style) {
  if (style.borderTopStyle === 'none' && style.backgroundColor === 'rgba(0, 0, 0, 0)') return false;
  const {width, height} = elementPrototype.getBoundingClientRect.call(element);
  return width >= MIN_BOX_SIZE && height >= MIN_BOX_SIZE;
}

expose({
  /** @param {ListenerKind} kind @param {Node[]} nodes */
  setListenerKind: (kind, ...nodes) => nodes.forEach(node => pointerListeners.set(node, kind)),
});
