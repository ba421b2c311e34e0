// Finds the cards and rows that have no role: boxes that repeat, such as the items of a list of divs.
/* exported numberCards, recordAround, isAlike */

const MAX_CARD_DEPTH = 5;
const MAX_CARD_LINES = 40;

/** @param {Element} a @param {Element | null} b */
function isAlike(a, b) {
  return b !== null && tagOf(a) === tagOf(b) && builtin(a, 'classList')[0] === builtin(b, 'classList')[0];
}

/** Whether an element has several parts, and a sibling whose first part is alike too. @param {Element} element */
function repeatsAsCard(element) {
  const first = firstElementOf(element);
  if (!first || builtin(element, 'childNodes').length < 2 || matchesSelector(element, 'td, th, [role$=cell i]')) return false;
  return [builtin(element, 'previousElementSibling'), builtin(element, 'nextElementSibling')].some(other => other && isAlike(element, other) && isAlike(first, firstElementOf(other)));
}

/** The row, card or dialog that holds an element. @param {Element} element @returns {Element | null} */
function recordAround(element, maxDepth = Infinity) {
  for (let box = parentOf(element), depth = 0; box && depth < maxDepth && !matchesSelector(box, 'body, main'); box = parentOf(box), depth++) {
    if (matchesSelector(box, RECORDS) || repeatsAsCard(box)) return box;
  }
  return null;
}

/**
 * Gives the lines of each card around a button one number. A row with a role needs none, since it has a line.
 * @param {[WireLine, Node][]} lines
 * @param {Seen[]} seen
 */
function numberCards(lines, seen) {
  /** @type {Map<number, Element>} By the line's index. */
  const cards = new Map();
  lines.forEach(([{control, role}, node], index) => {
    if (!control || role === 'link' && !seen[index].subject?.row || !isElement(node)) return;
    const subject = seen[index].subject;
    const row = subject?.row?.deref();
    const card = row && subject && (subject.peers.size > 2 || repeatsAsCard(row)) ? row : role === 'button' || role === 'generic' ? recordAround(node, MAX_CARD_DEPTH) : null;
    if (!card || cards.get(index) === card || matchesSelector(card, RECORDS)) return;
    const isInCard = (/** @type {number} */ i) => Math.abs(i - index) < MAX_CARD_LINES && lines[i] && Node.prototype.contains.call(card, lines[i][1]);
    let first = index;
    while (isInCard(first - 1)) first--;
    for (let i = first; isInCard(i); i++) {
      if (!Node.prototype.contains.call(cards.get(i) ?? document, card)) continue; // it is in a smaller card
      cards.set(i, card);
      lines[i][0].card = lines[index][0].id;
    }
  });
}
