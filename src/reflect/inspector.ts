/** What only the engine knows, asked of it synchronously through `node:inspector`: closures and scripts. */
import type { Debugger, Runtime, Session } from 'node:inspector';
import { load } from './load.ts';
import type { Callable } from './locate.ts';
import { UNREADABLE } from './missing.ts';

/** One link of a function's scope chain. */
export interface EngineScope {
  /** `Closure (name)`, `Block`, `Module`, `With Block`, `Script`, `Global` and so on. */
  readonly description: string;
  /** A copy of the scope's variables, but the object itself for `Global` and `With Block`. */
  readonly object: Readonly<Record<string, unknown>>;
}

/** A position within a function's text. Lines and columns count from 0, and include the script's own offset. */
export type Place = Debugger.Location;

/** A function's surroundings at one moment. */
export interface Closure {
  readonly place: Place | undefined;
  /** Innermost first. */
  readonly scopes: ArrayLike<EngineScope>;
}

/** A script that the engine has compiled. */
export interface Script {
  readonly id: string;
  /** A URL, a path or a label; empty for `eval` and `new Function`. */
  readonly url: string;
  readonly isModule: boolean;
  /** Whether the text named itself with a `sourceURL` comment, as evaluated code does. */
  readonly namesItself: boolean;
  readonly startLine: number;
  readonly startColumn: number;
}

/** Passes values between this code and the protocol, which itself carries only JSON. */
interface Mailbox {
  value: unknown;
}

interface Connection {
  readonly session: Session;
  readonly mailbox: Mailbox;
  readonly mailboxId: string | undefined;
  /** The global object of the context in which the protocol and `runInThisContext` evaluate. */
  readonly global: object;
}

const objectGroup = 'isokernel';

/** `null` once connecting has failed. */
let connection: Connection | null | undefined;

function post<Result>(session: Session, method: string, parameters?: object): Result {
  let reply: { error: Error | null; result: unknown } | undefined;
  session.post(method, parameters, (error, result) => {
    reply = { error, result };
  });
  if (!reply) throw new Error('The inspector does not answer synchronously.');
  if (reply.error) throw reply.error;
  return reply.result as Result;
}

function open(): Connection {
  const session = new (load('node:inspector').Session)();
  session.connect();
  // Test runners load this module in a context of their own, whose `globalThis` the protocol does not see.
  const global = load('node:vm').runInThisContext('globalThis') as Record<string, unknown>;
  const mailbox: Mailbox = { value: undefined };
  const key = '__isokernelMailbox';
  try {
    global[key] = mailbox;
    const { result } = post<Runtime.EvaluateReturnType>(session, 'Runtime.evaluate', { expression: key });
    return { session, mailbox, mailboxId: result.objectId, global };
  } finally {
    delete global[key];
  }
}

function connect(): Connection | null {
  if (connection !== undefined) return connection;
  try {
    connection = open();
  } catch {
    connection = null;
  }
  return connection;
}

interface Properties extends Runtime.GetPropertiesReturnType {
  readonly privateProperties?: readonly { readonly name: string; readonly value?: Runtime.RemoteObject }[];
}

function valueOf(
  { session, mailbox, mailboxId }: Connection,
  { objectId, value, unserializableValue }: Runtime.RemoteObject,
): unknown {
  post(session, 'Runtime.callFunctionOn', {
    objectId: mailboxId,
    functionDeclaration: 'function(value){this.value=value}',
    arguments: [{ objectId, value, unserializableValue }],
  });
  return mailbox.value;
}

/** Shows an object's hidden properties, with a way to fetch their values. Retains nothing. */
function inspect<Result>(
  object: object,
  use: (properties: Properties, fetch: (remote: Runtime.RemoteObject) => unknown) => Result,
): Result | undefined {
  const current = connect();
  if (!current) return undefined;
  const { session, mailbox, mailboxId } = current;
  const fetch = (remote: Runtime.RemoteObject): unknown => valueOf(current, remote);
  try {
    mailbox.value = object;
    const { result } = post<Runtime.CallFunctionOnReturnType>(session, 'Runtime.callFunctionOn', {
      objectId: mailboxId,
      functionDeclaration: 'function(){return this.value}',
      objectGroup,
    });
    const own = { objectId: result.objectId, ownProperties: true };
    return use(post<Properties>(session, 'Runtime.getProperties', own), fetch);
  } finally {
    mailbox.value = undefined;
    post(session, 'Runtime.releaseObjectGroup', { objectGroup });
  }
}

