/** @import {Link, Session} from './messages.js' */
/** @import {Mode} from './recorded.js' */

const iconStates = {
  off: {title: 'not connected', color: '#80868b', badge: ''},
  connected: {title: 'connected', color: '#188038', badge: ''},
  working: {title: 'working', color: '#1a73e8', badge: '…'},
  needed: {title: 'needs you', color: '#e37400', badge: '!'},
  recording: {title: 'recording', color: '#c0271f', badge: 'REC'},
  paused: {title: 'recording paused', color: '#5d6573', badge: 'II'},
};

/** @type {keyof iconStates | undefined} */
let shown;

/** @param {Link} link @param {Session[]} sessions @returns {keyof iconStates} */
function iconStateOf(link, sessions) {
  if (link.state !== 'connected') return 'off';
  if (sessions.some(session => session.handOffs.length + session.questions.length > 0)) return 'needed';
  return sessions.some(session => session.recent.at(-1)?.status === 'running') ? 'working' : 'connected';
}

/** @param {Link} link @param {Session[]} sessions @param {Mode} recorder */
export function showIcon(link, sessions, recorder) {
  const agentState = iconStateOf(link, sessions);
  const iconState = recorder === 'off' || agentState === 'needed' ? agentState : recorder;
  if (iconState === shown) return;
  shown = iconState;
  const {title, color, badge} = iconStates[iconState];
  chrome.action.setIcon({imageData: draw(color)});
  chrome.action.setTitle({title: `cdmcp-mux: ${title}`});
  chrome.action.setBadgeText({text: badge});
  chrome.action.setBadgeBackgroundColor({color});
}

/** @param {string} color the icon's background */
function draw(color) {
  const size = 32;
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(size, size).getContext('2d'));
  Object.assign(context, {fillStyle: color, strokeStyle: '#fff', lineWidth: 3, lineCap: 'round'});
  context.roundRect(0, 0, size, size, 7);
  context.fill();
  context.stroke(new Path2D('M6 16H26M6 8C14 8 12 16 20 16M6 24C14 24 12 16 20 16'));
  return context.getImageData(0, 0, size, size);
}
