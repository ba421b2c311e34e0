/* exported planSlide */

/** @typedef {{now: number, wanted: number, endKey?: 'Home' | 'End'}} Slider Keep in sync with `slider` in slider.go. */

/** @param {string | null} attribute */
const numberIn = attribute => attribute !== null && isNumber(attribute) ? Number(attribute) : undefined;

/** Rounds away the error that a slider collects by adding steps such as 0.1. @param {Element} slider */
function sliderPosition(slider) {
  const position = numberIn(slider.ariaValueNow);
  return position && Number(position.toPrecision(12));
}

/** @param {HTMLElement} slider @param {string} value @returns {Promise<FillPlan>} */
async function planSlide(slider, value) {
  const [wanted, min, max] = [value.trim(), slider.ariaValueMin, slider.ariaValueMax].map(numberIn);
  const now = sliderPosition(slider);
  if (wanted === undefined) throw new Obstacle(`${describe(slider)} takes a number, and the value is not one`);
  if (now === undefined) throw new Obstacle(`${describe(slider)} does not tell its value. Click it, and press the arrow keys`);
  if (min !== undefined && wanted < min) throw new Obstacle(`${describe(slider)} goes no lower than ${min}`);
  if (max !== undefined && wanted > max) throw new Obstacle(`${describe(slider)} goes no higher than ${max}`);
  const watch = await focusField(slider);
  if (!isInside(focusedElement(), slider)) throw new Obstacle(`${describe(slider)} does not take the focus, so keys cannot set it. Drag it`);
  expectValue(watch, slider, current => String(sliderPosition(current)), String(wanted));
  return {step: 'slide', slider: {now, wanted, endKey: wanted === min ? 'Home' : wanted === max ? 'End' : undefined}};
}

/**
 * Gives a slider a few frames to react to a key.
 * @param {number} id
 * @param {number} before
 * @returns {Promise<number | undefined>} Its position, or nothing if keys no longer reach it.
 */
async function sliderAfterKey(id, before) {
  const FRAMES = 5;
  const node = nodeOf(id);
  if (!node) return undefined;
  const slider = elementFor(node);
  for (let frame = 0; frame < FRAMES && sliderPosition(slider) === before; frame++) await nextFrame();
  return isInside(focusedElement(), slider) ? sliderPosition(slider) : undefined;
}

expose({sliderAfterKey});
