/* exported optionsFor, chooseOptions, clickOption, isOpen, isDrawnInPage */

/** Whether a select or an input shows its picker. @param {Element} field */
const isOpen = field => matchesSelector(field, ':is(:open)'); // :is() forgives a browser that lacks :open

/** The options of a list box, or of an open customizable select, take a real click. @param {HTMLOptionElement} option */
const isDrawnInPage = option => option.getClientRects().length > 0;

/** @param {HTMLSelectElement} select @param {string} wanted */
function findOption(select, wanted) {
  const options = [...select.options].sort((a, b) => Number(a.matches(':disabled')) - Number(b.matches(':disabled')));
  const loosely = (/** @type {string} */ text) => text.trim().replace(/\s+/g, ' ').toLowerCase();
  return options.find(o => o.label === wanted) ?? options.find(o => o.value === wanted) ?? options.find(o => loosely(o.label) === loosely(wanted));
}

/** A multiple select takes a JSON array, or a list with commas or line breaks. @param {string} value @returns {string[]} */
function splitChoices(value) {
  try {
    const parsed = JSON.parse(value);
    if (Array.isArray(parsed)) return parsed.map(String);
  } catch {
    // Not JSON, so parse it as a plain list.
  }
  return value.split(value.includes('\n') ? '\n' : ',').map(choice => choice.trim()).filter(Boolean);
}

/** @param {HTMLSelectElement} select @param {string} value */
function optionsFor(select, value) {
  const choices = select.multiple && !findOption(select, value) ? splitChoices(value) : [value];
  return choices.map(choice => {
    const option = findOption(select, choice);
    if (option) return option;
    const labels = [...select.options].map(o => JSON.stringify(o.label.slice(0, 60)));
    const listed = labels.slice(0, 40).join(', ') + (labels.length > 40 ? ` and ${labels.length - 40} more` : '');
    throw new Obstacle(`${describe(select)} has no option ${JSON.stringify(choice)}. Its options are ${listed || 'none'}`);
  });
}

/** @param {HTMLSelectElement} select @param {HTMLOptionElement[]} chosen */
async function chooseOptions(select, chosen) {
  requireEnabled(select);
  const disabled = chosen.find(option => option.matches(':disabled'));
  if (disabled) throw new Obstacle(`the option ${JSON.stringify(disabled.label)} is disabled`);
  if (isOpen(select)) select.blur(); // which closes its list
  const watch = await focusField(select);
  const labels = (/** @type {HTMLOptionElement[]} */ options) => options.map(option => option.label).join(', ');
  expectValue(watch, select, now => labels([...now.selectedOptions]), labels([...select.options].filter(option => chosen.includes(option))));
  if (select.multiple) for (const option of select.options) option.selected = chosen.includes(option);
  else select.selectedIndex = chosen[0].index;
  dispatchChange(select);
}

/** @param {HTMLOptionElement} option */
function clickOption(option) {
  return chooseOptions(/** @type {HTMLSelectElement} */ (option.closest('select')), [option]);
}
