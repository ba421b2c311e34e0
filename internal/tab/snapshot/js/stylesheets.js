// Finds rare styles through the style sheets, which is much faster than asking every element for them.
/* exported RareStyles */

/**
 * @typedef {object} SheetSummary
 * @property {string[]} generating selectors of the elements that get text from ::before or ::after
 * @property {string[]} striking selectors of the elements that are struck out
 * @property {string[]} hiding selectors of the elements that set content-visibility or interactivity
 * @property {CSSImportRule[]} imports
 * @property {number} length the number of rules, which with the last rule shows whether the sheet has changed
 * @property {CSSRule | undefined} last
 */

/** @type {WeakMap<CSSStyleSheet, SheetSummary | null>} */
const sheetSummaries = new WeakMap();

/** Lasts for one walk. */
class RareStyles {
  /** False only if no text is struck out. */
  mayStrike = false;
  /** False only if no element is inert or has content-visibility. */
  mayHide = false;
  /** @type {Set<Node>} */
  #roots = new Set();
  /** @type {Set<Element>} */
  #generating = new Set();
  #hasUnreadableSheet = false;

  /** @param {Document | ShadowRoot} root */
  addFrom(root) {
    if (this.#roots.has(root)) return;
    this.#roots.add(root);
    this.mayStrike ||= root !== document || hasMatch(root, ['s', 'del', 'strike', '[style*=text-decoration]', '[text-decoration]']);
    this.mayHide ||= root !== document || hasMatch(root, ['[inert]', '[hidden=until-found i]', '[style*=content-visibility]', '[style*=interactivity]']);
    for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) this.#addFromSheet(sheet, root);
  }

  /** @param {Element} element */
  mayGenerate(element) {
    // Without the rules, the best guess is an empty element with a class: it has no other way to say anything.
    return this.#generating.has(element) || (this.#hasUnreadableSheet && matchesSelector(element, '[class]:empty'));
  }

  /** @param {CSSStyleSheet} sheet @param {Document | ShadowRoot} root */
  #addFromSheet(sheet, root) {
    const summary = summaryOf(sheet);
    if (!summary) {
      this.#hasUnreadableSheet = this.mayStrike = this.mayHide = true;
      return;
    }
    for (const {styleSheet} of summary.imports) if (styleSheet) this.#addFromSheet(styleSheet, root);
    this.mayStrike ||= hasMatch(root, summary.striking);
    this.mayHide ||= hasMatch(root, summary.hiding);
    if (summary.generating.length === 0) return;
    for (const element of selectAll(root, anyOf(summary.generating))) this.#generating.add(element);
    if (root instanceof ShadowRoot) this.#generating.add(root.host);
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
function hasMatch(root, selectors) {
  return selectors.length > 0 && root.querySelector(anyOf(selectors)) !== null;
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
  const summary = {generating: [], striking: [], hiding: [], imports: [], length, last};
  summarizeRules(rules, ':scope', summary);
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
    const {selectorText, style, cssRules} = /** @type {Partial<CSSStyleRule>} */ (rule);
    const selector = selectorText?.replaceAll('&', () => `:is(${parent})`) ?? parent;
    if (cssRules?.length) summarizeRules(cssRules, selector, summary);
    if (!style) {
      if (rule instanceof CSSImportRule) summary.imports.push(rule);
    } else if (!selector.includes('::')) {
      if (/line-through|var\(/.test(style.textDecorationLine || style.textDecoration)) summary.striking.push(selector);
      if (style.contentVisibility || style.getPropertyValue('interactivity')) summary.hiding.push(selector);
    } else if (style.content && mayGenerateText(style.content)) {
      summary.generating.push(selector.replace(/(^|[\s>+~,])(?=::)/g, '$1*').replace(/::(?:before|after)/g, ''));
    }
  }
}
