// A document's snapshot, as Go receives it.
/* exported wireTree, isPDF, hasModalChanged */

/**
 * @typedef {object} WireLine The JSON form of Go's Node.
 * @property {number} id
 * @property {string} [role]
 * @property {string} [name]
 * @property {States} [attributes]
 * @property {true} [control]
 * @property {true} [fragment]
 * @property {number} [card]
 * @property {true} [front]
 * @property {WireLine[]} [children]
 */

const SLICE_LENGTH = 128_000;
/** The unsent part of the last capture, as JSON text, which CDP transfers much faster than an object. */
let unsent = '';

/**
 * @param {number} rootId 0 for the whole document
 * @param {boolean} verbose
 * @returns {ReturnType<typeof nextSlice>} empty if the root has gone
 */
function captureSnapshot(rootId, verbose) {
  const root = rootId ? nodeOf(rootId) : document;
  unsent = root && document.contains(outermostHost(root)) ? JSON.stringify(wireTree(root, verbose)) : '';
  return nextSlice();
}

function nextSlice() {
  const end = Number(unsent.codePointAt(SLICE_LENGTH - 1)) > 0xffff ? SLICE_LENGTH + 1 : SLICE_LENGTH;
  const text = unsent.slice(0, end);
  unsent = unsent.slice(end);
  return {text, more: unsent !== ''};
}

/** @param {Node} root @param {boolean} verbose @returns {WireLine} */
function wireTree(root, verbose) {
  const walk = new Walk(verbose);
  const element = root instanceof Element ? root : parentOf(root);
  /** @type {[WireLine, Node][]} */
  const lines = [];
  const tree = toWire(element ? subtreeLine(element, walk) : documentLine(walk), walk.controlNames, lines);
  assignIds(lines, element);
  for (const box of boxesOverBackdrop()) {
    for (const [line, node] of lines) line.front ||= Node.prototype.contains.call(box, node) || undefined;
  }
  return tree;
}

/** @param {Node} node @returns {Node} */
function outermostHost(node) {
  const root = Node.prototype.getRootNode.call(node);
  return root instanceof ShadowRoot ? outermostHost(root.host) : node;
}

/** @type {Element | undefined} */
let capturedLayer;
/** Whether a modal dialog has opened or closed since the last whole capture. */
const hasModalChanged = () => frontLayers()[0] !== capturedLayer;

/** @param {Walk} walk @returns {Line} */
function documentLine(walk) {
  const name = truncate(document.title, MAX_NAME_LENGTH);
  const url = truncate(location.href, location.protocol === 'data:' ? 255 : 2000);
  if (isPDF()) return {node: document, role: 'RootWebArea', name, states: {url, type: 'pdf'}, children: []};
  const countRoots = () => [...knownShadowRoots()].length;
  const [layers, roots] = [frontLayers(), countRoots()];
  let children = layers.flatMap(layer => walk.linesOf(layer));
  capturedLayer = layers[0];
  const revised = countRoots() === roots ? layers : frontLayers(); // a new shadow root may hold a modal dialog
  if (revised.length !== layers.length || revised[0] !== layers[0]) children = revised.flatMap(layer => walk.linesOf(layer));
  return {node: document, role: 'RootWebArea', name, states: {url}, children};
}

/** Whether the document only holds the browser's viewer. Go adds the text. */
function isPDF() {
  return /^(?:application|text)\/pdf$/.test(document.contentType);
}

/** @param {Element} element @param {Walk} walk @returns {Line} */
function subtreeLine(element, walk) {
  if (!isDrawn(element)) return {node: element, role: roleOf(element), name: '', states: {hidden: ''}, children: []};
  const children = walk.linesOf(element);
  if (children.length === 1 && children[0].node === element) return children[0];
  return {node: element, role: roleOf(element), name: '', children};
}

/** @param {Element} element @returns {boolean} */
function isDrawn(element) {
  if (elementPrototype.checkVisibility.call(element)) return true;
  const parent = parentOf(element);
  const boxless = getComputedStyle(element).display === 'contents' || matchesSelector(element, 'option, optgroup');
  return boxless && parent !== null && isDrawn(parent);
}

/**
 * @param {Line} line
 * @param {Map<Node, string>} controlNames
 * @param {[WireLine, Node][]} lines Collects the lines that are kept, in reading order, for their ids.
 * @returns {WireLine}
 */
function toWire({node, role, name, states, control, fragment, children}, controlNames, lines) {
  /** @type {WireLine} */
  const line = {
    id: 0,
    role: role || undefined,
    name: name || undefined,
    attributes: states && Object.keys(states).length > 0 ? states : undefined,
    control: control || undefined,
    fragment: fragment || isSeparator(name) && isText(node) || undefined,
    children: undefined,
  };
  lines.push([line, node]);
  if (children.length > 0) line.children = withoutLabelText(children, controlNames).map(child => toWire(child, controlNames, lines));
  return line;
}

/** A larger page gets no warm-up walk, which would delay a call that arrives meanwhile. */
const SMALL_PAGE_ELEMENTS = 3000;

expose({
  captureSnapshot,
  nextSlice,
  isLarge: () => Document.prototype.getElementsByTagName.call(document, '*').length > SMALL_PAGE_ELEMENTS,
  warmUpSnapshot: () => void documentLine(new Walk(false)),
});
