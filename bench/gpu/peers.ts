/** The peers in Python. A fault spoils a CUDA context for good, so a peer that has failed is started afresh. */
import { type Peer, startPeer } from '../contenders/python.ts';

export const PEERS = new Map([
  ['cuda-c', { name: 'CUDA C', module: 'cuda_c' }],
  ['numba', { name: 'numba-cuda', module: 'numba_gpu' }],
  ['pytorch', { name: 'PyTorch', module: 'pytorch_gpu' }],
]);

/** No request takes more than a few seconds, compiling included. */
const HANG_SECONDS = 60;

export async function startGpuPeer(option: string, python: string): Promise<Peer> {
  const { name, module } = PEERS.get(option)!;
  let life = new AbortController();
  let current: Peer | undefined;

  async function withPeer<Result>(use: (peer: Peer) => Promise<Result>): Promise<Result> {
    const timer = setTimeout(() => life.abort(), 1000 * HANG_SECONDS);
    try {
      current ??= await startPeer(name, module, python, {
        server: 'gpu/peers/serve_gpu.py',
        signal: life.signal,
      });
      return await use(current);
    } catch (error) {
      const hung = life.signal.aborted;
      life.abort();
      [life, current] = [new AbortController(), undefined];
      throw hung ? new Error(`It gave no answer in ${HANG_SECONDS} s.`) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    ...(await withPeer(async (peer) => peer)),
    close: () => current?.close(),
    ask: (command, parameters) => withPeer((peer) => peer.ask(command, parameters)),
    async prepare(benchmark, inputs) {
      const { outcome, time } = await withPeer((peer) => peer.prepare(benchmark, inputs));
      return { outcome, time: (repeats, batches) => withPeer(() => time(repeats, batches)) };
    },
  };
}
