/** A browser has no inspector that a page can ask, so it answers as Node does when that is denied. */
import type * as OnNode from './engine.ts';
import { unreadable, UNREADABLE } from './missing.ts';

export const readClosure: typeof OnNode.readClosure = () => undefined;
/** Never called, as there is no closure to give it. */
export const captureIn: typeof OnNode.captureIn = (_, fn, name) => {
  throw unreadable(fn, name);
};
export const inspectPrivateField: typeof OnNode.inspectPrivateField = () => UNREADABLE;
export const locateInScript: typeof OnNode.locateInScript = () => undefined;
