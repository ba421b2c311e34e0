// The messages of the socket, as in messages.go.

export interface TabID { session: string; page: number }
export interface View extends TabID { large: boolean }
export interface Picture extends View { base64: string; width: number; height: number }
export interface Page { id: number; url: string; title: string; selected: boolean; state?: 'crashed' | 'busy' | 'idle' }
export interface Call { call: number; command: string; started: string; status: string; verdict?: string }
export interface Question { site: string; url: string }
export interface Dialog { type: string; message: string; default: string }
export interface Menu { selected: number; options: {label: string; disabled: boolean}[] }

export interface Card {
  id: string;
  name: string;
  client: string;
  cwd: string;
  color: string;
  ejected: boolean;
  left: boolean;
  canKeepLogins: boolean;
  loginProblem?: string;
  memoryBytes: number;
  cpuPercent: number;
  pages: Page[];
  handOffs: {page: number; reason: string}[];
  questions: Question[];
  recent: Call[];
  dialogs: Record<number, Dialog | undefined>;
}

export interface Update { cards?: Card[]; picture?: Picture; menu?: Menu; notice?: string }

export interface Mouse { x: number; y: number; modifiers: number; held?: boolean; clicks?: number; deltaX?: number; deltaY?: number }

export type Gesture =
  | {kind: 'move' | 'down' | 'up' | 'wheel'; mouse: Mouse}
  | {kind: 'key' | 'text'; text: string}
  | {kind: 'answer'; accept: boolean; text: string}
  | {kind: 'choose'; index: number}
  | {kind: 'back' | 'forward' | 'reload'};

export type Request =
  | {kind: 'watch'; views: View[]}
  | {kind: 'seen'} & View
  | {kind: 'ejectAll' | 'resumeAll'}
  | {kind: 'eject'; session: string}
  | {kind: 'resume'; session: string; keepLogins: boolean}
  | {kind: 'allow' | 'deny'; text: string}
  | Gesture & TabID;
