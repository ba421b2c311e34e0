// Builds an element's snapshot line from the lines of its children.
/* exported linesFor, WRAPPER_ROLES, withoutLabelText, isSeparator */

/** @typedef {{verbose: boolean, rareStyles: RareStyles}} LineOptions */

/** Roles that get a line only if they have a name. */
const WRAPPER_ROLES = new Set([
  'blockquote', 'caption', 'code', 'comment', 'definition', 'deletion', 'document', 'emphasis', 'figure', 'generic', 'group',
  'insertion', 'list', 'mark', 'paragraph', 'rowgroup', 'separator', 'strong', 'subscript', 'suggestion', 'superscript',
  'term', 'time',
]);

/** Roles whose line only serves to keep several others together. */
const GROUPING_ROLES = new Set(['cell', 'listitem', 'row']);

/** Roles that are worth a line even with no name and nothing inside. */
const STANDALONE_ROLES = new Set([
  'Canvas', 'EmbeddedObject', 'Iframe', 'PluginObject', 'alertdialog', 'application', 'cell', 'columnheader', 'dialog',
  'meter', 'progressbar', 'rowheader',
]);

/** An element with a listener and more lines than this inside is assumed to use event delegation. */
const MAX_LISTENER_LINES = 4;
const MAX_URL_LENGTH = 500;

/**
 * @param {Element} element
 * @param {string} role
 * @param {ReturnType<typeof pointerCue>} cue
 * @param {Line[]} children
 * @param {LineOptions} options
 * @returns {Line[]} its own line, or its children if it needs none
 */
function linesFor(element, role, cue, children, {verbose, rareStyles}) {
  const plain = GROUPING_ROLES.has(role) && !builtin(element, 'hasAttributes').call(element);
  const name = plain ? '' : accessibleName(element, role, rareStyles);
  const states = plain ? {} : statesOf(element, role);
  /** @type {Line} */
  const line = {node: element, role, name, states, children, control: CONTROL_ROLES.has(role)};

  if (cue && !line.control && (cue !== 'listens' || !delegates(children))) {
    line.control = true;
    states[cue === 'draggable' ? 'draggable' : 'clickable'] = '';
    // Visible text is a better name than a tooltip. If that text is only a symbol, the tooltip is kept as a hint.
    const unnamed = !name || name === squeeze(attributeOf(element, 'title'));
    if (unnamed && children.length <= 1 && !children.some(holdsControl)) line.name = contentName(element, rareStyles) || name;
  }
  if (cue === 'listens' && line.control && styleOf(element).cursor === 'not-allowed') states.disabled = states.disableable = '';
  if ('clickable' in states && !line.name && children.length === 0 && (isDivider(element) || takesNoClicks(element))) {
    line.control = false;
    delete states.clickable;
  }
  if (line.control && !hasWords(line.name) && !children.some(child => child.name && child.name !== line.name)) {
    const hint = iconHint(element);
    if (hint && hint !== line.name) states.hint = hint;
  }
  if ((line.control || role === 'row') && !plain && !FIELD_ROLES.has(role)) {
    const word = stateClassOf(element);
    if (word && !states.hint?.includes(word)) states.class = word;
  }
  if (FIELD_ROLES.has(role) && !states.value) {
    const placeholder = placeholderOf(element);
    if (!name.includes(placeholder)) states.placeholder = placeholder;
  }
  if (verbose) {
    const url = urlOf(element);
    if (url) states.url = truncate(url, MAX_URL_LENGTH);
  }
  if (!verbose && onlyWrapsControl(line)) return children;
  if (!verbose && CONTROL_ROLES.has(role)) children = withoutNamesake(line);
  line.children = children.filter(child => !repeats(child, line));
  if (children.length === 1 && line.children.length === 0 && children[0].name.startsWith(STRUCK.open) && !line.name.startsWith(STRUCK.open)) states.struck = '';
  return verbose || isInformative(line) ? [line] : unwrap(line);
}

/** @param {string} text */
function hasWords(text) {
  return /[a-z\d]/i.test(text) || /[\p{L}\p{N}]/u.test(text); // the second is slow to compile
}

/** @param {string} text */
function isSeparator(text) {
  return /^[|/\\,.;:·•»›>–—()[\]-]$/.test(text);
}

/** @param {Line[]} children */
function delegates(children) {
  const count = (/** @type {Line[]} */ lines) => lines.reduce((sum, line) => sum + 1 + line.children.length, 0);
  return count(children) > MAX_LISTENER_LINES || children.some(holdsControl);
}

/** @param {Line} line @returns {boolean} */
function holdsControl(line) {
  return line.control || line.role === 'Iframe' || line.children.some(holdsControl);
}

/** @param {Element} element */
function urlOf(element) {
  if (element instanceof HTMLAnchorElement || element instanceof HTMLAreaElement) return element.href;
  return element instanceof HTMLImageElement ? element.currentSrc : '';
}

/**
 * Whether a line only repeats its parent's name or value.
 * @param {Line} child
 * @param {Line} parent
 */
function repeats(child, parent) {
  if (child.control || child.children.length > 0 || !['', 'image', 'generic'].includes(child.role)) return false;
  const text = withoutOuterMark(squeeze(child.name));
  if (!parent.control && !CONTENT_NAMED_ROLES.has(parent.role)) return text !== '' && text === parent.name;
  return parent.name.includes(text) || squeeze(parent.states?.value ?? '').includes(text);
}

/** @param {Line} line */
function isInformative({role, name, states, control, children}) {
  if (control || name || Object.keys(states ?? {}).some(state => state !== 'level')) return true;
  if (WRAPPER_ROLES.has(role)) return false;
  if (children.length === 0) return STANDALONE_ROLES.has(role);
  // A separator, as in a breadcrumb trail, is not worth keeping together with its link.
  if (role === 'listitem') return children.filter(child => child.role || !isSeparator(child.name)).length > 1;
  return children.length > 1 || !GROUPING_ROLES.has(role);
}

/** @param {Line} line */
function unwrap({node, children}) {
  if (children.length === 1 && isText(children[0].node)) children[0].node = node;
  return children;
}

/**
 * Drops label text that is already the name of its control.
 * @param {Line[]} siblings
 * @param {Map<Node, string>} controlNames
 */
function withoutLabelText(siblings, controlNames) {
  return siblings.filter((line, i) => {
    if (line.role) return true;
    if (line.labelled) return !controlNames.get(line.labelled)?.includes(squeeze(line.name));
    const next = siblings[i + 1];
    return !(next?.name === line.name && next.node instanceof Element
      && (attributeOf(next.node, 'aria-labelledby') || (FIELD_ROLES.has(next.role) && labelBeside(next.node) === line.node)));
  });
}
