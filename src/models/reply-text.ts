// A server that does not know a model's format passes its reasoning and its calls on as text. This tells them
// from the answer. Text that may be a call is held back until the reply ends, and then judged:
//
//   a call    in tags at the end of the reply, or JSON that is the whole reply
//   text      in code, inside a sentence, or introduced as an example
//   doubtful  anything between, and what can't be read: the model is told, and nothing runs
import type { AssistantPart, ToolCall } from '../protocol/events.ts';
import type { StreamOptions, ToolSpec } from './model.ts';
import { callOpeners, guessName, readWrittenCalls } from './written-calls.ts';

const thinkTags = { '<think>': '</think>', '<thinking>': '</thinking>', '[THINK]': '[/THINK]' };
/** Where the server's template writes the opening tag, only this one arrives. */
const loneThinkEnd = '</think>';
const markers = [...callOpeners, loneThinkEnd];

const bareCall =
  /^(```\w*\s*)?(\[?\s*\{\s*["'](name|tool|type|id|function|tool_calls?|arguments|parameters)["']|\[\w+\(|<(tool_call|function))/;
const mayBecomeBareCall = /^(`{1,3}\w*\s*)?(\[?\s*(\{\s*(["']\w*)?)?|[[<]\w*)$/;
const introducesExample =
  /(\b(for (example|instance)|e\.g\.|here(['’]s| is) (an example|what|how)|would (be|write|send|look))[^.]*:|^\W*example\W*|\b(looks? like( this)?|such as|(syntax|format) is):?|(例如|示例|範例|por exemplo)[:：])\W*$/i;
const mentionsExample = /\bexample(?![\w/-]|\.\w)/i;
const meansToAct = /\b(I['’]ll|I will|I['’]m going|I am going|I need to|let me|let['’]s)\b/i;

/** A model that is stuck repeats a tag without end, and judging each would stall the editor. */
const mostJudged = 50;

const unreadable = 'the call was written as text that can’t be read';
const doubtful =
  'the call was written amid other text; send a call alone, or put an example in a code block with an explanation after it';

export class ReplyText {
  readonly #tools: readonly ToolSpec[];
  readonly #onDelta: StreamOptions['onDelta'];
  #state: 'start' | 'thinking' | 'prose' | 'holding' = 'start';
  #ended = false;
  #received = '';
  /** What has arrived and is not yet shown. */
  #pending = '';
  #thinkEnd = '';
  #reasoning = '';
  #text = '';
  #line = '';
  /** The marks that opened the code block which the text is in. */
  #fence = '';
  /** Where the last code block, or the last line that may be bare JSON, begins in the text. */
  #lastBlock = 0;
  /** A line such as `write_file: {"path": …`, in no form that a model is trained on. */
  #madeUpCall: { name: string; line: string } | undefined;
  #calls: ToolCall[] = [];
  #judged = 0;

  constructor(tools: readonly ToolSpec[], onDelta: StreamOptions['onDelta']) {
    this.#tools = tools;
    this.#onDelta = onDelta;
  }

  push(text: string): void {
    this.#received += text;
    this.#pending += text;
    while (this.#state !== 'holding' && this.#pending && this.#advance());
  }

  /** Gives a reply's parts with its text taken apart. One that did not end whole gets no calls from it. */
  finish(content: AssistantPart[], isWhole: boolean): AssistantPart[] {
    const original = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
    // A server may end with other text than it streamed.
    if (original !== this.#received) {
      const again = new ReplyText(this.#tools, () => {});
      again.push(original);
      return again.finish(content, isWhole);
    }
    this.#ended = true;
    if (this.#state === 'holding') this.#state = this.#text ? 'prose' : 'start';
    this.push('');
    this.#endLine();
    const real = content.filter((part) => part.type === 'call');
    if (this.#calls.length === 0 && real.length === 0) this.#judgeLastBlock();
    if (this.#calls.length === 0 && real.length === 0 && this.#madeUpCall)
      this.#refuse(this.#madeUpCall.line, unreadable, this.#madeUpCall.name);
    if (this.#text === original && this.#calls.length === 0) return content;

    // Some servers pass a call on both ways.
    const keyOf = ({ name, args }: ToolCall) => JSON.stringify([name, args]);
    const written = this.#calls.filter(
      (call) => isWhole && !real.some((other) => keyOf(other) === keyOf(call)),
    );
    const reasoning = isWhole || this.#state !== 'thinking' ? this.#reasoning.trim() : '';
    const text = this.#text.trim();
    return [
      ...content.filter((part) => part.type === 'reasoning'),
      ...(reasoning ? [{ type: 'reasoning' as const, text: reasoning }] : []),
      ...(text ? [{ type: 'text' as const, text }] : []),
      ...written,
      ...real,
    ];
  }

  /** False when nothing more can be told until more arrives. */
  #advance(): boolean {
    if (this.#state === 'start') return this.#readStart();
    return this.#state === 'thinking' ? this.#readThinking() : this.#readProse();
  }

  #readStart(): boolean {
    const head = this.#pending.trimStart();
    const [opener, closer] = Object.entries(thinkTags).find(([tag]) => head.startsWith(tag)) ?? [];
    if (opener && closer) {
      this.#pending = head.slice(opener.length);
      this.#thinkEnd = closer;
      this.#state = 'thinking';
      return true;
    }
    if (!this.#ended && this.#pending.length < 200 && mayBecomeBareCall.test(head)) return false;
    if (this.#thinkEnd) this.#pending = head;
    this.#state = 'prose';
    if (this.#tools.length === 0 || !bareCall.test(head) || head.startsWith('<')) return true;
    if (this.#ended) this.#judgeBare(head);
    else this.#state = 'holding';
    return true;
  }

  #readThinking(): boolean {
    const pending = this.#pending;
    const end = pending.indexOf(this.#thinkEnd);
    const tail = pending.lastIndexOf(this.#thinkEnd.charAt(0));
    const mayEnd = !this.#ended && tail >= 0 && this.#thinkEnd.startsWith(pending.slice(tail));
    const thought = pending.slice(0, end >= 0 ? end : mayEnd ? tail : undefined);
    if (this.#reasoning || thought.trim()) {
      this.#reasoning += thought;
      if (thought) this.#onDelta('reasoning', thought);
    }
    this.#pending = pending.slice(thought.length + (end >= 0 ? this.#thinkEnd.length : 0));
    if (end >= 0) this.#state = 'start';
    return end >= 0;
  }

  #readProse(): boolean {
    const pending = this.#pending;
    const mayBeMarker = (at: number) =>
      markers.some(
        (marker) =>
          pending.startsWith(marker, at) ||
          (!this.#ended && pending.length - at < marker.length && marker.startsWith(pending.slice(at))),
      );
    const at = pending.matchAll(/[<[]/g).find(({ index }) => mayBeMarker(index))?.index ?? pending.length;
    this.#show(at);
    const marker = markers.find((marker) => pending.startsWith(marker, at));
    if (!marker) return false;
    const isQuoted =
      this.#fence || /^( {4}|\t|\s*>)/.test(this.#line) || isInInlineCode(this.#line.slice(-2000));
    if (isQuoted) this.#show(marker.length);
    else if (marker === loneThinkEnd) this.#endLoneThinking();
    else if (this.#tools.length === 0) this.#show(marker.length);
    else if (this.#ended) this.#judgeTagged(marker);
    else this.#state = 'holding';
    return true;
  }

  #endLoneThinking(): void {
    if (this.#line.trim() || this.#thinkEnd || this.#text.includes('<think>'))
      return this.#show(loneThinkEnd.length);
    this.#reasoning = this.#text;
    this.#text = this.#line = '';
    this.#pending = this.#pending.slice(loneThinkEnd.length);
    this.#thinkEnd = loneThinkEnd;
    this.#state = 'start';
  }

  /** The reply begins with JSON, or with a code block. */
  #judgeBare(head: string): void {
    const { calls, end, broken } = readWrittenCalls(head, this.#tools);
    const isWholeReply = !head.startsWith('```') || isOneBlock(head);
    if (!broken && !head.slice(end).trim()) this.#take(calls);
    else if (isWholeReply && this.#looksLikeCall(head)) this.#refuse(head, broken ? unreadable : doubtful);
  }

  #judgeTagged(opener: string): void {
    const pending = this.#pending;
    if (++this.#judged > mostJudged) return this.#refuse(pending, unreadable);
    const { calls, end, broken } = readWrittenCalls(pending, this.#tools);
    const startsLine = !this.#line.trim();
    const leadIn = lastLine(this.#text);
    const isExample = introducesExample.test(leadIn);
    const isMention =
      calls.length === 0 &&
      /^([,.;:)'"]| +\p{L}+[ ,.]|[^>{\n]*> +\p{L}+[ ,.])/u.test(pending.slice(opener.length, 200));
    const rest = pending.slice(end);
    const sentenceGoesOn = !startsLine && !broken && /^[^\n]*\S/.test(rest);
    if (isMention) return this.#show(opener.length);
    if (sentenceGoesOn || (isExample && !meansToAct.test(leadIn)))
      return this.#show(Math.max(end, opener.length));
    if (broken) return this.#refuse(pending, unreadable);
    const standsApart = startsLine || /[.!:。！：]\s*$/.test(this.#line);
    if (
      standsApart &&
      !isExample &&
      !mentionsExample.test(leadIn) &&
      !rest.trim() &&
      this.#calls.length === 0
    )
      return this.#take(calls);
    this.#refuse(pending.slice(0, end), doubtful);
    this.#pending = rest;
  }

  /** "I'll write it:" and then a call as JSON or in a code block. It stays in the text, but is not the end. */
  #judgeLastBlock(): void {
    const block = this.#text.slice(this.#lastBlock);
    const leadIn = lastLine(this.#text.slice(0, this.#lastBlock));
    const isMeant = block.startsWith('{') || meansToAct.test(leadIn);
    if (!leadIn || leadIn.endsWith('>') || !isMeant || introducesExample.test(leadIn)) return;
    const isFollowed = !block.startsWith('{') && !isOneBlock(block);
    if (!isFollowed && bareCall.test(block) && this.#looksLikeCall(block)) this.#refuse(block, doubtful);
  }

  /** Not a tool's definition, nor other JSON with a name. */
  #looksLikeCall(text: string): boolean {
    const head = text.slice(0, 200);
    const name = guessName(head);
    const second = /"name"\s*:\s*"[^"]*"\s*,\s*"(\w+)"/.exec(head)?.[1];
    return (
      second === 'arguments' || (second !== 'description' && this.#tools.some((tool) => tool.name === name))
    );
  }

  #take(calls: Pick<ToolCall, 'name' | 'args' | 'argsError'>[]): void {
    this.#calls.push(...calls.map((call) => ({ type: 'call' as const, id: '', ...call })));
    this.#pending = '';
  }

  #refuse(written: string, why: string, name = guessName(written) ?? 'tool_call'): void {
    this.#take([{ name, args: {}, argsError: `${why}: ${written.trim().slice(0, 500)}` }]);
  }

  /** Passes on so much of what is pending as the answer, and follows its lines and code blocks. */
  #show(length: number): void {
    const shown = this.#pending.slice(0, length);
    if (!shown) return;
    this.#pending = this.#pending.slice(length);
    for (const piece of shown.split(/(?<=\n)/)) {
      this.#line += piece;
      this.#text += piece;
      if (piece.endsWith('\n')) this.#endLine();
    }
    this.#onDelta('text', shown);
  }

  #endLine(): void {
    const [, marks = '', info] = /^\s*(?:[-*] |\d+\. )?(`{3,}(?!.*`)|~{3,})(.*)/.exec(this.#line) ?? [];
    if (!this.#fence) {
      if (marks || this.#line.startsWith('{')) this.#lastBlock = this.#text.length - this.#line.length;
      this.#noteMadeUpCall();
      this.#fence = marks;
    } else if (marks.startsWith(this.#fence) && !info?.trim()) this.#fence = '';
    this.#line = '';
  }

  #noteMadeUpCall(): void {
    const line = this.#line;
    const name = /^(\w+) ?[:(]? ?\{ ?["']\w+["']:/.exec(line)?.[1];
    if (!name || !this.#tools.some((tool) => tool.name === name)) return;
    if (!introducesExample.test(lastLine(this.#text.slice(0, -line.length))))
      this.#madeUpCall ??= { name, line };
  }
}

/** Nothing follows the code block that this text begins with. */
function isOneBlock(text: string): boolean {
  return !/\n```[^]*\S/.test(text);
}

function lastLine(text: string): string {
  const trimmed = text.trimEnd().slice(-300);
  return trimmed.slice(trimmed.lastIndexOf('\n') + 1);
}

function isInInlineCode(line: string): boolean {
  const marks: string[] = line.match(/`+/g) ?? [];
  return !!marks.reduce((open, mark) => (open === mark ? '' : open || mark), '');
}
