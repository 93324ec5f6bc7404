/** What a process must start with for the `cpu` device to run under AddressSanitizer and UBSan. Linux and GCC only. */
import { spawnSync } from 'node:child_process';
import { isAbsolute } from 'node:path';

const FLAGS = '-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all';

function runtimeOf(name) {
  const path = spawnSync('gcc', [`-print-file-name=lib${name}.so`], { encoding: 'utf8' }).stdout?.trim();
  return path && isAbsolute(path) ? path : undefined;
}

/** Undefined if GCC or its sanitizers are not installed. */
export function sanitizerVariables() {
  const runtimes = ['asan', 'ubsan'].map(runtimeOf);
  if (process.platform !== 'linux' || runtimes.includes(undefined)) return undefined;
  return {
    LD_PRELOAD: runtimes.join(':'),
    ISOKERNEL_CC: `env -u LD_PRELOAD gcc ${FLAGS}`,
    // Node keeps memory to the end, handles the traps of WebAssembly itself, and asks for more than there may be.
    ASAN_OPTIONS:
      'detect_leaks=0:handle_segv=0:allocator_may_return_null=1:malloc_context_size=0:quarantine_size_mb=16:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0',
    NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --import ${new URL('poison.js', import.meta.url)}`,
  };
}
