// What the person sees of the sessions, in the popup and the icon, and what they press there.
import {regroup} from './groups.js';
import {showIcon} from './icon.js';
import {link, reconnect, send} from './port.js';
import {recorderCommands, recorderPresses} from './recorder.js';
import {mode, recorderView, recorderWatchers} from './recording.js';
import {profile, save, saveProfile, state} from './state.js';

/** @import {Commands, Press, Session, View} from './messages.js' */

/** @type {Set<chrome.runtime.Port>} */
const popups = new Set();

recorderWatchers.push(redraw);

/** @type {Commands} */
export const deskCommands = {
  ...recorderCommands,
  'Desk.show': (/** @type {{sessions: Session[]}} */ {sessions}) => {
    state.sessions = sessions;
    regroup();
    save();
    redraw();
  },
};

/** @type {Commands} */
const presses = {
  ...recorderPresses,
  eject: params => tell('Desk.ejected', params),
  resume: params => tell('Desk.resumed', params),
  decide: params => tell('Desk.decided', params),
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

/**
 * @param {string} method
 * @param {object} params
 */
function tell(method, params) {
  send({sessionId: 'desk', method, params});
}

export function ejectAll() {
  tell('Desk.ejected', {session: ''});
}

export function linkChanged() {
  if (link.state === 'connected') tell('Desk.asked', {});
  redraw();
}

/** @param {chrome.runtime.Port} port */
export function popupConnected(port) {
  const {url, tab} = port.sender ?? {};
  if (!url?.startsWith(chrome.runtime.getURL('popup/')) || state.held[tab?.id ?? -1]) return port.disconnect(); // it is for the person alone
  popups.add(port);
  port.onDisconnect.addListener(() => popups.delete(port));
  port.onMessage.addListener((/** @type {Press} */ {action, params}) => presses[action](params));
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
