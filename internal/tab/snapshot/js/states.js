// The attributes that follow a line's name.
/* exported statesOf, placeholderOf */

/** @typedef {Record<string, string>} States An empty value is a flag, printed as a bare word. */

const MAX_STATE_LENGTH = 200;
const MAX_VALUE_LENGTH = 100_000;

const CHECKABLE_ROLES = new Set(['checkbox', 'menuitemcheckbox', 'menuitemradio', 'option', 'radio', 'switch', 'treeitem']);

/** ARIA attributes that print as a flag when "true", and otherwise with their value. */
const PLAIN_ARIA_STATES = [
  'busy', 'current', 'invalid', 'level', 'modal', 'multiline', 'multiselectable', 'orientation', 'pressed',
  'readonly', 'required', 'sort', 'valuemax', 'valuemin', 'valuetext',
];

/** @param {Element} element @param {string} role @returns {States} */
function statesOf(element, role) {
  /** @type {Record<string, string | boolean | undefined>} */
  const found = Object.assign(ariaStates(element, role), nativeStates(element, role));
  if (CONTROL_ROLES.has(role) && isDisabled(element)) found.disabled = true;
  if (matchesSelector(element, ':focus') && !shadowOf(element)?.activeElement) found.focused = true;

  /** @type {States} */
  const states = {};
  for (const name in found) {
    const value = found[name];
    if (value) states[name] = value === true ? '' : truncate(value, MAX_STATE_LENGTH);
  }
  if (found.disabled) states.disableable = '';
  if (found.focused) states.focusable = '';
  if (found.expanded !== undefined) states.expandable = '';
  if (found.selected !== undefined && role !== 'option') states.selectable = '';
  const value = controlValue(element, role);
  if (value) states.value = truncate(value, MAX_VALUE_LENGTH);
  if (value === MASK) delete states.valuetext;
  return states;
}

/** @param {Element} element @param {string} role */
function ariaStates(element, role) {
  /** @type {Record<string, string | boolean>} */
  const states = {};
  for (const attribute of elementPrototype.getAttributeNames.call(element)) {
    if (!attribute.startsWith('aria-')) continue;
    const name = attribute.slice('aria-'.length);
    const text = attributeOf(element, attribute).trim();
    if (text === '' || text === 'undefined') continue;
    const value = text.toLowerCase() === 'true' || (text.toLowerCase() !== 'false' && text);
    if (name === 'expanded' || name === 'selected') states[name] = Boolean(value);
    else if (name === 'haspopup') states[name] = value === true ? 'menu' : value;
    else if (name === 'checked' ? CHECKABLE_ROLES.has(role) : PLAIN_ARIA_STATES.includes(name)) states[name] = value;
  }
  return states;
}

/** @param {Element} element @param {string} role @returns {Record<string, string | boolean>} */
function nativeStates(element, role) {
  if (role === 'link') return {};
  if (element instanceof HTMLInputElement) return {...entryStates(element), ...inputStates(element)};
  if (element instanceof HTMLTextAreaElement) return {...entryStates(element), multiline: true};
  if (element instanceof HTMLSelectElement) {
    const kind = role === 'combobox' ? {expanded: false, haspopup: 'menu'} : {};
    return Object.assign(entryStates(element), kind, {multiselectable: element.multiple});
  }
  if (element instanceof HTMLOptionElement) return {selected: element.selected};
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) return {valuemax: String(element.max)};
  if (element instanceof HTMLDialogElement) return element.matches(':modal') ? {modal: true} : {};
  if (element instanceof HTMLHeadingElement && !element.ariaLevel) return {level: element.localName.slice(1)};
  if (element instanceof HTMLButtonElement && element.popoverTargetElement) {
    return {expanded: matchesSelector(element.popoverTargetElement, ':popover-open')};
  }
  if (role.startsWith('DisclosureTriangle')) return {expanded: element.matches('[open] > *')};
  if (role === 'textbox' && isEditingHost(element)) return {multiline: attributeOf(element, 'aria-multiline') !== 'false'};
  return {};
}

/** @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control */
function entryStates(control) {
  /** @type {Record<string, string | boolean>} */
  const states = {};
  if (control.required) states.required = true;
  if ('readOnly' in control && control.readOnly) states.readonly = true;
  // Do not mark a required field as invalid just because it is empty.
  if (control.willValidate && !control.validity.valid && !control.validity.valueMissing) states.invalid = true;
  return states;
}

/** @param {HTMLInputElement} input @returns {Record<string, string | boolean>} */
function inputStates(input) {
  switch (input.type) {
    case 'checkbox':
      return {checked: input.indeterminate ? 'mixed' : input.checked};
    case 'radio':
      return {checked: input.checked};
    case 'range':
      return {valuemin: input.min || '0', valuemax: input.max || '100'};
    case 'number':
      return {valuemin: input.min, valuemax: input.max};
    case 'file':
      return {type: 'file', multiselectable: input.multiple};
    default:
      return {suggestions: suggestionsOf(input)};
  }
}

/** @param {HTMLInputElement} input */
function suggestionsOf({list}) {
  return [...list?.options ?? []].slice(0, MAX_STATE_LENGTH).filter(option => !option.disabled).map(option => option.value).join(', ');
}

/** @param {Element} field */
function placeholderOf(field) {
  return truncate(squeeze(attributeOf(field, 'placeholder') || attributeOf(field, 'aria-placeholder')), MAX_STATE_LENGTH);
}

/** @param {Element} control */
function isDisabled(control) {
  return matchesSelector(control, ':disabled, :disabled > option, [aria-disabled=true i], [aria-disabled=true i] *');
}
