// Collects a recording's events from the content scripts and from Chrome's tab and navigation APIs.
import {add, mode, recorder, saveRecorder} from './recording.js';
import {state} from './state.js';

/** @import {RecordedEvent, Mode, Outline} from './recorded.js' */

const pageKinds = ['click', 'double', 'fill', 'press', 'tab', 'gap', 'scripted'];
const userTransitions = ['typed', 'auto_bookmark', 'generated', 'keyword', 'keyword_generated', 'start_page'];
const maxText = 10_000;
const frameTimeoutMs = 1000;

/** @type {Map<number, string>} the URL of each tab's pending navigation, before redirects */
const pendingURLs = new Map();
/** @type {Set<Promise<unknown>>} calls of countAcrossFrames in progress */
export const pendingCounts = new Set();

/** @param {unknown} value */
const truncate = value => String(value ?? '').slice(0, maxText).toWellFormed();

/** @param {number} tab */
const hasRecordedURL = tab => Boolean(recorder.recording?.located.includes(tab));

/** @type {(tab: number, located: boolean) => void} */
function setRecordedURL(tab, located) {
  const {recording} = recorder;
  if (recording) recording.located = [...recording.located.filter(other => other !== tab), ...(located ? [tab] : [])];
}

/** @param {chrome.tabs.Tab | undefined} tab */
export function isUserTab(tab) {
  return tab?.id !== undefined && !tab.incognito && !state.held[tab.id];
}

/**
 * Resolves to undefined on error or timeout, so an unresponsive page (at a dialog, say) cannot block the recorder.
 * @template T
 * @param {Promise<T>} request
 * @returns {Promise<T | undefined>}
 */
export function withTimeout(request) {
  return Promise.race([request.catch(() => undefined), new Promise(resolve => setTimeout(resolve, frameTimeoutMs))]);
}

/**
 * @param {{act?: RecordedEvent & {outline?: Outline}}} report
 * @param {chrome.runtime.MessageSender} sender
 * @returns {Promise<Mode>}
 */
export async function pageReported({act}, {tab, frameId}) {
  if (!tab?.id || !isUserTab(tab)) return 'off';
  if (!act || !pageKinds.includes(act.kind) || mode() !== 'recording') return mode();
  const time = Number(act.time) || Date.now();
  if (!hasRecordedURL(tab.id) && act.kind !== 'scripted' && act.kind !== 'gap') {
    setRecordedURL(tab.id, true);
    add({kind: 'visit', time, tab: tab.id, url: truncate(frameId === 0 ? act.url : tab.url)});
  }
  const {kind, role, name, nth, text, secret, outline} = act;
  const event = {kind, time, tab: tab.id, role: truncate(role), name: truncate(name), nth: Number(nth) | 0, text: truncate(text), secret: Boolean(secret)};
  const saved = add(event);
  if (outline && (outline.frame || outline.marks.some(Boolean))) {
    const count = countAcrossFrames(event, outline).finally(() => pendingCounts.delete(count));
    pendingCounts.add(count);
  }
  await saved;
  return mode();
}

/**
 * Corrects event.nth. A snapshot numbers elements with the same role and name across all frames, but a content script sees only one frame.
 * @param {RecordedEvent} event
 * @param {Outline} own the matching elements and child frames in the event's frame, before the action
 */
async function countAcrossFrames(event, own) {
  const answers = await withTimeout(chrome.scripting.executeScript({
    target: {tabId: event.tab, allFrames: true}, injectImmediately: true, args: [event.role ?? '', event.name ?? ''],
    func: (role, name) => /** @type {Outline | undefined} */ (Reflect.get(globalThis, 'recorder')?.outlineOf(role, name)),
  }));
  const outlines = [...(answers ?? []).flatMap(({result}) => result ?? []), own];
  const marks = new Map(outlines.map(({frame, marks}) => [frame, marks]));
  /** @type {(frame: string) => string[]} the frame of each matching element in this frame and its descendants */
  const matchFrames = frame => (marks.get(frame) ?? []).flatMap(mark => (!mark ? [frame] : mark.length > frame.length ? matchFrames(mark) : []));
  const all = matchFrames('');
  const place = all.flatMap((frame, i) => (frame === own.frame ? [i + 1] : []))[(event.nth || 1) - 1];
  if (!place || all.length === 1) return;
  event.nth = place;
  await saveRecorder();
}

/** @param {chrome.webNavigation.WebNavigationBaseCallbackDetails} details */
export function navigationStarted({tabId, frameId, url}) {
  if (frameId === 0) pendingURLs.set(tabId, url);
}

/**
 * @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} details
 * @param {boolean} inDocument
 * @returns {RecordedEvent['kind']}
 */
function navigationKind({transitionType, transitionQualifiers}, inDocument) {
  if (transitionQualifiers.includes('forward_back')) return 'traverse';
  if (inDocument) return 'arrive';
  if (transitionQualifiers.includes('client_redirect')) return 'redirect';
  if (transitionType === 'reload') return 'reload';
  return userTransitions.includes(transitionType) || transitionQualifiers.includes('from_address_bar') ? 'visit' : 'arrive';
}

/** @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} details @param {boolean} inDocument */
export async function navigated(details, inDocument) {
  const {tabId, frameId, url, timeStamp} = details;
  if (frameId !== 0 || url === 'about:blank') return; // a popup may start there
  const asked = details.transitionQualifiers.includes('server_redirect') ? pendingURLs.get(tabId) : '';
  pendingURLs.delete(tabId);
  if (mode() === 'paused' || state.held[tabId] || !/^(https?|file):/.test(url)) { // the tab's next action records its URL
    setRecordedURL(tabId, false);
    return saveRecorder();
  }
  const kind = navigationKind(details, inDocument);
  if (!hasRecordedURL(tabId)) {
    if (kind === 'arrive' || kind === 'redirect' || !isUserTab(await withTimeout(chrome.tabs.get(tabId)))) return;
    setRecordedURL(tabId, true);
    return add({kind: 'visit', time: timeStamp, tab: tabId, url: truncate(url), asked: truncate(asked)});
  }
  return add({kind, time: timeStamp, tab: tabId, url: truncate(url), asked: truncate(asked)});
}

/** @param {chrome.webNavigation.WebNavigationSourceCallbackDetails} details */
export function tabOpened({tabId, sourceTabId, url, timeStamp}) {
  if (mode() !== 'recording' || !hasRecordedURL(sourceTabId) || state.held[sourceTabId]) return;
  setRecordedURL(tabId, true);
  add({kind: 'popup', time: timeStamp, tab: tabId, opener: sourceTabId, url: truncate(url)});
}

/** @param {{tabId: number}} activated */
export function tabActivated({tabId}) {
  if (hasRecordedURL(tabId) && !state.held[tabId]) add({kind: 'front', time: Date.now(), tab: tabId});
}

/** @param {number} tab */
export function tabClosed(tab) {
  pendingURLs.delete(tab);
  if (!hasRecordedURL(tab)) return;
  setRecordedURL(tab, false);
  add({kind: 'close', time: Date.now(), tab});
}
