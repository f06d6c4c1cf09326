import type { Task } from '../task.ts';

const range = `// The sum of the whole numbers from first to last, both included.
function sumRange(first, last) {
  let sum = 0;
  for (let n = first; n < last; n++) sum += n;
  return sum;
}

module.exports = { sumRange };
`;

const words = `def count_words(text):
    return len(text.split())
`;

const price = `function fmt(cents) {
  return '$' + (cents / 100).toFixed(2);
}

module.exports = { fmt };
`;

const receipt = `const { fmt } = require('./price');

exports.line = (name, cents) => name + ': ' + fmt(cents);
`;

const stats = `def mean(values):
    return sum(values) // len(values)
`;

const config = `{
  "host": "localhost",
  "port": 3000,
  "retries": 3
}
`;

/** The half whose transcripts may be read, to improve prompts and tools. */
export const tuning: Task[] = [
  {
    name: 'sum-range',
    language: 'javascript',
    files: { 'range.js': range },
    prompt: 'sumRange(1, 4) in range.js returns 6, but it should return 10. Fix it.',
    test: `const { sumRange } = require('./range');
assert.deepStrictEqual([sumRange(1, 4), sumRange(5, 5), sumRange(-2, 3)], [10, 5, 3]);`,
    solution: { 'range.js': range.replace('n < last', 'n <= last') },
  },
  {
    name: 'longest-word',
    language: 'python',
    files: { 'words.py': words },
    prompt: 'Add a function longest_word(text) to words.py. It returns the longest word of the text.',
    test: `from words import count_words, longest_word
assert longest_word('a quick fox') == 'quick'
assert longest_word('one') == 'one'
assert count_words('a b  c') == 3`,
    solution: { 'words.py': `${words}\n\ndef longest_word(text):\n    return max(text.split(), key=len)\n` },
  },
  {
    name: 'rename-function',
    language: 'javascript',
    files: { 'price.js': price, 'receipt.js': receipt },
    prompt: 'Rename the function fmt to formatPrice, in price.js and in receipt.js.',
    test: `assert.deepStrictEqual(Object.keys(require('./price')), ['formatPrice']);
assert.strictEqual(require('./price').formatPrice(5), '$0.05');
assert.strictEqual(require('./receipt').line('Tea', 250), 'Tea: $2.50');`,
    solution: {
      'price.js': price.replaceAll('fmt', 'formatPrice'),
      'receipt.js': receipt.replaceAll('fmt', 'formatPrice'),
    },
  },
  {
    name: 'failing-mean',
    language: 'python',
    files: {
      'stats.py': stats,
      'test_stats.py': `from stats import mean\n\nassert mean([1, 2]) == 1.5, 'mean in stats.py is wrong'\n`,
    },
    prompt: '`python3 test_stats.py` fails. Find the bug and fix it, without changing the test.',
    test: `from stats import mean
assert [mean([1, 2]), mean([4]), mean([1, 2, 3, 5])] == [1.5, 4, 2.75]`,
    solution: { 'stats.py': stats.replace('//', '/') },
  },
  {
    name: 'change-port',
    language: 'javascript',
    files: { 'config.json': config },
    prompt: 'Change the port in config.json to 8080.',
    steer: {
      text: '8080 is taken. Use 9090 instead.',
      ignored: { 'config.json': config.replace('3000', '8080') },
    },
    test: `assert.deepStrictEqual(require('./config.json'), { host: 'localhost', port: 9090, retries: 3 });`,
    solution: { 'config.json': config.replace('3000', '9090') },
  },
  {
    name: 'new-greeting',
    language: 'python',
    files: { 'README.md': '# Greetings\n' },
    prompt: 'Create greet.py with a function greet(name). greet("Ada") returns "Hello, Ada!".',
    steer: {
      text: 'Also, when the name is empty, it must return "Hello, stranger!".',
      ignored: { 'greet.py': 'def greet(name):\n    return f"Hello, {name}!"\n' },
    },
    test: `from greet import greet
assert [greet('Ada'), greet('Bo'), greet('')] == ['Hello, Ada!', 'Hello, Bo!', 'Hello, stranger!']`,
    solution: { 'greet.py': `def greet(name):\n    return f"Hello, {name or 'stranger'}!"\n` },
  },
];
