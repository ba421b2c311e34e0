// The ids by which Go refers to this document's nodes.
/* exported idOf, nodeOf */

/** @type {WeakMap<Node, number>} */
const idsByNode = new WeakMap();
/** @type {Map<number, WeakRef<Node>>} */
const nodesById = new Map();
let lastNodeId = 0;
let sweepIdsAt = 4096;

/**
 * @param {Node} node
 * @returns {number} the same for as long as the node lives
 */
function idOf(node) {
  let id = idsByNode.get(node);
  if (id === undefined) {
    id = ++lastNodeId;
    idsByNode.set(node, id);
    nodesById.set(id, new WeakRef(node));
    if (nodesById.size >= sweepIdsAt) sweepIds();
  }
  return id;
}

/** @param {number} id @returns {Node | undefined} */
function nodeOf(id) {
  return nodesById.get(id)?.deref();
}

function sweepIds() {
  for (const [id, node] of nodesById) {
    if (!node.deref()) nodesById.delete(id);
  }
  sweepIdsAt = Math.max(sweepIdsAt, 2 * nodesById.size);
}

expose({nodeOf});
