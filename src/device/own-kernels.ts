/** Lets the library run kernels of its own where the compiler is loaded, without bringing it in where it is not. */
export const ownKernels: {
  make?: (fn: (...args: never[]) => void) => { enqueue(...args: never[]): void };
} = {};
