/** See Event in internal/replay/recorder. */
export interface Happening {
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
  events: Happening[];
  /** The characters in the events. */
  size: number;
  /** The tabs of which the events tell the address. */
  located: number[];
}

export type Mode = 'recording' | 'paused' | 'off';

/** One frame's namesakes of a target: see internal/replay/recorder/js/aim.js. */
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
