// This offscreen page restarts a stopped service worker by opening a port to it. Nothing outside Chrome can do that.
const pauseMs = 50;

function holdPort() {
  chrome.runtime.connect({name: 'keeper'}).onDisconnect.addListener(() => setTimeout(holdPort, chrome.runtime.lastError ? 20 * pauseMs : pauseMs));
}

holdPort();
