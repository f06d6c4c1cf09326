import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { marked } from 'marked';
import { agentsOfSuite } from '../../support/agent.ts';

describe('the Markdown export', () => {
  const open = agentsOfSuite();

  async function exported(...replies) {
    const agent = open();
    for (const reply of replies) {
      (await agent.start('task')).reply(reply);
      await agent.idle();
    }
    return (await agent.call('exportSession')).markdown;
  }

  it('keeps a reply as it is, with tags in its code', async () => {
    const reply =
      'Use `<img src>` if a < b, as <https://a.test> says:\n\n- so\n  ```html\n  <img src="a">\n  ```';
    assert.ok((await exported(reply)).endsWith(`## Tiller\n\n${reply}\n`));
  });

  it('has no image that a preview would fetch, on seeded random replies', async () => {
    const images = [
      '![a](https://a.test/x)',
      '<img src="https://a.test/x">',
      '![a]\n\n[a]: https://a.test/x',
    ];
    const unit = fc.constantFrom(
      ...images,
      '\n',
      '\n\n',
      '```',
      '~~~',
      '`',
      '\\',
      '- ',
      '> ',
      '    ',
      '<!--',
      '-->',
      '|',
    );
    const replies = (await fc.sample(fc.string({ unit, maxLength: 6 }), { seed: 1, numRuns: 150 })).filter(
      (text) => text.trim(),
    );
    const markdown = await exported(...images, ...replies);
    assert.doesNotMatch(marked.parse(markdown), /<img/);
    for (const reply of replies) assert.ok(markdown.includes(reply), reply);
  });
});
