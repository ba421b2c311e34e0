// Text that style sheets add with ::before and ::after.
/* exported generatedText, legibleGeneratedText, GeneratingElements */

/** Letters, digits and symbols, but not punctuation or the private characters of icon fonts. */
const isLegible = (/** @type {string} */ text) => /[a-z\d$]/i.test(text) || (/[^ -~\ue000-\uf8ff]/.test(text) && /[\p{L}\p{N}\p{Sc}\p{So}]/u.test(text));

const PSEUDO_ELEMENT = /::(?:before|after)/g;

/** @param {CSSStyleDeclaration} style a pseudo-element's */
function generatedText(style) {
  const {content} = style;
  if (!content.includes('"') || style.display === 'none' || style.visibility !== 'visible') return '';
  const {text, isAlternative} = parseContent(content);
  return style.display === 'inline' && !isAlternative ? text : ` ${text} `;
}

/**
 * Generated text, unless it is decoration or waits for a hover, as a tooltip does.
 * @param {CSSStyleDeclaration} style a pseudo-element's
 */
function legibleGeneratedText(style) {
  const text = generatedText(style);
  return isLegible(text) && style.opacity !== '0' ? text : '';
}

/** @param {string} content the value of the CSS property */
function parseContent(content) {
  // Functions such as url("…") are matched only so that their strings are skipped.
  const tokens = content.match(/[\w-]+\((?:"(?:[^"\\]|\\.)*"|[^")])*\)|"(?:[^"\\]|\\.)*"|\//g) ?? /** @type {string[]} */ ([]);
  const alternative = tokens.indexOf('/') + 1;
  return {text: tokens.slice(alternative).filter(token => token.startsWith('"')).map(unquoteCss).join(''), isAlternative: alternative > 0};
}

/** @param {string} literal */
function unquoteCss(literal) {
  return literal.slice(1, -1).replace(/\\(?:([\da-f]{1,6}) ?|(.))/g, (_, hex, plain) => plain ?? String.fromCodePoint(parseInt(hex, 16)));
}

/**
 * The elements that may have generated text. They are found through the style sheets,
 * because reading two more styles of every element would double the time of a walk.
 */
class GeneratingElements {
  /** @type {Set<Element>} */
  #matched = new Set();
  #hasUnreadableSheet = false;

  /** @param {Document | ShadowRoot} root */
  addFrom(root) {
    for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) this.#addFromSheet(sheet, root);
  }

  /** @param {Element} element */
  has(element) {
    // Without the rules, the best guess is an empty element with a class: it has no other way to say anything.
    return this.#matched.has(element) || (this.#hasUnreadableSheet && matchesSelector(element, '[class]:empty'));
  }

  /** @param {CSSStyleSheet} sheet @param {Document | ShadowRoot} root */
  #addFromSheet(sheet, root) {
    const summary = summaryOf(sheet);
    if (!summary) {
      this.#hasUnreadableSheet = true;
      return;
    }
    for (const {styleSheet} of summary.imports) if (styleSheet) this.#addFromSheet(styleSheet, root);
    if (!summary.selectors.length) return;
    // :is() ignores a selector that it cannot parse, where a plain list would throw.
    for (const element of selectAll(root, `:is(${summary.selectors.join()})`)) this.#matched.add(element);
    if (root instanceof ShadowRoot) this.#matched.add(root.host);
  }
}

/**
 * @typedef {object} SheetSummary
 * @property {string[]} selectors of the elements to which it gives text
 * @property {CSSImportRule[]} imports
 * @property {number} length its number of rules, which with the last rule shows whether it has changed
 * @property {CSSRule | undefined} last
 */

/** @type {WeakMap<CSSStyleSheet, SheetSummary | null>} */
const sheetSummaries = new WeakMap();

/** @param {CSSStyleSheet} sheet @returns {SheetSummary | null} null for a sheet from another origin, whose rules scripts cannot read */
function summaryOf(sheet) {
  const known = sheetSummaries.get(sheet);
  if (known === null) return null;
  let summary = null;
  try {
    const rules = sheet.cssRules;
    const {length} = rules;
    const last = rules[length - 1];
    if (known?.length === length && known.last === last) return known;
    summary = {selectors: textSelectors(rules, ':scope'), imports: [...rules].filter(rule => rule instanceof CSSImportRule), length, last};
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
  sheetSummaries.set(sheet, summary);
  return summary;
}

/**
 * @param {CSSRuleList} rules
 * @param {string} parent the selector that & stands for
 * @returns {string[]}
 */
function textSelectors(rules, parent) {
  const selectors = [];
  for (let i = 0, {length} = rules; i < length; i++) {
    const rule = /** @type {Partial<CSSStyleRule>} */ (rules[i]);
    const selector = rule.selectorText?.replaceAll('&', () => `:is(${parent})`) ?? parent;
    const content = selector.includes('::') && rule.style?.content;
    if (content && (/attr\(|var\(/.test(content) || isLegible(parseContent(content).text))) {
      selectors.push(selector.replace(/(^|[\s>+~,])(?=::)/g, '$1*').replace(PSEUDO_ELEMENT, ''));
    }
    if (rule.cssRules?.length) selectors.push(...textSelectors(rule.cssRules, selector));
  }
  return selectors;
}
