// Emulates, with the tabs API, the browser-level CDP commands that the daemon sends to a running browser.
import {attach, close, detach, tabOf} from './debuggee.js';
import {reloadIfDiscarded} from './discarded.js';
import {expectDownload} from './downloads.js';
import {returnFocus} from './focus.js';
import {send} from './port.js';
import {browserVersion, save, state} from './state.js';

/** @import {Commands} from './messages.js' */

/** @type {Commands} */
export const browserCommands = {
  'Browser.getVersion': () => ({product: browserVersion}),
  'Browser.setDownloadBehavior': () => {}, // the daemon only ever asks for the user's default behaviour
  'Target.setDiscoverTargets': () => {}, // popups are always reported
  'Target.getBrowserContexts': () => ({browserContextIds: []}),
  'Target.getTargets': async () => ({targetInfos: (await pages()).filter(page => !isInternalURL(page.url)).map(targetInfo)}),
  'Target.createTarget': async () => {
    const {epoch} = state;
    const page = await pageIn(await openBlankTab());
    if (epoch !== state.epoch) return chrome.tabs.remove(page.tabId); // the daemon disconnected in the meantime
    hold(page, 'made');
    return {targetId: page.id};
  },
  'Target.attachToTarget': async ({targetId}) => {
    const {epoch} = state;
    const page = (await pages()).find(page => page.id === targetId);
    if (!page || isInternalURL(page.url)) throw new Error('the tab has closed, or shows a page of the browser itself');
    if (!state.held[page.tabId]) await reloadIfDiscarded(page.tabId);
    if (epoch !== state.epoch) return;
    if (!state.held[page.tabId]) hold(page, 'borrowed');
    const sessionId = await attach(page.tabId);
    const info = {...targetInfo(page), openerId: openers.get(page.tabId)};
    openers.delete(page.tabId);
    send({method: 'Target.attachedToTarget', params: {sessionId, targetInfo: info, waitingForDebugger: false}});
    return {sessionId};
  },
  'Target.detachFromTarget': ({sessionId}) => detach(tabOf(sessionId)),
  'Target.closeTarget': ({targetId}) => {
    const [tabId] = Object.entries(state.held).find(([, held]) => held.target === targetId) ?? [];
    return tabId && close(Number(tabId));
  },
};

/** @typedef {chrome.debugger.TargetInfo & {tabId: number}} Page */

/** @type {Map<number, string>} each popup's opener, until the popup is attached */
const openers = new Map();

/** Lists the non-incognito pages. Not cached, because the user opens and closes tabs too. */
async function pages() {
  const [targets, tabs] = await Promise.all([chrome.debugger.getTargets(), chrome.tabs.query({})]);
  return tabs.filter(tab => !tab.incognito).flatMap(tab => /** @type {Page[]} */ (targets.filter(target => target.tabId === tab.id && target.type === 'page')));
}

/** @param {number | undefined} tabId */
async function pageIn(tabId) {
  const page = (await pages()).find(page => page.tabId === tabId);
  if (!page) throw new Error('the tab closed as it opened. Try again');
  return page;
}

/** @param {string} url */
function isInternalURL(url) {
  return !/^(https?|file|data|blob|about):|^$/.test(url);
}

/** @param {Page} page */
function targetInfo({id, title, url, attached}) {
  return {targetId: id, type: 'page', title, url, attached};
}

/** @param {Page} page @param {import('./messages.js').HeldTab['origin']} origin */
function hold(page, origin) {
  state.held[page.tabId] = {target: page.id, origin};
  save();
}

async function openBlankTab() {
  const url = 'about:blank';
  const windows = (await chrome.windows.getAll({windowTypes: ['normal']})).filter(window => !window.incognito);
  const window = windows.find(window => window.focused) ?? windows[0];
  if (window) return (await chrome.tabs.create({url, windowId: window.id, active: false})).id;
  return (await chrome.windows.create({url, focused: false}))?.tabs?.[0].id;
}

/**
 * Reports a tab that a session's page opened. openerTabId cannot identify these: tabs that the user opens have it too.
 * @param {{sourceTabId: number, tabId: number, url: string}} opened
 */
export async function popupOpened({sourceTabId, tabId, url}) {
  const opener = state.held[sourceTabId];
  if (!opener) return;
  expectDownload(url, opener.target);
  returnFocus(tabId, sourceTabId).catch(() => {}); // fails if the tab has closed
  const page = await pageIn(tabId).catch(() => undefined);
  if (!page || isInternalURL(page.url) || state.held[sourceTabId] !== opener) return; // no session can own it
  hold(page, opener.origin === 'borrowed' ? 'borrowed' : 'popup'); // the user may have opened it
  openers.set(tabId, opener.target);
  send({method: 'Target.targetCreated', params: {targetInfo: {...targetInfo(page), openerId: opener.target}}});
}
