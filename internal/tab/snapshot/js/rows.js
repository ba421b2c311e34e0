// Putting a table's row on one line.
/* exported foldRow, pageContent */

/** @returns {Element | null} the part of the document by which a listener around it counts as the whole page's */
function pageContent() {
  return document.querySelector('main, [role=main], h1') ?? document.body;
}

/**
 * Joins a row's cells if they are only there to be read, or at least drops the empty ones at its end.
 * @param {Line} row
 * @param {Element | null} content see pageContent
 */
function foldRow(row, content) {
  if (row.role !== 'row' || row.name || row.control) return;
  const plain = row.children.every(isPlainCell);
  const filled = row.children.findLastIndex(cell => cell.name || !isPlainCell(cell)) + 1;
  if ((!plain && filled === row.children.length) || cellsMayReact(row, content)) return;
  row.children.length = filled;
  if (plain) row.name = row.children.splice(0).map(cell => cell.name).join(' | ').trim();
}

/** @param {Line} cell */
function isPlainCell({role, name, control, children}) {
  return role ? role === 'cell' && !control && !name && children.length === 0 : !name.includes('|');
}

/**
 * Whether a script may react to one cell rather than another. One that hears the presses of the whole
 * page, as for closing a menu, would need marks to tell the cells by. A framework needs none.
 * @param {Line} row
 * @param {Element | null} content
 */
function cellsMayReact(row, content) {
  const marked = isElement(row.node) && [...builtin(row.node, 'children')].some(isMarked);
  return row.children.flatMap(cell => listenersAround(cell.node))
    .some(([listener, hearing]) => marked || hearing !== 'presses' || !builtin(listener, 'contains').call(listener, content));
}

/** @param {Element} cell */
function isMarked(cell) {
  return elementPrototype.getAttributeNames.call(cell).some(name => /^(?:id$|class$|data-)/.test(name));
}
