// Which labels belong to which control.
/* exported labelsOf, controlOf, labelBeside */

/** How many wrappers may lie between a field and the label beside it. */
const MAX_FIELD_WRAPPERS = 3;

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

/**
 * @param {Element} field
 * @returns {Element | undefined} the label just before it that belongs to no control on show
 */
function labelBeside(field) {
  /** @type {Element | null} */
  let at = field;
  for (let wrappers = 0; at && wrappers <= MAX_FIELD_WRAPPERS; wrappers++, at = builtin(at, 'parentElement')) {
    let before = builtin(at, 'previousElementSibling');
    while (before && isFieldDecoration(before)) before = builtin(before, 'previousElementSibling');
    if (!before) continue;
    const label = matchesSelector(before, ':has(> label:only-child)') ? builtin(before, 'firstElementChild') : before;
    return label instanceof HTMLLabelElement && !label.control?.checkVisibility() ? label : undefined;
  }
  return undefined;
}

/**
 * Whether an element is hidden, or is an icon or the like: it has no text and no control.
 * @param {Element} element
 */
function isFieldDecoration(element) {
  const controls = 'input, select, textarea, button, [role=combobox], [contenteditable]';
  return !elementPrototype.checkVisibility.call(element)
    || (!builtin(element, 'textContent').trim() && !matchesSelector(element, `${controls}, :has(${controls})`));
}
