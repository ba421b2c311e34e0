// Enters secrets from inside the document whose origin was checked. Chrome would send trusted keys to whichever frame has the focus when they arrive.

/** @type {Element | null} The field that planSecretFill has focused. */
let plannedSecretField = null;

/** @param {{id: number, value: string}} request */
async function planSecretFill({id, value}) {
  const field = fieldFor(elementFor(attached(id)));
  const refusal = new Obstacle(`${describe(field)} is not a text field, and only those can be filled with a secret. Choose the sign-in's own field`);
  if (!isTextField(field)) throw refusal;
  noteSecretField(field);
  if ((await planTyping(field, value)).step !== 'type') throw refusal;
  plannedSecretField = focusedElement();
}

/** Replaces the field's selection as typing does. Chrome sends the input event, and later the change event. @param {Element} field @param {string} text */
function insertSecret(field, text) {
  noteSecretField(field);
  const announcement = new InputEvent('beforeinput', {inputType: 'insertText', data: text, bubbles: true, cancelable: true, composed: true});
  if (field.dispatchEvent(announcement)) Document.prototype.execCommand.call(document, 'insertText', false, text);
}

/** @param {string} value */
function fillSecret(value) {
  const field = focusedElement();
  if (!field || field !== plannedSecretField) throw new Obstacle('the field lost the focus before the secret was entered. Try again');
  insertSecret(field, value);
}

/** @param {{key: string, code: string, keyCode: number, shiftKey: boolean}} key One character, and its key on the US layout. */
function typeSecretKey(key) {
  const field = focusedElement();
  if (!field || !takesText(field)) throw new Obstacle('the focus is not in a text field, so the secret was not typed there. Click the field first');
  /** @type {(type: string, more?: KeyboardEventInit) => boolean} */
  const send = (type, more) => (focusedElement() ?? field).dispatchEvent(new KeyboardEvent(type, {...key, ...more, bubbles: true, cancelable: true, composed: true}));
  noteSecretField(field);
  if (currentWatch) currentWatch.awaitsInput = false;
  const charCode = key.key.codePointAt(0);
  if (send('keydown') && send('keypress', {charCode, keyCode: charCode})) insertSecret(focusedElement() ?? field, key.key);
  send('keyup');
}

expose({
  documentOrigin: () => window.origin,
  planSecretFill: reportingObstacles(planSecretFill),
  fillSecret: reportingObstacles(fillSecret),
  typeSecretKey: reportingObstacles(typeSecretKey),
});
