/* exported takesText, clickOption */

/** @typedef {{matches: boolean, holds: string}} FieldState A field's value after an action, and whether it is the requested one. */

const TYPED_INPUTS = ['text', 'search', 'email', 'password', 'tel', 'url', 'number'];
/** @type {Record<string, string>} Input types whose value is set rather than typed, with its format. */
const PICKED_INPUTS = {
  'date': 'YYYY-MM-DD', 'time': 'HH:MM', 'datetime-local': 'YYYY-MM-DDTHH:MM', 'month': 'YYYY-MM', 'week': 'YYYY-Www',
  'color': '#rrggbb', 'range': 'a number',
};
const TOGGLE_ROLES = ['checkbox', 'radio', 'switch', 'menuitemcheckbox', 'menuitemradio'];

/** @param {Element} element */
function takesText(element) {
  if (element instanceof HTMLInputElement) return TYPED_INPUTS.includes(element.type) || element.type in PICKED_INPUTS;
  return element instanceof HTMLTextAreaElement || isEditor(element);
}

/** @param {Element} element @returns {element is HTMLElement} */
function isEditor(element) {
  return element instanceof HTMLElement && (element.isContentEditable || 'editContext' in element && element.editContext !== null);
}

/** Resolves a label, an option, a widget's wrapper or a line of an editor to its field. @param {Element} element */
function fieldFor(element) {
  if (element instanceof HTMLLabelElement) return element.control ?? element;
  if (element instanceof HTMLOptionElement) return element.closest('select') ?? element;
  if (element instanceof HTMLElement && element.isContentEditable) {
    return closestInTree(element, e => !(e.parentElement?.isContentEditable)) ?? element;
  }
  if (takesText(element) || !['combobox', 'textbox', 'searchbox', 'spinbutton'].includes(roleOf(element))) return element;
  return (shadowOf(element) ?? element).querySelector('input:not([type=hidden]), textarea, [contenteditable]') ?? element;
}

/** @param {Element} field */
function requireWritable(field) {
  requireEnabled(field);
  if ('readOnly' in field && field.readOnly || field.ariaReadOnly === 'true') throw new Obstacle(`${describe(field)} is read-only`);
}

/** Editors and styled selects hide their real field, so a hidden field skips the hit test. @param {HTMLElement} field */
async function focusField(field) {
  await withRetry(() => {
    requireWritable(field);
    const {width, height} = field.getBoundingClientRect();
    const isVisuallyHidden = field.checkVisibility() && (Math.min(width, height) < 4 || !field.checkVisibility({opacityProperty: true}));
    if (!isVisuallyHidden) reachablePoint(field);
  });
  const watch = watchPage();
  field.focus();
  return watch;
}

/** Trusted input cannot set a picker or a closed select, so their events are synthesised. @param {Element} field */
function dispatchChange(field) {
  field.dispatchEvent(new Event('input', {bubbles: true, composed: true}));
  field.dispatchEvent(new Event('change', {bubbles: true}));
}

/** @type {(value: string, secret: boolean) => string} */
const showValue = (value, secret) => secret ? `${value.length} characters` : JSON.stringify(truncate(value, 200).toWellFormed());

/** @type {WeakMap<Element, () => FieldState | undefined>} How to read back each field that was filled. */
const readBacks = new WeakMap();

/** Finds the field that replaced this one in a re-render, by tag and name. @template {Element} E @param {E} field @param {string} name */
function replacementOf(field, name) {
  const matches = name ? selectAll(document, tagOf(field)).filter(other => nameOf(other) === name) : [];
  return matches.length === 1 ? /** @type {E} */ (matches[0]) : undefined;
}

/**
 * Adds the field's final value to the action's report, unless the field has been removed.
 * @template {Element} E
 * @param {Watch} watch
 * @param {E} field
 * @param {(field: E) => string} read
 * @param {string} wanted
 */
function expectValue(watch, field, read, wanted) {
  const [name, secret] = [nameOf(field), holdsSecret(field)];
  const readBack = () => {
    const current = field.isConnected ? field : replacementOf(field, name);
    if (!current) return undefined;
    const value = read(current);
    return {matches: value === wanted, holds: showValue(value, secret)};
  };
  readBacks.set(field, readBack);
  watch.checks.push(() => watch.report.field = readBack());
}

