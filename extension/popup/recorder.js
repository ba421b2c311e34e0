import {byId} from './dom.js';

/** @import {PopupAction} from '../worker/messages.js' */
/** @import {RecorderView} from '../worker/recorded.js' */

const nameField = /** @type {HTMLInputElement} */ (byId('scenario'));

/** @param {(action: PopupAction) => void} sendAction */
export function connectRecorder(sendAction) {
  byId('record').onclick = () => sendAction({action: 'startRecording', params: {name: ''}});
  byId('pause').onclick = () => sendAction({action: 'pauseRecording'});
  byId('resume').onclick = () => sendAction({action: 'resumeRecording'});
  byId('discard').onclick = () => { // the second press is the confirmation
    const button = byId('discard');
    if (button.textContent !== 'Discard') sendAction({action: 'discardRecording'});
    button.textContent = button.textContent === 'Discard' ? 'Really?' : 'Discard';
  };
  byId('discard').onblur = () => byId('discard').textContent = 'Discard';
  byId('saving').onsubmit = event => {
    event.preventDefault();
    sendAction({action: 'saveRecording', params: {name: nameField.value}});
  };
}

/** @param {RecorderView} view */
export function drawRecorder({mode, name, actions, notice}) {
  const count = `${actions} ${actions === 1 ? 'action' : 'actions'}`;
  const states = {off: 'Record what you do, for agents to replay', recording: `Recording · ${count}`, paused: `Paused · ${count}`};
  Object.assign(byId('recorder-state'), {className: `grow ${mode}`, textContent: states[mode]});
  byId('record').hidden = mode !== 'off';
  byId('pause').hidden = mode !== 'recording';
  byId('resume').hidden = mode !== 'paused';
  byId('discard').hidden = byId('saving').hidden = mode === 'off';
  byId('notice').textContent = notice;
  nameField.defaultValue = name; // sets only the default, so the user's typing is kept
  if (mode === 'off') nameField.form?.reset();
}