/** Copies a function's scope chain, or gives `undefined` where there is no inspector. */
export function readClosure(fn: Callable): Closure | undefined {
  return inspect(fn, ({ internalProperties = [] }, fetch) => {
    const internal = (wanted: string): Runtime.RemoteObject | undefined =>
      internalProperties.find(({ name }) => name === wanted)?.value;
    const place = internal('[[FunctionLocation]]')?.value as Place | undefined;
    const scopes = internal('[[Scopes]]');
    return { place, scopes: scopes?.objectId ? (fetch(scopes) as ArrayLike<EngineScope>) : [] };
  });
}

/** The value of a private field, such as `#data`. It is unreadable without an inspector, or unless one field has the name. */
export function inspectPrivateField(object: object, name: string): unknown {
  const found = inspect(object, ({ privateProperties = [] }, fetch) =>
    privateProperties.flatMap((one) => (one.name === name && one.value ? [fetch(one.value)] : [])),
  );
  return found?.length === 1 ? found[0] : UNREADABLE;
}

const MOST_CALLERS = 8;

/** The value of an expression in each of the nearest frames that run a script. None if a person's debugger could stop. */
export function evaluateInCallers(scriptId: string, expression: string): unknown[] {
  const current = connect();
  if (!current || load('node:inspector').url()) return [];
  const { session, mailbox } = current;
  const values: unknown[] = [];
  const evaluate = ({ params }: { params: Debugger.PausedEventDataType }): void => {
    try {
      const frames = params.callFrames.filter(({ location }) => location.scriptId === scriptId);
      for (const { callFrameId } of frames.slice(0, MOST_CALLERS)) {
        const { result, exceptionDetails } = post<Debugger.EvaluateOnCallFrameReturnType>(
          session,
          'Debugger.evaluateOnCallFrame',
          { callFrameId, expression, objectGroup, silent: true },
        );
        if (!exceptionDetails) values.push(valueOf(current, result));
      }
    } finally {
      session.post('Debugger.resume');
    }
  };
  session.once('Debugger.paused', evaluate);
  try {
    post(session, 'Debugger.enable');
    post(session, 'Debugger.pause');
    return values;
  } finally {
    session.off('Debugger.paused', evaluate);
    mailbox.value = undefined;
    post(session, 'Runtime.releaseObjectGroup', { objectGroup });
    post(session, 'Debugger.disable');
  }
}

const globalGetters = new Map<string, () => unknown>();

/**
 * A live reader for a global name, be it a property or a script's top-level `let`. It throws a `ReferenceError` as
 * the name itself would. Gives `undefined` for the global object of another context.
 */
export function globalGetter(global: object, identifier: string): (() => unknown) | undefined {
  if (global !== connect()?.global) return undefined;
  let getter = globalGetters.get(identifier);
  if (!getter) {
    getter = load('node:vm').runInThisContext(`() => ${identifier}`) as () => unknown;
    globalGetters.set(identifier, getter);
  }
  return getter;
}

/** The engine's scripts. Valid only during the `withScripts` call that gave it. */
export interface Scripts {
  all(): ReadonlyMap<string, Script>;
  sourceOf(script: Script): string;
  sourceMapUrlOf(script: Script): string;
}

/**
 * Lends out the engine's scripts. The debugger is enabled only if `use` asks for something, and only until it
 * returns: while enabled, it turns off the compilation cache and keeps WebAssembly unoptimised.
 */
export function withScripts<Result>(use: (scripts: Scripts) => Result): Result {
  const session = connect()?.session;
  if (!session) throw new Error('There is no inspector.');
  const scripts = new Map<string, Script>();
  const sourceMapUrls = new Map<string, string>();
  let enabled = false;

  const record = ({ params }: { params: Debugger.ScriptParsedEventDataType }): void => {
    const { scriptId: id, url, isModule = false, hasSourceURL = false, startLine, startColumn } = params;
    scripts.set(id, { id, url, isModule, namesItself: hasSourceURL, startLine, startColumn });
    sourceMapUrls.set(id, params.sourceMapURL ?? '');
  };
  const enable = (): void => {
    if (enabled) return;
    enabled = true;
    session.on('Debugger.scriptParsed', record);
    try {
      post(session, 'Debugger.enable');
    } finally {
      session.off('Debugger.scriptParsed', record);
    }
  };

  try {
    return use({
      all() {
        enable();
        return scripts;
      },
      sourceOf({ id }) {
        enable();
        return post<Debugger.GetScriptSourceReturnType>(session, 'Debugger.getScriptSource', { scriptId: id })
          .scriptSource;
      },
      sourceMapUrlOf({ id }) {
        enable();
        return sourceMapUrls.get(id) ?? '';
      },
    });
  } finally {
    if (enabled) post(session, 'Debugger.disable');
  }
}
