// Records text input and selections. A value is reported only when the user leaves the field: until then it could still become a card number.
/* exported enteredField, onEntry, finishEntry, enteredValue */

const MAX_ENTRY_LENGTH = 10_000;

/** @type {{field: HTMLElement, target: RecordedTarget | undefined, value: string, when: TimeAndURL} | undefined} */
let pendingEntry;

/**
 * @param {Element} element
 * @returns {HTMLElement | undefined} the field that is or contains the element, if fill can set it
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

/** Returns one line per block, where innerText would add blank lines between paragraphs. @param {HTMLElement} editor */
function editedText(editor) {
  const blocks = [...editor.childNodes].filter(child => child instanceof HTMLElement).filter(child => getComputedStyle(child).display === 'block');
  return blocks.length === editor.childNodes.length ? blocks.map(block => block.innerText.replace(/\n$/, '')).join('\n') : editor.innerText;
}

/** @param {Element} element */
function onEntry(element) {
  const field = enteredField(element);
  if (!field) return;
  if (recorderMode !== 'recording') return keepConfidential(field); // otherwise a later keystroke would report what was typed during the pause
  if (pendingEntry?.field !== field) finishEntry();
  const entry = pendingEntry ??= {field, target: recordedTargetOf(field), value: '', when: timeAndURL()};
  entry.value = enteredValue(field);
  entry.when.time = Date.now();
  if (field instanceof HTMLSelectElement) finishEntry();
  else if (field.isContentEditable) setTimeout(() => entry.value = enteredValue(field)); // an editor may apply the input itself
}

function finishEntry() {
  if (!pendingEntry) return;
  const {field, target, value, when} = pendingEntry;
  pendingEntry = undefined;
  const secret = isConfidential(field, target?.name ?? '', value.slice(0, MAX_ENTRY_LENGTH));
  if (value.length > MAX_ENTRY_LENGTH) return reportAction({kind: 'gap', text: 'a very long text', ...when});
  const text = field.isContentEditable ? value.replace(/\u00a0/g, ' ').trimEnd() : value;
  return reportOnTarget({kind: 'fill', secret, text: secret ? '' : text, ...when}, target);
}
