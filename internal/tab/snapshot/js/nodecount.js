// The page side of nodecount.go.
/* exported isOverlay */

/** @param {Node} node */
const isOverlay = node => isElement(node) && tagOf(node).startsWith('cdmcp-mux-pill-');

/** @type {ShadowRoot | undefined} The overlay's root. It is counted, but hidden from the other scripts. */
let overlayRoot;

/** @param {Document} counted */
function countLightNodes(counted) {
  return Document.prototype.evaluate.call(counted, 'count(/*/descendant-or-self::node())', counted).numberValue;
}

/**
 * @param {Document | ShadowRoot} scope
 * @returns {number} the nodes in the shadow roots within it
 */
function countShadowNodes(scope) {
  let count = 0;
  const elements = builtin(scope, 'querySelectorAll').call(scope, '*');
  for (let i = 0, {length} = elements; i < length; i++) {
    const root = elements[i] === overlayRoot?.host ? overlayRoot : shadowOf(elements[i]);
    if (!root) continue;
    for (const nodes = document.createTreeWalker(root); nodes.nextNode();) count++;
    count += countShadowNodes(root);
  }
  return count;
}

/**
 * Avoids creating wrappers for the frames' elements: one that later moved into this document would fail every instanceof.
 * @param {Window} outer
 * @returns {number} the nodes in the frames of this origin
 */
function countFrameNodes(outer) {
  let count = 0;
  for (let i = 0; i < outer.length; i++) {
    const isSameOrigin = Object.getPrototypeOf(outer[i]) !== null;
    count += (isSameOrigin ? countLightNodes(outer[i].document) : 0) + countFrameNodes(outer[i]);
  }
  return count;
}

expose({
  countReachableNodes: () => countLightNodes(document) + countShadowNodes(document) + countFrameNodes(window),
  unregisteredOverlay: () => selectAll(document, ':root > *').find(child => isOverlay(child) && child !== overlayRoot?.host),
  registerOverlay: root => void (overlayRoot = root),
});
