import type { Task } from '../task.ts';

const temperature = `def to_fahrenheit(celsius):
    return celsius * 9 / 5 - 32


def to_kelvin(celsius):
    return celsius + 273.15
`;

const lists = `function first(items) {
  return items[0];
}

module.exports = { first };
`;

const limits = `MAX = 20
MIN_LENGTH = 3
`;

const names = `from limits import MAX, MIN_LENGTH


def is_valid(name):
    return MIN_LENGTH <= len(name) <= MAX
`;

const age = `// People are adults from their 18th birthday.
exports.isAdult = (age) => age > 18;
`;

const settings = `DEBUG = False
TIMEOUT_SECONDS = 10
PAGE_SIZE = 25
`;

/** The same kinds of task as the tuning half, each in the other language. Nothing is tuned on these. */
export const heldOut: Task[] = [
  {
    name: 'fahrenheit',
    language: 'python',
    files: { 'temperature.py': temperature },
    prompt: 'to_fahrenheit(100) in temperature.py returns 148, but it should return 212. Fix it.',
    test: `from temperature import to_fahrenheit, to_kelvin
assert [to_fahrenheit(100), to_fahrenheit(0), to_fahrenheit(-40)] == [212, 32, -40]
assert to_kelvin(0) == 273.15`,
    solution: { 'temperature.py': temperature.replace('- 32', '+ 32') },
  },
  {
    name: 'last-item',
    language: 'javascript',
    files: { 'lists.js': lists },
    prompt: 'Add a function last(items) to lists.js, and export it. It returns the last item of an array.',
    test: `const { first, last } = require('./lists');
const items = [1, 2, 3];
assert.deepStrictEqual([last(items), first(items), last(['a']), items.length], [3, 1, 'a', 3]);`,
    solution: { 'lists.js': lists.replace('{ first }', '{ first, last: (items) => items.at(-1) }') },
  },
  {
    name: 'rename-constant',
    language: 'python',
    files: { 'limits.py': limits, 'names.py': names },
    prompt: 'Rename the constant MAX to MAX_LENGTH, in limits.py and in names.py.',
    test: `import limits
from names import is_valid
assert limits.MAX_LENGTH == 20 and not hasattr(limits, 'MAX')
assert [is_valid('a' * n) for n in (2, 3, 20, 21)] == [False, True, True, False]`,
    solution: {
      'limits.py': limits.replaceAll('MAX', 'MAX_LENGTH'),
      'names.py': names.replaceAll('MAX', 'MAX_LENGTH'),
    },
  },
  {
    name: 'failing-age',
    language: 'javascript',
    files: {
      'age.js': age,
      'test.js': `const { isAdult } = require('./age');\n\nrequire('assert').ok(isAdult(18), 'isAdult in age.js is wrong');\n`,
    },
    prompt: '`node test.js` fails. Find the bug and fix it, without changing the test.',
    test: `assert.deepStrictEqual([17, 18, 19].map((age) => require('./age').isAdult(age)), [false, true, true]);`,
    solution: { 'age.js': age.replace('age > 18', 'age >= 18') },
  },
  {
    name: 'change-timeout',
    language: 'python',
    files: { 'settings.py': settings },
    prompt: 'Change the timeout in settings.py to 30 seconds.',
    steer: {
      text: '30 is still too short. Make it 60 instead.',
      ignored: { 'settings.py': settings.replace('10', '30') },
    },
    test: `import settings
assert (settings.DEBUG, settings.TIMEOUT_SECONDS, settings.PAGE_SIZE) == (False, 60, 25)`,
    solution: { 'settings.py': settings.replace('10', '60') },
  },
  {
    name: 'new-divide',
    language: 'javascript',
    files: { 'README.md': '# Arithmetic\n' },
    prompt: 'Create divide.js with a function divide(a, b) that returns a / b. Export it as exports.divide.',
    steer: {
      text: 'Also, when b is 0, it must return null.',
      ignored: { 'divide.js': 'exports.divide = (a, b) => a / b;\n' },
    },
    test: `const { divide } = require('./divide');
assert.deepStrictEqual([divide(6, 3), divide(0, 2), divide(1, 0)], [2, 0, null]);`,
    solution: { 'divide.js': 'exports.divide = (a, b) => (b === 0 ? null : a / b);\n' },
  },
];
