// Finds a document's tables, and reads one whole.
/* exported listTables, readTable */

const MAX_TABLES = 200;
const MAX_TABLE_ROWS = 100_000;
const MAX_TABLE_TEXT = 16_000_000;
const MAX_SCROLLING_MS = 60_000;
/** How long a grid may take to draw the rows that have been scrolled to. */
const ROW_DRAWING_MS = 2000;

/** @type {WeakMap<Element, Element>} For a table whose header is a table of its own, so that it stays put. */
const headerTables = new WeakMap();

/** @param {Element} cell */
function textOfCell(cell) {
  const copy = new PageCopy();
  const holder = copy.document.createElement('div');
  copy.addChildren(cell, holder, 0);
  return plainTextOf(holder);
}

/** @param {TableRow} row */
const textsOfRow = row => Array.from(row.cells, cell => cell ? textOfCell(cell) : null);

/** Joins the header's rows into one name for each column. @param {(string | null)[][]} rows */
function columnNames(rows) {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  return Array.from({length: width}, (_, column) => [...new Set(rows.map(row => row[column]).filter(Boolean))].join(' / '));
}

/** @param {Element} table */
function rowsWithHeader(table) {
  const header = headerTables.get(table);
  return header ? [...rowsOf(header), ...rowsOf(table)] : rowsOf(table);
}

/** @param {Element} root @returns {Element[]} the tables and frames in it, without the tables that are in a data table */
function tablesAndFrames(root) {
  if (FRAME_TAGS.has(tagOf(root)) || isTable(root) && dataRowsOf(root)) return [root];
  return shownUnder(root, element => isTable(element) || FRAME_TAGS.has(tagOf(element))).slice(0, MAX_TABLES).flatMap(tablesAndFrames);
}

/** The tables in an element, or else the one that it is in. @param {Element} root */
function listTables(root) {
  let found = tablesAndFrames(root).slice(0, MAX_TABLES);
  if (found.length === 0) found = [closestInTree(root, isTable) ?? []].flat();
  const tables = [];
  /** @type {{table: Element, width: number} | undefined} */
  let lone;
  for (const table of found.filter(isTable)) {
    const own = rowsOf(table);
    if (own.length === 0) continue;
    if (lone && !own[0].isHeader && own.some(row => row.cells.length === lone?.width)) {
      headerTables.set(table, lone.table);
      tables.pop();
    }
    lone = own.every(row => row.isHeader) ? {table, width: own[0].cells.length} : undefined;
    const rows = headerTables.has(table) ? rowsWithHeader(table) : own;
    const header = rows.filter(row => row.isHeader);
    tables.push({
      id: idOf(table), name: truncate(nameOf(table), 60).toWellFormed(),
      header: columnNames(header.map(textsOfRow)).map(name => truncate(name, 60).toWellFormed()),
      rows: Math.max(rows.length, countIn(table, 'aria-rowcount')) - header.length, columns: rows.reduce((most, row) => Math.max(most, row.cells.length), 0),
    });
  }
  return {tables, frames: found.filter(element => !isTable(element))};
}

/** What scrolls a table's rows, if it draws only those in view. @param {Element} table @param {TableRow[]} rows */
function virtualScroller(table, rows) {
  const body = rows.filter(row => !row.isHeader);
  if (body.length === 0) return undefined;
  const scroller = closestInTree(body[body.length >> 1].element, element => canScroll(element, true));
  if (!scroller) return undefined;
  if (countIn(table, 'aria-rowcount') > rows.length && scroller !== document.scrollingElement) return scroller;
  const isOwn = closestInTree(scroller, element => element === table) || scroller.textContent.trim() === table.textContent.trim();
  const drawn = rows.reduce((sum, row) => sum + boxOf(row.element).height, 0);
  return (isOwn ? scroller.scrollHeight : boxOf(table).height) > 1.25 * drawn + 200 ? scroller : undefined;
}

/** What scrolls a grid's columns, if it draws only those in view. @param {Element} table @param {TableRow[]} rows */
function columnScroller(table, rows) {
  const count = countIn(table, 'aria-colcount');
  if (rows.some(row => row.cells.filter(Boolean).length >= count)) return undefined;
  const cells = rows.at(-1)?.cells.filter(cell => cell !== undefined) ?? [];
  return cells.map(cell => closestInTree(cell, element => element !== document.scrollingElement && canScroll(element, false))).find(Boolean) ?? undefined;
}

/** The rows seen so far, while a table is scrolled. */
class SeenRows {
  /** @type {Map<number, {isHeader: boolean, texts: (string | null)[]}>} by aria-rowindex, or else by position */
  rows = new Map();
  characters = 0;

