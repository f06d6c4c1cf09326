import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import * as fc from 'fast-check';
import { scratchFolder } from '../../../scripts/paths.ts';
import { ReplyText } from '../../../src/models/reply-text.ts';
import { endpointModels } from '../../support/models.ts';
import { openTestSessions } from '../../support/session.ts';
import { folderWorkspace } from '../../support/workspace.ts';
import { endpointAt, text, useServers } from './requests.ts';

const properties = { path: { type: 'string' }, content: { type: 'string' }, limit: { type: 'integer' } };
const tools = ['read_file', 'write_file'].map((name) => ({
  name,
  description: '',
  parameters: { properties },
}));
const json = '{"name": "read_file", "arguments": {"path": "a"}}';
const tagged = `<tool_call>\n${json}\n</tool_call>`;
const fenced = (code, language = 'json') => `\`\`\`${language}\n${code}\n\`\`\``;
const call = (args = { path: 'a' }, name = 'read_file') => ({ type: 'call', id: '', name, args });
const reasoning = (text) => ({ type: 'reasoning', text });

function readPieces(pieces, { isWhole = true, offered = tools, others = [] } = {}) {
  const shown = { text: '', reasoning: '' };
  const reader = new ReplyText(offered, (field, delta) => (shown[field] += delta));
  for (const piece of pieces) reader.push(piece);
  const early = shown.text;
  return { parts: reader.finish([text(pieces.join('')), ...others], isWhole), shown, early };
}

/** Reads it whole and a character at a time, which must come to the same. */
function read(reply, options) {
  const result = readPieces(reply.split(''), options);
  assert.deepEqual(result.parts, readPieces([reply], options).parts);
  return result;
}

