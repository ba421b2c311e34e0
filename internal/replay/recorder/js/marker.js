/* exported showMarker */

/** @type {HTMLElement | undefined} */
let markerHost;
/** @type {RecorderMode} */
let markedMode = 'off';

/**
 * Shows the "Recording" badge. It ignores pointer events, and its closed shadow root keeps it out of the recorder's snapshots.
 * @param {RecorderMode} mode
 */
function showMarker(mode) {
  markedMode = mode;
  if (document.readyState === 'loading') return addEventListener('DOMContentLoaded', () => showMarker(markedMode), {once: true});
  if (markerHost?.isConnected && markerHost.dataset.mode === mode) return;
  markerHost?.remove();
  if (mode === 'off' || window !== top) return;
  markerHost = document.createElement('cdmcp-mux-recording');
  markerHost.dataset.mode = mode;
  markerHost.style.cssText = 'display: contents !important';
  const label = document.createElement('div');
  label.textContent = mode === 'paused' ? 'Recording paused' : '● Recording';
  label.style.cssText = `all: initial; position: fixed; z-index: 2147483647; left: 12px; bottom: 12px; padding: 5px 12px; border-radius: 14px;
    background: ${mode === 'paused' ? '#5d6573' : '#c0271f'}; color: #fff; font: 600 13px/18px system-ui, sans-serif; pointer-events: none`;
  markerHost.attachShadow({mode: 'closed'}).append(label);
  document.documentElement?.append(markerHost);
}
