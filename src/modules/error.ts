/** What is wrong with a file that `loadModule` refuses. */
export type ModuleProblem = 'foreign' | 'truncated' | 'altered' | 'newer' | 'target';

/**
 * The bytes are not a module that this release can run on this device. `loadModule` throws it, or the first launch that needs
 * the part at fault.
 *
 * @example
 * const loaded = await loadModule(bytes, device).catch((error) => {
 *   if (error instanceof ModuleError && error.problem === 'target') return fallBack();
 *   throw error;
 * });
 */
export class ModuleError extends Error {
  override readonly name = 'ModuleError';
  readonly problem: ModuleProblem;

  constructor(problem: ModuleProblem, message: string) {
    super(message);
    this.problem = problem;
  }
}
