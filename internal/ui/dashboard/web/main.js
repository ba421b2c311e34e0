// Routes the daemon's updates to the parts of the page that show them.

import {showCards} from './cards.js';
import {part, show, write} from './dom.js';
import {connect, send} from './link.js';
import {draw, resetSubscription, requestPictures} from './pictures.js';
import {needsUser} from './session.js';
import {showMenu, updateStage} from './stage.js';

/** @import {Card} from './messages.js' */

const noticeMs = 8000;
const notice = part(document, '.notice');
let noticeTimer = 0;

/** @param {Card[]} cards @param {boolean} connected */
function render(cards, connected) {
  const waiting = cards.filter(needsUser).length;
  const sessions = `${cards.length} ${cards.length === 1 ? 'session' : 'sessions'}`;
  document.title = waiting ? `(${waiting}) cdmcp-mux` : 'cdmcp-mux';
  write(part(document, '.summary'), !cards.length ? '' : waiting ? `${sessions}, ${waiting} waiting for you` : sessions);
  show(part(document, '.eject-all'), cards.some(card => !card.ejected));
  show(part(document, '.resume-all'), cards.some(card => card.ejected && !card.left));
  show(part(document, '.empty'), connected && !cards.length);
  show(part(document, '.offline'), !connected);
  showCards(cards);
  updateStage(cards);
  requestPictures();
}

/** @param {string} text */
function announce(text) {
  (document.querySelector('.stage[open]') ?? document.body).append(notice); // everything outside the modal large view is inert
  write(notice, text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => write(notice, ''), noticeMs);
}

part(document, '.eject-all').onclick = () => send({kind: 'ejectAll'});
part(document, '.resume-all').onclick = () => send({kind: 'resumeAll'});

connect(update => {
  if (update.cards) render(update.cards, true);
  if (update.picture) draw(update.picture);
  if (update.menu) showMenu(update.menu);
  if (update.notice) announce(update.notice);
}, connected => {
  resetSubscription();
  if (!connected) render([], false);
});
