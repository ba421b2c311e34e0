// Asks for the pictures that are on screen, and no others.

import {send} from './link.js';

/** @import {Picture, View} from './messages.js' */

/** @type {Map<HTMLImageElement, {view: View, onScreen: boolean}>} */
const screens = new Map();
let requested = '';

const observer = new IntersectionObserver(entries => {
  for (const {target, isIntersecting} of entries) {
    const screen = screens.get(/** @type {HTMLImageElement} */ (target));
    if (screen) screen.onScreen = isIntersecting;
  }
  requestPictures();
});
document.addEventListener('visibilitychange', requestPictures);

/** @param {View} a @param {View} b */
const isSame = (a, b) => a.session === b.session && a.page === b.page && a.large === b.large;

/** Makes the image show a tab. Call requestPictures after. @param {HTMLImageElement} image @param {View} view */
export function project(image, view) {
  const screen = screens.get(image);
  if (screen && isSame(screen.view, view)) return;
  image.removeAttribute('src');
  screens.set(image, {view, onScreen: screen?.onScreen ?? false});
  observer.observe(image);
}

export function requestPictures() {
  for (const image of screens.keys()) {
    if (image.isConnected) continue;
    screens.delete(image);
    observer.unobserve(image);
  }
  const visible = document.hidden ? [] : [...screens.values()].filter(screen => screen.onScreen).map(screen => screen.view);
  const large = visible.filter(view => view.large); // it covers the rest
  const views = large.length ? large : visible;
  if (JSON.stringify(views) === requested) return;
  requested = JSON.stringify(views);
  send({kind: 'watch', views});
}

/** A new connection knows of no views. */
export function forgetRequest() {
  requested = '';
}

/** @param {Picture} picture */
export async function draw({base64, width, height, ...view}) {
  const image = [...screens].find(([, screen]) => isSame(screen.view, view))?.[0];
  if (image) {
    image.src = `data:image/jpeg;base64,${base64}`;
    Object.assign(image.dataset, {width, height});
    await image.decode().catch(() => {}); // it has been given another tab meanwhile
  }
  send({kind: 'seen', ...view});
}
