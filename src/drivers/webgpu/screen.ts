/** Draws a buffer on a canvas, with one triangle that covers it and a shader that looks each pixel up. */
import { type Canvas, contextFor, type Picture } from '../../device/picture.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { platformGpu } from './adapters.ts';
import type { Buffer, Stream } from './stream.ts';

/** The width comes as the number of the instance, which saves a buffer. NaN is found by its bits, and shown as 0. */
const shader = ({ channels, floats }: Picture): string => `
@group(0) @binding(0) var<storage, read> words: array<u32>;
struct Corner { @builtin(position) place: vec4f, @location(0) @interpolate(flat) width: u32 }
@vertex fn cover(@builtin(vertex_index) n: u32, @builtin(instance_index) width: u32) -> Corner {
  return Corner(vec4f(f32(n & 1) * 4 - 1, f32(n >> 1) * 4 - 1, 0, 1), width);
}
fn channel(at: u32) -> f32 {
  return ${floats ? 'min(bitcast<f32>(select(words[at], 0u, words[at] > 0x7f800000u)), 1)' : 'unpack4x8unorm(words[at / 4])[at % 4]'};
}
@fragment fn shade(pixel: Corner) -> @location(0) vec4f {
  let at = ${channels} * (u32(pixel.place.y) * pixel.width + u32(pixel.place.x));
  let colour = vec3f(channel(at)${channels === 1 ? '' : ', channel(at + 1), channel(at + 2)'});
  return vec4f(colour, 1)${channels === 4 ? ' * channel(at + 3)' : ''};
}`;

/** The device that each context was last configured for. */
const owners = /* @__PURE__ */ new WeakMap<GPUCanvasContext, GPUDevice>();

export class Screen {
  private readonly stream: Stream;
  private readonly format = platformGpu()?.getPreferredCanvasFormat() ?? 'rgba8unorm';
  private readonly pipelines = new Map<string, GPURenderPipeline>();

  constructor(stream: Stream) {
    this.stream = stream;
  }

  private pipelineFor(picture: Picture): GPURenderPipeline {
    const { device } = this.stream;
    const code = shader(picture);
    if (!this.pipelines.has(code)) {
      const module = device.createShaderModule({ code });
      const fragment = { module, targets: [{ format: this.format }] };
      this.pipelines.set(code, device.createRenderPipeline({ layout: 'auto', vertex: { module }, fragment }));
    }
    return this.pipelines.get(code)!;
  }

  present(from: Buffer, picture: Picture, canvas: Canvas): void {
    const { stream, format } = this;
    const { device, failures } = stream;
    const { width, height } = picture;
    const most = device.limits.maxTextureDimension2D;
    if (Math.max(width, height) > most)
      throw new DeviceError(`This device shows at most ${most} pixels a side, not ${width} by ${height}.`);
    const context = contextFor(canvas, 'webgpu', picture) as GPUCanvasContext;
    failures.watch('presenting', () => {
      if (owners.get(context) !== device) context.configure({ device, format, alphaMode: 'premultiplied' });
      owners.set(context, device);
      const pipeline = this.pipelineFor(picture);
      const bindings = device.createBindGroup({
        layout: pipeline.getBindGroupLayout(0),
        entries: [{ binding: 0, resource: { buffer: from.native, ...from.window } }],
      });
      const view = context.getCurrentTexture().createView();
      const pass = stream
        .commands(from)
        .beginRenderPass({ colorAttachments: [{ view, loadOp: 'clear', storeOp: 'store' }] });
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindings);
      pass.draw(3, 1, 0, width);
      pass.end();
    });
    // Resizing the canvas would destroy the texture under an open batch.
    stream.submit();
  }
}
