/** Joins the gallery, the editor and the switches to the running session. */
import type { Engine, Failure } from '../messages.ts';
import { byId, choose, onChoice } from './dom.ts';
import { codeViewer, SourceEditor } from './editor.ts';
import { cardOf, EXAMPLES } from './gallery.ts';
import { Session } from './session.ts';

/** Milliseconds without a keystroke before the text is run. */
const TYPING_PAUSE = 700;

const editor = new SourceEditor(byId('source'), onEdit, run);
const showCode = codeViewer(byId('code'));
const kernels = byId<HTMLSelectElement>('kernels');
const stage = byId('stage');

const address = new URLSearchParams(location.hash.slice(1));
let example = EXAMPLES.find(({ id }) => id === address.get('example')) ?? EXAMPLES[0];
let engine: Engine = (['webgpu', 'plain'] as const).find((name) => name === address.get('device')) ?? 'wasm';
/** The source, or a target. */
let tab = 'source';
let isPaused = false;
let session: Session | undefined;
let typing: number | undefined;

function onEdit(): void {
  sessionStorage.setItem(example.file, editor.text);
  clearTimeout(typing);
  typing = window.setTimeout(run, TYPING_PAUSE);
}

function showFailure(failure?: Failure): void {
  byId('failure').hidden = !failure;
  if (!failure) return editor.mark();
  byId('failure-title').textContent = failure.name + (failure.line ? ` at line ${failure.line}` : '');
  byId('failure-title').onclick = () => {
    openTab('source');
    editor.goTo(failure);
  };
  // The editor underlines the place, and carets would miss it on a line that wraps.
  byId('failure-text').textContent = failure.message.replace(/\n +\| +\^+$/gm, '');
  editor.mark(failure);
}

function translate(): void {
  if (tab === 'source') return;
  if (kernels.length > 0) session?.send({ kind: 'translate', kernel: kernels.selectedIndex, target: tab });
  else
    showCode(
      engine === 'plain'
        ? '// Plain JavaScript compiles nothing. Pick a device.'
        : '// No kernel has been launched.',
      tab,
    );
}

function run(): void {
  clearTimeout(typing);
  session?.stop();
  showFailure();
  kernels.length = 0;
  history.replaceState(null, '', `#${new URLSearchParams({ example: example.id, device: engine })}`);
  choose(byId('engines'), engine);
  byId('ours-name').textContent = engine === 'plain' ? 'isokernel' : `isokernel on ${engine}`;
  byId('reset').hidden = editor.text === example.text;
  session = new Session({ file: example.file, text: editor.text }, engine, {
    launched(names) {
      for (const name of names.slice(kernels.length)) kernels.add(new Option(name));
      if (names.length === 1) translate();
    },
    translated: (code) => showCode(code, tab),
    failed: showFailure,
  });
  session.hold('user', isPaused);
  translate();
}

function openTab(name: string): void {
  choose(byId('tabs'), (tab = name));
  byId('source').hidden = tab !== 'source';
  byId('generated').hidden = tab === 'source';
  translate();
}

function openExample(id: string): void {
  example = EXAMPLES.find((one) => one.id === id)!;
  choose(byId('gallery'), id);
  byId('file').textContent = example.file;
  byId('hint').textContent = example.hint;
  editor.open(sessionStorage.getItem(example.file) ?? example.text);
  run();
}

function point({ type, clientX, clientY, buttons }: PointerEvent): void {
  const { left, top, width, height } = stage.getBoundingClientRect();
  const over = type !== 'pointerleave';
  const [x, y] = [(clientX - left) / width, (clientY - top) / height];
  session?.send({ kind: 'point', pointer: { x, y, over, down: over && buttons > 0 } });
}

for (const type of ['pointermove', 'pointerdown', 'pointerup', 'pointerleave'] as const)
  byId('screen').addEventListener(type, point);

byId('gallery').append(...EXAMPLES.map(cardOf));
onChoice(byId('gallery'), openExample);
onChoice(byId('tabs'), openTab);
onChoice(byId('engines'), (name) => {
  engine = name as Engine;
  run();
});
kernels.onchange = translate;
byId('run').onclick = run;
byId('again').onclick = () => session?.race.compare();
byId('reset').onclick = () => {
  sessionStorage.removeItem(example.file);
  openExample(example.id);
};
byId('pause').onclick = () => {
  session?.hold('user', (isPaused = !isPaused));
  byId('pause').textContent = isPaused ? 'Play' : 'Pause';
};

openTab('source');
openExample(example.id);
