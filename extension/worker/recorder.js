// Starts, pauses and saves a recording, on commands from the popup or the daemon.
import {withTimeout, pendingCounts, isUserTab, navigated, navigationStarted, pageReported, tabClosed, tabOpened, tabActivated} from './events.js';
import {link, send, wakeDaemon} from './port.js';
import {add, isFull, mode, recorder, recorderLoaded, saveRecorder} from './recording.js';
import {loaded} from './state.js';

/** @import {Commands} from './messages.js' */

const contentScript = {id: 'recorder', js: ['recorder.js']};
const daemonTimeoutMs = 15_000;

const ready = Promise.all([loaded, recorderLoaded]);
/** @type {Promise<unknown>} the last queued command; commands run one at a time */
let latest = ready;

/**
 * @template P
 * @param {(params: P) => unknown} command
 * @returns {(params: P) => Promise<unknown>}
 */
const enqueue = command => params => latest = latest.catch(() => {}).then(() => command(params));

/** @type {Commands} */
export const recorderCommands = {
  'Recorder.start': enqueue(start),
  'Recorder.pause': enqueue(pause),
  'Recorder.resume': enqueue(resume),
  'Recorder.discard': enqueue(() => end('')),
  'Recorder.settle': enqueue((/** @type {{id: string, done: boolean, notice: string}} */ {id, done, notice}) => {
    if (id === recorder.recording?.id) return done ? end(notice) : notify(notice);
  }),
};

/** @type {(command: Commands[string]) => Commands[string]} */
const notifyOnError = command => params => Promise.resolve(command(params)).catch(error => notify(`Not done: ${error.message}.`));

/** @type {Commands} */
export const recorderActions = {
  startRecording: notifyOnError(recorderCommands['Recorder.start']),
  pauseRecording: notifyOnError(recorderCommands['Recorder.pause']),
  resumeRecording: notifyOnError(recorderCommands['Recorder.resume']),
  discardRecording: notifyOnError(recorderCommands['Recorder.discard']),
  saveRecording: notifyOnError(offer),
};

/** Must be called synchronously at worker startup. */
export function listenForRecorder() {
  /**
   * @template {unknown[]} A
   * @param {(...args: A) => unknown} listener
   * @returns {(...args: A) => void}
   */
  const ifRecording = listener => (...args) => void ready.then(() => recorder.recording && listener(...args));
  const {webNavigation, tabs, runtime} = chrome;
  webNavigation.onBeforeNavigate.addListener(ifRecording(navigationStarted));
  webNavigation.onCommitted.addListener(ifRecording(details => navigated(details, false)));
  webNavigation.onHistoryStateUpdated.addListener(ifRecording(details => navigated(details, true)));
  webNavigation.onReferenceFragmentUpdated.addListener(ifRecording(details => navigated(details, true)));
  webNavigation.onCreatedNavigationTarget.addListener(ifRecording(tabOpened));
  tabs.onActivated.addListener(ifRecording(tabActivated));
  tabs.onRemoved.addListener(ifRecording(tabClosed));
  runtime.onMessage.addListener((message, sender, reply) => {
    if (!message?.recorder) return false;
    ready.then(() => pageReported(message.recorder, sender)).then(reply);
    return true;
  });
}

/** @param {string} notice */
function notify(notice) {
  recorder.notice = notice;
  return saveRecorder();
}

function current() {
  if (!recorder.recording) throw new Error('nothing is being recorded. Start with cdmcp-mux record start NAME');
  return recorder.recording;
}

/** @param {(tabId: number) => Promise<unknown>} ask */
async function inUserTabs(ask) {
  const tabs = await chrome.tabs.query({discarded: false});
  await Promise.all(tabs.filter(isUserTab).map(({id = -1}) => withTimeout(ask(id))));
}

function broadcastMode() {
  return inUserTabs(tabId => chrome.tabs.sendMessage(tabId, {mode: mode()}));
}

/** @param {{name: string}} params */
async function start({name}) {
  if (recorder.recording) throw new Error('a recording is under way. Finish it with cdmcp-mux record stop NAME, or cdmcp-mux record discard');
  await chrome.scripting.unregisterContentScripts();
  await chrome.scripting.registerContentScripts([
    {...contentScript, matches: ['<all_urls>'], allFrames: true, matchOriginAsFallback: true, runAt: 'document_start', persistAcrossSessions: false},
  ]);
  recorder.recording = {id: crypto.randomUUID(), name, paused: false, events: [], size: 0, located: []};
  await notify('');
  await inUserTabs(tabId => chrome.scripting.executeScript({target: {tabId, allFrames: true}, files: contentScript.js, injectImmediately: true}));
  await broadcastMode(); // some pages already have the script from an earlier recording
}

async function pause() {
  const recording = current();
  if (recording.paused) return recording;
  await inUserTabs(tabId => chrome.tabs.sendMessage(tabId, {finish: true}));
  await Promise.all(pendingCounts);
  recording.paused = true;
  await saveRecorder();
  await broadcastMode();
  return recording;
}

async function resume() {
  const recording = current();
  if (isFull(recording)) throw new Error('the recording is full. Save it, and record the rest as another');
  if (!recording.paused) return;
  recording.paused = false;
  add({kind: 'gap', time: Date.now(), tab: 0, text: 'a pause'});
  await notify('');
  await broadcastMode();
}

/** @param {string} notice */
async function end(notice) {
  recorder.recording = undefined;
  await notify(notice);
  await chrome.scripting.unregisterContentScripts();
  await broadcastMode();
}

/**
 * Asks the daemon to fetch the recording. The recording is kept until the daemon sends Recorder.settle.
 * @param {{name: string}} params
 */
async function offer({name}) {
  await recorderCommands['Recorder.pause']({});
  current().name = name;
  await notify('Saving…');
  const deadline = Date.now() + daemonTimeoutMs;
  for (let woken = false; link.state !== 'connected'; await new Promise(resolve => setTimeout(resolve, 50))) {
    if (Date.now() > deadline) throw new Error('the daemon cannot be reached, so the recording is kept here. Run cdmcp-mux extension status');
    if (link.state === 'asleep' && !woken) wakeDaemon();
    woken = link.state === 'asleep';
  }
  send({sessionId: 'desk', method: 'Recorder.offered', params: {name}});
}
