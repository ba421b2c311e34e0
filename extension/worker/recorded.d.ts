/** See Event in internal/replay/recorder. */
export interface RecordedEvent {
  kind: 'click' | 'double' | 'fill' | 'press' | 'tab' | 'gap' | 'scripted'
    | 'visit' | 'arrive' | 'redirect' | 'traverse' | 'reload' | 'popup' | 'front' | 'close';
  time: number;
  tab: number;
  role?: string;
  name?: string;
  nth?: number;
  text?: string;
  secret?: boolean;
  url?: string;
  asked?: string;
  opener?: number;
}

export interface Recording {
  id: string;
  name: string;
  paused: boolean;
  events: RecordedEvent[];
  /** The total length of the events as JSON. */
  size: number;
  /** The tabs whose current URL is already recorded in the events. */
  located: number[];
}

export type Mode = 'recording' | 'paused' | 'off';

/** One frame's elements with the same role and name as a target: see internal/replay/recorder/js/target.js. */
export interface Outline {
  frame: string;
  marks: string[];
}

/** What the popup shows of the recorder. */
export interface RecorderView {
  mode: Mode;
  name: string;
  actions: number;
  notice: string;
}
