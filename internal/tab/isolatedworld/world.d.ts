/** Offers functions to Go, which calls them by name through world.Call. */
declare function expose(functions: Record<string, (...args: any[]) => unknown>): void;
