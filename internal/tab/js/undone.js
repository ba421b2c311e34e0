// Notices that an action's changes have come to nothing, as when an update is rolled back or a view is redrawn as it was.
/* exported leavesAsBefore */

/** What two equal subtrees may still show differently. */
const OPAQUE_ELEMENTS = 'canvas, iframe, embed, object, video';
const MAX_REDRAWN_ELEMENTS = 500;

/** A parent's children before these mutations of it. @param {Node} parent @param {MutationRecord[]} records */
function oldChildren(parent, records) {
  let children = /** @type {Node[]} */ ([...builtin(parent, 'childNodes')]);
  for (const {addedNodes, removedNodes, previousSibling} of records.toReversed()) {
    const added = new Set(addedNodes);
    children = children.filter(child => !added.has(child));
    const place = previousSibling ? children.indexOf(previousSibling) + 1 : 0;
    children = [...children.slice(0, place), ...removedNodes, ...children.slice(place)];
  }
  return children;
}

/** @param {Node} old @param {Node} now */
function showsTheSame(old, now) {
  if (old === now) return true;
  if (builtin(old, 'isConnected') || !Node.prototype.isEqualNode.call(old, now)) return false;
  const [before, after] = [old, now].map(node => /** @type {HTMLInputElement[]} */ (isElement(node) ? [node, ...selectAll(node, '*')] : []));
  return after.length <= MAX_REDRAWN_ELEMENTS && after.every((element, i) =>
    !shadowOf(element) && !matchesSelector(element, OPAQUE_ELEMENTS) && element.value === before[i].value && element.checked === before[i].checked);
}

/** @param {MutationRecord[]} records All changes of text and of children, in order. */
function leavesAsBefore(records) {
  return [...Map.groupBy(records, record => record.target)].every(([node, own]) => {
    if (own[0].type === 'characterData') return own[0].oldValue === node.nodeValue;
    const [before, now] = [oldChildren(node, own), builtin(node, 'childNodes')];
    return before.length === now.length && before.every((child, i) => showsTheSame(child, now[i]));
  });
}
