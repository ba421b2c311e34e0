// Typing and choosing. A value is held back until the person leaves its field: only then is it known whether it is a card number.
/* exported enteredField, onEntry, finishEntry, enteredValue */

const MAX_ENTRY_LENGTH = 10_000;

/** @type {{field: HTMLElement, aim: Aim | undefined, value: string, moment: Moment} | undefined} */
let openEntry;

/**
 * @param {Element} element
 * @returns {HTMLElement | undefined} the field that it is, or is a part of, if fill can set that
 */
function enteredField(element) {
  if (element instanceof HTMLInputElement) return /^(button|checkbox|file|image|radio|reset|submit)$/.test(element.type) ? undefined : element;
  if (element instanceof HTMLTextAreaElement) return element;
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return element instanceof HTMLSelectElement ? element : undefined;
  return element.parentElement?.isContentEditable ? enteredField(element.parentElement) : element;
}

/** @param {HTMLElement} field */
function enteredValue(field) {
  if (field instanceof HTMLSelectElement) {
    const labels = [...field.selectedOptions].map(option => option.label);
    return field.multiple ? JSON.stringify(labels) : labels[0] ?? '';
  }
  return field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : editedText(field);
}

/** A line for each block: innerText would put an empty one between paragraphs. @param {HTMLElement} editor */
function editedText(editor) {
  const blocks = [...editor.childNodes].filter(child => child instanceof HTMLElement).filter(child => getComputedStyle(child).display === 'block');
  return blocks.length === editor.childNodes.length ? blocks.map(block => block.innerText.replace(/\n$/, '')).join('\n') : editor.innerText;
}

/** @param {Element} element */
function onEntry(element) {
  const field = enteredField(element);
  if (!field) return;
  if (recorderMode !== 'recording') return keepConfidential(field); // a later key would bring along what was typed in the pause
  if (openEntry?.field !== field) finishEntry();
  const entry = openEntry ??= {field, aim: aimAt(field), value: '', moment: thisMoment()};
  entry.value = enteredValue(field);
  entry.moment.time = Date.now();
  if (field instanceof HTMLSelectElement) finishEntry();
  else if (field.isContentEditable) setTimeout(() => entry.value = enteredValue(field)); // an editor may apply the input itself
}

function finishEntry() {
  if (!openEntry) return;
  const {field, aim, value, moment} = openEntry;
  openEntry = undefined;
  const secret = isConfidential(field, aim?.name ?? '', value.slice(0, MAX_ENTRY_LENGTH));
  if (value.length > MAX_ENTRY_LENGTH) return reportAct({kind: 'gap', text: 'a very long text', ...moment});
  const text = field.isContentEditable ? value.replace(/\u00a0/g, ' ').trimEnd() : value;
  return reportAimed({kind: 'fill', secret, text: secret ? '' : text, ...moment}, aim);
}
