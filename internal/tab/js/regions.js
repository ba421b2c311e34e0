// Remembers where a large page has changed, so that describing a change does not cost a walk of the whole page.
/* exported noteTouched */

const MAX_TOUCHED = 300;
const MAX_REGIONS = 20;
const MAX_REGION_ELEMENTS = 400;

/** @type {{touched: Set<Node>, removed: Node[], isFull: boolean}} */
let pendingRegions = {touched: new Set(), removed: [], isFull: false};

/** @param {Node} target @param {Iterable<Node>} [added] @param {Iterable<Node>} [removed] */
function noteTouched(target, added = [], removed = []) {
  const {touched, removed: gone} = pendingRegions;
  pendingRegions.isFull ||= touched.size + gone.length > MAX_TOUCHED;
  if (pendingRegions.isFull) return;
  const children = [...added, ...removed];
  // In a long list only the added items are read again.
  if (children.length && children.every(node => !isText(node) || !node.data.trim()) && isWide(elementFor(target))) children.filter(isElement).forEach(node => touched.add(node));
  else touched.add(target);
  for (const node of removed) gone.push(node);
}

/** @param {Element} element */
const isWide = element => elementPrototype.getElementsByTagName.call(element, '*').item(MAX_REGION_ELEMENTS) !== null;

/** The smallest box around a node that has the same lines on its own as it has in the page. @param {Node} node */
function regionOf(node) {
  const element = elementFor(node);
  const record = recordAround(element, MAX_CARD_DEPTH);
  if (record && !isWide(record)) return record;
  return closestInTree(element, box => !styleOf(box).display.startsWith('inline') && !closestInTree(parentOf(box), outer => matchesSelector(outer, 'a, button, label, select'))) ?? element;
}

/**
 * The parts of the page that have changed since the last call, and the ids that they and the removed nodes had.
 * @returns {{roots: number[], replaced: number[]} | null} null if the whole page has to be read.
 */
function takeRegions() {
  const {touched, removed, isFull} = pendingRegions;
  forgetRegions();
  if (isFull || hasModalChanged()) return null;
  const boxes = [...new Set([...touched].filter(node => builtin(node, 'isConnected') && !matchesSelector(elementFor(node), 'head, head *')).map(regionOf))];
  const roots = boxes.filter(box => !boxes.some(other => other !== box && isInside(box, other)) && frontLayers().some(layer => isInside(box, layer)));
  if (roots.length > MAX_REGIONS || roots.some(root => matchesSelector(root, 'html, body'))) return null;
  const replaced = [...roots, ...removed].flatMap(idsUnder);
  return {roots: roots.map(idOf), replaced};
}

function forgetRegions() {
  pendingRegions = {touched: new Set(), removed: [], isFull: false};
}

expose({takeRegions, forgetRegions});
