// The content script's entry point. While a recording runs, it reports the user's actions to the extension's worker.
/* exported reportAction, reportOnTarget, timeAndURL, recorderMode */

/**
 * @typedef {'recording' | 'paused' | 'off'} RecorderMode
 * @typedef {{time: number, url: string}} TimeAndURL
 * @typedef {Partial<TimeAndURL & RecordedTarget> & {kind: string, text?: string, secret?: boolean}} RecordedAction see Event in Go
 */

/** @type {RecorderMode} */
let recorderMode = 'off';
/** @type {AbortController | undefined} */
let recorderListeners;

/** @returns {TimeAndURL} */
function timeAndURL() {
  return {time: Date.now(), url: location.href};
}

/** @param {RecordedAction} act */
async function reportAction(act) {
  if (recorderMode === 'recording') await sendToWorker({act: {...timeAndURL(), ...act}});
}

/** @type {(act: RecordedAction, target: RecordedTarget | undefined) => Promise<void>} */
function reportOnTarget(act, target) {
  if (target && !repeatsConfidential(target.name)) return reportAction({...act, ...target});
  const what = act.kind === 'fill' ? 'typing into' : 'a click on';
  return reportAction({kind: 'gap', text: `${what} something ${target ? 'whose name holds a secret' : 'that a snapshot has no line for'}`});
}

/** The worker replies with the current mode. A stopping worker does not reply, so this retries. @param {object} message */
async function sendToWorker(message) {
  for (let tries = 0; tries < 3; tries++) {
    if (!chrome.runtime?.id) return setRecorderMode('off'); // the extension has been reloaded
    const mode = await chrome.runtime.sendMessage({recorder: message}).catch(() => undefined);
    if (mode) return setRecorderMode(mode);
  }
}

/** @param {RecorderMode} mode */
function setRecorderMode(mode) {
  recorderMode = mode;
  showMarker(mode);
  if (mode !== 'off') return void (recorderListeners ??= listenToUser());
  recorderListeners?.abort();
  recorderListeners = pendingEntry = pendingPress = undefined;
}

function listenToUser() {
  const listeners = new AbortController();
  const options = {capture: true, signal: listeners.signal};
  /** @type {(type: string, listener: (event: any, element: Element) => unknown, evenPaused?: boolean) => void} */
  const on = (type, listener, evenPaused) => addEventListener(type, event => {
    const [element] = event.composedPath();
    if (event.isTrusted && element instanceof Element && (evenPaused || recorderMode === 'recording')) listener(event, element);
  }, options);
  on('pointerdown', onPointerDown);
  on('mousedown', onMouseDown);
  on('pointerup', onPointerUp);
  on('keydown', onKeyDown);
  on('input', (_, element) => onEntry(element), true);
  for (const type of ['beforeinput', 'paste']) on(type, (_, element) => enteredField(element)?.isContentEditable && onEntry(element), true);
  on('focusin', (_, element) => holdsSecret(element), true); // holdsSecret remembers a secret field
  on('focusout', finishEntry);
  on('dragstart', () => reportAction({kind: 'gap', text: 'a drag'}));
  on('change', (_, element) => matchesSelector(element, '[type=file]') && reportAction({kind: 'gap', text: 'choosing files. Add: upload TARGET FILE'}));
  for (const type of ['beforeunload', 'pagehide']) addEventListener(type, finishEntry, options);
  navigation.addEventListener('navigate', ({navigationType, userInitiated}) => {
    if (!userInitiated && window === top && /reload|traverse/.test(navigationType)) reportAction({kind: 'scripted'});
  }, options);
  const revealing = watchPasswordReveal();
  listeners.signal.onabort = () => revealing.disconnect();
  return listeners;
}

expose({
  startRecorder() {
    chrome.runtime.onMessage.addListener(({finish, mode}, _, reply) => {
      if (mode) setRecorderMode(mode);
      if (!finish || !pendingEntry) return false;
      finishEntry()?.then(() => reply(true));
      return true;
    });
    addEventListener('pageshow', ({persisted}) => persisted && sendToWorker({})); // a page restored from the back/forward cache has missed mode changes
    // Listen at once, since a click may precede the worker's reply; the worker drops unwanted reports. The badge waits, as this may be an agent's tab.
    recorderMode = 'recording';
    recorderListeners = listenToUser();
    sendToWorker({});
  },
  outlineOf,
});
