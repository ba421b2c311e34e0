// One card for each session.

import {list, part, show, write} from './dom.js';
import {send} from './link.js';
import {bindImage} from './pictures.js';
import {renderSession, frontPage, needsUser, titleOf} from './session.js';
import {openStage} from './stage.js';

/** @import {Call, Card} from './messages.js' */

/** @param {Card} card */
const urgency = card => needsUser(card) ? 2 : card.ejected ? 1 : 0;

/** @param {Card[]} cards */
export function showCards(cards) {
  list(part(document, '.cards'), 'card', cards.toSorted((a, b) => urgency(b) - urgency(a)), card => card.id, fillCard);
}

const PAGE_STATES = {crashed: 'Crashed', busy: 'Busy', idle: 'Idle'};

/** @param {HTMLElement} element @param {Card} card */
function fillCard(element, card) {
  renderSession(element, card, page => openStage(card.id, page));
  element.ariaLabel = `${card.name} (${card.id})`;
  write(part(element, '.client'), [card.id, card.client].filter(Boolean).join(' · '));
  write(part(element, '.directory bdi'), card.cwd);
  part(element, '.directory').title = card.cwd;
  write(part(element, '.usage'), card.memoryBytes ? `${Math.round(card.memoryBytes / 2 ** 20)} MB · ${card.cpuPercent}% CPU` : '');

  const eject = part(element, '.eject');
  eject.ariaLabel = `Eject ${card.name}`;
  eject.onclick = () => send({kind: 'eject', session: card.id});
  show(eject, !card.ejected);

  const front = frontPage(card);
  const pages = front ? [front, ...card.pages.filter(page => page !== front)] : [];
  list(part(element, '.thumbnails'), 'thumbnail', pages, page => page.id, (thumbnail, page) => {
    write(part(thumbnail, '.title'), titleOf(page));
    write(part(thumbnail, '.url'), card.dialogs[page.id] ? 'Stopped at a dialog' : (page.state ? `${PAGE_STATES[page.state]} · ` : '') + page.url.replace(/^https?:\/\//, ''));
    thumbnail.ariaLabel = `Open ${titleOf(page)}`;
    thumbnail.onclick = () => openStage(card.id, page.id);
    bindImage(part(thumbnail, 'img', HTMLImageElement), {session: card.id, page: page.id, large: false});
  });
  list(part(element, '.calls'), 'call', card.recent.toReversed(), call => call.call, fillCall);
}

/** @param {HTMLElement} element @param {Call} call */
function fillCall(element, call) {
  const outcome = call.verdict ?? call.status;
  element.dataset.outcome = outcome;
  write(part(element, 'code'), call.command);
  part(element, 'code').title = call.command;
  write(part(element, '.outcome'), outcome.replace('_', ' '));
  const time = part(element, 'time', HTMLTimeElement);
  time.dateTime = call.started;
  showAge(time);
}

/** @param {HTMLTimeElement} time */
function showAge(time) {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time.dateTime)) / 1000));
  write(time, seconds < 60 ? `${seconds}s` : seconds < 3600 ? `${Math.floor(seconds / 60)}m` : `${Math.floor(seconds / 3600)}h`);
}

setInterval(() => document.querySelectorAll('time').forEach(showAge), 1000);
