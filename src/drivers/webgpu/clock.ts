/** The device's clock, read by a pass that does nothing. It has a dispatch, as Metal gives an empty pass the time 0. */
import type { Downloads } from './downloads.ts';
import { USAGE } from './flags.ts';
import type { Stream } from './stream.ts';

const IDLE = '@compute @workgroup_size(1) fn idle() {}';

export class Clock {
  private readonly stream: Stream;
  private readonly downloads: Downloads;
  private readonly queries: GPUQuerySet;
  private readonly resolved: GPUBuffer;
  private readonly idle: GPUComputePipeline;
  /** Readings count from the first, as a double cannot hold them all. */
  private origin: bigint | undefined;

  constructor(stream: Stream, downloads: Downloads) {
    const { device, failures } = stream;
    this.stream = stream;
    this.downloads = downloads;
    [this.queries, this.resolved, this.idle] = failures.watch(
      'starting the clock',
      () =>
        [
          device.createQuerySet({ type: 'timestamp', count: 1 }),
          device.createBuffer({ size: 8, usage: USAGE.queryResolve | USAGE.copySource }),
          device.createComputePipeline({
            layout: 'auto',
            compute: { module: device.createShaderModule({ code: IDLE }) },
          }),
        ] as const,
    );
  }

  /** Queues a reading. What it gives has the nanoseconds once a later fence has been waited for. */
  read(): () => number {
    const encoder = this.stream.commands();
    const reading = new BigUint64Array(1);
    const pass = encoder.beginComputePass({
      timestampWrites: { querySet: this.queries, endOfPassWriteIndex: 0 },
    });
    pass.setPipeline(this.idle);
    pass.dispatchWorkgroups(1);
    pass.end();
    encoder.resolveQuerySet(this.queries, 0, 1, this.resolved, 0);
    this.downloads.read(encoder, this.resolved, 0, new Uint8Array(reading.buffer));
    return () => Number(reading[0] - (this.origin ??= reading[0]));
  }

  close(): void {
    this.queries.destroy();
    this.resolved.destroy();
  }
}