describe('a call that a model writes as text', () => {
  const tricky = 'a\n```\n</tool_call> } </parameter> b\n';
  for (const [form, reply, calls = [call()]] of [
    ['in tags', tagged],
    ['with no closing tag', `<tool_call>${json}`],
    ['twice', `${tagged}\n${tagged}`, [call(), call()]],
    ['as an array in tags', `<tool_call>[${json}, ${json}]</tool_call>`, [call(), call()]],
    ['fenced in tags', `<tool_call>\n${fenced(json)}\n</tool_call>`],
    [
      'with an unknown name',
      '<tool_call>{"name":"Bash","arguments":{"a":1}}</tool_call>',
      [call({ a: 1 }, 'Bash')],
    ],
    [
      'with tags in an argument',
      `<tool_call>${JSON.stringify({ name: 'write_file', arguments: { content: tricky } })}</tool_call>`,
      [call({ content: tricky }, 'write_file')],
    ],
    [
      'as Qwen’s elements',
      `<tool_call>\n<function=write_file>\n<parameter=path>\n1\n</parameter>\n<parameter=limit>\n2\n</parameter>\n<parameter=content>\n${tricky}\n</parameter>\n</function>\n</tool_call>`,
      [call({ path: '1', limit: 2, content: tricky }, 'write_file')],
    ],
    ['as elements alone', '<function=read_file><parameter=path>a</parameter></function>'],
    [
      'as invoke',
      '<function_calls>\n<invoke name="read_file">\n<parameter name="path">a</parameter>\n</invoke>\n</function_calls>',
    ],
    ['as GLM does', '<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>'],
    ['as bare JSON', ` ${json}\n`],
    ['as fenced JSON', fenced(json)],
    ['in fenced tags', fenced(tagged, 'xml')],
    [
      'as OpenAI’s JSON',
      '{"tool_calls":[{"type":"function","function":{"name":"read_file","arguments":"{\\"path\\":\\"a\\"}"}}]}',
    ],
    ['as Mistral’s array', `[TOOL_CALLS] [${json}]`],
    [
      'as Mistral’s name and arguments',
      '[TOOL_CALLS]read_file[ARGS]{"path":"a"}[TOOL_CALLS]read_file{"path":"a"}',
      [call(), call()],
    ],
    [
      'as Llama’s JSON',
      '<|python_tag|>{"type":"function","name":"read_file","parameters":{"path":"a"}}<|eom_id|>',
    ],
    ['as Llama’s element', '<function=read_file>{"path": "a"}</function>'],
    [
      'as Kimi does',
      '<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|><|tool_calls_section_end|>',
    ],
    [
      'as DeepSeek does',
      `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n${fenced('{"path":"a"}')}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
    ],
  ] as const) {
    it(`is a call, and is not shown: ${form}`, () => {
      const { parts, shown } = read(reply);
      assert.deepEqual(parts, calls);
      assert.equal(shown.text.trim(), '');
    });
  }

  it('may follow prose', () => {
    for (const prose of [
      'I’ll read example.js:\n\n',
      'It looks like a syntax error, which would fail. ',
      `Use \`x\`:\n${fenced('y')}\n`,
    ])
      assert.deepEqual(read(prose + tagged).parts, [text(prose.trim()), call()]);
  });

  for (const [what, reply] of [
    ['has broken JSON', '<tool_call>{"name": "read_file", "arguments": {"path": "a}}</tool_call>'],
    ['is cut short', '<function=write_file><parameter=path>a</parameter><parameter=content>half'],
    ['is empty', '<tool_call>\n</tool_call>'],
    ['is followed by a broken one', `${tagged}\n<tool_call>{"name":`],
    ['has its arguments beside its name', '<tool_call>{"name":"read_file","path":"a"}</tool_call>'],
    ['is broken bare JSON', '{"name": "read_file", "arguments": {"path": a}}'],
    ['is broken bare JSON with an unknown name', '{"name": "bash", "arguments": {"command": "echo "a""}}'],
    [
      'is broken, with prose in an argument',
      '<tool_call>{"name": "write_file", "arguments": {"content": "a > b and c',
    ],
    ['is JSON between sentences', `Reading it.\n${json}\nThat will show the bug.`],
    ['is a tag over and over', '<tool_call>, '.repeat(100)],
    ['follows the tool’s name', 'Action\n\nread_file: {"arguments": {"path": "a"}\n\nI have read it.'],
    ['is Python', '[read_file(path="a")]'],
    ['is followed by a claim', `${tagged}\nI have read it.`],
    ['has prose between two', `${tagged}\nThen:\n${tagged}`],
    ['ends a sentence', `You can send ${tagged}`],
    ['may be an example', `Let me give an example:\n${tagged}`],
    ['is JSON after prose', `Reading it.\n${json}`],
    ['is announced, and then fenced', `I'll read it:\n${fenced(json)}`],
  ] as const) {
    it(`is refused, with nothing to run, when it ${what}`, () => {
      const calls = read(reply).parts.filter(({ type }) => type === 'call');
      assert.ok(calls.length > 0);
      for (const { args, argsError } of calls) assert.deepEqual([args, typeof argsError], [{}, 'string']);
    });
  }

  for (const reply of [
    'For example:\nread_file: {"path": "a"}',
    'config: {"path": "a"}',
    `A model writes <tool_call>${json}</tool_call> to read a file.`,
    `Write \`<tool_call>${json}</tool_call>\``,
    `Qwen writes:\n${fenced(tagged, 'xml')}`,
    `Qwen writes:\n\n~~~\n\`\`\`\n${tagged}\n~~~\nThat is all.`,
    `Qwen writes:\n\n    <tool_call>${json}</tool_call>`,
    `> <tool_call>${json}</tool_call>`,
    `For example:\n${tagged}`,
    `A call looks like this:\n\n${tagged}`,
    `${fenced(json)}\nThat is what a call looks like.`,
    '<tool_call> is a tag, and so is <function=name> in Llama.',
    'The tags <think> and </think> hold reasoning.',
    `It writes:\n<think>\nHm.\n</think>\nand then answers.`,
    fenced('{"name": "cart", "version": "1.0.0"}'),
    '{"name": "read_file", "description": "Reads.", "parameters": {"type": "object"}}',
    '[a link](b) and a < b\n',
  ] as const) {
    it(`stays text: ${JSON.stringify(reply)}`, () => {
      const { parts, shown } = read(reply);
      assert.deepEqual([parts, shown.text], [[text(reply)], reply]);
    });
  }

  it('stays text when no tools were offered', () => {
    assert.deepEqual(read(tagged, { offered: [] }).parts, [text(tagged)]);
  });

  it('is dropped from a reply that was cut', () => {
    assert.deepEqual(read(`Now.\n${tagged}`, { isWhole: false }).parts, [text('Now.')]);
  });

  it('runs once when the server also passes it on as a call', () => {
    const real = { ...call(), id: 'c1' };
    assert.deepEqual(read(tagged, { others: [real] }).parts, [real]);
  });
});

