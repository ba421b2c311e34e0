/* exported signalFrames */

/**
 * Sends one of track.js's queries to a window and to its frames of the same origin.
 * @param {string} query
 * @param {Window} view
 */
function signalFrames(query, view = window) {
  try {
    view.performance.dispatchEvent(new Event(`cdmcp-mux:${query}`));
  } catch {
    // It is of another origin, but its own frames may not be.
  }
  for (let i = 0; i < view.length; i++) signalFrames(query, view[i]);
}
