/**
 * How a driver links a texture into WGSL. The memory of an image is declared in a section of its own, and the rest of
 * the shader reaches it only through that section's functions, on words. So another section can take its place.
 */
export const texelSection = (binding: number) => ({
  start: `// The texels at binding ${binding}.`,
  end: `// The end of binding ${binding}.`,
  /** `fn load(at: u32) -> u32`, there if the shader loads. */
  load: `load_binding${binding}`,
  /** `fn store(at: u32, word: u32)`. A thread stores the words of a texel in order. */
  store: `store_binding${binding}`,
});
