// Roles, under the names that Chromium's accessibility tree gives them.
/* exported roleOf, isEditingHost, CONTROL_ROLES, CONTENT_NAMED_ROLES, FIELD_ROLES, LINK_ROLES */

/** @param {string} words */
const setOfWords = words => new Set(words.split(/\s+/));

const LINK_ROLES = setOfWords('link doc-backlink doc-biblioref doc-glossref doc-noteref');

const CONTENT_NAMED_CONTROLS = [...LINK_ROLES, ...setOfWords(`button checkbox gridcell menuitem menuitemcheckbox
  menuitemradio option radio switch tab treeitem DisclosureTriangle DisclosureTriangleGrouped`)];

const FIELD_ROLES = setOfWords('combobox listbox searchbox slider spinbutton textbox ColorWell Date DateTime InputTime');

const CONTROL_ROLES = new Set([...CONTENT_NAMED_CONTROLS, ...FIELD_ROLES, 'scrollbar', 'Audio', 'Video']);

const CONTENT_NAMED_ROLES = new Set([...CONTENT_NAMED_CONTROLS, 'columnheader', 'heading', 'rowheader', 'tooltip']);

/** The recognised values of the role attribute. Others are ignored. */
const ARIA_ROLES = new Set([...LINK_ROLES, ...setOfWords(`alert alertdialog application article banner blockquote button
  caption cell checkbox code columnheader combobox comment complementary contentinfo definition deletion dialog document
  emphasis feed figure form generic grid gridcell group heading image insertion list listbox listitem log main mark
  marquee math menu menubar menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph
  progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton
  status strong subscript suggestion superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree
  treegrid treeitem`)]);

const ROLE_SYNONYMS = new Map([['img', 'image'], ['presentation', 'none'], ['directory', 'list']]);

/** role="none" has no effect on an element that can be focused, or that has one of ARIA's global attributes. */
const KEEPS_ITS_ROLE = '[tabindex], [aria-label], [aria-labelledby], [aria-describedby], [aria-controls], [aria-current], [aria-live], [aria-owns]';

const ROLES_BY_TAG = new Map(Object.entries({
  address: 'group', article: 'article', audio: 'Audio', blockquote: 'blockquote', button: 'button',
  canvas: 'Canvas', caption: 'caption', dd: 'definition', details: 'group', dialog: 'dialog', dt: 'term',
  embed: 'EmbeddedObject', fieldset: 'group', figure: 'figure', form: 'form', h1: 'heading', h2: 'heading',
  h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading', hgroup: 'group', hr: 'separator', li: 'listitem', main: 'main',
  menu: 'list', meter: 'meter', nav: 'navigation', object: 'PluginObject', ol: 'list', optgroup: 'group',
  option: 'option', output: 'status', p: 'paragraph', progress: 'progressbar', search: 'search', svg: 'image',
  table: 'table', textarea: 'textbox', ul: 'list', video: 'Video',
}));

const ROLES_BY_INPUT_TYPE = new Map(Object.entries({
  button: 'button', checkbox: 'checkbox', color: 'ColorWell', date: 'Date', 'datetime-local': 'DateTime',
  file: 'button', image: 'button', month: 'DateTime', number: 'spinbutton', radio: 'radio', range: 'slider',
  reset: 'button', search: 'searchbox', submit: 'button', time: 'InputTime', week: 'DateTime',
}));

/**
 * @param {Element} element
 * @returns {string} "generic" if it has none
 */
function roleOf(element) {
  const native = nativeRole(element);
  const declared = declaredRole(element);
  if (!declared || native === 'Iframe') return native;
  if (declared !== 'none') return declared;
  return CONTROL_ROLES.has(native) ? native : 'generic'; // role="none" has no effect on a control
}

