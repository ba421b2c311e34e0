/* exported nextTask, nextFrame, pause */

/** @type {MessageChannel | undefined} */
let taskChannel;
/** @type {(() => void)[]} */
const taskWaiters = [];

/** Resolves after the tasks that are queued now. @returns {Promise<void>} */
function nextTask() {
  if (!taskChannel) {
    taskChannel = new MessageChannel();
    taskChannel.port1.onmessage = () => taskWaiters.shift()?.();
  }
  taskChannel.port2.postMessage(0);
  return new Promise(resolve => taskWaiters.push(resolve));
}

/** A sandbox without scripts blocks our timers too, and logs each as the page's error. @param {number} ms @returns {Promise<void>} */
function pause(ms) {
  if (matchMedia('(scripting: none)').matches) return new Promise(resolve => AbortSignal.timeout(ms).addEventListener('abort', () => resolve()));
  return new Promise(resolve => setTimeout(resolve, ms));
}

/** Resolves once a frame has been drawn. Frames that are out of sight draw none, hence the bound. */
async function nextFrame() {
  await Promise.race([new Promise(requestAnimationFrame), pause(100)]);
  await nextTask();
}

/** Drag widgets look where the pointer is every 50 ms. Timers fire in order, so two of theirs come before this one, however busy the page is. */
const dwell = () => pause(55).then(() => pause(55));

expose({nextFrame, dwell});
