// Tells an article from an application's page, in which Readability finds only a scrap.
/* exported isArticle */

const MIN_PROSE = 200;
/** With this much prose a page is an article, even if it has forms and tables elsewhere. */
const MUCH_PROSE = 1500;

/** @param {HTMLElement} copy @param {Text[]} all @param {Set<Text>} kept */
function isArticle(copy, all, kept) {
  const blocks = [...byBlock(kept).values()];
  const prose = lengthOfTexts(blocks.filter(isProseBlock).flat());
  if (prose < MIN_PROSE) return false;
  if (callsItselfArticle()) return true;
  const labels = blocks.filter(texts => !isProseBlock(texts) && around(texts[0], BLOCK_SELECTOR)?.localName === 'div' && !around(texts[0], 'pre, table'));
  if (isListOfRecords(all, kept) || lengthOfTexts(labels.flat()) > prose / 2) return false;
  if (prose >= MUCH_PROSE) return true;
  const main = copy.querySelector('main, [role=main]') ?? copy;
  const isInPage = (/** @type {Node} */ node) => main.contains(node) && !around(node, `${SURROUNDINGS}, header, [class*=comment i], [id*=comment i]`);
  const others = all.filter(text => !kept.has(text) && isInPage(text) && !around(text, 'a'));
  const controls = [...main.querySelectorAll('[data-field], [data-toggle]')].filter(isInPage);
  return controls.length < 3 && !others.some(text => around(text, 'table, pre')) && lengthOfTexts(others) < prose;
}

function callsItselfArticle() {
  const isDeclared = (/** @type {Element} */ script) => /"@type"\s*:\s*"\w*(?:Article|BlogPosting)"/.test(script.textContent.slice(0, 100_000));
  return document.querySelector('meta[property="og:type"][content="article" i], [itemprop=articleBody]') !== null
    || [...document.querySelectorAll('script[type="application/ld+json"]')].some(isDeclared);
}

/**
 * Whether the text is spread over many like boxes that each have a link or a label of their own, as search results, feeds and inboxes are.
 * @param {Text[]} all
 * @param {Set<Text>} kept
 */
function isListOfRecords(all, kept) {
  /** @type {Map<Element, {length: number, blocks: number, isRecord: boolean}>} */
  const boxes = new Map();
  for (const texts of byBlock(all).values()) {
    const length = lengthOfTexts(texts.filter(text => kept.has(text)));
    const isLink = texts.every(text => around(text, 'a[href]:not([href*="#"])'));
    const isLabel = lengthOfTexts(texts) < 40 && around(texts[0], BLOCK_SELECTOR)?.localName === 'div';
    for (let at = around(texts[0], BLOCK_SELECTOR); at; at = at.parentElement) {
      const box = boxes.get(at) ?? {length: 0, blocks: 0, isRecord: false};
      box.isRecord ||= (isLink || isLabel) && box.blocks < 2;
      box.length += length;
      box.blocks++;
      boxes.set(at, box);
    }
  }
  const records = [...boxes].filter(([, box]) => box.isRecord && box.blocks > 1 && box.length < MUCH_PROSE);
  const total = lengthOfTexts([...kept]);
  return [...Map.groupBy(records, ([element]) => element.parentElement).values()]
    .flatMap(siblings => [...Map.groupBy(siblings, ([element]) => `${element.localName}.${element.classList[0]}`).values()])
    .some(alike => alike.length >= 3 && alike.reduce((sum, [, box]) => sum + box.length, 0) > 0.6 * total);
}
