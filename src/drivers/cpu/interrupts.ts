/**
 * Ctrl-C in a program that listens for `SIGINT`. Node would only queue the event, and a launch that never ends would keep
 * it from the listeners, or outlive them. The first press is the listeners' own, as they may let the work finish, and a
 * second ends the launch. With no listener the process simply dies, and none of this is needed.
 */
import { KernelError } from '../../diagnostics/errors.ts';
import { isMainThread } from '../system.ts';

/** Calls `action` now if the program listens, and whenever Node may have installed its handler afresh. */
export function whileListening(action: () => void): void {
  if (!isMainThread()) return;
  if (process.listenerCount('SIGINT') > 0) action();
  process.on('newListener', (event) => event === 'SIGINT' && action());
}

/** The error of a launch that ends the process would come before the queued event, so the listeners hear it now. */
function deliver(): void {
  const listeners = process.rawListeners('SIGINT') as NodeJS.SignalsListener[];
  // This drops the queued event.
  process.removeAllListeners('SIGINT');
  for (const listener of listeners) process.on('SIGINT', listener);
  process.emit('SIGINT', 'SIGINT');
}

/** The error of a launch that Ctrl-C has ended. `blocked` says that it has kept the event loop from turning. */
export function interruption(blocked: boolean): KernelError {
  if (blocked) deliver();
  return new KernelError('The launch was ended, as Ctrl-C was pressed twice during it.', {
    hint: 'Look for a loop whose condition never fails.',
  });
}
