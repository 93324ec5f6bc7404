/** On Node, everything is there from the start. A browser has `parts.browser.ts` in place of this. */

export const fetchDriver = async (_name: string): Promise<unknown> => undefined;
export const fetchData = async (): Promise<unknown> => undefined;