describe('reasoning that a model writes as text', () => {
  for (const [what, reply, parts] of [
    ['before the answer', '\n<think>\na < b\n</think>\n\nYes.', [reasoning('a < b'), text('Yes.')]],
    ['alone', '<think>Hm.</think>\n', [reasoning('Hm.')]],
    ['never closed', '<think>Hm.', [reasoning('Hm.')]],
    ['empty', '<think>\n\n</think>\n\nYes.', [text('Yes.')]],
    ['in Mistral’s tags', '[THINK]Hm.[/THINK]Yes.', [reasoning('Hm.'), text('Yes.')]],
    ['before bare JSON', `<think>Hm.</think>\n${json}`, [reasoning('Hm.'), call()]],
    ['with a call inside', `<think>${tagged}</think>No.`, [reasoning(tagged), text('No.')]],
  ] as const) {
    it(`is not the answer: ${what}`, () => {
      const result = read(reply);
      assert.deepEqual(result.parts, parts);
      for (const field of ['text', 'reasoning'])
        assert.equal(result.shown[field].trim(), parts.find(({ type }) => type === field)?.text ?? '');
    });
  }

  it('may lack its opening tag', () => {
    assert.deepEqual(read('Hm.\n</think>\n\nYes.').parts, [reasoning('Hm.'), text('Yes.')]);
  });

  it('is dropped when it was cut', () => {
    assert.deepEqual(read('<think>Hm', { isWhole: false }).parts, []);
  });
});

describe('the text of a reply', () => {
  it('is shown as it arrives', () => {
    const reply = `${fenced('const a = [1] < b;', 'js')}\nSee <b>[this]</b> and \`<tool_call>\`.`;
    assert.equal(read(reply).early, reply);
  });

  it('means the same however it is split', () => {
    const words = [
      '<think>',
      '</think>',
      '<tool_call>',
      '</tool_call>',
      '[TOOL_CALLS]',
      json,
      tagged,
      '```',
      '`',
      '\n',
      ' ',
      'Hi.',
      '<',
      '[',
      '{',
    ];
    const property = fc.property(fc.array(fc.constantFrom(...words), { minLength: 1 }), (pieces) => {
      assert.deepEqual(readPieces(pieces).parts, read(pieces.join('')).parts);
    });
    return fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});

describe('a queue whose model writes its calls as text', () => {
  const serve = useServers();
  const write = '{"name":"write_file","arguments":{"path":"new.txt","content":"x"}}';

  for (const [what, replies, files, outcomes] of [
    ['moves on once the call has run', [write, 'Done.'], ['new.txt'], ['completed', 'completed']],
    ['is held when the call stays broken', [`<tool_call>${write.slice(0, -3)}`], [], ['failed']],
    ['is held when the call has no name', ['<tool_call>write it</tool_call>'], [], ['failed']],
    ['is held when there is only thinking', ['<think>Hm.</think>'], [], ['failed']],
  ] as const) {
    it(what, async () => {
      const { url, requests } = await serve(() => {
        const content = replies[requests.length - 1] ?? replies.at(-1);
        return [
          200,
          `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason: 'stop' }] })}\n\n`,
        ];
      });
      const folder = scratchFolder('written');
      const test = openTestSessions({
        settings: { model: 'e/m', mode: 'edit' },
        workspace: folderWorkspace(folder),
        resolveModel: endpointModels([endpointAt(url)]),
      });
      try {
        await test.call('prompt', { text: 'Write it.', intent: 'send' });
        await test.call('prompt', { text: 'Next.', intent: 'queue' });
        await test.idle();
        const ends = test.session.view().entries.filter(({ kind }) => kind === 'turn-end');
        assert.deepEqual(
          [readdirSync(folder), ends.map(({ turn }) => turn.ending.outcome)],
          [files, outcomes],
        );
      } finally {
        await test.dispose();
      }
    });
  }
});
