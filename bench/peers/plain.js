/** Runs one function of plain JavaScript for `contenders/alone.ts`, in a process that has loaded nothing else. */
let call, args;

function time({ repeats, batches }) {
  let best = Infinity;
  for (let count = 0; count < batches; count++) {
    const start = performance.now();
    for (let repeat = 0; repeat < repeats; repeat++) call(...args);
    best = Math.min(best, (performance.now() - start) / repeats);
  }
  return best;
}

function prepare({ text, inputs }) {
  // An array from a message may start anywhere in that message's buffer.
  const copies = inputs.map((input) => input.slice?.() ?? input);
  const { body, arrange } = new Function(text)();
  [call, args] = [body, arrange(...copies)];
  const result = call(...args);
  return { args: copies, result: typeof result === 'number' ? result : undefined };
}

process.on('message', (request) => process.send(request.text ? prepare(request) : time(request)));
