// Finds rare styles through the style sheets, which is much faster than asking every element for them.
/* exported RareStyles */

/** @typedef {'strike' | 'hide' | 'mask' | 'changeCase'} RareStyle */

/**
 * @typedef {object} SheetSummary
 * @property {{effect: RareStyle | 'decorate' | 'generate', selector: string}[]} selectors an element with ::before or ::after
 *   is decorated; if that may be legible, it also generates text
 * @property {CSSImportRule[]} imports
 * @property {number} length the number of rules, which with the last rule shows whether the sheet has changed
 * @property {CSSRule | undefined} last
 */

/** @type {{effect: RareStyle, declaration: RegExp, markup: string[]}[]} */
const RARE_STYLES = [
  {effect: 'strike', declaration: /line-through|text-decoration[^;]*var\(/i, markup: ['s, del, strike', '[text-decoration]']},
  {effect: 'hide', declaration: /content-visibility|interactivity/i, markup: ['[inert]', '[hidden=until-found i]']},
  {effect: 'mask', declaration: /text-security/i, markup: []},
  {effect: 'changeCase', declaration: /text-transform(?!: none|: inherit)/i, markup: []},
];

/** With more rules than this, as an icon font has, asking each element of a name is faster. */
const MAX_DECORATING_RULES = 100;

/** @type {WeakMap<CSSStyleSheet, SheetSummary | null>} */
const sheetSummaries = new WeakMap();

/** Lasts for one walk. */
class RareStyles {
  /** @type {Record<RareStyle, boolean>} false only if no element has the style */
  may = {strike: false, hide: false, mask: false, changeCase: false};
  /** @type {Set<Node>} */
  #roots = new Set();
  /** @type {Set<Element>} */
  #generating = new Set();
  /** @type {Set<Element> | undefined} undefined if any element may be */
  #decorated;
  #hasUnreadableSheet = false;

  constructor() {
    const selectors = this.#read(document);
    if (this.#hasUnreadableSheet || hasShadowRoots()) {
      this.#expectAnything();
      return;
    }
    const inline = selectAll(document, '[style]').map(element => attributeOf(element, 'style')).join(';');
    for (const {effect, declaration, markup} of RARE_STYLES) {
      this.may[effect] = declaration.test(inline) || markup.some(selector => document.querySelector(selector))
        || matchesOf(document, selectors(effect)).length > 0;
    }
    const decorating = selectors('decorate');
    if (decorating.length <= MAX_DECORATING_RULES) this.#decorated = new Set(matchesOf(document, decorating));
  }

  /** @param {ShadowRoot} root */
  addShadow(root) {
    if (this.#roots.has(root)) return;
    this.#expectAnything(); // a selector such as :host or ::slotted() cannot be queried
    if (this.#read(root)('generate').length > 0) this.#generating.add(root.host);
  }

  /** Whether an element may have a ::before or ::after. @param {Element} element */
  mayDecorate(element) {
    return this.#decorated?.has(element) ?? true;
  }

  /** Whether its ::before or ::after may be legible. @param {Element} element */
  mayGenerate(element) {
    // Without the rules, the best guess is an empty element with a class: it has no other way to say anything.
    return this.#generating.has(element) || (this.#hasUnreadableSheet && matchesSelector(element, '[class]:empty'));
  }

  #expectAnything() {
    for (const {effect} of RARE_STYLES) this.may[effect] = true;
    this.#decorated = undefined;
  }

  /** @param {Document | ShadowRoot} root @returns {(effect: string) => string[]} the selectors of its rules with an effect */
  #read(root) {
    this.#roots.add(root);
    const all = [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(sheet => this.#selectorsOf(sheet));
    const selectors = (/** @type {string} */ effect) => all.filter(rule => rule.effect === effect).map(rule => rule.selector);
    for (const element of matchesOf(root, selectors('generate'))) this.#generating.add(element);
    return selectors;
  }

  /** @param {CSSStyleSheet} sheet @returns {SheetSummary['selectors']} */
  #selectorsOf(sheet) {
    const summary = summaryOf(sheet);
    this.#hasUnreadableSheet ||= !summary;
    return summary?.selectors.concat(summary.imports.flatMap(({styleSheet}) => (styleSheet ? this.#selectorsOf(styleSheet) : []))) ?? [];
  }
}

/**
 * :is() ignores a selector that it cannot parse, where a plain list would throw.
 * @param {string[]} selectors
 */
function anyOf(selectors) {
  return `:is(${selectors.join()})`;
}

/** @param {Document | ShadowRoot} root @param {string[]} selectors */
function matchesOf(root, selectors) {
  return selectors.length > 0 ? selectAll(root, anyOf(selectors)) : [];
}

/** @param {CSSStyleSheet} sheet @returns {SheetSummary | null} null for a sheet from another origin, whose rules scripts cannot read */
function summaryOf(sheet) {
  const known = sheetSummaries.get(sheet);
  if (known === null) return null;
  let rules;
  try {
    rules = sheet.cssRules;
  } catch {
    sheetSummaries.set(sheet, null);
    return null;
  }
  const {length} = rules;
  const last = rules[length - 1];
  if (known?.length === length && known.last === last) return known;
  /** @type {SheetSummary} */
  const summary = {selectors: [], imports: [], length, last};
  summarizeRules(rules, '*', summary);
  sheetSummaries.set(sheet, summary);
  return summary;
}

/**
 * @param {CSSRuleList} rules
 * @param {string} parent the selector that & stands for
 * @param {SheetSummary} summary
 */
function summarizeRules(rules, parent, summary) {
  for (let i = 0, {length} = rules; i < length; i++) {
    const rule = rules[i];
    const {cssText} = rule;
    // One look at the text dismisses most rules, and is faster than reading their properties.
    if (!/@import|[ {]content:|content-visibility|interactivity|line-through|text-(?:security|transform|decoration[^;]*var\()/.test(cssText)) continue;
    const {selectorText, style, cssRules} = /** @type {Partial<CSSStyleRule>} */ (rule);
    // Within @scope, the scope's root is taken to be any element.
    const selector = selectorText?.replace(/&|:scope/g, () => `:is(${parent})`) ?? parent;
    if (cssRules?.length) summarizeRules(cssRules, selector, summary);
    if (!style) {
      if (rule instanceof CSSImportRule) summary.imports.push(rule);
      continue;
    }
    const owner = selector.replace(/(^|[\s>+~,(])(?=::)/g, '$1*').replace(/::[\w-]+/g, '');
    for (const {effect, declaration} of RARE_STYLES) {
      if (declaration.test(cssText)) summary.selectors.push({effect, selector: owner});
    }
    const content = selector.includes('::') && style.content;
    if (content && content !== 'none') summary.selectors.push({effect: 'decorate', selector: owner});
    if (content && mayGenerateText(content)) summary.selectors.push({effect: 'generate', selector: owner});
  }
}
