/* exported expectToggling, takesText, isTextField */

/** @typedef {{matches: boolean, holds: string}} FieldState A field's value after an action, and whether it is the requested one. */

const TYPED_INPUTS = ['text', 'search', 'email', 'password', 'tel', 'url', 'number'];
/** @type {Record<string, string>} Input types whose value is set rather than typed, with its format. */
const PICKED_INPUTS = {
  'date': 'YYYY-MM-DD', 'time': 'HH:MM', 'datetime-local': 'YYYY-MM-DDTHH:MM', 'month': 'YYYY-MM', 'week': 'YYYY-Www',
  'color': '#rrggbb', 'range': 'a number',
};
const TOGGLE_ROLES = ['checkbox', 'radio', 'switch', 'menuitemcheckbox', 'menuitemradio'];

/** @param {Element | null} field @returns {field is HTMLInputElement | HTMLTextAreaElement} */
const isTextField = field => field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement && TYPED_INPUTS.includes(field.type);

/** @param {Element} element */
function takesText(element) {
  if (element instanceof HTMLInputElement) return TYPED_INPUTS.includes(element.type) || element.type in PICKED_INPUTS;
  return element instanceof HTMLTextAreaElement || isEditor(element);
}

/** @param {Element} element @returns {element is HTMLElement} */
function isEditor(element) {
  return element instanceof HTMLElement && (element.isContentEditable || editContextOf(element) !== null);
}

/** Resolves a label, an option, a widget's wrapper or a line of an editor to its field. @param {Element} element */
function fieldFor(element) {
  if (element instanceof HTMLLabelElement) return element.control ?? element;
  if (element instanceof HTMLOptionElement) return element.closest('select') ?? element;
  if (element instanceof HTMLElement && element.isContentEditable) {
    return closestInTree(element, e => !(e.parentElement?.isContentEditable)) ?? element;
  }
  if (takesText(element)) return element;
  const inner = (shadowOf(element) ?? element).querySelector('input:not([type=hidden]), textarea, [contenteditable]');
  if (!inner) return element;
  const isNamesake = () => takesText(inner) && !isControl(element) && nameOf(inner) !== '' && nameOf(inner) === nameOf(element);
  return ['combobox', 'textbox', 'searchbox', 'spinbutton'].includes(roleOf(element)) || isNamesake() ? inner : element;
}

/** @param {Element} field */
const hasReadOnlyAttribute = field => 'readOnly' in field && field.readOnly === true;

/** @param {Element} field */
function requireWritable(field) {
  requireEnabled(field);
  if (hasReadOnlyAttribute(field) || field.ariaReadOnly === 'true') throw new Obstacle(`${describe(field)} is read-only`);
}

/** Editors and styled selects hide their real field, and draw its text themselves. @param {HTMLElement} field */
function isVisuallyHidden(field) {
  if (!field.checkVisibility()) return false;
  const isTiny = (/** @type {Element} */ element) => {
    const {width, height} = element.getBoundingClientRect();
    return Math.min(width, height) < 4;
  };
  if (isTiny(field) || !field.checkVisibility({opacityProperty: true})) return true;
  const {clip, clipPath} = styleOf(field);
  if (/^rect\(([01]px,? ?){4}\)$/.test(clip) || /^inset\((50|100)%\)$/.test(clipPath)) return true;
  if (!(field instanceof HTMLTextAreaElement || editContextOf(field))) return false;
  const wrapper = field.parentElement;
  const isClipped = wrapper !== null && isTiny(wrapper) && getComputedStyle(wrapper).overflow !== 'visible';
  return isClipped || Number(getComputedStyle(field).zIndex) < 0;
}

/** A hidden field skips the hit test, which would find the text that is drawn for it. @param {HTMLElement} field */
async function focusField(field) {
  await withRetry(() => {
    if (hasReadOnlyAttribute(field)) requireEnabled(field);
    else requireWritable(field);
    if (!isVisuallyHidden(field)) reachablePoint(field);
  });
  const [watch, previous] = [watchPage(), focusedElement()];
  field.focus();
  if (hasReadOnlyAttribute(field)) await requireWritableOnFocus(field, previous);
  return watch;
}

/**
 * To keep autofill away, some fields are read-only until they get the focus. If this one stays so, the focus goes back.
 * @param {HTMLElement} field
 * @param {Element | null} previous
 */
async function requireWritableOnFocus(field, previous) {
  await nextFrame();
  if (hasReadOnlyAttribute(field) && previous !== field) {
    field.blur();
    if (previous instanceof HTMLElement) previous.focus({preventScroll: true});
  }
  requireWritable(field);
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
  noteUnsentFill(watch, field, read, wanted);
  watch.checks.push(() => watch.report.field = readBack());
}

