// Clicks and keys. Click events are of no use: labels and forms repeat them, and the page has changed by then.
/* exported onPointerDown, onMouseDown, onPointerUp, onKeyDown */

const DRAG_DISTANCE = 10;
/** A page that stands still for this long after an action has most likely shown a dialog. */
const DIALOG_MS = 1000;

const PICKERS = 'select, option, input:is([type=file], [type=range], [type=color], [type^=date], [type=time], [type=month], [type=week])';
const PRESSED_BY_ENTER = 'a[href], button, summary, input:is([type=button], [type=submit], [type=reset], [type=image])';
const PRESSED_BY_SPACE = 'button, summary, input:is([type=button], [type=submit], [type=reset], [type=checkbox], [type=radio])';
const BROWSER_KEYS = /^((Control|Meta)\+(Shift\+)?([dfhjlnprtw\d=+[\]-]|Tab|Page.*)|Alt\+(Arrow.*|Tab|Home)|.*F(5|11|12))$/i;
const EDITING_KEYS = /^((Control|Meta)\+(Shift\+)?[acvxyz]|(Alt\+)?(Shift\+)?.|.*(Backspace|Delete|Insert|Home|End|ArrowLeft|ArrowRight|Space))$/i;
const NAMED_KEYS = /^(Enter|Escape|Tab|Space|Backspace|Delete|Home|End|Page(Up|Down)|Arrow\w+|F\d+)$/;

/** @type {{aim: Aim | undefined, x: number, y: number, inField: boolean, count: number, moment: Moment} | undefined} */
let openPress;

/** @type {(event: PointerEvent, element: Element) => void} */
function onPointerDown(event, element) {
  finishEntry();
  openPress = undefined;
  const label = elementPrototype.closest.call(element, 'label');
  const onScrollbar = element === document.documentElement || element.clientWidth > 0 && event.offsetX > element.clientWidth + element.clientLeft;
  if (event.button === 2) reportAct({kind: 'gap', text: 'a right click'});
  if (event.button !== 0 || onScrollbar || matchesSelector(label && controlOf(label) || element, PICKERS)) return;
  if (event.ctrlKey || event.metaKey || event.shiftKey) { // on a link it opens a tab, which is recorded by its address
    if (!elementPrototype.closest.call(element, 'a[href]')) reportAct({kind: 'gap', text: 'a click with a key held'});
    return;
  }
  const field = enteredField(element);
  openPress = {aim: aimAt(field ?? element), x: event.clientX, y: event.clientY, inField: Boolean(field), count: 1, moment: thisMoment()};
}

/** Only mouse events count clicks. @param {MouseEvent} event */
function onMouseDown(event) {
  if (openPress) openPress.count = event.detail;
}

/** @param {PointerEvent} event */
function onPointerUp(event) {
  if (!openPress) return;
  const {aim, x, y, inField, count, moment} = openPress;
  openPress = undefined;
  if (!inField && Math.hypot(event.clientX - x, event.clientY - y) > DRAG_DISTANCE) return void reportAct({kind: 'gap', text: 'a drag'});
  if (inField && count > 1) return; // it selects text
  reportAimed({kind: count === 2 ? 'double' : 'click', ...moment}, aim);
  watchForDialog();
}

function watchForDialog() {
  const start = performance.now();
  setTimeout(() => {
    if (!document.hidden && performance.now() - start > DIALOG_MS) reportAct({kind: 'gap', text: 'a dialog, if the page showed one here. Add: dialog accept'});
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
  const act = {kind: 'press', text: chord, ...thisMoment()};
  if (field) {
    const isMultiline = !matchesSelector(field, 'input, select');
    const changesValue = /Arrow|Page/.test(chord) && (isMultiline || matchesSelector(field, `${PICKERS}, [type=number]`));
    if (EDITING_KEYS.test(chord) || changesValue || chord === 'Enter' && field instanceof HTMLSelectElement) return;
    if (isMultiline && /^(Shift\+)?Enter$/.test(chord)) return reportUnlessLineBreak(event, field, act);
  } else if (isCharacter && !event.ctrlKey && !event.metaKey) { // it may be a password, for a field that cannot be seen from here
    return void reportAct({kind: 'gap', text: 'characters that were typed outside a field'});
  }
  finishEntry();
  const presses = chord === 'Enter' && matchesSelector(element, PRESSED_BY_ENTER) || chord === 'Space' && matchesSelector(element, PRESSED_BY_SPACE);
  if (presses) reportAimed({...act, kind: 'click', text: ''}, aimAt(element));
  else if (event.key === 'Tab') setTimeout(() => reportAct({...act, kind: event.defaultPrevented ? 'press' : 'tab'}));
  else reportAct(act);
  watchForDialog();
}

/**
 * In a chat, Enter sends. Which it was is known once the page has had the key.
 * @type {(event: KeyboardEvent, field: HTMLElement, act: Act) => void}
 */
function reportUnlessLineBreak(event, field, act) {
  const before = enteredValue(field);
  setTimeout(() => {
    if (!event.defaultPrevented || enteredValue(field).length > before.length) return;
    if (openEntry?.field === field) openEntry.value = before;
    finishEntry();
    reportAct(act);
  });
}
