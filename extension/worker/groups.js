// Keeps each session's tabs in a tab group with the session's name and colour.
import {save, state} from './state.js';

/** @import {Session} from './messages.js' */

/** Changes are serialised, or a tab that is being released could join a new group. */
let changes = Promise.resolve();

/** @param {() => Promise<unknown>} change fails if its tab has closed, or while the user drags a tab */
function enqueue(change) {
  return changes = changes.then(change).then(() => {}, () => {});
}

/** Updates the tab groups to match the sessions. */
export function regroup() {
  for (const id of Object.keys(state.groups)) {
    if (!state.sessions.some(session => session.id === id)) delete state.groups[id];
  }
  for (const [key, held] of Object.entries(state.held)) {
    const tabId = Number(key);
    const session = state.sessions.find(session => session.targets.includes(held.target));
    if (!session || held.origin === 'borrowed' || held.placed) continue;
    held.placed = true;
    enqueue(() => group(tabId, session));
  }
}

/** @param {number} tabId @param {Session} session */
async function group(tabId, session) {
  const {windowId} = await chrome.tabs.get(tabId);
  if ((await chrome.windows.get(windowId)).type !== 'normal') return; // a popup window has no tab strip
  const existing = (await chrome.tabGroups.query({})).find(group => group.id === state.groups[session.id]);
  const id = await chrome.tabs.group({tabIds: tabId, ...existing ? {groupId: existing.id} : {createProperties: {windowId}}});
  if (existing) return;
  state.groups[session.id] = id;
  await Promise.all([save(), chrome.tabGroups.update(id, {title: session.name, color: session.groupColor})]);
}

/** @param {number} tabId */
export function ungroup(tabId) {
  if (state.held[tabId]) state.held[tabId].placed = true;
  return enqueue(() => chrome.tabs.ungroup(tabId));
}
