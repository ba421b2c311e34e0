// Drops what stands in and around an article's text without being a part of it: captions, dates, and pointers to other pages.
/* exported dropClutter */

/** Words in classes and ids. */
const CLUTTER_NAMES = new RegExp('(?:^| )(?:caption|credits?|gallery|slideshow|carousel|byline|dateline|date|timestamp|published|updated|meta|author|bio|breadcrumbs?'
  + '|related|recommended|trending|popular|newsletter|subscribe|subscription|signup|promo|cta|share|sharing|tags|copyright|disclaimer'
  + '|consent|gdpr|cookie (?:law|notice|banner|bar)|tooltip|rollover|popover|advert|advertisement|ads?|comments?|read ?more|more stories)(?: |$)');

/** @param {Element} element */
function isNamedAsClutter(element) {
  const id = element.querySelector(HEADING_SELECTOR) ? '' : element.id; // a section's id is made of its heading's words
  const names = `${element.className} ${id} ${element.getAttribute('itemprop') ?? ''}`;
  return CLUTTER_NAMES.test(names.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase().replace(/[^a-z]+/g, ' '));
}

/** @param {Text[]} all @param {Set<Text>} kept @param {boolean} keepsLinks */
function dropClutter(all, kept, keepsLinks) {
  const total = lengthOfTexts([...kept]);
  /** @type {Map<Element, Text[]>} */
  const holders = new Map();
  for (const text of kept) {
    for (let at = (around(text, 'pre, table') ?? text).parentElement; at; at = at.parentElement) holders.get(at)?.push(text) ?? holders.set(at, [text]);
  }
  for (const [element, texts] of holders) {
    if (isClutterBox(element, texts, total)) texts.forEach(text => kept.delete(text));
  }
  for (const texts of byBlock(kept).values()) if (!keepsLinks && isPointer(texts)) texts.forEach(text => kept.delete(text));
  for (const texts of byBlock(kept).values()) if (isSmallPrint(texts)) texts.forEach(text => kept.delete(text));
  trimEnds([...byBlock(all.filter(text => kept.has(text))).values()], kept);
}

/** @param {Element} element @param {Text[]} texts those in it that are kept @param {number} total the article's length */
function isClutterBox(element, texts, total) {
  const isNamed = element.matches(`figcaption, ${SURROUNDINGS}`) || isNamedAsClutter(element);
  const isPicture = element.matches('figure') || element.matches('div, p, li') && texts.length < 5 && element.querySelector('[data-image]');
  if (!isNamed && !isPicture || element.matches(HEADING_SELECTOR) || (element.closest('figure') ?? element).querySelector('pre, table')) return false;
  const length = lengthOfTexts(texts);
  if (!isNamed) return !element.querySelector('blockquote') && (element.matches('figure') ? length < total / 2 : element.matches('div') && length < Math.min(250, total / 4) && !element.querySelector(HEADING_SELECTOR));
  if (!element.hasAttribute('data-block') && length < 40 && around(element, `p, li, ${HEADING_SELECTOR}`)) return false; // a name or a date within a sentence
  return length < total / 2;
}

/** Whether a block is only an advertisement's label, a copyright line or a date of publication. @param {Text[]} texts */
function isSmallPrint(texts) {
  const line = squeeze(texts.map(text => text.data).join(' '));
  if (line.length > 100 || around(texts[0], `pre, table, blockquote, li, ${HEADING_SELECTOR}`)) return false;
  return /^(?:advert(?:isement)?$|(?:©|copyright\W+\d{4})|(?:published|(?:last )?updated):.*\d)/i.test(line);
}

/** Whether a block is only a link to another page, perhaps after a label such as "Related:". @param {Text[]} texts */
function isPointer(texts) {
  const isLinked = (/** @type {Text} */ text) => Boolean(around(text, 'a[href]:not([href*="#"])'));
  if (!texts.some(isLinked) || around(texts[0], 'pre, table, blockquote')) return false;
  const rest = squeeze(texts.filter(text => !isLinked(text)).map(text => text.data).join(' '));
  if (texts.some(text => isLinked(text) && /^\s*(?:https?:|www\.)|@/.test(text.data))) return false;
  if (around(texts[0], 'li') && !around(texts[0], HEADING_SELECTOR) && lengthOfTexts(texts) < 45) return false; // a name in a list, not a headline
  return !/[\p{L}\p{N}]/u.test(rest) || rest.length < 25 && /:\W*$/.test(rest) && !isLinked(texts[0]) && !around(texts[0], 'li');
}

/** Drops the scraps before the first sentence, and the headings after the last. @param {Text[][]} blocks @param {Set<Text>} kept */
function trimEnds(blocks, kept) {
  const isSentence = (/** @type {Text[]} */ texts) => /[.!?:。！？]["”’»)]*$/.test(texts.at(-1)?.data.trim() ?? '') && lengthOfTexts(texts) > 25;
  const start = blocks.findIndex(texts => isProseBlock(texts) || isSentence(texts) || around(texts[0], 'pre, table, blockquote'));
  const scraps = blocks.slice(0, Math.max(start, 0)).filter(texts => !around(texts[0], HEADING_SELECTOR) && !around(texts[0], 'li:not(:has(a))'));
  if (scraps.length <= 8) scraps.flat().forEach(text => kept.delete(text));
  blocks.slice(blocks.findLastIndex(texts => !around(texts[0], HEADING_SELECTOR)) + 1).flat().forEach(text => kept.delete(text));
}
