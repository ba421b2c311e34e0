// Elements that listen to the pointer but are no control of their own: a control's wrapper or part, a separator, a splitter.
/* exported isDivider, takesNoClicks, onlyWrapsControl, withoutNamesake */

/** In pixels. */
const MAX_DIVIDER_THICKNESS = 12;

/**
 * Whether an element without text is a thin line that says it is decoration, or that resizes its neighbours.
 * @param {Element} element
 */
function isDivider(element) {
  const declared = matchesSelector(element, '[role=none], [role=presentation], [role=separator], hr');
  if (!declared && !styleOf(element).cursor.endsWith('-resize')) return false;
  const {width, height} = elementPrototype.getBoundingClientRect.call(element);
  const thickness = Math.min(width, height);
  return thickness <= MAX_DIVIDER_THICKNESS && Math.max(width, height) >= (declared ? 1.5 : 10) * thickness; // a slider's handle is short
}

/** @param {Element} element one without text */
function takesNoClicks(element) {
  const ignoresPointer = (/** @type {Element} */ part) => styleOf(part).pointerEvents === 'none';
  return ignoresPointer(element) && selectAll(element, '*').every(ignoresPointer);
}

/**
 * Whether a line adds nothing to the one control inside it: it repeats that control's name, or has none and about its size.
 * @param {Line} line
 */
function onlyWrapsControl({node, role, name, states, children}) {
  const [control] = children;
  if (children.length !== 1 || !CONTROL_ROLES.has(control.role) || (role !== 'generic' && role !== 'listitem')) return false;
  if (Object.keys(states ?? {}).some(state => state !== 'clickable' && state !== 'hint' && state !== 'class')) return false;
  return name ? name === control.name : 'clickable' in (states ?? {}) && areaOf(control.node) >= areaOf(node) / 2;
}

/** @param {Node} node */
function areaOf(node) {
  const box = isElement(node) && elementPrototype.getBoundingClientRect.call(node);
  return box ? box.width * box.height : 0;
}

/**
 * @param {Line} control
 * @returns {Line[]} its children, less a lone part without a role that has the control's own name
 */
function withoutNamesake({name, children}) {
  const [part] = children;
  return children.length === 1 && part.role === 'generic' && name && part.name === name ? part.children : children;
}
