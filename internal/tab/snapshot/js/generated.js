// Text that style sheets add with ::before and ::after.
/* exported generatedText, legibleGeneratedText, mayGenerateText */

/** Letters, digits and symbols, but not punctuation or the private characters of icon fonts. */
const isLegible = (/** @type {string} */ text) => /[a-z\d$]/i.test(text) || (/[^ -~\ue000-\uf8ff]/.test(text) && /[\p{L}\p{N}\p{Sc}\p{So}]/u.test(text));

/** @param {CSSStyleDeclaration} style a pseudo-element's */
function generatedText(style) {
  const {content} = style;
  if (!content.includes('"') || style.display === 'none' || style.visibility !== 'visible') return '';
  const {text, isAlternative} = parseContent(content, style);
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

/** @param {string} content as a rule declares it */
function mayGenerateText(content) {
  return /attr\(|var\(/.test(content) || isLegible(parseContent(content).text);
}

/**
 * @param {string} content the value of the CSS property
 * @param {CSSStyleDeclaration} [style] the pseudo-element's, for the counters in alternative text
 */
function parseContent(content, style) {
  // Functions such as url("…") are matched only so that their strings are skipped.
  const tokens = content.match(/[\w-]+\((?:"(?:[^"\\]|\\.)*"|[^")])*\)|"(?:[^"\\]|\\.)*"|\//g) ?? /** @type {string[]} */ ([]);
  const alternative = tokens.indexOf('/') + 1;
  const parts = tokens.slice(alternative).map(token => {
    if (token.startsWith('"')) return unquoteCss(token);
    const counter = alternative > 0 && /^counter\(([^,]+)\)$/.exec(token);
    return counter && style ? counterValue(style, counter[1]) : '';
  });
  return {text: parts.join(''), isAlternative: alternative > 0};
}

/** @param {string} literal */
function unquoteCss(literal) {
  return literal.slice(1, -1).replace(/\\(?:([\da-f]{1,6}) ?|(.))/g, (_, hex, plain) => plain ?? String.fromCodePoint(parseInt(hex, 16)));
}
