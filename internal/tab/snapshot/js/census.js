// The scripts' side of census.go.
/* exported isPill */

/** @param {Node} node */
const isPill = node => isElement(node) && tagOf(node).startsWith('cdmcp-mux-pill-');

/** @type {ShadowRoot | undefined} Counted, and kept from the other scripts. */
let pillRoot;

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
    const root = elements[i] === pillRoot?.host ? pillRoot : shadowOf(elements[i]);
    if (!root) continue;
    for (const nodes = document.createTreeWalker(root); nodes.nextNode();) count++;
    count += countShadowNodes(root);
  }
  return count;
}

/**
 * It touches no element of theirs: one that moved here later would fail every instanceof.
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
  unmetPill: () => selectAll(document, ':root > *').find(child => isPill(child) && child !== pillRoot?.host),
  meetPill: root => void (pillRoot = root),
});
