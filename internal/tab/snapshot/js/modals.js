// What remains in reach while a modal dialog is open, or an element fills the screen.
/* exported frontLayers, boxesOverBackdrop, encloses */

/** @returns {Element[]} the elements that hold everything not behind a modal dialog */
function frontLayers() {
  const root = topModal() ?? document.fullscreenElement ?? document.documentElement;
  if (!root) return [];
  const dialog = [document, ...knownShadowRoots()].flatMap(scope => selectAll(scope, '[aria-modal=true i]')).findLast(coversPage);
  const ancestors = new Set();
  for (let at = dialog && parentOf(dialog); at; at = parentOf(at)) ancestors.add(at);
  return dialog && ancestors.has(root) ? layersWithin(root, dialog, ancestors) : [root];
}

/** The boxes of a dialog that has no role: what is fixed in front of a see-through backdrop that covers the viewport. @returns {Element[]} */
function boxesOverBackdrop() {
  const fixedAt = (/** @type {number[]} */ [x, y]) => {
    const boxes = [];
    for (let at = document.elementFromPoint(x * innerWidth, y * innerHeight); at; at = parentOf(at)) {
      if (styleOf(at).position === 'fixed') boxes.push(at);
    }
    return boxes.slice(-1);
  };
  const dims = (/** @type {Element} */ box) => {
    const [{width, height}, {backgroundColor, opacity}] = [elementPrototype.getBoundingClientRect.call(box), styleOf(box)];
    return width > 0.95 * innerWidth && height > 0.95 * innerHeight && (/, 0\.\d+\)$/.test(backgroundColor) || Number(opacity) < 1);
  };
  const atEdges = [[0.01, 0.5], [0.97, 0.5]].flatMap(fixedAt);
  const hasBackdrop = atEdges.length === 2 && atEdges.some(box => [box, ...builtin(box, 'children')].some(dims));
  return hasBackdrop ? [...new Set([...atEdges, ...[[0.5, 0.5], [0.5, 0.25], [0.5, 0.95]].flatMap(fixedAt)])] : [];
}

/**
 * The browser does not enforce aria-modal, and banners that block nothing claim it too, so this looks for a backdrop.
 * @param {Element} dialog
 */
function coversPage(dialog) {
  if (!elementPrototype.checkVisibility.call(dialog, {visibilityProperty: true}) || isTransparent(dialog, styleOf(dialog))) return false;
  if (!isUncovered(dialog) && !encloses(dialog, hitInTreeOf(dialog, innerWidth / 2, innerHeight / 2))) return false;
  return [[0.02, 0.02], [0.95, 0.95], [0.02, 0.95]].some(([x, y]) => isBackdrop(hitInTreeOf(dialog, x * innerWidth, y * innerHeight), dialog));
}

/** @param {Element | null} element @param {Element} dialog */
function isBackdrop(element, dialog) {
  if (!element || matchesSelector(element, 'html, body')) return false;
  const {width, height} = elementPrototype.getBoundingClientRect.call(element);
  if (width < 0.9 * innerWidth || height < 0.9 * innerHeight) return false;
  if (encloses(dialog, element)) return true;
  const text = squeeze(builtin(element, 'textContent'));
  if (encloses(element, dialog)) return text === squeeze(builtin(dialog, 'textContent'));
  return !text && !matchesSelector(element, 'canvas, iframe, video') && ['fixed', 'absolute'].includes(styleOf(element).position);
}

/**
 * A dialog's menus, pickers and messages are often attached elsewhere in the document, and drawn over it.
 * @param {Element} parent
 * @param {Element} dialog
 * @param {Set<Element>} ancestors the dialog's
 * @returns {Element[]}
 */
function layersWithin(parent, dialog, ancestors) {
  return renderedChildren(parent).filter(isElement).flatMap(child => {
    if (child === dialog) return [child];
    const style = styleOf(child);
    if (style.display === 'none') return [];
    const inFront = !ancestors.has(child)
      && (matchesSelector(child, '[role=alert], [role=status]') || (style.position !== 'static' && isUncovered(child)));
    return inFront ? [child] : layersWithin(child, dialog, ancestors);
  });
}

/**
 * Whether nothing covers the middle of the part of an element that is in the viewport.
 * @param {Element} element
 */
function isUncovered(element) {
  const box = elementPrototype.getBoundingClientRect.call(element);
  const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
  const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
  return left < right && top < bottom && encloses(element, hitInTreeOf(element, (left + right) / 2, (top + bottom) / 2));
}

/**
 * @param {Element} member of the document or shadow root to ask
 * @param {number} x
 * @param {number} y
 */
function hitInTreeOf(member, x, y) {
  return /** @type {Document | ShadowRoot} */ (Node.prototype.getRootNode.call(member)).elementFromPoint(x, y);
}

/** @param {Element} outer @param {Element | null} inner */
function encloses(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return inner !== null;
}