/** @param {Element} element */
function declaredRole(element) {
  const declared = attributeOf(element, 'role');
  if (!declared) return undefined;
  const role = declared.toLowerCase().split(/\s+/).map(word => ROLE_SYNONYMS.get(word) ?? word)
    .find(word => ARIA_ROLES.has(word) && ((word !== 'region' && word !== 'form') || isLabelled(element)));
  return role === 'none' && matchesSelector(element, KEEPS_ITS_ROLE) ? undefined : role;
}

/** @param {Element} element @returns {string} */
function nativeRole(element) {
  const tag = tagOf(element);
  if (isEditingHost(element) && !CONTROL_ROLES.has(ROLES_BY_TAG.get(tag) ?? '')) return 'textbox';
  switch (tag) {
    case 'a':
    case 'area':
      return matchesSelector(element, ':any-link, [onclick]') ? 'link' : 'generic';
    case 'div':
      // A virtual list may keep its listbox for screen readers, and draw the options beside it.
      return attributeOf(element, 'aria-selected') && matchesSelector(element, '[role=listbox] ~ * *') ? 'option' : 'generic';
    case 'input':
      return element instanceof HTMLInputElement ? inputRole(element) : 'generic';
    case 'select':
      return element instanceof HTMLSelectElement && (element.size > 1 || (element.multiple && element.size !== 1)) ? 'listbox' : 'combobox';
    case 'summary':
      if (!matchesSelector(element, 'details > summary:first-of-type')) return 'generic';
      return matchesSelector(element, '[name]:not([name=""]) > *') ? 'DisclosureTriangleGrouped' : 'DisclosureTriangle';
    case 'img':
      return matchesSelector(element, '[alt=""]:not([title]:not([title=""]), [aria-label], [aria-labelledby], [usemap])') ? 'generic' : 'image';
    case 'frame':
    case 'iframe':
      return 'Iframe';
    case 'object':
      return element instanceof HTMLObjectElement && element.contentWindow ? 'Iframe' : 'PluginObject';
    case 'section':
      return isLabelled(element) ? 'region' : 'generic';
    case 'aside':
      return isLabelled(element) || !matchesSelector(element, ':is(article, aside, nav, section) *') ? 'complementary' : 'generic';
    case 'header':
    case 'footer':
      if (matchesSelector(element, ':is(article, aside, main, nav, section, [role=main]) *')) return 'generic';
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'tr':
    case 'td':
    case 'th':
      return tablePartRole(element);
    default:
      return ROLES_BY_TAG.get(tag) ?? 'generic';
  }
}

/** @param {Element} element */
function isLabelled(element) {
  return /\S/.test(attributeOf(element, 'aria-label') + attributeOf(element, 'title')) || Boolean(builtin(element, 'ariaLabelledByElements')?.length);
}

/** @param {HTMLInputElement} input */
function inputRole(input) {
  const role = ROLES_BY_INPUT_TYPE.get(input.type) ?? 'textbox';
  return input.list && ['textbox', 'searchbox', 'spinbutton'].includes(role) ? 'combobox' : role;
}

/** @param {Element} part */
function tablePartRole(part) {
  const table = part.closest('table');
  const tableRole = table && declaredRole(table);
  if (tableRole === 'none') return 'generic';
  if (part.localName === 'tr') return 'row';
  if (part.localName === 'td') return tableRole === 'grid' || tableRole === 'treegrid' ? 'gridcell' : 'cell';
  const scope = attributeOf(part, 'scope').toLowerCase();
  const headsRow = scope ? scope.startsWith('row') : part.matches(':not(thead) > tr:has(> td:not(:empty)) > *');
  return headsRow ? 'rowheader' : 'columnheader';
}

/**
 * Whether an editable region starts at this element.
 * @param {Element} element
 */
function isEditingHost(element) {
  if (!matchesSelector(element, 'body, [contenteditable]') || !(element instanceof HTMLElement)) return false;
  if (tagOf(element) === 'body') return element.isContentEditable; // as in design mode
  const parent = builtin(element, 'parentElement');
  return builtin(element, 'isContentEditable') && !(parent && builtin(parent, 'isContentEditable'));
}
