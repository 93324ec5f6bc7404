import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { loadApi } from '../../src/drivers/opengl/api.ts';
import { GL } from '../../src/drivers/opengl/constants.ts';
import { opengl } from '../../src/drivers/opengl/driver.ts';
import { withTools } from '../devices.js';
import { artifactOf, script, stagedDriverTests, WHY_NOT } from './staged.ts';

const STEP = `#version 430
layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Words { uint x[]; };
uniform uvec4 parameters[1];
void main() {
  uint value = x[gl_GlobalInvocationID.x];
  for (uint round = 0u; round < parameters[0].x; round++) value = (value ^ (value >> 7)) * 1664525u + 1u;
  x[gl_GlobalInvocationID.x] = value + parameters[0].y;
}`;

const SYSTEM_MESA = '/usr/share/glvnd/egl_vendor.d/50_mesa.json';
const whyNot = (variables: NodeJS.ProcessEnv): string => script('opengl', STEP, WHY_NOT, variables).stdout;

withTools(['loaders', 'mesa'], () => {
  stagedDriverTests('opengl', opengl, STEP);

  test('llvmpipe is not hardware, and an invalid command throws at once', async () => {
    const driver = await opengl.open(0);
    expect(driver.capabilities.hardware).toBe(false);
    const [queue, block] = [driver.openQueue(), driver.allocate(256, 'device')!];
    const [step] = driver.load(artifactOf(STEP)).pipelines;
    expect(() => queue.dispatch(step, 2 ** 31, [block], new Uint32Array(2))).toThrow(
      /launch.*GL_INVALID_VALUE/,
    );
    expect(() => queue.write(block, 255, new Uint8Array(2))).toThrow(/write.*GL_INVALID_VALUE/);
    await queue.fence().wait();
    driver.close();
  });

  test("a driver's several error flags are all cleared, and none hides another", async ({
    onTestFinished,
  }) => {
    const driver = await opengl.open(0);
    // Mesa has only one flag.
    const flags: number[] = [];
    const api = loadApi() as unknown as { glGetError(): number };
    const spy = vi.spyOn(api, 'glGetError').mockImplementation(() => flags.shift() ?? GL.NO_ERROR);
    onTestFinished(() => (spy.mockRestore(), driver.close()));
    const allocateWith = (...codes: number[]) => (flags.push(...codes), driver.allocate(256, 'device'));
    expect(() => allocateWith(GL.INVALID_ENUM, GL.INVALID_VALUE, GL.INVALID_OPERATION)).toThrow(
      /GL_INVALID_ENUM/,
    );
    expect(allocateWith()?.bytes).toBe(256);
    expect(allocateWith(GL.OUT_OF_MEMORY)).toBeUndefined();
    expect(() => allocateWith(GL.OUT_OF_MEMORY, GL.INVALID_VALUE)).toThrow(/GL_INVALID_VALUE/);
    expect(() => allocateWith(GL.OUT_OF_MEMORY, GL.CONTEXT_LOST)).toThrow(/was reset/);
  });

  test('a reset fails the wait and every later command', ({ onTestFinished }) => {
    const folder = mkdtempSync(join(tmpdir(), 'isokernel-reset-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    // llvmpipe acts out a reset when this file appears.
    const body = `
      const driver = await kind.open(0);
      const fence = driver.openQueue().fence();
      await new Promise((resolve) => setTimeout(resolve, 50));
      (await import('node:fs')).writeFileSync(process.env.LP_CONTEXT_RESET_FILE, '1');
      await fence.wait().catch((error) => console.log(error.name, error.message));
      try { driver.allocate(256, 'device'); } catch (error) { console.log(error.message); }
      driver.close();`;
    const { status, stdout } = script('opengl', STEP, body, { LP_CONTEXT_RESET_FILE: join(folder, 'reset') });
    expect(stdout).toMatch(/^DeviceError The opengl device was reset.*\n.*was reset/);
    expect(status).toBe(0);
  });

  test.each([
    [{ __EGL_VENDOR_LIBRARY_FILENAMES: '/none.json' }, /EGL (has no driver|finds no device)[^]*Install/],
    [{ MESA_GL_VERSION_OVERRIDE: '4.1' }, /no OpenGL 4\.3/],
    [{ MESA_EXTENSION_OVERRIDE: '-GL_ARB_buffer_storage' }, /lacks GL_ARB_buffer_storage/],
  ])('says what is missing under %j', (variables, message) => {
    expect(whyNot(variables)).toMatch(message);
  });
});

test('a driver that leaves long loops early is refused', ({ skip }) => {
  if (!existsSync(SYSTEM_MESA)) skip("The system's Mesa is not installed.");
  const said = whyNot({
    __EGL_VENDOR_LIBRARY_FILENAMES: SYSTEM_MESA,
    LD_LIBRARY_PATH: '',
    MESA_SHADER_CACHE_DISABLE: 'true',
  });
  if (!/llvmpipe.*Mesa 22\.3/.test(said))
    skip("The system's Mesa is not the llvmpipe 22.3 that has this limit.");
  expect(said).toMatch(/^DeviceError llvmpipe.* stops a kernel's loops after 65535 iterations/);
});
