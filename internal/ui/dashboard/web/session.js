// Renders what a session's card and its large view share: the name, the state and pending requests.

import {list, part, show, write} from './dom.js';
import {send} from './link.js';

/** @import {Card, Page} from './messages.js' */

/** @param {Card} card */
export const needsUser = card => card.handOffs.length + card.questions.length > 0;

/** Whether the user's mouse and keys are forwarded to the session's tabs. @param {Card} card */
export const userHasControl = card => card.ejected || card.handOffs.length > 0;

/** @param {Page} page */
export const titleOf = page => page.title || page.url;

/** The page to show first. @param {Card} card @returns {Page | undefined} */
export function frontPage({pages, handOffs}) {
  return pages.find(page => page.id === handOffs[0]?.page) ?? pages.find(page => page.selected) ?? pages[0];
}

/** @param {Card} card */
function stateOf(card) {
  if (card.ejected) return 'Ejected';
  if (needsUser(card)) return 'Needs you';
  return card.recent.some(call => call.status === 'running') ? 'Working' : 'Idle';
}

/** @param {Card} card */
function reasonOf(card) {
  if (card.left) return 'Its client has left. The tabs stay until you end the session.';
  if (card.ejected) return 'The agent is stopped, and its tabs are yours.';
  return card.handOffs.map(handOff => handOff.reason || 'The agent waits for your help.').join('\n');
}

/**
 * @param {HTMLElement} element
 * @param {Card} card
 * @param {(page: number) => void} [open] Opens a page in the large view.
 */
export function renderSession(element, card, open) {
  element.style.setProperty('--session', card.color);
  element.dataset.state = stateOf(card);
  write(part(element, '.name'), card.name);
  write(part(element, '.state'), stateOf(card));

  const needs = part(element, '.needs');
  if (!needs.children.length) needs.append(...Array.from({length: 3}, () => document.createElement('div')));
  list(part(needs, ':scope > :first-child'), 'turn', userHasControl(card) ? [card] : [], () => card.id, need => {
    const keep = part(need, 'input', HTMLInputElement);
    const page = frontPage(card);
    write(part(need, '.reason'), reasonOf(card));
    show(part(need, 'label'), card.canKeepLogins);
    show(part(need, '.help'), Boolean(open && page));
    part(need, '.help').onclick = () => page && open?.(page.id);
    write(part(need, '.resume'), card.left ? 'End session' : card.ejected ? 'Resume' : 'Done');
    part(need, '.resume').onclick = () => send({kind: 'resume', session: card.id, keepLogins: keep.checked});
  });
  list(part(needs, ':scope > :nth-child(2)'), 'problem', card.loginProblem ? [card.loginProblem] : [], () => card.id, (need, problem) => write(part(need, '.reason'), problem));
  list(part(needs, ':scope > :last-child'), 'question', card.questions, question => question.site, (need, {site, url}) => {
    write(part(need, 'strong'), site);
    write(part(need, '.url'), url);
    for (const [kind, label] of /** @type {const} */ ([['allow', 'Allow'], ['deny', 'Deny']])) {
      part(need, `.${kind}`).ariaLabel = `${label} ${site}`;
      part(need, `.${kind}`).onclick = () => send({kind, text: site});
    }
  });
}
