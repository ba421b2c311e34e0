// Accessible names, after the W3C's algorithm as Chromium applies it.
/* exported nameOf, accessibleName, contentName, UNDRAWN_TAGS, MAX_NAME_LENGTH */

const MAX_NAME_LENGTH = 500;
const MAX_NAME_NODES = 1000;

/** Elements that are not drawn, whatever their computed display says. */
const UNDRAWN_TAGS = new Set([
  'clipPath', 'defs', 'desc', 'marker', 'mask', 'metadata', 'noscript', 'pattern', 'script', 'style', 'symbol', 'title',
]);

/** Containers whose content is not part of an ancestor's name. */
const SELF_CONTAINED_ROLES = new Set([
  'alert', 'alertdialog', 'application', 'article', 'banner', 'complementary', 'dialog', 'document', 'feed', 'figure',
  'grid', 'group', 'listbox', 'log', 'main', 'menu', 'menubar', 'navigation', 'radiogroup', 'search', 'status',
  'tablist', 'tabpanel', 'toolbar', 'tree', 'treegrid',
]);

const CAPTION_SELECTORS = new Map([['fieldset', ':scope > legend'], ['table', ':scope > caption']]);
const DEFAULT_BUTTON_NAMES = new Map([['submit', 'Submit'], ['image', 'Submit'], ['reset', 'Reset'], ['file', 'Choose File']]);

/**
 * @typedef {object} Naming The state of one name's computation.
 * @property {Set<Element>} visited
 * @property {RareStyles} [rareStyles] during a walk, spares reading styles that no element has
 * @property {boolean} [referenced] within a target of aria-labelledby
 * @property {boolean} [withHidden] that target is hidden, so hidden content counts
 */

/**
 * @param {Element} element
 * @returns {string} the name that a snapshot prints for it
 */
function nameOf(element) {
  const role = roleOf(element);
  return accessibleName(element, role) || (role === 'generic' ? contentName(element) : '');
}

/** @param {Element} element @param {string} role @param {RareStyles} [rareStyles] */
function accessibleName(element, role, rareStyles) {
  const naming = {visited: new Set([element]), rareStyles};
  const name = squeeze(declaredName(element, naming))
    || (CONTENT_NAMED_ROLES.has(role) && squeeze(textOfContent(element, naming)))
    || squeeze(attributeOf(element, 'title'))
    || squeeze(attributeOf(element, 'placeholder') || attributeOf(element, 'aria-placeholder'))
    || (FIELD_ROLES.has(role) ? nameFromLabelBeside(element, naming) : '');
  return truncate(name, MAX_NAME_LENGTH);
}

/** @param {Element} field @param {Naming} naming */
function nameFromLabelBeside(field, naming) {
  const label = labelBeside(field);
  return label ? squeeze(textOfPart(label, naming)) : '';
}

/**
 * The name that an element would have if its role took names from content.
 * @param {Element} element
 * @param {RareStyles} [rareStyles]
 */
function contentName(element, rareStyles) {
  return truncate(squeeze(textOfContent(element, {visited: new Set([element]), rareStyles})), MAX_NAME_LENGTH);
}

/** @param {Element} element @param {Naming} naming @returns {string} */
function declaredName(element, naming) {
  // The property is slow, and setting it adds the attribute.
  const refers = !naming.referenced && elementPrototype.hasAttribute.call(element, 'aria-labelledby');
  const targets = refers ? builtin(element, 'ariaLabelledByElements') : null;
  return targets?.map(target => textOfReference(target, element, naming)).join(' ').trim()
    || attributeOf(element, 'aria-label').trim()
    || labelsOf(element).map(label => textOfPart(label, naming)).join(' ').trim()
    || nativeName(element, naming);
}

/** @param {Element} target @param {Element} referrer @param {Naming} naming */
function textOfReference(target, referrer, {visited}) {
  const withHidden = !builtin(target, 'checkVisibility').call(target, {visibilityProperty: true})
    || attributeOf(target, 'aria-hidden') === 'true';
  const naming = {visited, referenced: true, withHidden};
  return target === referrer ? declaredName(target, naming) || textOfContent(target, naming) : textOfPart(target, naming);
}

/** @param {Element} element @param {Naming} naming @returns {string} */
function nativeName(element, naming) {
  const tag = tagOf(element);
  if (tag === 'span' || tag === 'div') return '';
  if (element instanceof HTMLInputElement) {
    if (element.type === 'image') return element.alt || element.value || element.title || 'Submit';
    const caption = ['button', 'submit', 'reset'].includes(element.type) ? element.getAttribute('value') : null;
    return caption ?? DEFAULT_BUTTON_NAMES.get(element.type) ?? '';
  }
  if (element instanceof HTMLImageElement || element instanceof HTMLAreaElement) return element.alt;
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
  if (element instanceof SVGElement) return element.querySelector(':scope > title')?.textContent ?? '';
  const selector = CAPTION_SELECTORS.get(tag);
  const caption = selector && element.querySelector(selector);
  return caption ? textOfPart(caption, naming) : '';
}

/**
 * What an element contributes to the name of another.
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function textOfPart(element, naming) {
  if (naming.visited.has(element) || naming.visited.size > MAX_NAME_NODES) return '';
  const tag = tagOf(element);
  if (UNDRAWN_TAGS.has(tag)) return '';
  const {display, visibility} = styleOf(element);
  if (!naming.withHidden && (display === 'none' || attributeOf(element, 'aria-hidden') === 'true')) return '';
  naming.visited.add(element);
  if (tag === 'br') return ' ';
  if (!naming.withHidden && visibility !== 'visible') return textOfContent(element, naming);

  const role = roleOf(element);
  const own = tag === 'slot' ? '' : valueInName(element, role) || declaredName(element, naming);
  if (own) return ` ${own} `;
  const content = naming.referenced || !SELF_CONTAINED_ROLES.has(role) ? textOfContent(element, naming) : '';
  const title = !content.trim() && (role !== 'generic' || naming.referenced) && attributeOf(element, 'title');
  if (title) return ` ${title} `;
  return display === 'inline' ? content : ` ${content} `;
}

/**
 * What a control within a label contributes to it.
 * @param {Element} control
 * @param {string} role
 */
function valueInName(control, role) {
  const value = controlValue(control, role);
  if (value) return (value !== MASK && RANGE_ROLES.has(role) && attributeOf(control, 'aria-valuetext')) || value;
  return role === 'listbox' ? selectAll(control, '[role=option][aria-selected=true]').map(option => contentName(option)).join(' ') : '';
}

/** @param {Element} element @param {Naming} naming @returns {string} */
function textOfContent(element, naming) {
  const style = styleOf(element);
  const shown = naming.withHidden || style.visibility === 'visible';
  const {rareStyles} = naming;
  const shadow = shadowOf(element);
  if (shadow) rareStyles?.addShadow(shadow);
  const decorated = shown && (rareStyles?.mayDecorate(element) ?? true);
  let text = decorated ? generatedText(styleBefore(element)) : '';
  let textStyle;
  for (const child of renderedChildren(element)) {
    if (isElement(child)) text += textOfPart(child, naming);
    else if (shown && isText(child)) text += /\S/.test(child.data) ? (textStyle ??= new TextStyle(style, rareStyles)).draw(child.data) : child.data;
  }
  return decorated ? text + generatedText(styleAfter(element)) : text;
}
