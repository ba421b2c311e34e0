// Cuts the article out of a page's copy. Readability, in Go, only says which texts belong to it, so that its code and tables stay whole.
/* exported articleOf, around, byBlock, isProseBlock, lengthOfTexts, textsUnder, BLOCK_SELECTOR, HEADING_SELECTOR, SURROUNDINGS */

const HEADING_SELECTOR = 'h1, h2, h3, h4, h5, h6';
const BLOCK_SELECTOR = `p, div, li, pre, table, blockquote, section, article, main, figcaption, ${HEADING_SELECTOR}`;
const SURROUNDINGS = 'nav, aside, footer, [role=navigation], [role=complementary], [role=contentinfo], [role=banner], [role=search]';

/** @param {Node} root */
function textsUnder(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  return texts;
}

/** @param {Text[]} texts */
const lengthOfTexts = texts => texts.reduce((sum, text) => sum + squeeze(text.data).length, 0);
/** @param {Node} node @param {string} selector */
const around = (node, selector) => node.parentElement?.closest(selector);

/** @param {Iterable<Text>} texts @returns {Map<Element | null | undefined, Text[]>} */
const byBlock = texts => Map.groupBy(texts, text => around(text, 'pre, table') ?? around(text, BLOCK_SELECTOR));

/** @param {Text[]} texts of one block */
const isProseBlock = texts => !around(texts[0], 'table') && lengthOfTexts(texts.filter(text => !around(text, 'a'))) >= 80;

/**
 * @param {HTMLElement} page a copy, which stays as it is
 * @param {string} readable for each of its texts, 1 if Readability takes it for the article
 * @param {{links: boolean, title: boolean}} options
 * @returns {HTMLElement | undefined} nothing if the page is not mainly an article
 */
function articleOf(page, readable, options) {
  const copy = /** @type {HTMLElement} */ (page.cloneNode(true));
  const texts = textsUnder(copy);
  const all = texts.filter(text => text.data.trim());
  const kept = new Set(texts.filter((text, i) => readable[i] === '1' && text.data.trim()));
  if (kept.size === 0) return undefined;
  restoreStructure(all, kept);
  if (!isArticle(copy, all, kept)) return undefined;
  dropClutter(all, kept, options.links);
  placeHeadline(all, kept, options.title);
  keepOnly(copy, all, kept);
  return copy;
}

/** Readability drops some headings, code, lists, tables and whole sections. Those within the article come back. @param {Text[]} all @param {Set<Text>} kept */
function restoreStructure(all, kept) {
  const prose = [...byBlock(kept).values()].filter(isProseBlock).flat();
  if (prose.length === 0) return;
  let container = prose[0].parentElement?.closest(BLOCK_SELECTOR)?.parentElement;
  for (const text of prose) while (container && !container.contains(text)) container = container.parentElement;
  const blocks = [...byBlock(all).values()];
  const isKept = (/** @type {Text[] | undefined} */ texts) => texts?.some(text => kept.has(text));
  const [first, last] = [blocks.findIndex(isKept), blocks.findLastIndex(isKept)];
  for (let at = blocks.length - 1; at >= 0; at--) { // backwards, since a heading comes back with what follows it
    const texts = blocks[at];
    if (!container?.contains(texts[0]) || around(texts[0], SURROUNDINGS) || texts.some(text => around(text, '[data-button]') && !around(text, 'pre, table'))) continue;
    const isBetween = at > first && at < last;
    const isPlain = !texts.some(text => around(text, 'a[href]:not([href*="#"])')) && around(texts[0], 'li') || around(texts[0], 'p') && isProseBlock(texts);
    const belongs = around(texts[0], HEADING_SELECTOR) ? at < last && isKept(blocks[at + 1]) && (isBetween || at === first - 1) : isBetween && isPlain;
    if (belongs || around(texts[0], 'pre, table, blockquote')) texts.forEach(text => kept.add(text));
  }
}

/**
 * Keeps the heading above the article, unless it only repeats the tab's title, which the agent has seen.
 * @param {Text[]} all
 * @param {Set<Text>} kept
 * @param {boolean} repeatsTitle keep it even then
 */
function placeHeadline(all, kept, repeatsTitle) {
  const start = all.findIndex(text => kept.has(text) && !around(text, HEADING_SELECTOR));
  const headings = all.slice(0, start).flatMap(text => !around(text, SURROUNDINGS) && around(text, 'h1') || []);
  const letters = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const title = headings.findLast(heading => letters(document.title).includes(letters(heading.textContent)));
  const headline = title ?? headings.at(-1);
  for (const text of headline ? textsUnder(headline) : []) {
    if (title && !repeatsTitle) kept.delete(text);
    else kept.add(text);
  }
}

/** Removes all other texts, and the blocks that are left without any. @param {HTMLElement} copy @param {Text[]} all @param {Set<Text>} kept */
function keepOnly(copy, all, kept) {
  const holders = new Set();
  for (const text of kept) for (let at = text.parentElement; at && !holders.has(at); at = at.parentElement) holders.add(at);
  for (const text of all) if (!kept.has(text)) text.remove();
  for (const part of copy.querySelectorAll('[data-image], [data-field], [data-toggle], hr')) if (!around(part, 'table') && !(part.matches('[data-toggle]') && around(part, 'li'))) part.remove();
  const [first, last] = [all.find(text => kept.has(text)), all.findLast(text => kept.has(text))];
  const follows = (/** @type {Node | undefined} */ a, /** @type {Node | undefined} */ b) => a && b && a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING;
  for (const frame of copy.querySelectorAll('[data-frame]')) {
    if (follows(first, frame) && follows(frame, last)) for (let at = /** @type {Element | null} */ (frame); at; at = at.parentElement) holders.add(at);
  }
  for (const block of copy.querySelectorAll(BLOCK_SELECTOR)) if (!holders.has(block) && !(around(block, 'table') && holders.has(around(block, 'table')))) block.remove();
}
