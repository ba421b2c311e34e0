// Reads the values of controls. All values go through here, so that no password leaks.
/* exported controlValue, drawnText, isMasked, inCase, noteSecretField, MASK, RANGE_ROLES */

/** Has a fixed length, so as not to reveal the secret's. */
const MASK = '••••••••';

/** @type {WeakSet<Element>} Remembered, because "show password" turns them into text fields. */
const passwordFields = new WeakSet();

const RANGE_ROLES = new Set(['meter', 'progressbar', 'scrollbar', 'slider', 'spinbutton']);
const VALUED_ROLES = new Set([...RANGE_ROLES, 'combobox', 'listbox', 'searchbox', 'textbox']);

/**
 * Whether the style draws text as bullets.
 * @param {CSSStyleDeclaration} style
 */
function isMasked(style) {
  return ['disc', 'circle', 'square'].includes(style.getPropertyValue('-webkit-text-security'));
}

/**
 * Text as its style draws it.
 * @param {string} text
 * @param {CSSStyleDeclaration} style
 */
function drawnText(text, style) {
  if (!/\S/.test(text)) return text;
  return isMasked(style) ? MASK : inCase(text, style.textTransform);
}

/** @param {string} text @param {string} transform a value of text-transform */
function inCase(text, transform) {
  switch (transform) {
    case 'uppercase':
      return text.toUpperCase();
    case 'lowercase':
      return text.toLowerCase();
    case 'capitalize':
      return text.replace(/(?:^|[\s(-])\S/g, start => start.toUpperCase());
    default:
      return text;
  }
}

/** Hides the value of a field that a stored secret is typed into, which may be only one character of it. @param {Element} field */
function noteSecretField(field) {
  passwordFields.add(field);
}

/** @param {Element} element */
function holdsSecret(element) {
  if (matchesSelector(element, 'input:is([type=password i], [autocomplete*="-password" i])')) passwordFields.add(element);
  return passwordFields.has(element) || isMasked(styleOf(element));
}

/**
 * @param {Element} element
 * @param {string} role
 * @returns {string} empty if it has none
 */
function controlValue(element, role) {
  if (!VALUED_ROLES.has(role) && tagOf(element) !== 'input') return '';
  const secret = holdsSecret(element); // also check an empty field, which may be filled and revealed before the next snapshot
  const value = unmaskedValue(element, role);
  return secret && value ? MASK : value;
}

/** @param {Element} element @param {string} role */
function unmaskedValue(element, role) {
  if (element instanceof HTMLInputElement) {
    if (element.type === 'file') return [...(element.files ?? [])].map(file => file.name).join(', ');
    return ['button', 'checkbox', 'image', 'radio', 'reset', 'submit'].includes(element.type) ? '' : element.value;
  }
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(option => option.label).join(', ');
  if (element instanceof HTMLProgressElement) return element.position < 0 ? '' : String(element.value);
  if (element instanceof HTMLMeterElement) return String(element.value);
  if (RANGE_ROLES.has(role)) return attributeOf(element, 'aria-valuenow');
  if (element instanceof HTMLElement && ['textbox', 'searchbox', 'combobox'].includes(role)) {
    const wrapsControls = role === 'combobox' && selectAll(element, 'input, [role=listbox]').length > 0;
    return wrapsControls ? '' : builtin(element, 'innerText').trim();
  }
  return '';
}