  /** @param {TableRow[]} rows @param {Element} [scroller] */
  add(rows, scroller) {
    const origin = scroller ? scroller.scrollTop - (scroller === document.scrollingElement ? 0 : boxOf(scroller).top) : 0;
    const isNumbered = rows.every(row => row.index || row.isHeader);
    for (const [at, row] of rows.entries()) {
      if (this.isFull()) return;
      let key = isNumbered ? row.index : at;
      if (row.isHeader) key = at - 1e9;
      else if (scroller && !isNumbered) key = this.nearby(Math.round(boxOf(row.element).top + origin));
      const seen = this.rows.get(key) ?? {isHeader: row.isHeader, texts: []};
      row.cells.forEach((cell, column) => {
        if (!cell || seen.texts[column]) return;
        seen.texts[column] = textOfCell(cell).toWellFormed();
        this.characters += seen.texts[column].length + 3;
      });
      this.rows.set(key, seen);
    }
  }

  /** A row's position differs by rounding from one scroll offset to the next. @param {number} top */
  nearby(top) {
    return [top, top - 1, top + 1, top - 2, top + 2].find(key => this.rows.has(key)) ?? top;
  }

  isFull() {
    return this.rows.size >= MAX_TABLE_ROWS || this.characters > MAX_TABLE_TEXT;
  }

  table() {
    const rows = [...this.rows].sort(([a], [b]) => a - b).map(([, row]) => row);
    return {
      header: columnNames(rows.filter(row => row.isHeader).map(row => row.texts)),
      rows: rows.filter(row => !row.isHeader && row.texts.some(Boolean)).map(row => Array.from(row.texts, text => text ?? '')),
    };
  }
}

/** Waits until rows with text fill a scroller's view, or the table ends there. @param {Element} table @param {Element} [scroller] */
async function drawnRows(table, scroller) {
  for (const deadline = performance.now() + ROW_DRAWING_MS; ;) {
    await nextFrame();
    const rows = rowsWithHeader(table);
    if (!scroller) return rows;
    const top = scroller === document.scrollingElement ? 0 : boxOf(scroller).top;
    const [middle, end] = [top + scroller.clientHeight / 2, Math.min(top + scroller.clientHeight, boxOf(table).bottom)];
    const inView = rows.filter(row => !row.isHeader && boxOf(row.element).bottom > top && boxOf(row.element).top < end);
    const reachesDown = inView.some(row => boxOf(row.element).bottom + 2 * boxOf(row.element).height >= end);
    const reachesUp = inView.some(row => boxOf(row.element).top <= Math.max(middle, boxOf(table).top + 200));
    const isFilled = inView.every(row => row.cells.some(cell => cell && (cell.textContent.trim() || textOfCell(cell))));
    if (reachesDown && reachesUp && isFilled || performance.now() > deadline) return rows;
  }
}

/** Scrolls from start to end, yielding at each stop. @param {Element | undefined} scroller @param {'top' | 'left'} side @param {() => number} stride @returns {Generator<undefined, void, void>} */
function* scrollThrough(scroller, side, stride) {
  if (!scroller) return yield;
  const offset = () => side === 'top' ? scroller.scrollTop : scroller.scrollLeft;
  scroller.scrollTo({[side]: 0, behavior: 'instant'});
  for (let before = NaN; offset() !== before; scroller.scrollBy({[side]: stride(), behavior: 'instant'})) {
    before = offset();
    yield;
  }
}

/** @param {Element} table */
async function readTable(table) {
  const seen = new SeenRows();
  let rows = rowsWithHeader(table);
  const [down, across] = [virtualScroller(table, rows), columnScroller(table, rows)];
  const finish = (stopped = '') => ({...seen.table(), stopped: seen.isFull() ? 'the table is too large' : stopped, total: countIn(table, 'aria-rowcount') - rows.filter(row => row.isHeader).length});
  if (!down && !across) {
    seen.add(rows);
    return finish();
  }
  const [top, left, deadline] = [down?.scrollTop, across?.scrollLeft, performance.now() + MAX_SCROLLING_MS];
  try {
    const columns = scrollThrough(across, 'left', () => (across?.clientWidth ?? 0) * (styleOf(table).direction === 'rtl' ? -0.6 : 0.6));
    while (!columns.next().done) {
      const stops = scrollThrough(down, 'top', () => (down?.clientHeight ?? 0) * 0.8);
      while (!stops.next().done) {
        await nextFrame();
        seen.add(rows = await drawnRows(table, down), down);
        if (seen.isFull() || performance.now() > deadline) return finish('scrolling through the table took too long');
      }
    }
    return finish();
  } finally {
    down?.scrollTo({top, behavior: 'instant'});
    across?.scrollTo({left, behavior: 'instant'});
  }
}
