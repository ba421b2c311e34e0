// What only the look of an element says: an icon in place of text, or how it differs from its siblings.
/* exported iconLines, noteDifferences, stateClassOf */

const MAX_ICON_PARTS = 8;
/** How many pieces of an item's text are checked for bold type. */
const MAX_ITEM_TEXTS = 4;
/** Fewer siblings than this are seldom a list of like items. */
const MIN_ITEMS = 3;

/** States that already explain why an item looks different. */
const EXPLAINING_STATES = ['checked', 'class', 'current', 'disabled', 'pressed', 'selected'];
const TICK_SELECTOR = ':is(svg, i, img, span:empty):is([class*=check i], [class*=tick i], [data-testid*=check i])';
/** As in "active", "is-selected", "tab--current" or "Row_selected__x1", but not in "not-active", "fade-enter-active" or "hover:active". */
const STATE_CLASS = /(?:^|\s)(?:[\w-]*?(?<!\b(?:not?|non|un|in|appear|enter|exit|leave))[-_])?(active|selected|checked|current)(?:__[\w-]+)?(?=\s|$)/;

/**
 * The word by which a class marks the chosen tab or row, or a switch that is on, where the page has no attribute for that.
 * @param {Element} element
 */
function stateClassOf(element, classes = attributeOf(element, 'class')) {
  const word = STATE_CLASS.exec(classes.slice(0, 500))?.[1];
  return word && !matchesSelector(element, 'input, select, textarea, [aria-checked], [aria-current], [aria-expanded], [aria-pressed], [aria-selected]') ? word : '';
}

/**
 * @param {Element} cell one without text
 * @returns {Line[]} a line for each of its icons
 */
function iconLines(cell) {
  return selectAll(cell, 'svg, img, [class]:empty:not(svg *)').slice(0, MAX_ICON_PARTS).filter(isDrawnIcon).map(icon => {
    const hint = iconHint(icon) || truncate(/[^/]+\.\w+(?=$|[?#])/.exec(attributeOf(icon, 'src').slice(0, 500))?.[0] ?? '', 80);
    return {node: icon, role: 'image', name: '', states: /** @type {States} */ (hint ? {hint} : {}), children: []};
  });
}

/** @param {Element} icon */
function isDrawnIcon(icon) {
  if (!elementPrototype.checkVisibility.call(icon, {visibilityProperty: true, opacityProperty: true})) return false;
  const {width, height} = elementPrototype.getBoundingClientRect.call(icon);
  if (width <= 1 || height <= 1) return false;
  const style = styleOf(icon);
  return matchesSelector(icon, 'svg, img') || styleBefore(icon).content !== 'none' || styleAfter(icon).content !== 'none'
    || style.backgroundImage !== 'none' || fillOf(icon) !== '';
}

/**
 * Adds attributes to the lines that look different from their like siblings.
 * @param {Line[]} lines
 */
function noteDifferences(lines) {
  if (lines.length < MIN_ITEMS) return;
  /** @type {{line: Line, element: Element}[]} */
  let items = [];
  /** @type {Element | null} */
  let list = null;
  for (const line of lines) {
    const element = itemOf(line);
    if (!element) continue;
    const parent = parentElementOf(element);
    if (parent !== list || line.role !== items[0]?.line.role) {
      compareItems(items, list);
      [items, list] = [[], parent];
    }
    items.push({line, element});
  }
  compareItems(items, list);
}

/** @param {Line} line @returns {Element | undefined} the element that stands for it in a list of like items */
function itemOf({node, role, control}) {
  if (!isElement(node)) return undefined;
  const parent = parentElementOf(node);
  if (parent && tagOf(parent) === 'li' && parent.childElementCount === 1) return parent;
  const isEmptyBox = role === 'generic' && !builtin(node, 'firstChild');
  return control || role === 'row' || isEmptyBox || role === 'listitem' || tagOf(node) === 'li' ? node : undefined;
}

/** @param {{line: Line, element: Element}[]} items @param {Element | null} list */
function compareItems(items, list) {
  if (!list || items.length < MIN_ITEMS || tagOf(list) === 'p') return; // a paragraph's links are no list
  if (items.some(({line: {states}}) => states && EXPLAINING_STATES.some(state => state in states))) return;
  /** @type {(state: string, read: (element: Element, line: Line) => string | boolean, among?: typeof items) => void} */
  const note = (state, read, among = items) => {
    if (among.length < 2) return;
    const values = among.map(({element, line}) => read(element, line));
    if (values.every(value => value === values[0])) return;
    values.forEach((value, i) => {
      if (value) (among[i].line.states ??= {})[state] = value === true ? '' : value;
    });
  };
  const blank = items.filter(({line}) => !line.name && line.children.length === 0 && !line.states?.value);
  note('color', (element, {node}) => fillOf(isElement(node) ? node : element), blank);
  const choices = items.filter(({line}) => line.children.length === 0 && line.role !== 'row');
  if (choices.length >= MIN_ITEMS && elementPrototype.querySelector.call(list, TICK_SELECTOR)) note('icon', tickOf, choices);

  // Styles are read only if the markup differs, which spares most lists.
  const worded = items.filter(({line}) => (line.name || line.children.length > 0) && !line.children.some(child => child.role === 'columnheader'));
  const markup = worded.map(({element, line}) => stylingOf(element) + (line.node !== element && isElement(line.node) ? stylingOf(line.node) : ''));
  if (markup.every(styling => styling === markup[0])) return;
  const texts = new Map(worded.map(({element}) => [element, textStyles(element)]));
  note('bold', element => texts.get(element)?.some(style => Number(style.fontWeight) >= 600) ?? false, worded);
  const colors = Map.groupBy(worded, ({element}) => texts.get(element)?.[0]?.color ?? '');
  if (![...colors.values()].some(group => group.length >= 2 * worded.length / 3)) return;
  for (const [color, group] of colors) {
    if (color && group.length <= worded.length / 3) {
      for (const {line, element} of group) if (!matchesSelector(element, ':hover')) (line.states ??= {}).color = hexColor(color);
    }
  }
}

/** @param {Element} element */
function stylingOf(element) {
  return attributeOf(element, 'class') + attributeOf(element, 'style');
}

/** @param {Element} item @returns {CSSStyleDeclaration[]} the styles of its first pieces of text, but not of counters, which are often bold */
function textStyles(item) {
  const styles = [];
  const walker = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  while (styles.length < MAX_ITEM_TEXTS && walker.nextNode()) {
    const {parentElement, nodeValue} = walker.currentNode;
    if (parentElement && /[^\s\d]/.test(nodeValue ?? '')) styles.push(styleOf(parentElement));
  }
  return styles;
}

/** @param {Element} item @returns {string} the name of the tick that it shows, if any */
function tickOf(item) {
  const tick = selectAll(item, TICK_SELECTOR).find(icon => /(?:^|[^a-z])(?:check|tick)(?:mark|icon)?(?![a-z])/i.test(iconHint(icon)) && isDrawnIcon(icon));
  return tick ? iconHint(tick) : '';
}

/** @param {Element} element @returns {string} the colour that fills it, if any */
function fillOf(element) {
  const style = styleOf(element);
  const color = element instanceof SVGGeometryElement ? style.fill : style.backgroundColor;
  return /^(?:none|url\(|rgba\(.*, 0\))/.test(color) ? '' : hexColor(color);
}

/** @param {string} color a computed one */
function hexColor(color) {
  const channels = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(color)?.slice(1);
  return channels ? `#${channels.map(channel => Number(channel).toString(16).padStart(2, '0')).join('')}` : color;
}
