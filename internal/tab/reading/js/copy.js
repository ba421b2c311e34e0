// A copy of what a page shows, as plain HTML in an inert document. Reading works on it, and never touches the page.
/* exported PageCopy, isUnseen, boxOf, FRAME_TAGS, FRAME_MARK, CELL_TAGS, COPIED_ATTRIBUTES */

const MAX_COPIED_NODES = 200_000;
const MAX_COPIED_TEXT = 4_000_000;
const MAX_COPY_DEPTH = 200;
/** Surrounds a frame's number. It is a noncharacter, and is removed from the page's text. */
const FRAME_MARK = '\ufdd0';

const inertDocument = document.implementation.createHTMLDocument('');

const FRAME_TAGS = new Set(['iframe', 'frame', 'embed', 'object']);
const CELL_TAGS = new Set(['td', 'th']);
const TEXTLESS_TAGS = new Set('head script style noscript template audio video canvas datalist title desc defs symbol metadata annotation rp'.split(' '));
const KEPT_TAGS = new Set(('a article aside b blockquote br code del em figcaption figure footer h1 h2 h3 h4 h5 h6 header hr i li main nav ol p pre '
  + 'section strong sub sup time ul').split(' '));
/** @type {Map<string, string>} */
const TAG_SYNONYMS = new Map([['s', 'del'], ['strike', 'del'], ['kbd', 'code'], ['samp', 'code'], ['tt', 'code'], ['menu', 'ul']]);
const COPIED_ATTRIBUTES = ['class', 'id', 'role', 'itemprop', 'rel', 'start'];
const FIELD_SELECTOR = 'input, select, textarea, progress, meter';
const TOGGLE_SELECTOR = 'input:is([type=checkbox i], [type=radio i]), :is([role=checkbox], [role=radio], [role=switch]):not(:has(input))';

/** @param {Element} element */
const boxOf = element => elementPrototype.getBoundingClientRect.call(element);

