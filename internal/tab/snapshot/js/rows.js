// Folds a table row into one line.
/* exported foldRow, pageContent */

/** @returns {Element | null} the main content; a listener on an ancestor of it counts as page-wide */
function pageContent() {
  return document.querySelector('main, [role=main], h1') ?? document.body;
}

/**
 * Joins a row's cells if they are all plain text, or else drops the empty ones at its end.
 * @param {Line} row
 * @param {Element | null} content see pageContent
 */
function foldRow(row, content) {
  if (row.role !== 'row' || row.name || row.control) return;
  const plain = row.children.every(isPlainCell);
  const filled = row.children.findLastIndex(cell => cellText(cell) || !isPlainCell(cell)) + 1;
  if ((!plain && filled === row.children.length) || cellsMayReact(row, content)) return;
  row.children.length = filled;
  if (plain) row.name = row.children.splice(0).map(cellText).join(' | ').trim();
}

/** @param {Line} cell */
function isPlainCell({role, name, states, control, children}) {
  if (states && 'invisible' in states) return false;
  if (!role) return !name.includes('|');
  return (role === 'cell' || role === 'image') && !control && !name && children.length === 0 && !states?.hint?.includes('|');
}

/** @param {Line} cell a plain one */
function cellText({role, name, states}) {
  if (role !== 'image') return name;
  return states?.hint ? `[image ${states.hint}]` : '[image]';
}

/**
 * Whether a script may handle clicks on individual cells. A page-wide press listener, such as one that closes menus,
 * counts only if the cells have an id, class or data attribute. A framework's root listener always counts.
 * @param {Line} row
 * @param {Element | null} content
 */
function cellsMayReact(row, content) {
  const marked = isElement(row.node) && [...builtin(row.node, 'children')].some(isMarked);
  return row.children.flatMap(cell => listenersAround(cell.node))
    .some(([listener, kind]) => marked || kind !== 'presses' || !builtin(listener, 'contains').call(listener, content));
}

/** @param {Element} cell */
function isMarked(cell) {
  return elementPrototype.getAttributeNames.call(cell).some(name => /^(?:id$|class$|data-)/.test(name));
}
