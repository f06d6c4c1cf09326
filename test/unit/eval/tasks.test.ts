import assert from 'node:assert/strict';
import { scratchFolder } from '../../../scripts/paths.ts';
import { isSolved, layOut, requirePython } from '../../eval/task.ts';
import { tasks } from '../../eval/tasks/index.ts';

function passes(task, changes) {
  const project = scratchFolder('task');
  layOut(project, { ...task.files, ...changes });
  return isSolved(task, project);
}

for (const [language, own] of Map.groupBy(tasks, (task) => task.language)) {
  describe(`the eval's hidden tests in ${language}`, function () {
    this.timeout(30_000);
    if (language === 'python') before(requirePython);

    for (const task of own) {
      it(`${task.name}: pass only once it is solved`, () => {
        assert.equal(passes(task, {}), false);
        assert.equal(passes(task, task.solution), true);
        if (task.steer) assert.equal(passes(task, task.steer.ignored), false);
      });
    }

    it('fail code that exits as it is imported', () => {
      const [task] = own;
      const exit = language === 'python' ? 'raise SystemExit(0)' : 'process.exit(0)';
      assert.equal(passes(task, { [Object.keys(task.solution)[0]]: exit }), false);
    });
  });
}
