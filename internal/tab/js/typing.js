function focusedFrame() {
  const focused = focusedElement();
  return focused && matchesSelector(focused, 'iframe, frame') ? focused : undefined;
}

/**
 * Checks that the focused element can receive keys, and starts watching the page.
 * @param {boolean} forText
 * @returns {boolean} Whether the focus is inside a frame, whose document must be asked instead.
 */
function planKeys(forText) {
  if (focusedFrame()) return true;
  const focused = focusedElement();
  if (forText) {
    if (!focused || focused === document.body && !isEditor(focused)) throw new Obstacle('nothing has the focus. Click or fill a field first');
    if (takesText(focused)) requireWritable(focused);
  }
  watchPage().expectKeys();
  return false;
}

/** Makes the report say whether typed text is in the focused field. @param {string} text */
function expectTyped(text) {
  const field = focusedElement();
  const watch = currentWatch;
  if (!watch || !isTextField(field)) return;
  const wanted = field.value.slice(0, field.selectionStart ?? 0) + text;
  watch.checks.push(() => {
    // A field that moved the focus on, like one box of a verification code, holds only part of the text.
    if (field.value.includes(wanted) || focusedElement() !== field) return;
    watch.report.field = {matches: false, holds: showValue(field.value, holdsSecret(field))};
  });
}

function focusHoldsSecret() {
  const focused = focusedElement();
  return focused !== null && holdsSecret(focused);
}

/** @param {Element | null} field @returns {field is HTMLInputElement} */
const hasLengthLimit = field => field instanceof HTMLInputElement && field.maxLength > 0;

/**
 * Gives a full field a few frames to pass the focus on, as the boxes of a verification code do.
 * @returns {Promise<boolean>} Whether the focus is now in a field that may fill up in turn.
 */
async function waitForRoom() {
  const FRAMES = 3;
  const field = focusedElement();
  if (!hasLengthLimit(field)) return false;
  const isFull = () => field.value.length >= field.maxLength && field.selectionStart === field.selectionEnd;
  for (let frame = 0; focusedElement() === field && isFull(); frame++) {
    if (frame === FRAMES) return false;
    await nextFrame();
  }
  return hasLengthLimit(focusedElement());
}

expose({expectTyped, focusedFrame, focusHoldsSecret, waitForRoom, planKeys: reportingObstacles(planKeys)});
