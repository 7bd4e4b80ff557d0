export const EXIT = { done: 0, notDone: 1, badInput: 2, waiting: 3 } as const;
