// State that must survive a worker restart. Session storage is in memory, and is cleared when Chrome quits or the extension reloads.

/** @import {HeldTab, Session} from './messages.js' */

export const state = {
  run: crypto.randomUUID(),
  /** The daemon's id for the connection that owns the tabs below. */
  epoch: '',
  /** @type {Record<number, HeldTab>} by tab id */
  held: {},
  /** @type {Record<string, number>} each session's tab group */
  groups: {},
  /** @type {Session[]} */
  sessions: [],
};

const {brands} = /** @type {Navigator & {userAgentData: {brands: {brand: string}[]}}} */ (navigator).userAgentData;
const brand = brands.find(({brand}) => !/^Chromium$|not.a.brand/i.test(brand))?.brand ?? 'Chromium';
const id = crypto.randomUUID();

/** Persisted in the Chrome profile. */
export const profile = {version: 1, id, name: `${brand.split(' ').at(-1)}-${id.slice(0, 4)}`.toLowerCase()};

export const browserVersion = `${brand}/${navigator.userAgent.match(/Chrome\/(\d+)/)?.[1]}`;

export const loaded = Promise.all([chrome.storage.session.get('state'), chrome.storage.local.get('profile')]).then(([session, local]) => {
  Object.assign(state, session.state);
  Object.assign(profile, local.profile);
  return Promise.all([save(), local.profile ?? saveProfile()]);
});

export function save() {
  return chrome.storage.session.set({state});
}

export function saveProfile() {
  return chrome.storage.local.set({profile});
}