/** @param {number} id @returns {FieldState | undefined} */
function rereadField(id) {
  const node = nodeOf(id);
  return node && readBacks.get(fieldFor(elementFor(node)))?.();
}

/** @param {HTMLSelectElement} select @param {string} wanted */
function findOption(select, wanted) {
  const options = [...select.options].sort((a, b) => Number(a.matches(':disabled')) - Number(b.matches(':disabled')));
  const loosely = (/** @type {string} */ text) => text.trim().replace(/\s+/g, ' ').toLowerCase();
  return options.find(o => o.label === wanted) ?? options.find(o => o.value === wanted) ?? options.find(o => loosely(o.label) === loosely(wanted));
}

/** A multiple select takes a JSON array, or a list with commas or line breaks. @param {string} value @returns {string[]} */
function splitChoices(value) {
  try {
    const parsed = JSON.parse(value);
    if (Array.isArray(parsed)) return parsed.map(String);
  } catch {
    // Not JSON, so parse it as a plain list.
  }
  return value.split(value.includes('\n') ? '\n' : ',').map(choice => choice.trim()).filter(Boolean);
}

/** @param {HTMLSelectElement} select @param {string} value */
function optionsFor(select, value) {
  const choices = select.multiple && !findOption(select, value) ? splitChoices(value) : [value];
  return choices.map(choice => {
    const option = findOption(select, choice);
    if (option) return option;
    const labels = [...select.options].map(o => JSON.stringify(o.label.slice(0, 60)));
    const listed = labels.slice(0, 40).join(', ') + (labels.length > 40 ? ` and ${labels.length - 40} more` : '');
    throw new Obstacle(`${describe(select)} has no option ${JSON.stringify(choice)}. Its options are ${listed || 'none'}`);
  });
}

/** @param {HTMLSelectElement} select @param {HTMLOptionElement[]} chosen */
async function chooseOptions(select, chosen) {
  requireEnabled(select);
  const disabled = chosen.find(option => option.matches(':disabled'));
  if (disabled) throw new Obstacle(`the option ${JSON.stringify(disabled.label)} is disabled`);
  const watch = await focusField(select);
  const labels = (/** @type {HTMLOptionElement[]} */ options) => options.map(option => option.label).join(', ');
  expectValue(watch, select, now => labels([...now.selectedOptions]), labels([...select.options].filter(option => chosen.includes(option))));
  if (select.multiple) for (const option of select.options) option.selected = chosen.includes(option);
  else select.selectedIndex = chosen[0].index;
  dispatchChange(select);
}

/** @param {HTMLOptionElement} option */
function clickOption(option) {
  return chooseOptions(/** @type {HTMLSelectElement} */ (option.closest('select')), [option]);
}

/** @param {HTMLInputElement} input @param {string} value */
async function pickValue(input, value) {
  const probe = Object.assign(document.createElement('input'), {type: input.type, value});
  const isRange = input.type === 'range';
  const valid = isRange ? isNumber(value) : input.type === 'color' ? /^#[\da-f]{6}$/i.test(value) : Boolean(probe.value) || !value;
  if (!valid) throw new Obstacle(`${JSON.stringify(value)} is not a valid ${input.type} for ${describe(input)}. Write it as ${PICKED_INPUTS[input.type]}`);
  expectValue(await focusField(input), input, now => now.value, isRange ? String(Number(value)) : probe.value);
  input.value = value; // the isolated world's setter bypasses a framework's value tracking, so the framework sees a change
  dispatchChange(input);
}

/** @param {string} value */
const isNumber = value => /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(value);

/** @param {Element} toggle */
const isChecked = toggle => toggle instanceof HTMLInputElement ? toggle.checked : toggle.ariaChecked === 'true';

/** @param {Element} toggle @param {string} value @returns {Promise<FillPlan>} */
async function planToggle(toggle, value) {
  const wanted = value.trim().toLowerCase();
  if (wanted !== 'true' && wanted !== 'false') throw new Obstacle(`${describe(toggle)} takes "true" or "false", not ${JSON.stringify(value)}`);
  const isRight = String(isChecked(toggle)) === wanted;
  if (!isRight && wanted === 'false' && roleOf(toggle).endsWith('radio')) {
    throw new Obstacle(`${describe(toggle)} cannot be turned off. Choose another in its group`);
  }
  const point = isRight ? undefined : await withRetry(() => (requireEnabled(toggle), reachablePoint(toggle, true)));
  const watch = watchPage();
  expectValue(watch, toggle, now => String(isChecked(now)), wanted);
  watch.expectPointer();
  if (point) watch.guardClick(toggle);
  return point ? {step: 'click', point} : {step: 'none'};
}

