// Which labels belong to which control.
/* exported labelsOf, controlOf */

/**
 * The labels property searches the whole document for each control, which is
 * quadratic on a long form. This index is built once, and lasts for one call from Go.
 * @type {Map<Node, Map<Element | null, HTMLLabelElement[]>>}
 */
const labelsByRoot = new Map();

/** @param {Element} element @returns {HTMLLabelElement[]} */
function labelsOf(element) {
  if (!('labels' in element) && !tagOf(element).includes('-')) return [];
  const root = builtin(element, 'getRootNode').call(element);
  if (!(root instanceof Document || root instanceof ShadowRoot)) return [];
  let index = labelsByRoot.get(root);
  if (!index) {
    const labels = selectAll(root, 'label').filter(label => label instanceof HTMLLabelElement);
    index = Map.groupBy(labels, label => label.control);
    labelsByRoot.set(root, index);
    queueMicrotask(() => labelsByRoot.delete(root));
  }
  return index.get(element) ?? [];
}

/**
 * @param {Element} element
 * @returns {HTMLElement | null} the control of which it is a label
 */
function controlOf(element) {
  return tagOf(element) === 'label' && element instanceof HTMLLabelElement ? element.control : null;
}
