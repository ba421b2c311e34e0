// MathML as one line of text. Its layout carries the meaning: without it, a half reads "1 2".
/* exported formulaText */

const MAX_FORMULA_DEPTH = 40;

/** @type {Record<string, (parts: string[]) => string>} */
const FORMULA_LAYOUTS = {
  mfrac: ([above, below]) => `(${above})/(${below})`,
  msqrt: parts => `√(${parts.join('')})`,
  mroot: ([base, index]) => `(${base})^{1/${index}}`,
  msup: ([base, raised]) => `${base}^{${raised}}`,
  mover: ([base, raised]) => `${base}^{${raised}}`,
  msub: ([base, lowered]) => `${base}_{${lowered}}`,
  munder: ([base, lowered]) => `${base}_{${lowered}}`,
  msubsup: ([base, lowered, raised]) => `${base}_{${lowered}}^{${raised}}`,
  munderover: ([base, lowered, raised]) => `${base}_{${lowered}}^{${raised}}`,
  mtable: rows => `[${rows.join('; ')}]`,
  mtr: cells => cells.join(', '),
  mspace: () => ' ',
  mphantom: () => '',
  semantics: ([drawn = '']) => drawn,
};
/** Chrome draws these as a plain row if they have another number of parts. @type {Record<string, number>} */
const FORMULA_PARTS = {mfrac: 2, mroot: 2, msup: 2, mover: 2, msub: 2, munder: 2, msubsup: 3, munderover: 3};

/** @param {Element} element @returns {string} */
function formulaText(element, depth = 0) {
  if (depth > MAX_FORMULA_DEPTH) return '…';
  const tag = tagOf(element);
  if (styleOf(element).display === 'none') return '';
  const parts = [...builtin(element, 'children')].map(part => formulaText(part, depth + 1));
  if (Object.hasOwn(FORMULA_LAYOUTS, tag) && parts.length === (FORMULA_PARTS[tag] ?? parts.length)) return FORMULA_LAYOUTS[tag](parts);
  return parts.length ? parts.join('') : builtin(element, 'textContent');
}
