// Recognises the selects and autocompletes that a page makes by script. choose.go operates them.
/* exported chooserKind */

const CHOOSER_CLASS = /select(?!ed|able|-?all|ion)|drop-?down|combo|picker/i;
const MAX_CHOOSER_DEPTH = 4;

/** @param {Element} element */
const declaresList = element => roleOf(element) === 'combobox' || /^(?:listbox|tree|grid)$/i.test(attributeOf(element, 'aria-haspopup')) || /^(?:list|both)$/i.test(attributeOf(element, 'aria-autocomplete'));

/** The classes and ids of an element and of this many around it. @param {Element | null} element @param {number} depth @returns {string} */
function classesAround(element, depth) {
  return !element || depth < 0 ? '' : `${attributeOf(element, 'class')} ${attributeOf(element, 'id')} ${classesAround(parentOf(element), depth - 1)}`;
}

/**
 * How a field takes a choice: by typing that filters its list, by any text for which it suggests some, by a click that opens it, or as a list that is open already.
 * @param {Element} element
 * @returns {'typed' | 'suggesting' | 'closed' | 'open' | ''}
 */
function chooserKind(element) {
  const field = fieldFor(element);
  if (field instanceof HTMLSelectElement || field instanceof HTMLInputElement && (field.list || !TYPED_INPUTS.includes(field.type)) || isEditor(field)) return '';
  if (field instanceof HTMLTextAreaElement && roleOf(field) !== 'combobox') return ''; // a code editor's, which has completions
  if (takesText(field)) {
    const suggests = declaresList(field) || declaresList(element) || /autocomplete|typeahead/i.test(attributeOf(field, 'class'));
    if (hasReadOnlyAttribute(field)) return suggests || CHOOSER_CLASS.test(classesAround(field, 2)) ? 'closed' : '';
    const classes = classesAround(field, MAX_CHOOSER_DEPTH);
    const onlyFilters = isSeeThrough(field) && /select/i.test(classes) && !/auto-?complete|tags/i.test(classes);
    return !suggests ? '' : onlyFilters ? 'typed' : 'suggesting';
  }
  if (roleOf(field) === 'listbox' || declaresList(field) && field.ariaExpanded === 'true') return 'open';
  // Any other button is left alone, since a click on it might do anything.
  const isTrigger = declaresList(field) || !TOGGLE_ROLES.includes(roleOf(field)) && !/^(?:link|option|menuitem|slider)$/.test(roleOf(field))
    && CHOOSER_CLASS.test(classesAround(field, 1)) && !/item|option|menu/i.test(classesAround(field, 1));
  return isTrigger ? 'closed' : '';
}

/** What a widget shows as its value. @param {number} id @returns {string | undefined} undefined if it has gone */
function chosenText(id) {
  const node = nodeOf(id);
  if (!node?.isConnected) return undefined;
  const field = fieldFor(elementFor(node));
  const value = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : '';
  /** @type {(node: Node) => string} */
  const shown = part => {
    if (!isElement(part)) return isText(part) ? part.data : '';
    const isUnchosen = roleOf(part) === 'option' && part.ariaSelected !== 'true' && part.ariaChecked !== 'true';
    return isUnchosen || styleOf(part).display === 'none' ? '' : ` ${renderedChildren(part).map(shown).join('')} `;
  };
  // A text field's chips or chosen value are beside it.
  let box = field;
  for (let depth = 0, outer; takesText(field) && depth < MAX_CHOOSER_DEPTH && (outer = parentOf(box)) && selectAll(outer, 'input:not([type=hidden], [aria-hidden=true]), textarea').length === 1; depth++) box = outer;
  return truncate(squeeze(`${value} ${matchesSelector(box, 'html, body') ? '' : shown(box)}`), 1000).toWellFormed();
}

expose({
  chosenText,
  /** Whether an option's list shows only a part of itself, and has room for options that it has not drawn. @param {number} id */
  isInShortList(id) {
    const option = elementFor(attached(id));
    const list = closestInTree(option, box => box.scrollHeight > box.clientHeight + 1 && styleOf(box).overflowY !== 'visible');
    const drawn = (parentOf(option)?.childElementCount ?? 0) * option.getBoundingClientRect().height;
    return list !== null && !matchesSelector(list, 'html, body') && list.scrollHeight > 1.5 * drawn;
  },
  /** The text field that has the focus, if it is not the widget itself: a list's own search box. @param {number} id */
  searchBoxOf(id) {
    const [focused, node] = [focusedElement(), nodeOf(id)];
    return focused instanceof HTMLInputElement && takesText(focused) && !focused.readOnly && !(node && isInside(focused, elementFor(node))) ? [idOf(focused)] : [];
  },
});
