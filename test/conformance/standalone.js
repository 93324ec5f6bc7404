/**
 * A driver that builds each kernel as a program of its own and runs it once a launch, so that code for another
 * processor can run under an emulator. Each array ends at a page that cannot be touched.
 */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { hostMemory } from '../../src/device/host-memory.ts';
import { BIND_SYMBOL, ENTRY_SYMBOL } from '../../src/device/native-abi.ts';

/** The input is each buffer's size and bytes, the exchange buffer first. The output is the status, then their bytes. */
const harness = (count) => `
long read(int, void *, unsigned long), write(int, const void *, unsigned long);
void *mmap(void *, unsigned long, int, int, int, long), *aligned_alloc(unsigned long, unsigned long);
int mprotect(void *, unsigned long, int);
enum { PAGE = 65536, READ_WRITE = 3, PRIVATE_ANONYMOUS = 0x22 };

static void transfer(int file, void *buffer, long bytes) {
  for (long done = 0, step; done < bytes; done += step) {
    step = file ? write(file, (char *)buffer + done, bytes - done) : read(file, (char *)buffer + done, bytes - done);
    if (step <= 0) __builtin_trap();
  }
}

/* A contended job takes the path that threads would, with atomics. */
static int run_alone(const iso_job *job) {
  void *arrays[job->copy_count + 1];
  for (int n = 0; n < job->copy_count; n++) arrays[n] = job->copies[n].array;
  const iso_thread thread = {arrays, aligned_alloc(64, job->scratch_bytes + 64), job->fault, !job->contended};
  const int status = job->run(job->context, 0, job->tasks, &thread);
  __builtin_free(thread.scratch);
  return status;
}

int main(void) {
  void *buffers[${count}];
  long sizes[${count}];
  for (int n = 0; n < ${count}; n++) {
    transfer(0, &sizes[n], 8);
    const long room = (sizes[n] + PAGE - 1) / PAGE * PAGE;
    char *const start = (char *)mmap(0, room + 2 * PAGE, 0, PRIVATE_ANONYMOUS, -1, 0) + PAGE;
    mprotect(start, room, READ_WRITE);
    transfer(0, buffers[n] = start + room - sizes[n], sizes[n]);
  }
  ${BIND_SYMBOL}(run_alone, 0, 0);
  int status = ${ENTRY_SYMBOL}(${Array.from({ length: count }, (_, n) => `buffers[${n}]`).join(', ')});
  transfer(1, &status, 4);
  for (int n = 0; n < ${count}; n++) transfer(1, buffers[n], sizes[n]);
  return 0;
}
`;

const bytesOf = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength);

/** `emulator` is the command that runs a program, if the host cannot. Kernels that log are not supported. */
export function standaloneDriver({ level, compiler, flags, emulator, folder }) {
  let built = 0;
  return {
    ...hostMemory(),
    target: { language: 'c', level },
    description: `${compiler} (${level})`,
    threads: 1,
    load({ code, arrays }) {
      const program = join(folder, `kernel-${built++}`);
      execFileSync(compiler, [...flags, '-x', 'c', '-', '-o', program, '-lm'], {
        input: code + harness(arrays.length + 1),
        stdio: 'pipe',
      });
      const [command, ...args] = emulator ? [emulator, program] : [program];
      return (...views) => {
        const buffers = views.map(bytesOf);
        const input = Buffer.concat(
          buffers.flatMap((one) => [bytesOf(BigInt64Array.of(BigInt(one.length))), one]),
        );
        const output = execFileSync(command, args, { input, maxBuffer: Infinity, stdio: 'pipe' });
        buffers.reduce((at, one) => at + output.copy(one, 0, at, at + one.length), 4);
        return output.readInt32LE();
      };
    },
  };
}