/** Editors differ in how they show line breaks and indentation. @param {string} text */
const looseText = text => text.replace(/[\u200b\ufeff]/g, '').split('\n').map(line => line.trim().replace(/\s+/g, ' ')).filter(Boolean).join('\n');

/** An editor's text, without the placeholder that it may show while empty. @param {HTMLElement} editor */
function editorText(editor) {
  const placeholder = editor.querySelector(':is([aria-hidden=true], [contenteditable=false])[class*=placeholder i], [data-slate-placeholder]');
  return placeholder?.textContent === editor.textContent.replace(/\ufeff/g, '') ? '' : looseText(editor.innerText);
}

/** A code editor draws only the lines around the caret, and those are all that can be checked. @param {HTMLElement} editor @param {string} text */
function drawsEndOf(editor, text) {
  const SCREENFUL = 10;
  const drawn = editorText(editor);
  return drawn.split('\n').length >= SCREENFUL && text.endsWith(drawn);
}

/** @typedef {{step: 'none' | 'click' | 'type' | 'selectAllAndType', point?: Point}} FillPlan What Go must do with trusted input. */

/**
 * Checks that a field can take the value, and prepares it. Nothing changes if it cannot.
 * @param {{id: number, value: string}} request
 * @returns {Promise<FillPlan>}
 */
async function planFill({id, value}) {
  const field = fieldFor(elementFor(attached(id)));
  if (field instanceof HTMLSelectElement) {
    await chooseOptions(field, optionsFor(field, value));
    return {step: 'none'};
  }
  if (matchesSelector(field, 'input[type=checkbox i], input[type=radio i]') || TOGGLE_ROLES.includes(roleOf(field))) return planToggle(field, value);
  if (field instanceof HTMLInputElement && field.type in PICKED_INPUTS) {
    await pickValue(field, value);
    return {step: 'none'};
  }
  if (matchesSelector(field, 'input[type=file i]')) throw new Obstacle(`${describe(field)} takes files`, {remedy: 'upload'});
  if (!takesText(field)) {
    if (field.ariaReadOnly === 'true') requireWritable(field);
    throw new Obstacle(`${describe(field)} is not a field that can be filled. Use click, or choose a textbox, select or checkbox`);
  }
  return planTyping(/** @type {HTMLElement} */ (field), value);
}

/**
 * Blurs and refocuses the field, so that Chrome fires `change`. A synthetic event would be followed by Chrome's own.
 * The focus events are hidden from the page, which would otherwise close its suggestions.
 * @param {Watch} watch
 * @param {HTMLElement} field
 */
function commit(watch, field) {
  if (focusedElement() !== field) return;
  const name = nameOf(field);
  const forceFocus = forcedFocus(field);
  const suppressing = new AbortController();
  const seenFromWindow = closestInTree(field, element => element.getRootNode() === document);
  const nothingHasFocus = () => (focusedElement() ?? document.body) === document.body;
  const suppress = (/** @type {Event} */ event) => {
    if (event.target === seenFromWindow && (nothingHasFocus() || focusedElement() === field)) event.stopImmediatePropagation();
  };
  for (const type of ['blur', 'focusout', 'DOMFocusOut', 'focus', 'focusin', 'DOMFocusIn']) {
    addEventListener(type, suppress, {capture: true, signal: suppressing.signal});
  }
  field.blur();
  // The page's handler may have put the focus where it wants it.
  if (nothingHasFocus()) (field.isConnected ? field : replacementOf(field, name))?.focus({preventScroll: true});
  if (nothingHasFocus() && field.isConnected) watch.ignoringMutations(forceFocus);
  suppressing.abort();
}

/**
 * A menu that is shown by :focus-within hides its field on blur, and a hidden field cannot be focused.
 * @param {HTMLElement} field
 * @returns {() => void} Temporarily restores the field's current visibility, and focuses it.
 */
