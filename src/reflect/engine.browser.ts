/** A browser has no inspector that a page can ask, so it answers as Node does when that is denied. */
import type * as OnNode from './engine.ts';
import { UNREADABLE } from './missing.ts';

export const callerGetter: typeof OnNode.callerGetter = () => undefined;
export const globalGetter: typeof OnNode.globalGetter = () => undefined;
export const readClosure: typeof OnNode.readClosure = () => undefined;
export const inspectPrivateField: typeof OnNode.inspectPrivateField = () => UNREADABLE;
export const mutabilityOf: typeof OnNode.mutabilityOf = () => 'reassignable';
export const locateInScript: typeof OnNode.locateInScript = () => undefined;
