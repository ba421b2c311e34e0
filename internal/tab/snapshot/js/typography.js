// What the position and decoration of text say: raised, lowered, struck out, or set apart from its neighbour.
/* exported shiftOf, TextStyle, mayRunTogether, leavesGap, withoutOuterMark, STRUCK */

/** @typedef {{open: string, close: string}} Mark What is printed around a piece of text. */

/** @type {Mark} */
const RAISED = {open: '^{', close: '}'};
/** @type {Mark} */
const LOWERED = {open: '_{', close: '}'};
/** @type {Mark} */
const STRUCK = {open: '~~', close: '~~'};

/** In pixels: about the width of a space. */
const MIN_GAP = 3;

/**
 * Whether an inline element is raised or lowered. Styles are read only after a digit, where joining would change a number.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {boolean} followsDigit
 * @returns {Mark | undefined}
 */
function shiftOf(element, style, followsDigit) {
  const tag = tagOf(element);
  if (tag === 'sup') return RAISED;
  if (tag === 'sub') return LOWERED;
  if (!followsDigit) return undefined;
  const {verticalAlign} = style;
  if (verticalAlign === 'super') return RAISED;
  if (verticalAlign === 'sub') return LOWERED;
  const lifted = verticalAlign.endsWith('top') || parseFloat(verticalAlign) > 0 || (style.position === 'relative' && parseFloat(style.top) < -1);
  const parent = lifted && parentOf(element);
  return parent && parseFloat(style.fontSize) < parseFloat(styleOf(parent).fontSize) ? RAISED : undefined;
}

/** How an element draws its own text. Each style is read once at most, as reading styles is most of the work of a walk. */
class TextStyle {
  #style;
  /** @type {boolean | undefined} */
  #keepsSpace;
  /** @type {boolean | undefined} */
  #masked;
  /** @type {boolean | undefined} */
  #struck;
  /** @type {string | undefined} */
  #transform;

  /** @param {CSSStyleDeclaration} style @param {RareStyles} [rareStyles] */
  constructor(style, rareStyles) {
    this.#style = style;
    if (!rareStyles) return;
    const {strike, mask, changeCase} = rareStyles.may;
    if (!strike) this.#struck = false;
    if (!mask) this.#masked = false;
    if (!changeCase) this.#transform = 'none';
  }

  get keepsSpace() {
    return this.#keepsSpace ??= this.#style.whiteSpaceCollapse !== 'collapse';
  }

  /** @param {string} text not only white space */
  draw(text) {
    this.#masked ??= isMasked(this.#style);
    if (this.#masked) return MASK;
    if (this.#transform === 'none') return text;
    return /[^ -@[-`{-~]/.test(text) ? inCase(text, this.#transform ??= this.#style.textTransform) : text; // only letters have a case
  }

  /**
   * @param {string} text
   * @param {Mark | undefined} shift
   * @returns {Mark | undefined}
   */
  markOf(text, shift) {
    // Unlike text-decoration-line, this property includes the lines that ancestors draw.
    this.#struck ??= this.#style.getPropertyValue('-webkit-text-decorations-in-effect').includes('line-through');
    if (this.#struck) return STRUCK;
    return shift && !/^[\s[\]*†‡®™]*$/.test(text) ? shift : undefined; // these read the same on the baseline
  }
}

/**
 * Whether two characters could be read as parts of one word or number.
 * @param {string} last
 * @param {string} first
 */
function mayRunTogether(last, first) {
  return /[\w%$\u00a1-\u1fff\u20a0-\uffff]/.test(last) && /[\w$\u00a1-\u1fff\u20a0-\uffff]/.test(first);
}

/**
 * @param {CSSStyleDeclaration} style an inline element's
 * @param {'start' | 'end'} side
 */
function leavesGap(style, side) {
  return parseFloat(style.getPropertyValue(`margin-inline-${side}`)) + parseFloat(style.getPropertyValue(`padding-inline-${side}`)) >= MIN_GAP;
}

/**
 * @param {string} text
 * @returns {string} what is inside, if one mark spans all of it
 */
function withoutOuterMark(text) {
  const mark = [RAISED, LOWERED, STRUCK].find(({open, close}) => text.startsWith(open) && text.indexOf(close, open.length) === text.length - close.length);
  return mark ? text.slice(mark.open.length, -mark.close.length) : text;
}
