/** The two CodeMirror views: the source, with its error, and the generated code. */
import { cpp } from '@codemirror/lang-cpp';
import { javascript } from '@codemirror/lang-javascript';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { EditorState, type Extension, Prec } from '@codemirror/state';
import { oneDark } from '@codemirror/theme-one-dark';
import { keymap } from '@codemirror/view';
import { basicSetup, EditorView } from 'codemirror';
import type { Failure } from '../messages.ts';

const theme = EditorView.theme({
  '&': { height: '100%', backgroundColor: 'transparent', fontSize: '13px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6' },
  '.cm-content': { padding: '12px 0' },
  '.cm-gutters': { backgroundColor: 'var(--panel)', color: 'var(--faint)' },
  '.cm-activeLine, .cm-activeLineGutter': { backgroundColor: '#ffffff08' },
  '.cm-line:has(.cm-lintRange-error, .cm-lintPoint-error)': { backgroundColor: '#ff5c7a24' },
});

const stateOf = (doc: string, label: string, ...extensions: Extension[]): EditorState =>
  EditorState.create({
    doc,
    extensions: [
      basicSetup,
      theme,
      oneDark,
      EditorView.contentAttributes.of({ 'aria-label': label }),
      extensions,
    ],
  });

export class SourceEditor {
  private readonly view: EditorView;
  private readonly extensions: Extension;

  constructor(parent: HTMLElement, onEdit: () => void, onRun: () => void) {
    this.view = new EditorView({ parent });
    this.extensions = [
      javascript({ typescript: true }),
      lintGutter(),
      EditorView.lineWrapping,
      Prec.highest(keymap.of([{ key: 'Mod-Enter', run: () => (onRun(), true) }])),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onEdit()),
    ];
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  open(text: string): void {
    this.view.setState(stateOf(text, 'Source', this.extensions));
    this.view.scrollDOM.scrollTop = 0;
  }

  private rangeOf({ line, column }: Failure): { from: number; to: number } | undefined {
    const { state } = this.view;
    if (line === undefined || line > state.doc.lines) return undefined;
    const { from, to, text } = state.doc.line(line);
    if (column === undefined) return { from: to - text.trimStart().length, to };
    const start = Math.min(from + column - 1, to);
    return { from: start, to: state.wordAt(start)?.to ?? Math.min(start + 1, to) };
  }

  /** Underlines a failure's place, in place of any earlier one. If the cursor is on that line, it stays in view. */
  mark(failure?: Failure): void {
    const range = failure && this.rangeOf(failure);
    const marks = range
      ? [{ ...range, severity: 'error' as const, message: failure.message.split('\n')[0] }]
      : [];
    const { state } = this.view;
    const isThere = state.doc.lineAt(state.selection.main.head).number === failure?.line;
    this.view.dispatch(setDiagnostics(state, marks), { scrollIntoView: isThere });
  }

  goTo(failure: Failure): void {
    const range = this.rangeOf(failure);
    if (range) this.view.dispatch({ selection: { anchor: range.from }, scrollIntoView: true });
    this.view.focus();
  }
}

/** Gives a function that shows code. Every target but JavaScript reads well enough coloured as C++. */
export function codeViewer(parent: HTMLElement): (code: string, target: string) => void {
  const view = new EditorView({ parent });
  return (code, target) =>
    view.setState(
      stateOf(code, 'Generated code', EditorState.readOnly.of(true), target === 'js' ? javascript() : cpp()),
    );
}
