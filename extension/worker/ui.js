// Shows the sessions in the popup and the toolbar icon, and handles the popup's actions.
import {regroup} from './groups.js';
import {showIcon} from './icon.js';
import {link, reconnect, send} from './port.js';
import {recorderCommands, recorderActions} from './recorder.js';
import {mode, recorderView, recorderWatchers} from './recording.js';
import {profile, save, saveProfile, state} from './state.js';

/** @import {Commands, PopupAction, Session, View} from './messages.js' */

/** @type {Set<chrome.runtime.Port>} */
const popups = new Set();

recorderWatchers.push(redraw);

/** @type {Commands} */
export const uiCommands = {
  ...recorderCommands,
  'Desk.show': (/** @type {{sessions: Session[]}} */ {sessions}) => {
    state.sessions = sessions;
    regroup();
    save();
    redraw();
  },
};

/** @type {Commands} */
const popupActions = {
  ...recorderActions,
  eject: params => sendEvent('Desk.ejected', params),
  resume: params => sendEvent('Desk.resumed', params),
  decide: params => sendEvent('Desk.decided', params),
  showTab: async ({tabId}) => {
    const tab = await chrome.tabs.update(tabId, {active: true});
    if (tab) await chrome.windows.update(tab.windowId, {focused: true});
  },
  rename: async ({name}) => {
    profile.name = name;
    await saveProfile();
    await reconnect();
  },
};

/** @param {string} method @param {object} params */
function sendEvent(method, params) {
  send({sessionId: 'desk', method, params});
}

export function ejectAll() {
  sendEvent('Desk.ejected', {session: ''});
}

export function linkChanged() {
  if (link.state === 'connected') sendEvent('Desk.asked', {});
  redraw();
}

/** @param {chrome.runtime.Port} port */
export function popupConnected(port) {
  const {url, tab} = port.sender ?? {};
  if (!url?.startsWith(chrome.runtime.getURL('popup/')) || state.held[tab?.id ?? -1]) return port.disconnect(); // agents must not use the popup
  popups.add(port);
  port.onDisconnect.addListener(() => popups.delete(port));
  port.onMessage.addListener((/** @type {PopupAction} */ {action, params}) => popupActions[action](params));
  redraw();
}

async function redraw() {
  showIcon(link, state.sessions, mode());
  if (popups.size === 0) return;
  const open = await chrome.tabs.query({});
  /** @param {Session} session */
  const tabsOf = session => open.flatMap(({id = -1, title = ''}) => {
    const held = state.held[id];
    return held && session.targets.includes(held.target) ? [{id, title, borrowed: held.origin === 'borrowed'}] : [];
  });
  /** @type {View} */
  const view = {link, profile: profile.name, recorder: recorderView(), sessions: state.sessions.map(session => ({...session, tabs: tabsOf(session)}))};
  popups.forEach(popup => popup.postMessage(view));
}
