// Tabs with the debugger attached. A tab's CDP session id is TAB.NONCE; a frame or worker in it has TAB.NONCE/CHILD.
import {downloadEvent} from './downloads.js';
import {ungroup} from './groups.js';
import {divertPDFs} from './pdfs.js';
import {send} from './port.js';
import {save, state} from './state.js';

/** @param {string} sessionId */
export function tabOf(sessionId) {
  const tabId = parseInt(sessionId);
  if (state.held[tabId]?.session !== sessionId.split('/')[0]) throw new Error('Session with given id not found.');
  return tabId;
}

/** @param {number} tabId must be in state.held */
export async function attach(tabId) {
  const held = state.held[tabId];
  try {
    await Promise.all([chrome.debugger.attach({tabId}, '1.3'), divertPDFs()]);
  } catch (error) {
    await (held.origin === 'made' ? close(tabId) : forget(tabId));
    throw error;
  }
  if (state.held[tabId] !== held) { // the daemon disconnected in the meantime
    await chrome.debugger.detach({tabId});
    throw new Error('the tab was released');
  }
  held.session = `${tabId}.${crypto.randomUUID().slice(0, 8)}`;
  await save();
  return held.session;
}

/** @param {string} sessionId @param {string} method @param {Record<string, unknown>} params */
export function relay(sessionId, method, params) {
  // Chrome treats this as a renderer-initiated navigation, which may not load a data: URL, and would fail it silently.
  if (method === 'Page.navigate' && /^data:/i.test(String(params.url))) throw new Error('Not allowed');
  return chrome.debugger.sendCommand({tabId: tabOf(sessionId), sessionId: sessionId.split('/')[1]}, method, params);
}

/** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} [params] */
export function debuggerEvent({tabId = -1, sessionId: child}, method, params) {
  const session = state.held[tabId]?.session;
  if (!session) return;
  if (method === 'Target.attachedToTarget' || method === 'Target.detachedFromTarget') params.sessionId = `${session}/${params.sessionId}`;
  if (method.startsWith('Page.download')) downloadEvent(method, params);
  send({sessionId: child ? `${session}/${child}` : session, method, params});
}

/**
 * @param {chrome.debugger.Debuggee} source a tab that closed, or from which Chrome or the user detached the debugger
 * @param {boolean} byUser
 */
export async function debuggerDetached({tabId = -1}, byUser) {
  const isOpen = !byUser && await chrome.tabs.get(tabId).then(() => true, () => false);
  return forget(tabId, isOpen);
}

/** @param {number} tabId the tab to give back to the user @param {boolean} [withdrawn] Chrome took it away, and it is still open */
async function forget(tabId, withdrawn) {
  const held = state.held[tabId];
  if (!held) return;
  delete state.held[tabId];
  save();
  divertPDFs();
  if (held.session) send({method: 'Target.detachedFromTarget', params: {sessionId: held.session, targetId: held.target, withdrawn}});
  if (held.origin !== 'borrowed') await ungroup(tabId);
}

/** @param {number} tabId */
export async function detach(tabId) {
  await chrome.debugger.detach({tabId}).catch(() => {}); // fails if the tab has closed or was never attached
  await forget(tabId);
}

/** @param {number} tabId */
export async function close(tabId) {
  await ungroup(tabId); // otherwise Chrome adds the group to its saved tab groups
  // Unlike the tabs API, Target.closeTarget skips the beforeunload prompt.
  await chrome.debugger.sendCommand({tabId}, 'Target.closeTarget', {targetId: state.held[tabId]?.target}).catch(() => chrome.tabs.remove(tabId).catch(() => {}));
}

/** Does a disconnected daemon's cleanup: closes the sessions' tabs, but only detaches borrowed and ejected ones. */
export function releaseAll() {
  const ejected = state.sessions.filter(session => session.ejected).flatMap(session => session.targets);
  for (const [tabId, held] of Object.entries(state.held)) {
    held.session = undefined;
    const leaving = held.origin === 'borrowed' || ejected.includes(held.target) ? detach : close;
    leaving(Number(tabId)).then(() => forget(Number(tabId)));
  }
}

/** Rolls back attaches that were in progress when the previous worker stopped. The daemon has abandoned those tabs. */
export function releaseUnattached() {
  const unattached = Object.entries(state.held).filter(([, held]) => !held.session);
  return Promise.all(unattached.map(async ([tabId, {origin}]) => {
    if (origin === 'made') await close(Number(tabId));
    await detach(Number(tabId));
  }));
}
