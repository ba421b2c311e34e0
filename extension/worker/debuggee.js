// The tabs that the debugger is attached to. A tab's CDP session is called TAB.NONCE, and that of a frame or worker in it TAB.NONCE/CHILD.
import {downloadEvent} from './downloads.js';
import {ungroup} from './groups.js';
import {send} from './port.js';
import {save, state} from './state.js';

/** @param {string} sessionId */
export function tabOf(sessionId) {
  const tabId = parseInt(sessionId);
  if (state.held[tabId]?.session !== sessionId.split('/')[0]) throw new Error('Session with given id not found.');
  return tabId;
}

/** @param {number} tabId a held one */
export async function attach(tabId) {
  const held = state.held[tabId];
  try {
    await chrome.debugger.attach({tabId}, '1.3');
  } catch (error) {
    await (held.origin === 'made' ? close(tabId) : forget(tabId));
    throw error;
  }
  if (state.held[tabId] !== held) { // the daemon has gone meanwhile
    await chrome.debugger.detach({tabId});
    throw new Error('the tab was let go');
  }
  held.session = `${tabId}.${crypto.randomUUID().slice(0, 8)}`;
  await save();
  return held.session;
}

/**
 * @param {string} sessionId
 * @param {string} method
 * @param {Record<string, unknown>} params
 */
export function relay(sessionId, method, params) {
  // Chrome takes it for a page's own navigation, which may not go there, and would fail it without a word.
  if (method === 'Page.navigate' && /^data:/i.test(String(params.url))) throw new Error('Not allowed');
  return chrome.debugger.sendCommand({tabId: tabOf(sessionId), sessionId: sessionId.split('/')[1]}, method, params);
}

/**
 * @param {chrome.debugger.DebuggerSession} source
 * @param {string} method
 * @param {any} [params]
 */
export function debuggerEvent({tabId = -1, sessionId: child}, method, params) {
  const session = state.held[tabId]?.session;
  if (!session) return;
  if (method === 'Target.attachedToTarget' || method === 'Target.detachedFromTarget') params.sessionId = `${session}/${params.sessionId}`;
  if (method.startsWith('Page.download')) downloadEvent(method, params);
  send({sessionId: child ? `${session}/${child}` : session, method, params});
}

/** @param {chrome.debugger.Debuggee} source a tab that has closed, or from which Chrome or the person has thrown the debugger out */
export function debuggerDetached({tabId = -1}) {
  return forget(tabId);
}

/** @param {number} tabId is the person's from now on */
async function forget(tabId) {
  const held = state.held[tabId];
  if (!held) return;
  delete state.held[tabId];
  save();
  if (held.session) send({method: 'Target.detachedFromTarget', params: {sessionId: held.session, targetId: held.target}});
  if (held.origin !== 'borrowed') await ungroup(tabId);
}

/** @param {number} tabId */
export async function detach(tabId) {
  await chrome.debugger.detach({tabId}).catch(() => {}); // it has closed, or was never attached
  await forget(tabId);
}

/** @param {number} tabId */
export async function close(tabId) {
  await ungroup(tabId); // Chrome keeps a group that is closed with its tabs among the saved ones
  // Unlike the tabs API, this asks the page for no leave.
  await chrome.debugger.sendCommand({tabId}, 'Target.closeTarget', {targetId: state.held[tabId]?.target}).catch(() => chrome.tabs.remove(tabId).catch(() => {}));
}

/** Does for a daemon that has gone what it would have done as its sessions ended. */
export function letGoOfAll() {
  const ejected = state.sessions.filter(session => session.ejected).flatMap(session => session.targets);
  for (const [tabId, held] of Object.entries(state.held)) {
    held.session = undefined;
    const leaving = held.origin === 'borrowed' || ejected.includes(held.target) ? detach : close;
    leaving(Number(tabId)).then(() => forget(Number(tabId)));
  }
}

/** Undoes the attachments in the midst of which the last worker was stopped. The daemon has given those tabs up. */
export function letGoOfUnattached() {
  const unattached = Object.entries(state.held).filter(([, held]) => !held.session);
  return Promise.all(unattached.map(async ([tabId, {origin}]) => {
    if (origin === 'made') await close(Number(tabId));
    await detach(Number(tabId));
  }));
}
