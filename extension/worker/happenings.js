// What goes into a recording: the content scripts' reports, and what the browser says of tabs.
import {add, mode, recorder, saveRecorder} from './recording.js';
import {state} from './state.js';

/** @import {Happening, Mode, Outline} from './recorded.js' */

const pageKinds = ['click', 'double', 'fill', 'press', 'tab', 'gap', 'scripted'];
const ownChoices = ['typed', 'auto_bookmark', 'generated', 'keyword', 'keyword_generated', 'start_page'];
const maxText = 10_000;
const framePatienceMs = 1000;

/** @type {Map<number, string>} where each tab's navigation has started, before redirects */
const headings = new Map();
/** @type {Set<Promise<unknown>>} counts of namesakes that are under way */
export const counting = new Set();

/** @param {unknown} value */
const bounded = value => String(value ?? '').slice(0, maxText).toWellFormed();

/** @param {number} tab */
const isLocated = tab => Boolean(recorder.recording?.located.includes(tab));

/** @type {(tab: number, located: boolean) => void} */
function setLocated(tab, located) {
  const {recording} = recorder;
  if (recording) recording.located = [...recording.located.filter(other => other !== tab), ...(located ? [tab] : [])];
}

/** @param {chrome.tabs.Tab | undefined} tab */
export function isPersons(tab) {
  return tab?.id !== undefined && !tab.incognito && !state.held[tab.id];
}

/**
 * A page that does not answer, such as one at a dialog, holds nothing up.
 * @template T
 * @param {Promise<T>} asking
 * @returns {Promise<T | undefined>}
 */
export function briefly(asking) {
  return Promise.race([asking.catch(() => undefined), new Promise(resolve => setTimeout(resolve, framePatienceMs))]);
}

/**
 * @param {{act?: Happening & {outline?: Outline}}} report
 * @param {chrome.runtime.MessageSender} sender
 * @returns {Promise<Mode>}
 */
export async function pageReported({act}, {tab, frameId}) {
  if (!tab?.id || !isPersons(tab)) return 'off';
  if (!act || !pageKinds.includes(act.kind) || mode() !== 'recording') return mode();
  const time = Number(act.time) || Date.now();
  if (!isLocated(tab.id) && act.kind !== 'scripted' && act.kind !== 'gap') {
    setLocated(tab.id, true);
    add({kind: 'visit', time, tab: tab.id, url: bounded(frameId === 0 ? act.url : tab.url)});
  }
  const {kind, role, name, nth, text, secret, outline} = act;
  const event = {kind, time, tab: tab.id, role: bounded(role), name: bounded(name), nth: Number(nth) | 0, text: bounded(text), secret: Boolean(secret)};
  const saved = add(event);
  if (outline && (outline.frame || outline.marks.some(Boolean))) {
    const count = countAcrossFrames(event, outline).finally(() => counting.delete(count));
    counting.add(count);
  }
  await saved;
  return mode();
}

/**
 * A snapshot numbers namesakes through all frames, of which a content script sees one.
 * @param {Happening} event
 * @param {Outline} own from before the action
 */
async function countAcrossFrames(event, own) {
  const answers = await briefly(chrome.scripting.executeScript({
    target: {tabId: event.tab, allFrames: true}, injectImmediately: true, args: [event.role ?? '', event.name ?? ''],
    func: (role, name) => /** @type {Outline | undefined} */ (Reflect.get(globalThis, 'recorder')?.outlineOf(role, name)),
  }));
  const outlines = [...(answers ?? []).flatMap(({result}) => result ?? []), own];
  const marks = new Map(outlines.map(({frame, marks}) => [frame, marks]));
  /** @type {(frame: string) => string[]} the frame of each namesake in it and below */
  const namesakes = frame => (marks.get(frame) ?? []).flatMap(mark => (!mark ? [frame] : mark.length > frame.length ? namesakes(mark) : []));
  const all = namesakes('');
  const place = all.flatMap((frame, i) => (frame === own.frame ? [i + 1] : []))[(event.nth || 1) - 1];
  if (!place || all.length === 1) return;
  event.nth = place;
  await saveRecorder();
}

/** @param {chrome.webNavigation.WebNavigationBaseCallbackDetails} details */
export function navigationStarted({tabId, frameId, url}) {
  if (frameId === 0) headings.set(tabId, url);
}

/**
 * @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} details
 * @param {boolean} inDocument
 * @returns {Happening['kind']}
 */
function causeOf({transitionType, transitionQualifiers}, inDocument) {
  if (transitionQualifiers.includes('forward_back')) return 'traverse';
  if (inDocument) return 'arrive';
  if (transitionQualifiers.includes('client_redirect')) return 'redirect';
  if (transitionType === 'reload') return 'reload';
  return ownChoices.includes(transitionType) || transitionQualifiers.includes('from_address_bar') ? 'visit' : 'arrive';
}

/**
 * @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} details
 * @param {boolean} inDocument
 */
export async function navigated(details, inDocument) {
  const {tabId, frameId, url, timeStamp} = details;
  if (frameId !== 0 || url === 'about:blank') return; // a popup may start there
  const asked = details.transitionQualifiers.includes('server_redirect') ? headings.get(tabId) : '';
  headings.delete(tabId);
  if (mode() === 'paused' || state.held[tabId] || !/^(https?|file):/.test(url)) { // the next action there says where it is
    setLocated(tabId, false);
    return saveRecorder();
  }
  const kind = causeOf(details, inDocument);
  if (!isLocated(tabId)) {
    if (kind === 'arrive' || kind === 'redirect' || !isPersons(await briefly(chrome.tabs.get(tabId)))) return;
    setLocated(tabId, true);
    return add({kind: 'visit', time: timeStamp, tab: tabId, url: bounded(url), asked: bounded(asked)});
  }
  return add({kind, time: timeStamp, tab: tabId, url: bounded(url), asked: bounded(asked)});
}

/** @param {chrome.webNavigation.WebNavigationSourceCallbackDetails} details */
export function tabOpened({tabId, sourceTabId, url, timeStamp}) {
  if (mode() !== 'recording' || !isLocated(sourceTabId) || state.held[sourceTabId]) return;
  setLocated(tabId, true);
  add({kind: 'popup', time: timeStamp, tab: tabId, opener: sourceTabId, url: bounded(url)});
}

/** @param {{tabId: number}} activated */
export function tabShown({tabId}) {
  if (isLocated(tabId) && !state.held[tabId]) add({kind: 'front', time: Date.now(), tab: tabId});
}

/** @param {number} tab */
export function tabClosed(tab) {
  headings.delete(tab);
  if (!isLocated(tab)) return;
  setLocated(tab, false);
  add({kind: 'close', time: Date.now(), tab});
}
