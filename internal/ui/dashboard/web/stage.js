// The stage: a large view of one tab, where the user can take over.

import {list, part, show, write} from './dom.js';
import {forwardKeys, forwardMouse} from './gestures.js';
import {send} from './link.js';
import {bindImage, requestPictures} from './pictures.js';
import {renderSession, frontPage, userHasControl, titleOf} from './session.js';

/** @import {Card, Dialog, Gesture, Menu, TabID} from './messages.js' */

const stage = part(document, '.stage', HTMLDialogElement);
const live = part(stage, '.live', HTMLImageElement);
const keys = part(stage, '.keys', HTMLTextAreaElement);
const dialogSheet = part(stage, '.sheet.dialog');
const answer = part(dialogSheet, 'input', HTMLInputElement);
const menuSheet = part(stage, '.sheet.menu');
const options = part(menuSheet, 'select', HTMLSelectElement);
const history = /** @type {const} */ (['back', 'forward', 'reload']);

/** @type {Card[]} */
let cards = [];
/** @type {TabID} */
let shown = {session: '', page: 0};
let shownDialog = '';

const shownCard = () => cards.find(card => card.id === shown.session);

/** @param {string} session @param {number} page */
export function openStage(session, page) {
  shown = {session, page};
  show(menuSheet, false);
  if (!stage.open) stage.showModal();
  render();
  if (dialogSheet.hidden) keys.focus();
}

/** @param {Card[]} newCards */
export function updateStage(newCards) {
  const before = shownCard();
  cards = newCards;
  const card = shownCard();
  if (before && card && userHasControl(card)) { // follow a new popup, where a sign-in often continues
    const popup = card.pages.findLast(page => !before.pages.some(old => old.id === page.id));
    shown.page = popup?.id ?? shown.page;
  }
  if (stage.open) render();
}

function render() {
  const card = shownCard();
  const page = card?.pages.find(page => page.id === shown.page) ?? (card && frontPage(card));
  if (!card || !page) return stage.close();
  shown.page = page.id;
  const driving = userHasControl(card);
  const tookOver = driving && document.activeElement === part(stage, '.take-over');

  renderSession(stage, card);
  stage.classList.toggle('driving', driving);
  list(part(stage, '.tabs'), 'tab', card.pages, tab => `${card.id} ${tab.id}`, (button, tab) => {
    write(button, titleOf(tab));
    button.ariaCurrent = String(tab === page);
    button.onclick = () => openStage(card.id, tab.id);
  });
  write(part(stage, '.address'), page.url);
  write(part(stage, '.hint'), driving
    ? 'Your mouse and keys go to the page. Esc leaves it; Shift+Esc sends it an Esc.'
    : 'You are watching. Take over stops the agent and gives you the mouse and keys.');
  show(part(stage, '.take-over'), !driving);
  show(keys, driving);
  if (tookOver) keys.focus();
  if (!driving) show(menuSheet, false);
  for (const kind of history) part(stage, `.${kind}`, HTMLButtonElement).disabled = !driving;
  showDialog(card.dialogs[page.id], driving);
  bindImage(live, {...shown, large: true});
  requestPictures();
}

/** @param {Dialog | undefined} dialog @param {boolean} driving */
function showDialog(dialog, driving) {
  for (const button of dialogSheet.querySelectorAll('button')) button.disabled = !driving;
  const identity = dialog ? JSON.stringify([shown, dialog]) : '';
  if (identity === shownDialog) return;
  shownDialog = identity;
  if (!dialog) return closeSheet(dialogSheet);
  write(part(dialogSheet, 'p'), dialog.type === 'beforeunload' ? 'Leave this page? Changes may not be saved.' : dialog.message);
  answer.value = dialog.default;
  show(answer, dialog.type === 'prompt');
  show(part(dialogSheet, '.dismiss'), dialog.type !== 'alert');
  show(dialogSheet, true);
  if (document.activeElement !== keys) return;
  (answer.hidden ? part(dialogSheet, '.primary') : answer).focus(); // as a native dialog would
  answer.select();
}

/** @param {Menu} menu */
export function showMenu(menu) {
  options.replaceChildren(...menu.options.map(({label, disabled}) => Object.assign(new Option(label), {disabled})));
  options.size = Math.min(Math.max(menu.options.length, 2), 10);
  show(menuSheet, true);
  options.selectedIndex = menu.selected;
  options.focus();
}

/** @param {HTMLElement} sheet */
function closeSheet(sheet) {
  if (sheet.contains(document.activeElement)) keys.focus();
  show(sheet, false);
}

/** @param {Gesture} gesture */
function perform(gesture) {
  const card = shownCard();
  if (card && userHasControl(card)) send({...gesture, ...shown});
}

/** @param {HTMLElement} sheet @param {(accept: boolean) => void} finish */
function onAnswer(sheet, finish) {
  sheet.onsubmit = event => {
    event.preventDefault();
    finish(true);
  };
  part(sheet, '.dismiss').onclick = () => finish(false);
  sheet.onkeydown = event => {
    if (event.key !== 'Escape' && (event.key !== 'Enter' || event.target !== options)) return;
    event.preventDefault();
    finish(event.key === 'Enter');
  };
}

/** @param {boolean} accept */
function finishMenu(accept) {
  if (accept) perform({kind: 'choose', index: options.selectedIndex});
  closeSheet(menuSheet);
}

onAnswer(menuSheet, finishMenu);
options.addEventListener('click', ({target}) => {
  if (target instanceof HTMLOptionElement && !target.disabled) finishMenu(true);
});
onAnswer(dialogSheet, accept => perform({kind: 'answer', accept, text: answer.value}));

for (const kind of history) part(stage, `.${kind}`).onclick = () => perform({kind});
part(stage, '.take-over').onclick = () => send({kind: 'eject', session: shown.session});
part(stage, '.close').onclick = () => stage.close();
live.addEventListener('pointerdown', () => {
  closeSheet(menuSheet);
  keys.focus();
});
forwardMouse(live, perform);
forwardKeys(keys, perform, () => part(stage, '.resume').focus());