/** @param {number} id @returns {FieldState | undefined} */
function rereadField(id) {
  const node = nodeOf(id);
  return node && readBacks.get(fieldFor(elementFor(node)))?.();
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
function checkedState(toggle) {
  if (toggle instanceof HTMLInputElement) return toggle.indeterminate ? 'mixed' : String(toggle.checked);
  return toggle.ariaChecked === 'mixed' ? 'mixed' : String(toggle.ariaChecked === 'true' || stateClassOf(toggle) !== '');
}

/** Whether an element is a switch that only its classes describe. @param {Element} element */
const isDrawnSwitch = element => /switch|toggle/i.test(attributeOf(element, 'class')) && !element.textContent.trim() && !takesText(element);

/** Reports a clicked checkbox that the page has drawn again as it was. @param {Watch} watch @param {Element} clicked */
function expectToggling(watch, clicked) {
  const box = controlOf(clicked) ?? clicked;
  if (!(box instanceof HTMLInputElement) || box.type !== 'checkbox') return;
  const [name, before] = [nameOf(box), box.checked];
  watch.checks.push(() => {
    if (!box.isConnected && replacementOf(box, name)?.checked === before) watch.report.field = {matches: false, holds: `"${before}"`};
  });
}

/** @param {Element} toggle @param {string} value @returns {Promise<FillPlan>} */
async function planToggle(toggle, value) {
  const wanted = value.trim().toLowerCase();
  if (wanted !== 'true' && wanted !== 'false') throw new Obstacle(`${describe(toggle)} takes "true" or "false", not ${JSON.stringify(value)}`);
  const isRight = checkedState(toggle) === wanted;
  if (!isRight && wanted === 'false' && roleOf(toggle).endsWith('radio')) {
    throw new Obstacle(`${describe(toggle)} cannot be turned off. Choose another in its group`);
  }
  const point = isRight ? undefined : await withRetry(() => (requireEnabled(toggle), reachablePoint(toggle, true)));
  const watch = watchPage();
  expectValue(watch, toggle, checkedState, wanted);
  watch.expectPointer();
  if (point) watch.guardClick(toggle);
  return point ? {step: 'click', point, mixed: checkedState(toggle) === 'mixed'} : {step: 'none'};
}

/** @param {HTMLSelectElement} select @param {HTMLOptionElement} option @returns {FillPlan} */
function planPicking(select, option) {
  requireEnabled(option);
  const point = reachablePoint(option);
  const watch = watchPage();
  expectValue(watch, select, now => now.selectedOptions[0]?.label ?? '', option.label);
  watch.expectPointer();
  watch.guardClick(option);
  return {step: 'click', point};
}

/**
 * What Go must do with trusted input. Keep in sync with `fillPlan` in fill.go.
 * @typedef {{step: 'none' | 'click' | 'type' | 'typeInEditor' | 'pasteInEditor' | 'slide' | 'choose', point?: Point, mixed?: boolean, slider?: Slider, chooser?: string}} FillPlan
 */

/**
 * Checks that a field can take the value, and prepares it. Nothing changes if it cannot.
 * @param {{id: number, value: string, mayChoose: boolean}} request
 * @returns {Promise<FillPlan>}
 */
async function planFill({id, value, mayChoose}) {
  const chooser = mayChoose && chooserKind(elementFor(attached(id)));
  if (chooser) return {step: 'choose', chooser};
  const field = fieldFor(elementFor(attached(id)));
  if (field instanceof HTMLSelectElement) {
    const options = optionsFor(field, value);
    if (!field.multiple && isOpen(field) && isDrawnInPage(options[0])) return planPicking(field, options[0]);
    await chooseOptions(field, options);
    return {step: 'none'};
  }
  if (matchesSelector(field, 'input[type=checkbox i], input[type=radio i]') || TOGGLE_ROLES.includes(roleOf(field))) return planToggle(field, value);
  if (!(field instanceof HTMLInputElement) && isDrawnSwitch(field) && /^(true|false)$/i.test(value.trim())) return planToggle(field, value);
  if (field instanceof HTMLInputElement && field.type in PICKED_INPUTS) {
    await pickValue(field, value);
    return {step: 'none'};
  }
  if (matchesSelector(field, 'input[type=file i]')) throw new Obstacle(`${describe(field)} takes files`, {remedy: 'upload'});
  if (!takesText(field)) {
    if (field instanceof HTMLElement && roleOf(field) === 'slider') return planSlide(field, value);
    if (field.ariaReadOnly === 'true') requireWritable(field);
    throw new Obstacle(`${describe(field)} is not a field that can be filled. Use click, or choose a textbox, select or checkbox`);
  }
  return planTyping(/** @type {HTMLElement} */ (field), value);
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
    requireAttached(field);
    throw new Obstacle(`${describe(field)} does not keep the focus${focused && focused !== document.body ? `: it went to ${describe(focused)}` : ''}`);
  }
  const text = withUnixLineBreaks(value);
  if (!(focused instanceof HTMLInputElement || focused instanceof HTMLTextAreaElement)) return planEditing(watch, field, text);
  if (focused instanceof HTMLTextAreaElement && isVisuallyHidden(focused)) return planEditing(watch, focused, text);
  expectValue(watch, focused, now => now.value, text);
  focused.select();
  watch.finish = () => commit(watch, focused);
  return {step: 'type'};
}

expose({rereadField, planFill: reportingObstacles(planFill)});
