// Nothing outside Chrome can start a stopped worker, but opening a port to it does.
const pauseMs = 50;

function holdPort() {
  chrome.runtime.connect({name: 'keeper'}).onDisconnect.addListener(() => setTimeout(holdPort, chrome.runtime.lastError ? 20 * pauseMs : pauseMs));
}

holdPort();