function forcedFocus(field) {
  /** @type {{element: HTMLElement, display: string}[]} */
  const path = [];
  for (let element = /** @type {Element | null} */ (field); element; element = parentOf(element)) {
    if (element instanceof HTMLElement) path.push({element, display: getComputedStyle(element).display});
  }
  return () => {
    const hidden = path.filter(({element}) => element === field || getComputedStyle(element).display === 'none');
    const styles = hidden.map(({element}) => attributeOf(element, 'style'));
    for (const {element, display} of hidden) element.style.cssText += `; display: ${display} !important; visibility: visible !important`;
    field.focus({preventScroll: true});
    hidden.forEach(({element}, i) => {
      element.style.cssText = styles[i] ?? '';
      if (!attributeOf(element, 'style')) element.removeAttribute('style');
    });
  };
}

/** @param {HTMLElement} field @param {string} value @returns {Promise<FillPlan>} */
async function planTyping(field, value) {
  const type = field instanceof HTMLInputElement ? field.type : '';
  if (type === 'number' && value && !isNumber(value)) throw new Obstacle(`${describe(field)} takes a number, and the value is not one`);
  if (type && /[\r\n]/.test(value)) throw new Obstacle(`${describe(field)} holds one line, and the value has a line break`, {remedy: 'pressEnter'});
  const watch = await focusField(field);
  // Some widgets move the focus to an inner field. If it went anywhere else, the text would land in the wrong element.
  const focused = focusedElement();
  if (!focused || !isInside(focused, field) && !(takesText(focused) && !field.checkVisibility())) {
    throw new Obstacle(`${describe(field)} does not keep the focus${focused && focused !== document.body ? `: it went to ${describe(focused)}` : ''}`);
  }
  if (focused instanceof HTMLInputElement || focused instanceof HTMLTextAreaElement) {
    expectValue(watch, focused, now => now.value, value.replace(/\r\n?/g, '\n'));
    focused.select();
    watch.finish = () => commit(watch, focused);
    return {step: 'type'};
  }
  const wanted = looseText(value);
  expectValue(watch, field, now => drawsEndOf(now, wanted) ? wanted : editorText(now), wanted);
  return {step: 'selectAllAndType'};
}

function focusedFrame() {
  const focused = focusedElement();
  return focused && matchesSelector(focused, 'iframe, frame') ? focused : undefined;
}

/**
 * Checks that the focused element can receive keys, and starts watching the page.
 * @param {boolean} forText
 * @returns {boolean} Whether the focus is inside a frame, whose document must be asked instead.
 */
function planKeys(forText) {
  if (focusedFrame()) return true;
  const focused = focusedElement();
  if (forText) {
    if (!focused || focused === document.body && !isEditor(focused)) throw new Obstacle('nothing has the focus. Click or fill a field first');
    if (takesText(focused)) requireWritable(focused);
  }
  watchPage().expectKeys();
  return false;
}

/** Makes the report say whether typed text is in the focused field. @param {string} text */
function expectTyped(text) {
  const field = focusedElement();
  const watch = currentWatch;
  const isPlain = field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement && TYPED_INPUTS.includes(field.type);
  if (!watch || !isPlain) return;
  const wanted = field.value.slice(0, field.selectionStart ?? 0) + text;
  watch.checks.push(() => {
    // A field that moved the focus on, like one box of a verification code, holds only part of the text.
    if (field.value.includes(wanted) || focusedElement() !== field) return;
    watch.report.field = {matches: false, holds: showValue(field.value, holdsSecret(field))};
  });
}

function focusHoldsSecret() {
  const focused = focusedElement();
  return focused !== null && holdsSecret(focused);
}

/** @param {number} id @returns {HTMLInputElement | undefined} The file input that the element is, or labels. */
function fileInputOf(id) {
  const node = nodeOf(id);
  const field = node?.isConnected ? fieldFor(elementFor(node)) : null;
  return field instanceof HTMLInputElement && field.type === 'file' ? field : undefined;
}

/** @param {HTMLInputElement} input @param {number} count */
function planUpload(input, count) {
  requireEnabled(input);
  if (count > 1 && !input.multiple) throw new Obstacle(`${describe(input)} takes one file, not ${count}`);
  watchPage();
}

expose({
  expectTyped,
  fileInputOf,
  focusedFrame,
  focusHoldsSecret,
  rereadField,
  planFill: reportingObstacles(planFill),
  planKeys: reportingObstacles(planKeys),
  planUpload: reportingObstacles(planUpload),
});
