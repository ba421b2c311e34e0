// The content script's life: it listens while there is a recording, and tells the extension's worker what the person does.
/* exported reportAct, reportAimed, thisMoment, recorderMode */

/**
 * @typedef {'recording' | 'paused' | 'off'} RecorderMode
 * @typedef {{time: number, url: string}} Moment
 * @typedef {Partial<Moment & Aim> & {kind: string, text?: string, secret?: boolean}} Act see Event in Go
 */

/** @type {RecorderMode} */
let recorderMode = 'off';
/** @type {AbortController | undefined} */
let recorderListeners;

/** @returns {Moment} */
function thisMoment() {
  return {time: Date.now(), url: location.href};
}

/** @param {Act} act */
async function reportAct(act) {
  if (recorderMode === 'recording') await askWorker({act: {...thisMoment(), ...act}});
}

/** @type {(act: Act, aim: Aim | undefined) => Promise<void>} */
function reportAimed(act, aim) {
  if (aim && !repeatsConfidential(aim.name)) return reportAct({...act, ...aim});
  const what = act.kind === 'fill' ? 'typing into' : 'a click on';
  return reportAct({kind: 'gap', text: `${what} something ${aim ? 'whose name holds a secret' : 'that a snapshot has no line for'}`});
}

/** Every answer is the mode. A worker that is just stopping gives none, and the next one is asked. @param {object} message */
async function askWorker(message) {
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
  if (mode !== 'off') return void (recorderListeners ??= listenToPerson());
  recorderListeners?.abort();
  recorderListeners = openEntry = openPress = undefined;
}

function listenToPerson() {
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
  on('focusin', (_, element) => holdsSecret(element), true); // which remembers it
  on('focusout', finishEntry);
  on('dragstart', () => reportAct({kind: 'gap', text: 'a drag'}));
  on('change', (_, element) => matchesSelector(element, '[type=file]') && reportAct({kind: 'gap', text: 'choosing files. Add: upload TARGET FILE'}));
  for (const type of ['beforeunload', 'pagehide']) addEventListener(type, finishEntry, options);
  navigation.addEventListener('navigate', ({navigationType, userInitiated}) => {
    if (!userInitiated && window === top && /reload|traverse/.test(navigationType)) reportAct({kind: 'scripted'});
  }, options);
  const revealing = watchRevealing();
  listeners.signal.onabort = () => revealing.disconnect();
  return listeners;
}

expose({
  startRecorder() {
    chrome.runtime.onMessage.addListener(({finish, mode}, _, reply) => {
      if (mode) setRecorderMode(mode);
      if (!finish || !openEntry) return false;
      finishEntry()?.then(() => reply(true));
      return true;
    });
    addEventListener('pageshow', ({persisted}) => persisted && askWorker({})); // a cached page has missed the news
    // The first click may come before the answer, and the worker drops what it does not want. The marker waits: this may be an agent's tab.
    recorderMode = 'recording';
    recorderListeners = listenToPerson();
    askWorker({});
  },
  outlineOf,
});
