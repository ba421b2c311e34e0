// Detects secret values, which must not leave the page.
/* exported isConfidential, keepConfidential, repeatsConfidential, watchPasswordReveal */

const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-(number|csc|exp)/i;
const SECRET_WORDS = new RegExp('pass ?(word|wort|wd|code|phrase)|secret|token|api ?key|card ?(num|no\\b|code)|(credit|debit) ?card|cc ?num|' +
  '(security|verification|confirmation|recovery|backup|auth\\w*|sms|access|digit) ?code|one ?time|\\b(pass|pwd?|pin|t?otp|[2m]fa|cv[vcn]|csc|ssn)\\d?\\b', 'i');

/** @type {WeakSet<Element>} */
const confidentialFields = new WeakSet();
/** @type {Map<Element, string>} The values of the latest confidential fields, which a page may repeat in an element's name. */
const confidentialValues = new Map();
const MAX_CONFIDENTIAL_VALUES = 50;

/** @param {string} digits */
function passesLuhn(digits) {
  const weighed = [...digits].reverse().map((digit, i) => Number(digit) * (i % 2 + 1));
  return weighed.reduce((sum, n) => sum + (n > 9 ? n - 9 : n), 0) % 10 === 0;
}

/** Tests every run of adjacent digit groups, since an expiry date may follow the number. @param {string} text */
function holdsCardNumber(text) {
  return (text.match(/\d+(?:[\s.-]\d+)*/g) ?? []).some(run => run.split(/\D/).some((_, start, groups) => {
    let digits = '';
    return groups.slice(start, start + 19).some(group => (digits += group).length >= 13 && digits.length <= 19 && passesLuhn(digits));
  }));
}

/** @param {Element} field */
function keepConfidential(field) {
  confidentialFields.add(field);
}

/**
 * Once a field is confidential, it stays confidential.
 * @param {Element} field
 * @param {string} name
 * @param {string} value
 */
function isConfidential(field, name, value) {
  const clues = [name, ...['name', 'id', 'placeholder'].map(attribute => attributeOf(field, attribute))];
  const words = clues.join(' ').replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[_-]/g, ' ');
  if (holdsSecret(field) || SECRET_AUTOCOMPLETE.test(attributeOf(field, 'autocomplete')) || SECRET_WORDS.test(words) || repeatsConfidential(value)) {
    keepConfidential(field);
  }
  if (!confidentialFields.has(field)) return false;
  confidentialValues.set(field, value);
  if (confidentialValues.size > MAX_CONFIDENTIAL_VALUES) confidentialValues.delete([...confidentialValues.keys()][0]);
  return true;
}

/** @param {string} text */
function repeatsConfidential(text) {
  return holdsCardNumber(text) || [...confidentialValues.values()].some(value => value.length >= 6 && text.includes(value));
}

/** Marks a password field whose type changes, because "Show password" may be pressed before anything is typed. */
function watchPasswordReveal() {
  const observer = new MutationObserver(changes => {
    for (const {target, oldValue} of changes) {
      if (oldValue?.toLowerCase() === 'password' && isElement(target)) keepConfidential(target);
    }
  });
  observer.observe(document, {subtree: true, attributeFilter: ['type'], attributeOldValue: true});
  return observer;
}
