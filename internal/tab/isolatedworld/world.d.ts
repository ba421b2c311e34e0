/** Makes functions callable from Go by name, through isolatedworld.Call. */
declare function expose(functions: Record<string, (...args: any[]) => unknown>): void;
