// The rows and cells of a table or an ARIA grid, as they are drawn now.
/* exported isTable, rowsOf, dataRowsOf, shownUnder */

/**
 * @typedef {object} TableRow
 * @property {Element} element
 * @property {number} index its aria-rowindex, or 0
 * @property {boolean} isHeader
 * @property {(Element | undefined)[]} cells by column; one that spans is in each of its places
 */

const MAX_COLUMNS = 1000;
const MAX_PLACES = 2_000_000;

/** @param {Element} element */
const isTable = element => tagOf(element) === 'table' || /^(?:table|grid|treegrid)$/.test(attributeOf(element, 'role'));
/** @param {Element} element */
const isTableRow = element => tagOf(element) === 'tr' || attributeOf(element, 'role') === 'row';
/** @param {Element} element */
const isTableCell = element => CELL_TAGS.has(tagOf(element)) || /^(?:cell|gridcell|columnheader|rowheader)$/.test(attributeOf(element, 'role'));

/**
 * The outermost shown descendants that match.
 * @param {Element} root
 * @param {(element: Element) => boolean} matches
 * @param {Element[]} [found]
 */
function shownUnder(root, matches, found = [], depth = 0) {
  for (const child of depth < MAX_COPY_DEPTH ? renderedChildren(root) : []) {
    if (!isElement(child)) continue;
    const style = styleOf(child);
    if (isUnseen(child, style) || hidesContent(child, style)) continue;
    if (!matches(child)) shownUnder(child, matches, found, depth + 1);
    else if (style.visibility === 'visible') found.push(child);
  }
  return found;
}

/** @param {Element} element @param {string[]} names */
const countIn = (element, ...names) => Math.max(0, ...names.map(name => parseInt(attributeOf(element, name)) || 0));

/** @param {Element} table @returns {TableRow[]} */
function rowsOf(table) {
  /** @type {Map<number | Element, TableRow & {own: Element[]}>} A grid with pinned columns draws a row in several pieces. */
  const pieces = new Map();
  for (const element of shownUnder(table, isTableRow)) {
    const [index, own] = [countIn(element, 'aria-rowindex'), shownUnder(element, isTableCell)];
    if (own.length === 0) continue;
    const row = pieces.get(index || element) ?? {element, index, isHeader: false, cells: [], own: []};
    row.own = row.own.concat(own);
    pieces.set(index || element, row);
  }
  const rows = [...pieces.values()];
  const isIn = (/** @type {TableRow} */ row, /** @type {string} */ section) => Number(matchesSelector(row.element, `${section} > *`));
  if (rows.every(row => row.index)) rows.sort((a, b) => a.index - b.index);
  else rows.sort((a, b) => isIn(b, 'thead') - isIn(a, 'thead') || isIn(a, 'tfoot') - isIn(b, 'tfoot'));

  let places = 0;
  rows.forEach((row, at) => {
    const heads = (/** @type {Element} */ cell) => matchesSelector(cell, 'th:not([scope=row i], [role=rowheader]), [role=columnheader]');
    const isUnderHeader = at === 0 || rows[at - 1].isHeader && (row.own.length > 1 || isIn(row, 'thead') === 1);
    row.isHeader = isUnderHeader && (isIn(row, 'thead') === 1 || row.own.some(heads) && row.own.every((cell, i) => heads(cell) || i === 0 && !cell.textContent.trim()));
    let column = 0;
    for (const cell of row.own) {
      while (row.cells[column]) column++;
      column = (countIn(cell, 'aria-colindex') || column + 1) - 1;
      const end = Math.min(column + (countIn(cell, 'colspan', 'aria-colspan') || 1), MAX_COLUMNS);
      const height = attributeOf(cell, 'rowspan') === '0' ? rows.length : countIn(cell, 'rowspan', 'aria-rowspan') || 1;
      for (let below = at; below < Math.min(at + height, rows.length); below++) {
        if (below > at && (places > MAX_PLACES || parentOf(rows[below].element) !== parentOf(row.element))) break;
        for (let x = column; x < end && (x === column || places < MAX_PLACES); x++, places++) rows[below].cells[x] = cell;
      }
      column = end;
    }
  });
  return rows;
}

/** @param {Element} table @returns {TableRow[] | undefined} nothing for a table that only lays out a page */
function dataRowsOf(table) {
  if (matchesSelector(table, '[role=presentation], [role=none]')) return undefined;
  const isDeclared = matchesSelector(table, '[role], :has(> thead, > caption, > * > tr > th)');
  if (!isDeclared && matchesSelector(table, ':has(table, h1, h2, h3, pre, p ~ p, br ~ br ~ br, iframe)')) return undefined;
  const rows = rowsOf(table);
  return rows.length > 0 && (isDeclared || rows.some(row => row.cells.length > 1)) ? rows : undefined;
}
