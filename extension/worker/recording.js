// The current recording. It is kept in session storage, so it survives a worker restart and needs no daemon.

/** @import {RecordedEvent, Mode, RecorderView, Recording} from './recorded.js' */

const maxEvents = 2000;
const maxSize = 1_000_000;

export const recorder = {
  /** @type {Recording | undefined} */
  recording: undefined,
  /** A status message for the popup, such as the result of the last save. */
  notice: '',
};

/** @type {(() => void)[]} */
export const recorderWatchers = [];

export const recorderLoaded = chrome.storage.session.get('recorder').then(stored => {
  Object.assign(recorder, stored.recorder);
  recorderWatchers.forEach(watcher => watcher());
});

export function saveRecorder() {
  recorderWatchers.forEach(watcher => watcher());
  return chrome.storage.session.set({recorder});
}

/** @returns {Mode} */
export function mode() {
  return !recorder.recording ? 'off' : recorder.recording.paused ? 'paused' : 'recording';
}

/** @returns {RecorderView} */
export function recorderView() {
  const {name = '', events = []} = recorder.recording ?? {};
  return {mode: mode(), name, notice: recorder.notice, actions: events.filter(({kind}) => /click|fill|press|visit|traverse|reload/.test(kind)).length};
}

/** @param {Recording} recording */
export function isFull({events, size}) {
  return events.length >= maxEvents || size >= maxSize;
}

/** @param {RecordedEvent} event */
export function add(event) {
  const {recording} = recorder;
  if (!recording || recording.paused) return;
  recording.events.push(event);
  recording.size += JSON.stringify(event).length;
  if (isFull(recording)) {
    recording.paused = true;
    recorder.notice = 'The recording is full. Save it, and record the rest as another.';
  }
  return saveRecorder();
}