/**
 * Whether neither an element nor its content can be seen.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isUnseen(element, style) {
  if (style.display === 'none' || style.contentVisibility === 'hidden' || isOverlay(element)) return true;
  const isPlaced = style.position === 'absolute' || style.position === 'fixed';
  if (isTransparent(element, style) && !matchesSelector(element, `html, body, ${TOGGLE_SELECTOR}`)) {
    const fadesInOnScrolling = !isPlaced && boxOf(element).top >= innerHeight && (style.transitionDuration !== '0s' || style.transform !== 'none');
    if (!fadesInOnScrolling) return true;
  }
  if (style.position === 'static') return parseFloat(style.textIndent) < -900;
  const box = boxOf(element);
  const isClipped = /^rect\((?:[01]px,? ?){4}\)$/.test(style.clip) && isPlaced || /^inset\((?:50|100)%\)$/.test(style.clipPath);
  const isTiny = isPlaced && style.overflowX !== 'visible' && box.width <= 1 && box.height <= 1;
  const isFarOff = parseFloat(style.left) < -900 && box.right + scrollX < 0 || parseFloat(style.top) < -900 && box.bottom + scrollY < 0;
  return (isClipped || isTiny || isFarOff) && !matchesSelector(element, TOGGLE_SELECTOR);
}

class PageCopy {
  document = inertDocument;
  /** @type {Element[]} */
  frames = [];
  /** @type {Set<string>} */
  notes = new Set();
  nodes = 0;
  characters = 0;

  /** @param {Element} element @returns {HTMLElement} a div that holds its copy */
  of(element) {
    const holder = this.document.createElement('div');
    this.addElement(element, holder, 0);
    return holder;
  }

  /** @param {Element} element @param {HTMLElement} to @param {number} depth */
  addChildren(element, to, depth) {
    const style = styleOf(element);
    for (const child of renderedChildren(element)) {
      if (++this.nodes > MAX_COPIED_NODES || this.characters > MAX_COPIED_TEXT || depth > MAX_COPY_DEPTH) {
        this.notes.add('The page is too large or too deep, and some of it is left out');
        return;
      }
      if (isElement(child)) this.addElement(child, to, depth + 1);
      else if (isText(child)) this.addText(child.data, style, to);
    }
  }

  /** @param {string} data @param {CSSStyleDeclaration} style @param {HTMLElement} to */
  addText(data, style, to) {
    let text = data.slice(0, MAX_COPIED_TEXT + 1).replace(/[\u00ad\u200b\ufeff\ufdd0\ufdd1]/g, '');
    if (/\S/.test(text)) {
      const isInkless = /^rgba\(.*, 0\)$/.test(style.color) && !style.backgroundClip.includes('text');
      if (style.visibility !== 'visible' || style.fontSize === '0px' || isInkless) return;
      if (isMasked(style)) text = MASK;
    }
    this.characters += text.length;
    if (!text.includes('\n') || style.getPropertyValue('white-space-collapse') === 'collapse') to.append(text);
    else this.addLines(text, to);
  }

  /** @param {string} text @param {HTMLElement} to */
  addLines(text, to) {
    if (to.closest('pre')) return to.append(text);
    const lines = text.split('\n', MAX_COPIED_NODES);
    this.nodes += lines.length;
    lines.forEach((line, i) => i ? to.append(this.document.createElement('br'), line) : to.append(line));
  }

  /** @param {Element} element @param {HTMLElement} to @param {number} depth */
  addElement(element, to, depth) {
    const tag = tagOf(element);
    if (TEXTLESS_TAGS.has(tag)) return;
    const style = styleOf(element);
    if (isUnseen(element, style)) return;
    if (hidesContent(element, style)) return escapingElements(element).forEach(escaping => this.addElement(escaping, to, depth + 1));
    if (style.visibility === 'visible' && this.addReplaced(element, to)) return;
    const copy = to.appendChild(this.shellOf(element, style));
    const rows = isTable(element) ? dataRowsOf(element) : undefined;
    if (rows) this.addTable(element, rows, copy, depth);
    else this.addChildren(element, copy, depth);
    if (style.display.startsWith('inline-') || style.display === 'inline' && (parseFloat(style.marginRight) > 2 || parseFloat(style.paddingRight) > 2 && tag !== 'code')) {
      if (!to.closest('pre')) to.append(' ');
    }
  }

  /** An empty element that means what this one does. @param {Element} element @param {CSSStyleDeclaration} style */
  shellOf(element, style) {
    const [own, role] = [tagOf(element), attributeOf(element, 'role')];
    const isInline = /^(?:inline|contents|ruby|math)/.test(style.display);
    let tag = TAG_SYNONYMS.get(own) ?? own;
    if (role === 'heading') tag = `h${/^[1-6]$/.exec(attributeOf(element, 'aria-level'))?.[0] ?? 2}`;
    else if (tag === 'code' && !isInline && style.whiteSpace.startsWith('pre') && !closestInTree(element, e => tagOf(e) === 'pre')) tag = 'pre';
    else if (!KEPT_TAGS.has(tag)) tag = isInline ? 'span' : 'div';
    const copy = this.document.createElement(tag);
    for (const name of COPIED_ATTRIBUTES) {
      const value = attributeOf(element, name);
      if (value) copy.setAttribute(name, value.slice(0, 300));
    }
    if (own === 'button' || role === 'button') copy.dataset.button = '';
    if (!isInline) copy.dataset.block = '';
    if (style.display.endsWith('flex') && style.flexDirection === 'row' || style.display === 'grid') copy.dataset.row = '';
    if (element instanceof HTMLAnchorElement && /^(?:https?|mailto|tel|ftp|file):$/.test(element.protocol)) {
      copy.setAttribute('href', truncate(element.password ? element.href.replace(`:${element.password}@`, '@') : element.href, 2000));
    }
    return copy;
  }

  /** Adds an element whose content is not its children. @param {Element} element @param {HTMLElement} to */
  addReplaced(element, to) {
    const tag = tagOf(element);
    const add = (/** @type {string} */ kind, /** @type {string} */ text) => {
      const copy = to.appendChild(this.document.createElement(kind === 'frame' ? 'p' : 'span'));
      this.characters += text.length;
      copy.dataset[kind] = kind === 'frame' ? text : text.slice(0, MAX_COPIED_TEXT).replace(/[\ufdd0\ufdd1]/g, '');
      return copy;
    };
    if (FRAME_TAGS.has(tag) && renderedChildren(element).length === 0) {
      const {width, height} = boxOf(element);
      if (width > 20 && height > 20) add('frame', String(this.frames.push(element) - 1));
    } else if (tag === 'img') {
      const alt = squeeze(attributeOf(element, 'alt'));
      if (alt) add('image', truncate(alt, 200));
    } else if (matchesSelector(element, TOGGLE_SELECTOR)) {
      add('toggle', String(matchesSelector(element, ':checked, [aria-checked=true]')));
      return tag === 'input';
    } else if (matchesSelector(element, 'input:is([type=submit i], [type=button i], [type=reset i])')) {
      add('button', '').append(` ${squeeze(nameOf(element))} `);
    } else if (matchesSelector(element, FIELD_SELECTOR)) {
      add('field', controlValue(element, tag === 'select' ? 'combobox' : roleOf(element) || 'textbox'));
    } else {
      return false;
    }
    return true;
  }

  /** @param {Element} table @param {TableRow[]} rows @param {HTMLElement} to @param {number} depth */
  addTable(table, rows, to, depth) {
    const caption = renderedChildren(table).filter(isElement).find(child => tagOf(child) === 'caption');
    if (caption) this.addElement(caption, to, depth + 1);
    if (Number(attributeOf(table, 'aria-rowcount')) > rows.length) this.notes.add('A table draws only some of its rows. Save it to a .csv file for the rest');
    const copy = to.appendChild(this.document.createElement('table'));
    const copied = new Set();
    const width = rows.reduce((most, row) => Math.max(most, row.cells.length), 0);
    for (const row of rows) {
      if (this.nodes > MAX_COPIED_NODES) return void this.notes.add('A table is too long, and its last rows are left out. Save it to a .csv file');
      const line = copy.appendChild(this.document.createElement('tr'));
      this.nodes += width;
      for (let column = 0; column < width; column++) {
        const [cell, box] = [row.cells[column], line.appendChild(this.document.createElement(row.isHeader ? 'th' : 'td'))];
        if (cell && cell !== row.cells[column - 1] && !(row.isHeader && copied.has(cell))) this.addChildren(cell, box, depth + 1);
        if (row.isHeader) copied.add(cell);
      }
    }
  }
}
