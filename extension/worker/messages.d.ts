import type {RecorderView} from './recorded.js';

/** A CDP command, reply or event. The session "desk" is for what is not CDP. */
export interface Message {
  id?: number;
  sessionId?: string;
  method?: string;
  params?: any;
  result?: unknown;
  error?: {code?: number; message: string};
}

/** A piece of a message that is too large for Chrome to take whole. */
export interface Part {
  part: string;
  last: boolean;
}

export type Commands = Record<string, (params: any) => unknown>;

/** How far the extension gets: to the daemon, to a host that has no daemon, or not even there. */
export interface Link {
  state: 'connecting' | 'connected' | 'asleep' | 'broken';
  reason: string;
}

/** A tab that a session has, or is about to get. */
export interface Held {
  target: string;
  origin: 'made' | 'popup' | 'borrowed';
  /** The CDP session's id, once the debugger is attached. */
  session?: string;
  /** It has been grouped once, or is leaving. One that the person drags out stays out. */
  placed?: boolean;
}

export interface Session {
  id: string;
  name: string;
  color: string;
  groupColor: `${chrome.tabGroups.Color}`;
  targets: string[];
  ejected: boolean;
  handOffs: {page: number; reason: string}[];
  questions: {site: string; url: string}[];
  recent: {command: string; status: string; verdict?: string}[];
}

/** All that the popup shows. */
export interface View {
  link: Link;
  profile: string;
  /** Unknown while the worker is away. */
  recorder?: RecorderView;
  sessions: (Session & {tabs: {id: number; title: string; borrowed: boolean}[]})[];
}

/** What the person has pressed in the popup. */
export interface Press {
  action: string;
  params?: any;
}
