/** What is wrong with a file that `loadModule` refuses. */
export type ModuleProblem = 'foreign' | 'truncated' | 'altered' | 'newer' | 'target';

/**
 * The bytes are not a module that this release can run on this device. Nothing of it has run.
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
