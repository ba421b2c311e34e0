// Records clicks and keys from pointer and key events. Click events come too late, after the page has changed, and labels and forms duplicate them.
/* exported onPointerDown, onMouseDown, onPointerUp, onKeyDown */

const DRAG_DISTANCE = 10;
/** A page that is blocked for this long after an action has probably shown a dialog. */
const DIALOG_MS = 1000;

const PICKERS = 'select, option, input:is([type=file], [type=range], [type=color], [type^=date], [type=time], [type=month], [type=week])';
const PRESSED_BY_ENTER = 'a[href], button, summary, input:is([type=button], [type=submit], [type=reset], [type=image])';
const PRESSED_BY_SPACE = 'button, summary, input:is([type=button], [type=submit], [type=reset], [type=checkbox], [type=radio])';
const BROWSER_KEYS = /^((Control|Meta)\+(Shift\+)?([dfhjlnprtw\d=+[\]-]|Tab|Page.*)|Alt\+(Arrow.*|Tab|Home)|.*F(5|11|12))$/i;
const EDITING_KEYS = /^((Control|Meta)\+(Shift\+)?[acvxyz]|(Alt\+)?(Shift\+)?.|.*(Backspace|Delete|Insert|Home|End|ArrowLeft|ArrowRight|Space))$/i;
const NAMED_KEYS = /^(Enter|Escape|Tab|Space|Backspace|Delete|Home|End|Page(Up|Down)|Arrow\w+|F\d+)$/;

/** @type {{target: RecordedTarget | undefined, x: number, y: number, inField: boolean, count: number, when: TimeAndURL} | undefined} */
let pendingPress;

/** @type {(event: PointerEvent, element: Element) => void} */
function onPointerDown(event, element) {
  finishEntry();
  pendingPress = undefined;
  const label = elementPrototype.closest.call(element, 'label');
  const onScrollbar = element === document.documentElement || element.clientWidth > 0 && event.offsetX > element.clientWidth + element.clientLeft;
  if (event.button === 2) reportAction({kind: 'gap', text: 'a right click'});
  if (event.button !== 0 || onScrollbar || matchesSelector(label && controlOf(label) || element, PICKERS)) return;
  if (event.ctrlKey || event.metaKey || event.shiftKey) { // on a link it opens a tab, which is recorded by its address
    if (!elementPrototype.closest.call(element, 'a[href]')) reportAction({kind: 'gap', text: 'a click with a key held'});
    return;
  }
  const field = enteredField(element);
  pendingPress = {target: recordedTargetOf(field ?? element), x: event.clientX, y: event.clientY, inField: Boolean(field), count: 1, when: timeAndURL()};
}

/** Only mouse events carry the click count. @param {MouseEvent} event */
function onMouseDown(event) {
  if (pendingPress) pendingPress.count = event.detail;
}

/** @param {PointerEvent} event */
function onPointerUp(event) {
  if (!pendingPress) return;
  const {target, x, y, inField, count, when} = pendingPress;
  pendingPress = undefined;
  if (!inField && Math.hypot(event.clientX - x, event.clientY - y) > DRAG_DISTANCE) return void reportAction({kind: 'gap', text: 'a drag'});
  if (inField && count > 1) return; // it selects text
  reportOnTarget({kind: count === 2 ? 'double' : 'click', ...when}, target);
  watchForDialog();
}

function watchForDialog() {
  const start = performance.now();
  setTimeout(() => {
    if (!document.hidden && performance.now() - start > DIALOG_MS) reportAction({kind: 'gap', text: 'a dialog, if the page showed one here. Add: dialog accept'});
  }, 20);
}

/** @param {KeyboardEvent} event */
function chordOf({key, ctrlKey, metaKey, altKey, shiftKey}) {
  return [ctrlKey && 'Control', metaKey && 'Meta', altKey && 'Alt', shiftKey && 'Shift', key === ' ' ? 'Space' : key].filter(Boolean).join('+');
}

/** @type {(event: KeyboardEvent, element: Element) => void} */
function onKeyDown(event, element) {
  const chord = chordOf(event);
  const isCharacter = [...event.key].length === 1 && event.key !== ' ';
  if (event.isComposing || event.getModifierState('AltGraph') || BROWSER_KEYS.test(chord)) return;
  if (!isCharacter && event.key !== ' ' && !NAMED_KEYS.test(event.key)) return;
  const field = enteredField(element);
  const act = {kind: 'press', text: chord, ...timeAndURL()};
  if (field) {
    const isMultiline = !matchesSelector(field, 'input, select');
    const changesValue = /Arrow|Page/.test(chord) && (isMultiline || matchesSelector(field, `${PICKERS}, [type=number]`));
    if (EDITING_KEYS.test(chord) || changesValue || chord === 'Enter' && field instanceof HTMLSelectElement) return;
    if (isMultiline && /^(Shift\+)?Enter$/.test(chord)) return reportUnlessLineBreak(event, field, act);
  } else if (isCharacter && !event.ctrlKey && !event.metaKey) { // it may be a password, typed into a field that this script cannot see
    return void reportAction({kind: 'gap', text: 'characters that were typed outside a field'});
  }
  finishEntry();
  const presses = chord === 'Enter' && matchesSelector(element, PRESSED_BY_ENTER) || chord === 'Space' && matchesSelector(element, PRESSED_BY_SPACE);
  if (presses) reportOnTarget({...act, kind: 'click', text: ''}, recordedTargetOf(element));
  else if (event.key === 'Tab') setTimeout(() => reportAction({...act, kind: event.defaultPrevented ? 'press' : 'tab'}));
  else reportAction(act);
  watchForDialog();
}

/**
 * Enter may insert a line break or, as in a chat, submit. That is known only after the page has handled the key.
 * @type {(event: KeyboardEvent, field: HTMLElement, act: RecordedAction) => void}
 */
function reportUnlessLineBreak(event, field, act) {
  const before = enteredValue(field);
  setTimeout(() => {
    if (!event.defaultPrevented || enteredValue(field).length > before.length) return;
    if (pendingEntry?.field === field) pendingEntry.value = before;
    finishEntry();
    reportAction(act);
  });
}
