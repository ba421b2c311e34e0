import {byId, element, update} from './dom.js';
import {connectRecorder, drawRecorder} from './recorder.js';

/** @import {Link, PopupAction, View} from '../worker/messages.js' */

/** @type {Record<Link['state'], {label: string, advice: string}>} */
const links = {
  connecting: {label: 'Connecting', advice: ''},
  connected: {label: 'Connected', advice: 'No agent is here. Start one with --extension.'},
  asleep: {label: 'No daemon', advice: 'The daemon is not running. The first agent with --extension starts it.'},
  broken: {label: 'Not connected', advice: ''},
};

const nameField = /** @type {HTMLInputElement} */ (byId('name'));
/** @type {chrome.runtime.Port} */
let worker;

function connect() {
  worker = chrome.runtime.connect({name: 'popup'});
  worker.onMessage.addListener(draw);
  worker.onDisconnect.addListener(() => {
    draw({link: {state: 'connecting', reason: ''}, profile: nameField.value, sessions: []});
    setTimeout(connect, 200);
  });
}

/** @param {PopupAction} action */
function sendAction(action) {
  worker.postMessage(action);
}

/**
 * The action is stored in the button's value, so that update() never reuses a button for a different action.
 * @param {Partial<HTMLButtonElement>} properties
 * @param {PopupAction} action
 * @param {(Node | string)[]} content
 */
function button(properties, action, ...content) {
  return element('button', {...properties, value: JSON.stringify(action), onclick: () => sendAction(action)}, ...content);
}

/** @param {View} view */
function draw({link, profile, sessions, recorder}) {
  if (recorder) drawRecorder(recorder);
  Object.assign(byId('link'), {className: link.state, textContent: links[link.state].label});
  byId('advice').textContent = link.reason || (sessions.length > 0 ? '' : links[link.state].advice);
  byId('eject-all').hidden = sessions.every(session => session.ejected);
  update(byId('sessions'), sessions.map(card));
  if (document.activeElement !== nameField) nameField.value = profile;
}

/** @param {View['sessions'][number]} session */
function card({id, name, color, ejected, tabs, handOffs, questions, recent}) {
  const resume = {action: 'resume', params: {session: id}};
  const last = recent.at(-1);
  const doing = ejected ? 'You have taken over' : last ? `${last.command} · ${last.verdict ?? last.status}` : 'No call yet';
  const made = element('section', {ariaLabel: name},
    element('div', {className: 'row'},
      element('div', {className: 'grow'}, element('h2', {}, name), element('code', {className: 'call'}, doing)),
      ejected
        ? button({className: 'primary', ariaLabel: `Resume ${name}`}, resume, 'Resume')
        : button({className: 'danger', ariaLabel: `Eject ${name}`, title: 'Eject'}, {action: 'eject', params: {session: id}}, element('i', {className: 'eject'}))),
    ...tabs.map(tab => button({className: 'tab'}, {action: 'showTab', params: {tabId: tab.id}}, element('em', {}, tab.borrowed ? 'Yours: ' : ''), tab.title)),
    ...handOffs.map(({reason}) => promptRow([reason], button({className: 'primary'}, resume, 'Done'))),
    ...questions.map(({site, url}) => promptRow([`May agents use ${site}?`, element('span', {className: 'url', title: url}, url)],
      button({ariaLabel: `Deny ${site}`}, {action: 'decide', params: {site, decision: 'deny'}}, 'Deny'),
      button({className: 'primary', ariaLabel: `Allow ${site}`}, {action: 'decide', params: {site, decision: 'allow'}}, 'Allow'))));
  made.style.setProperty('--session', color);
  return made;
}

/** @param {(Node | string)[]} text @param {Node[]} buttons */
function promptRow(text, ...buttons) {
  return element('div', {className: 'need row'}, element('p', {className: 'grow'}, ...text), ...buttons);
}

byId('eject-all').onclick = () => sendAction({action: 'eject', params: {session: ''}});
byId('profile').onsubmit = event => event.preventDefault();
nameField.onchange = () => nameField.reportValidity() && sendAction({action: 'rename', params: {name: nameField.value.toLowerCase()}});
connectRecorder(sendAction);
connect();
